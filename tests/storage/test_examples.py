import json

import pytest
from support.planners import TOOLS

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.storage.examples import read_examples

CATALOGUE = Catalogue(TOOLS)
ROWS = [{"request": "Invite Zoë, please", "steps": ["find_contact", "invite"]}, {"request": "Sing", "steps": []}]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-8-sig")),
        ("a.json", json.dumps(ROWS, indent=2).encode()),
        ("a.csv", 'request,steps\n"Invite Zoë, please",find_contact>invite\nSing,\n'.encode()),
        (
            "a.csv",
            "Mine;\r\n\r\nRequest;STEPS\r\nInvite Zoë, please;Find_Contact > Invite\r\n;\r\nSing;".encode("cp1252"),
        ),
        ("a.txt", "steps\trequest\nfind_contact -> invite\tInvite Zoë, please\n\tSing\n".encode("utf-16")),
    ],
)
def test_files_as_people_save_them_give_the_same_examples(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert read_examples(tmp_path / name, CATALOGUE) == read_examples(ROWS, CATALOGUE)


def test_every_bad_line_is_reported_at_once(tmp_path):
    cycle = [{"id": "a", "tool": "invite", "after": ["b"]}, {"id": "b", "tool": "invite", "after": ["a"]}]
    rows = [ROWS[0], {"request": "x", "steps": ["wether"]}, {"request": "x", "steps": cycle}, ROWS[1] | {"request": ""}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match=r"(?s)line 2.*did you mean 'weather'.*line 3.*cycle.*line 4.*empty"):
        read_examples(tmp_path / "a.jsonl", CATALOGUE)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", json.dumps(ROWS[0]) + "\n{oops", "line 2: not valid JSON"),
        ("a.jsonl", '{"request": "x"}', "line 1: no 'steps' field"),
        ("a.jsonl", "", "holds no examples"),
        ("a.csv", "request,steps\nHi, Ada,invite", "line 2: more cells than columns"),
        ("a.csv", "ask,plan\nx,invite", "no header row"),
    ],
)
def test_a_malformed_file_names_its_fault(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_examples(tmp_path / name, CATALOGUE)
