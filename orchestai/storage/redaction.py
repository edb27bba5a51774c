"""Keeping secrets out of what is stored or shown.

A secret is known by its value (it is in the environment or `.env`), by its shape, or by the name that it stands under.
Patterns run on RE2, which takes linear time whatever the text.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import re2

REDACTED = "[redacted]"
MIN_SECRET_LENGTH = 8
MAX_ECHOES = 32  # of a record's secret fields, how many are also looked for in its other text

# Under the first names any text is a secret. Under the second only a random one is: a token may be DOGE.
_SURE = r"pass(?:word|wd|phrase)|secret|(?:api|secret|private|access|account|master|signing|encryption)[_-]?key"
_SURE += r"|(?:access|refresh|auth|api|session|bearer)[_-]?token"
_LIKELY = r"token|authorization|credentials?|cookie|pwd|(?:^|_)pass|passwords|secrets|api[_-]?keys"
_PREFIXES = r"sk-|[sr]k_(?:live|test)_|gsk_|hf_|xai-|gh[pousr]_|github_pat_|glpat-|pypi-|xox[a-z]-|AKIA|AIza|ya29\."

# Each has one group, the secret. detect-secrets lacks LLM providers' keys, and finds the rest only in source code.
_ALWAYS = (
    r"(-----BEGIN[A-Z0-9 ]*PRIVATE KEY(?s:.*?)(?:-----END[A-Z0-9 ]*-----|$))",
    r"://[^\s/:@]*:([^\s/]+)@",
    rf"(?i:{_SURE})\\*\"?\s*[:=]\s*\\*\"((?:[^\"\\]|\\[^\"])+)\\*\"",
    rf"(?i:{_SURE})'?\s*[:=]\s*'([^']+)'",
    rf"(?i:{_SURE})=([^\s&;,\"'\\]+)",
    r"(?i:authorization\\*[\"']?\s*[:=]\s*\\*[\"']?(?:basic|bearer|token)) +([\w.~+/=-]+)",
)
_IF_RANDOM = (
    rf"(?:\b|\\[nrt])((?:{_PREFIXES})[\w.=-]{{15,}}[\w=])",
    r"(?:\b|\\[nrt])(?:[Bb]earer|Basic) +([\w.~+/-]{7,}[\w=]=*)",
    rf"(?i:{_SURE}|{_LIKELY}|[?&](?:key|sig|signature))\\*[\"']?\s*[:=]\s*\\*[\"']?([\w.~+/%=-]{{12,}})",
)
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
}
# What a field of a likely name must hold: a scheme, a long word, or letters and digits by turns; no address or path.
_CREDENTIAL = r"(?i)(basic|bearer|token) .+|(?!0x|/)(\S{24}.*|(?=\D*\d)\S{12,}|(?=\S{8})\S*?\d[a-z]+\d\S*)"
_LONG_WORD = r"[A-Zg-z][A-Za-z0-9]{14}|[0-9a-f]{32}-us|eyJ"  # what those detect holds one; they are slow to import
_HINT = rf"{_LONG_WORD}|{_PREFIXES}|PRIVATE KEY|://|[Bb]earer |Basic |(?i:{_SURE}|{_LIKELY}|key|sig|signature)"
_HINT += r"\\*[\"']?\s*[:=]"

_protected: set[str] = set()
_protected_values: set[str] = set()


def protect(variables: Iterable[str], values: Iterable[str] = ()) -> None:
    """From now on, in this process, these `values` are secrets, and so is what these environment `variables` hold."""
    _protected.update(variables)
    _protected_values.update(values)


class Redactor:
    """Knows the secrets that the environment and `.env` hold now, and those in the named `variables` besides."""

    def __init__(self, variables: Collection[str] = ()) -> None:
        protect(variables)
        # A command that reads no settings must still know the variables that they name.
        named = _protected | set(re.findall(r"api_key_env[\"']?\s*:\s*[\"']?(\w+)", _read("orchestai.yaml")))
        values = [os.environ[name] for name in os.environ if name in named or _is_secret_variable(name)]
        values += _protected_values
        for name, value in _dotenv(_read(".env")).items():
            if value and (name in named or _is_secret_variable(name) or _is_random(value, run=12)):
                values.append(value)
        self._secrets = _longest_first(value.strip() for value in values if len(value.strip()) >= MIN_SECRET_LENGTH)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        data = text.encode(errors="surrogatepass")
        if not _compiled(_HINT).search(data):
            return text
        data = _blanked(_compiled("|".join(_ALWAYS)), data)
        data = _blanked(_compiled("|".join(_IF_RANDOM)), data, if_random=True)
        if _compiled(_LONG_WORD).search(data):
            data = _detected().sub(REDACTED.encode(), data)
        return data.decode(errors="surrogatepass")

    def value(self, value: Any) -> Any:
        """A copy of JSON-like data. A password that a field holds goes from the request that gave it, too."""
        echoes = [secret for secret in _under_secret_names(value) if len(secret) >= 6 and not secret.isalpha()]
        return self._walk(value, "", _longest_first(echoes[:MAX_ECHOES]))

    def json(self, line: bytes) -> bytes:
        """Redact the strings in encoded JSON. Most lines hold no hint of a secret, and are not even parsed."""
        spellings = (json.dumps(each, ensure_ascii=plain)[1:-1] for each in self._secrets for plain in (True, False))
        if not (_compiled(_HINT).search(line) or any(each.encode(errors="replace") in line for each in spellings)):
            return line
        redacted = self.value(value := json.loads(line))
        return line if redacted == value else json.dumps(redacted, separators=(",", ":")).encode()

    def _walk(self, value: Any, name: str, echoes: list[str]) -> Any:
        if isinstance(value, dict):
            return {self._walk(key, "", []): self._walk(item, str(key), echoes) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._walk(item, name, echoes) for item in value]
        if _is_secret_field(name, value):
            return REDACTED
        if not isinstance(value, str):
            return value
        for secret in echoes:
            value = value.replace(secret, REDACTED)
        return self.text(value)


def _under_secret_names(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _under_secret_names(item, str(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _under_secret_names(item, name)
    elif _is_secret_field(name, value):
        yield str(value)


def _is_secret_field(name: str, value: Any) -> bool:
    if not (found := _secret_name(name[-40:])) or value in ("", REDACTED, "[omitted]"):
        return False
    if not isinstance(value, str):
        return bool(found[1]) and type(value) is int and value > 999  # a PIN
    return bool(found[1] or re.fullmatch(_CREDENTIAL, value[:64]))


@lru_cache(maxsize=4096)
def _secret_name(name: str) -> re.Match[str] | None:
    return re.search(rf"(?i)(?:({_SURE})|{_LIKELY})$", name)


@cache
def _is_secret_variable(name: str) -> bool:
    return bool(re.search("(KEYS?|TOKEN|SECRETS?|CREDENTIALS?)(?![A-Z])|PASSW|_PASS$", name.upper()))


def _is_random(value: str, run: int = 8) -> bool:
    """Whether it has a long run of mixed letters and digits. A blockchain's address is public."""
    words = [] if value.startswith("0x") else re.findall(rf"[A-Za-z0-9]{{{run},}}", value)
    mixed = (word for word in words if not word.isdigit())
    return any(not word.isalpha() or re.search("[a-z][A-Z]|[A-Z]{16}|.{20}", word) for word in mixed)


