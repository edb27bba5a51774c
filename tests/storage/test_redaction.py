import base64
import json
import random
import string
from pathlib import Path

import pytest
from support.runs import workspace  # noqa: F401

from orchestai.storage import files
from orchestai.storage.jsonl import append_line
from orchestai.storage.redaction import REDACTED, Redactor, protect


def noise(length, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


def shapes(seed):
    """Pairs of a text, and the part of it that must go."""
    key, basic = "a7" + noise(38, seed), base64.b64encode(b"ada:" + noise(6, seed).encode()).decode()
    capitals = noise(16, seed, string.ascii_uppercase + string.digits)
    templates = [
        *(prefix + "{}" for prefix in ("sk-proj-", "gsk_", "hf_", "ghp_", "glpat-", "sk_live_", "AIza", "Bearer ")),
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\n{}",
        "https://example.org/v1?q=1&api_key={}&page=2",
        "https://example.org/v1?key={}",
        "https://hooks.slack.com/services/T01/B02/{}",
        "postgres://ada:p@{}@db/x",
        "x-api-key: {}",
        "aws_secret_access_key = {}",
        '{{"password": "two words {}"}}',
        "{{'client_secret': '{}'}}",
    ]
    return [
        *((each.format(key), key[4:]) for each in templates),
        (f"Authorization: Basic {basic}", basic),
        (f"ASIA{capitals}", capitals),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_no_writer_stores_a_secret_wherever_it_stands(seed):
    dice = random.Random(seed)
    for number, (text, secret) in enumerate(shapes(seed)):
        value = dice.choice(["", "Zoë said\n", "(", "\ud800 "]) + text + dice.choice(["", " and so on", "\n"])
        files.write_text(f"{number}.txt", value)
        for _ in range(dice.randrange(4)):
            value = dice.choice([[value], {"note": value}, {"n": 1, "more": [2, value]}])
        files.write_json(f"{number}.json", value)
        append_line(Path(f"{number}.jsonl"), json.dumps(value).encode())
        for path in Path().glob(f"{number}.*"):
            assert secret not in (stored := path.read_text()) and REDACTED in stored, text
        once = Redactor().value(value)
        assert Redactor().value(once) == once == json.loads(Path(f"{number}.jsonl").read_text())


@pytest.mark.parametrize(
    "value",
    [
        {"token": "DOGE", "authorization": "approved", "tokens_in": 5, "key": "C minor"},
        [{"token": "PancakeSwap"}, {"token": "USDT2024"}, {"pwd": "/home/ada/experiments/run-2031"}, {"secret": 42}],
        {"token": "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"},
        {"properties": {"password": {"type": "string"}}, "password": {"$step": "s1"}},
        "Reset my password: I forgot it. Basic arithmetic, and the Bearer certificates of task-management-for-2031",
        "https://example.org:8080/a@b?key=name and ada@example.org, sk-learn-is-a-library",
        "3f2b8c1e-9d4a-4b7e-a1c2-5e6f7a8b9c0d e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    ],
)
def test_an_ordinary_value_is_left_alone(value, monkeypatch):
    monkeypatch.setenv("KEYBOARD", "arithmetic")
    assert Redactor().value(value) == value and Redactor().json(line := json.dumps(value).encode()) == line


@pytest.mark.parametrize("name", ["secret_key", "private_key", "aws_secret_access_key", "apiKey", "X-Api-Key"])
def test_a_field_named_like_a_secret_goes_and_so_does_its_echo(name):
    record = json.dumps({"request": "Log in with hunter2", "args": {name: "hunter2"}}).encode()
    assert json.loads(Redactor().json(record)) == {"request": f"Log in with {REDACTED}", "args": {name: REDACTED}}


@pytest.mark.parametrize(
    "record",
    [
        {"password": 73914},
        {"token": "t9x2k4aa"},
        {"token": "tok_abc123_xyz789"},
        {"db_pass": noise(12) + "1"},
        {"api_keys": [noise(30)]},
        {"note": "Use sk-" + noise(30, letters=string.ascii_lowercase)},
        {"note": f"AccountName=ada;AccountKey={noise(30)}==;"},
    ],
)
def test_a_secret_of_no_known_shape_goes_by_its_name(record):
    assert REDACTED in Redactor().json(json.dumps(record).encode()).decode()


def test_keys_are_known_from_dotenv_and_from_api_key_env(monkeypatch):
    dotenv = "GROQ_API_KEY='first one'\nMINE=second-one\nX=k3x9w2b7q1z8\nMODEL=gpt-4o-mini-2024-07-18\n"
    Path(".env").write_text(dotenv, "utf-8-sig")
    Path("orchestai.yaml").write_text("workers:\n  own: {llm: openai/x, api_key_env: MINE}\n")
    monkeypatch.setenv("GIVEN_IN_CODE", 'thïrd "one"')
    protect(["GIVEN_IN_CODE"])
    for text in ["first one", "second-one", "k3x9w2b7q1z8", 'thïrd "one"']:
        for escaped in (True, False):
            line = json.dumps([f"{text} gpt-4o-mini-2024-07-18"], ensure_ascii=escaped).encode()
            assert json.loads(Redactor().json(line)) == [f"{REDACTED} gpt-4o-mini-2024-07-18"]


@pytest.mark.parametrize("unit", ["sk-", "eyJ", "://a:", "Bearer ", "secret", "aws key ", "xoxb-1-"])
def test_a_megabyte_that_would_make_a_pattern_backtrack_is_passed_through(unit):
    assert Redactor().text(unit * (1_000_000 // len(unit)) + " end").endswith(" end")
