"""Keeping secrets out of logs and error messages.

A secret is the value of an environment variable named like one, text shaped like a well-known API key or bearer
token, the password in a URL, or the value of a field named like one.
"""

import json
import os
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from orchestai.core.result import encode

REDACTED = "[redacted]"
MIN_SECRET_LENGTH = 8

_PREFIXES = ("sk-", "gsk_", "hf_", "ghp_", "github_pat_", "xoxb-", "AKIA", "AIza", "Bearer ")
_SHAPED = re.compile(rf"\b(?:{'|'.join(_PREFIXES)})(?=[\w.=-]*[\dA-Z])[\w.=-]{{15,}}[\w=]")
_IN_URL = re.compile(r"(://[^\s/:@]*:)[^\s/@]+(?=@)")
_FIELDS = ("password", "secret", "api_key", "apikey", "api-key", "token", "authorization")
_HINTS = [prefix.encode() for prefix in (*_PREFIXES, "@")]
_FIELD_HINTS = [f'{name}":'.encode() for name in _FIELDS]


class Redactor:
    """Knows the secrets that are in the environment now, and those in the named `variables` besides."""

    def __init__(self, variables: Collection[str] = ()) -> None:
        values = {os.environ[name].strip() for name in os.environ if name in variables or _is_secret(name)}
        self._secrets = sorted((value for value in values if len(value) >= MIN_SECRET_LENGTH), key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return _SHAPED.sub(REDACTED, _IN_URL.sub(rf"\1{REDACTED}", text))

    def json(self, line: bytes) -> bytes:
        """Redact the strings in encoded JSON. Most lines hold no hint of a secret, and are not even parsed."""
        hints = [*(encode(secret)[1:-1] for secret in self._secrets), *_HINTS]
        lowered = line.lower()
        if any(hint in line for hint in hints) or any(hint in lowered for hint in _FIELD_HINTS):
            return encode(self._walk(json.loads(line)))
        return line

    def _walk(self, value: Any, field: str = "") -> Any:
        if isinstance(value, str):
            return REDACTED if field.lower().endswith(_FIELDS) else self.text(value)
        if isinstance(value, dict):
            return {self.text(name): self._walk(item, name) for name, item in value.items()}
        return [self._walk(item, field) for item in value] if isinstance(value, list) else value


@cache
def _is_secret(variable: str) -> bool:
    return bool(re.search("KEY|TOKEN(?!IZER)|SECRET|PASSW|CREDENTIAL", variable.upper()))
