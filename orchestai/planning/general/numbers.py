"""The numbers in a text, in digits or in words."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from text_to_num import Token, find_numbers

MAX_DIGITS = 40

_NUMERAL = re.compile(
    r"(?P<sign>(?<![\w)%])[-−]|\b(?:minus|negative) )?[$€£]?"
    r"(?P<digits>(?<!\d)(?:\d{1,3}(?P<mark>[,'’ \u00a0\u202f\u2009])\d{3}(?:(?P=mark)\d{3}){0,6}(?!\d)"
    r"|\d+|(?<![\w.])(?=\.\d))"
    r"(?:\.\d+(?!\.\d))?(?:e[-+]?\d{1,2}\b)?)"
    r"(?: ?[x×*] ?10\^\(?(?P<power>-?\d{1,2})\b\)?)?"
    r"(?P<scale>(?:k|bn| ?(?:hundred|thousand|million|billion|trillion))\b)?",
    re.IGNORECASE | re.ASCII,
)
_POWERS = {"hundred": 2, "k": 3, "thousand": 3, "million": 6, "bn": 9, "billion": 9, "trillion": 12}
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,(\[])\d{1,9}(?:\.\d{3})*,\d{1,2}(?![,.]?\d|[)\]])")
_RATIO = re.compile(r"(?<![\d/.])(\d{1,3})/([1-9]\d{0,2})(?![\d/])")
_WORDS = {"once": 1, "single": 1, "twice": 2, "couple": 2, "pair": 2, "thrice": 3, "dozen": 12}


class Number(NamedTuple):
    start: int
    end: int
    value: int | float
    fraction: bool = False  # 25% read as 0.25, or 1/4


class _Word(Token):
    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def text(self) -> str:
        return self.match.group().lower()


def numbers(text: str) -> Iterator[Number]:
    """`25%` holds both 25 and 0.25, and the network chooses. `12,5` could be one number or two, so it is neither."""
    text = _DECIMAL_COMMA.sub(lambda match: "?" * len(match.group()), text)
    for match in _NUMERAL.finditer(text):
        digits = re.sub(r"[^\d.eE+-]", "", match["digits"])
        if not 0 < len(digits) <= MAX_DIGITS:
            continue
        power = int(match["power"] or 0) + _POWERS.get((match["scale"] or "").strip().lower(), 0)
        size = Fraction(digits) * Fraction(10) ** power
        value, start = -size if match["sign"] else size, match.start("sign" if match["sign"] else "digits")
        yield Number(start, match.end(), _plain(value))
        if (match["sign"] or "").endswith(" "):  # as in "5 minus 3"
            yield Number(match.start("digits"), match.end(), _plain(size))
        if unit := _PERCENT.match(text, match.end()):
            yield Number(start, unit.end(), _plain(value / 100), fraction=True)
    for match in _RATIO.finditer(text):
        yield Number(*match.span(), int(match[1]) / int(match[2]), fraction=True)

    words = [_Word(match) for match in re.finditer(r"\w+|[^\w\s-]", text)]
    for found in find_numbers(words, "en", threshold=0):
        first, last = words[found.start], words[found.end - 1]
        scales_digits = first.text() in _POWERS and found.start and words[found.start - 1].text().isdigit()
        if not scales_digits and abs(found.value) < 10**MAX_DIGITS:
            yield Number(first.match.start(), last.match.end(), _plain(Fraction(str(found.value))))
    yield from (Number(*word.match.span(), _WORDS[word.text()]) for word in words if word.text() in _WORDS)


def _plain(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)
