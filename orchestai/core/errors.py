"""The errors that users see. Each carries a whole message, and the exit status that the command line gives it."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any

from pydantic import ValidationError

MAX_LISTED = 10
MAX_NAME_CHARACTERS = 100
_ESCAPES = {
    code: ascii(chr(code))[1:-1]
    for codes in (range(32), range(127, 160), range(0x202A, 0x202F), range(0x2066, 0x206A), range(0xD800, 0xE000))
    for code in codes
    if chr(code) not in "\n\t"
}


class OrchestAIError(Exception):
    """A run or job failed."""

    exit_status = 1

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [printable(f"{type(self).__name__}: {self}")]


class InputError(OrchestAIError, ValueError):
    """Bad input or configuration. The message names the file, line or field."""

    exit_status = 2


class AbstainedError(OrchestAIError):
    """The planner would not stand behind a plan, so nothing ran. `plan` is its best guess."""

    exit_status = 3

    def __init__(self, plan: Any, advice: str = "") -> None:
        super().__init__(plan, advice)
        self.plan = plan

    def __str__(self) -> str:
        return f"the planner abstained: {self.plan.reason or 'it is unsure of its plan'}{self.args[1]}"


def printable(text: str) -> str:
    """Text that cannot steer a terminal. Changes of direction, and controls but newline and tab, are spelt out."""
    return text.translate(_ESCAPES)


def one_line(text: str) -> str:
    """Text with every character spelt out that does not show as itself."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the likeliest fix."""
    names, name = list(known), name[:MAX_NAME_CHARACTERS]
    if close := get_close_matches(name.lower(), names, n=1):
        return f"unknown {kind} {name!r}; did you mean {close[0]!r}?"
    if 0 < len(names) <= 2 * MAX_LISTED:
        return f"unknown {kind} {name!r}; choose from {', '.join(names)}"
    return f"unknown {kind} {name!r}"


def listed(problems: Iterable[str]) -> str:
    """The first few problems, one a line. If they are being made as they are read, the rest never are."""
    first = list(islice(problems, MAX_LISTED + 1))
    rest = f"{len(problems) - MAX_LISTED} " if isinstance(problems, list) else ""
    return "\n".join(first[:MAX_LISTED] + [f"... and {rest}more"] * (len(first) > MAX_LISTED))


def explain(error: ValueError) -> str:
    """An error as one line. For pydantic's, that is each bad field and what is wrong with it."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors()[:MAX_LISTED]:
        field, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)