def _blanked(pattern: Any, data: bytes, if_random: bool = False) -> bytes:
    parts, done = [], 0
    for match in pattern.finditer(data):
        start, end = match.span(match.lastindex)
        secret = data[start:end].decode("latin-1")
        if not if_random or _is_random(secret) or (len(secret) >= 20 and re.search(r"\d", secret) and secret[1] != "x"):
            parts += [data[done:start], REDACTED.encode()]
            done = end
    return b"".join([*parts, data[done:]])


@cache
def _detected() -> Any:
    """detect-secrets' patterns for the keys that have a shape of their own, as one that takes in the whole word."""
    from importlib import import_module

    plugins = [getattr(import_module(f"detect_secrets.plugins.{module}"), name) for module, name in _DETECTORS.items()]
    patterns = [f"(?{'i' * bool(each.flags & re.I)}:{each.pattern})" for plugin in plugins for each in plugin.denylist]
    return _compiled(rf"(?:{'|'.join(patterns)})[\w.+/=-]*")


@cache
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    return re2.compile(pattern.encode(), options)


def _read(name: str) -> str:
    return (
        Path(name).read_text("utf-8-sig", errors="replace") if os.access(name, os.R_OK) and Path(name).is_file() else ""
    )


@lru_cache(maxsize=1)
def _dotenv(text: str) -> dict[str, str | None]:
    if not text:
        return {}
    from io import StringIO

    from dotenv import dotenv_values

    return dotenv_values(stream=StringIO(text))


def _longest_first(secrets: Iterable[str]) -> list[str]:
    return sorted(set(secrets), key=len, reverse=True)
