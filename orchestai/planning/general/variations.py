"""More examples from few. Each variation changes a request in a way whose effect on the plan is known."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from orchestai.core.examples import Example
from orchestai.core.step import Step, items, renamed
from orchestai.core.tool import Tool
from orchestai.planning.general.commands import declined, is_agreed_to, is_command, lowered, unordered
from orchestai.planning.general.outline import choices
from orchestai.planning.general.wording import amended, spelt_out

JOINERS = [". Also, ", ". Then ", ", then ", " and ", ", and also ", "; ", ". ", "\n", ". After that, ", ", ", " + "]
AGAIN = [". Do the same for {}.", ", and again for {}", ". Then {} too.", ". Same with {}", "; also {}", ". And {}?"]
CORRECTIONS = [
    *(f"{{wrong}}{words} {{right}}" for words in (", no wait,", ", sorry,", " - I mean", ", no,", ", or rather")),
    *(f"{{wrong}}{words} {{right}}" for words in ("... actually", ", oops, make that", ", scratch that,", ". Typo:")),
    *(f"{{right}}{words} {{wrong}}" for words in (", not", " and not", " rather than", " instead of", " but keep")),
]


class Mention(NamedTuple):
    """A literal that stands in the request just once, and apart from the others."""

    step: Step
    name: str
    value: Any
    start: int
    end: int


def mentions(example: Example) -> list[Mention]:
    found = [
        (step, name, value, [match.span() for match in re.finditer(_pattern(value), example.request, re.IGNORECASE)])
        for step in example.steps
        for name, argument in step.args.items()
        for value in items(argument)
        if type(value) in (str, int, float) and str(value).strip()
    ]
    return [
        Mention(step, name, value, *spans[0])
        for step, name, value, spans in found
        if len(spans) == 1
        and not any(
            (other != value or key != name) and any(a < spans[0][1] and spans[0][0] < b for a, b in places)
            for _, key, other, places in found
        )
    ]


class Variations:
    def __init__(self, examples: Iterable[Example], random: Random) -> None:
        self.random = random
        self.values: dict[tuple[str, type], list[Any]] = defaultdict(list)  # parameters of one name share theirs
        self.own: dict[tuple[str, str], list[Any]] = defaultdict(list)
        for example in examples:
            for mention in mentions(example):
                self.values[mention.name, type(mention.value)].append(mention.value)
                self.own[mention.step.tool, mention.name].append(mention.value)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def varied(self, example: Example, tools: Mapping[str, Tool], siblings: Sequence[Example]) -> Example:
        """The example as it is, or with a few variations. `siblings` are what it may be joined with."""
        closed = {name for s in example.steps for name, p in tools[s.tool].parameters.items() if choices(p.schema)}
        if example.is_plannable and not example.history:
            if self.chance(0.3):
                example = self.swap(example, closed)
            if self.chance(0.14):
                tool = tools[example.steps[0].tool]
                worded = spelt_out if self.chance(0.7) else amended
                example = worded(example, tool, lambda n, v: self.another(tool.name, n, v, n in closed), self.random)
            elif is_command(example) and self.chance(0.45):
                example = unordered(example, self.random)
            elif self.chance(0.12 if is_command(example) else 0.03):
                example = self.correct(example, closed)
            elif self.chance(0.13):
                example = self.multiply(example, closed)
            elif self.chance(0.16):
                example = self.extend(example, closed, siblings)
            elif self.chance(0.04):
                example = self.drop(example)
        elif example.is_plannable and is_agreed_to(example) and self.chance(0.35):
            example = declined(example, self.random)
        if self.chance(0.07):
            example = self.misspell(example)
        return self.shorten(example) if self.chance(0.1) else example

    def another(self, tool: str, name: str, value: Any, closed: bool) -> Any:
        """A value like this one, for the same parameter. A `closed` one keeps to those that its tool has had."""
        if isinstance(value, list):
            return list(dict.fromkeys(self.another(tool, name, item, closed) for item in value))
        pool = self.values[name, type(value)] if not closed and self.chance(0.5) else self.own[tool, name]
        new = self.random.choice(pool or [value])
        if not closed and (new == value or self.chance(0.5)):
            digits = re.sub(r"[1-9]", lambda _: str(self.random.randint(1, 9)), str(value))
            new = new if re.search(r"\d[-/:]\d|\b(19|20)\d\d\b", str(new)) else type(value)(digits)
        return new

    def other(self, mention: Mention, example: Example, closed: bool) -> Any:
        """Another value for a mention, or None if the request holds it already."""
        new = self.another(mention.step.tool, mention.name, mention.value, closed)
        return None if re.search(_pattern(new), example.request, re.IGNORECASE) else new

    def swap(self, example: Example, closed: set[str]) -> Example:
        """Other values in place of its own."""
        for mention in sorted({m.start: m for m in mentions(example)}.values(), key=lambda m: -m.start):
            if mention.start and (new := self.other(mention, example, mention.name in closed)) is not None:
                example = _rewritten(example, mention, mention.start, mention.end, str(new), new)
        return example

    def drop(self, example: Example) -> Example:
        """Leave a value out, with its quotation marks and the short word that leads to it."""
        short = [m for m in mentions(example) if m.step.args[m.name] == m.value and len(str(m.value).split()) <= 3]
        if not short or example.history:
            return example
        mention = self.random.choice(short)
        lead = re.search(r"""(?<=\w)(\s+\w{1,4})?[\s:#$]*["'“]?$""", example.request[: mention.start])
        end = mention.end + (example.request[mention.end : mention.end + 1] in tuple("\"'”%"))
        return _rewritten(example, mention, lead.start() if lead else mention.start, end, "", None)

    def multiply(self, example: Example, closed: set[str]) -> Example:
        """Turn one value into several: more calls, or more items if its parameter takes a list."""
        short = [m for m in mentions(example) if len(str(m.value).split()) <= 3 and m.start]
        if len(example.steps) != 1 or not short:
            return example
        mention, step = self.random.choice(short), example.steps[0]
        drawn = [self.other(mention, example, mention.name in closed) for _ in range(self.random.choice([1, 1, 2, 3]))]
        if not (more := list(dict.fromkeys(value for value in drawn if value is not None))):
            return example
        text, is_list = example.request, isinstance(step.args[mention.name], list)
        around = re.search(r"""["'$#]?$""", text[: mention.start]), re.match(r"""["'%]?""", text[mention.end :])
        before, after = (match.group() if match else "" for match in around)
        said, at = [f"{before}{value}{after}" for value in more], mention.end + len(after)
        if not is_list and self.random.random() < 0.2 and (isinstance(mention.value, str) or len(step.args) == 1):
            text = text.rstrip(" .?") + self.random.choice(AGAIN).format(" and ".join(said))
        elif is_list and mention.value != step.args[mention.name][0]:
            return example
        else:
            last = (
                ", " if is_list and len(step.args[mention.name]) > 1 else self.random.choice([" and ", ", and ", " & "])
            )
            text = text[:at] + "".join(f", {each}" for each in said[:-1]) + last + said[-1] + text[at:]
        values = [[mention.value, *more, *step.args[mention.name][1:]]] if is_list else [mention.value, *more]
        steps = [Step(id=f"s{i}", tool=step.tool, args=step.args | {mention.name: v}) for i, v in enumerate(values, 1)]
        return example.model_copy(update={"request": text, "steps": steps})

    def extend(self, example: Example, closed: set[str], siblings: Sequence[Example]) -> Example:
        """Go on to one or two more requests: a sibling, or the same again with other values."""
        joined = example
        for _ in range(self.random.choice([1, 1, 2])):
            more = self.swap(example, closed) if self.chance(0.35) else self.random.choice(siblings)
            repeats = any((a.tool, a.args) == (b.tool, b.args) for a in joined.steps for b in more.steps)
            if len(joined.steps) < 3 and more.tools == example.tools and not repeats:
                joined = self.join(joined, more)
        return joined

    def join(self, first: Example, second: Example) -> Example:
        """Ask for two things at once."""
        if first.inputs or second.inputs or second.history or second.hand_over or first.bare != second.bare:
            return first
        if (
            not (first.steps and second.steps)
            or (second.now not in (None, first.now))
            or first.request == second.request
        ):
            return first
        later = [renamed(step, steps=lambda id: f"{id}+{len(first.steps)}") for step in second.steps]
        request = first.request.rstrip(" .\n") + self.random.choice(JOINERS) + lowered(second.request)
        return first.model_copy(update={"request": request, "steps": first.steps + later})

    def correct(self, example: Example, closed: set[str]) -> Example:
        """Name a second value, only to take it back or rule it out."""
        short = [m for m in mentions(example) if len(str(m.value).split()) <= 3 and m.start]
        if not short or (wrong := self.other(m := self.random.choice(short), example, m.name in closed)) is None:
            return example
        words = self.random.choice(CORRECTIONS).format(wrong=wrong, right=example.request[m.start : m.end])
        return _rewritten(example, m, m.start, m.end, words, m.value)

    def misspell(self, example: Example) -> Example:
        """Drop, double or swap letters, in words that are neither arguments nor names of files."""
        kept, rate = _kept(example), self.random.choice([0.1, 0.1, 0.25])

        def slip(match: re.Match[str]) -> str:
            word = match.group()
            if self.random.random() > rate or word.lower() in kept or re.search(r"(?i)day$|morrow|[eua]ry$|ber$", word):
                return word
            i = self.random.randrange(1, len(word) - 1)
            slips = [word[i + 1], word[i] * 2 + word[i + 1], word[i + 1] + word[i]]
            return word[:i] + self.random.choice(slips) + word[i + 2 :]

        return example.model_copy(update={"request": re.sub(r"\b[a-zA-Z]{5,}\b", slip, example.request)})

    def shorten(self, example: Example) -> Example:
        """As typed in a hurry: no capitals, courtesies or articles."""
        kept = _kept(example)
        courtesy = r"(?i)\b(?:(?:can|could|would) you|please|i(?: would|'d) like to|i (?:need|want) to|the|an?|me) "
        text = re.sub(courtesy, lambda m: m.group() * (m.group().split()[0].lower() in kept), example.request)
        return example.model_copy(update={"request": text.lower().rstrip(".?") or example.request})


def _pattern(value: Any) -> str:
    words = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return rf"(?<![\w/@:-])(?<!\d[.,]){re.escape(words)}(?![\w/@-]|[.,:]\w)"


def _kept(example: Example) -> set[str]:
    return set(re.findall(r"[a-z]+", str([*example.inputs, *(list(s.args.values()) for s in example.steps)]).lower()))


def _rewritten(example: Example, mention: Mention, start: int, end: int, words: str, new: Any) -> Example:
    """The example with `words` in place of some characters, and `new` for the mention's value; None removes it."""

    def changed(args: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, argument in args.items():
            values = [new if name == mention.name and each == mention.value else each for each in items(argument)]
            if isinstance(argument, list) or values[0] is not None:
                yield name, values if isinstance(argument, list) else values[0]

    steps = [step.model_copy(update={"args": dict(changed(step.args))}) for step in example.steps]
    return example.model_copy(
        update={"request": example.request[:start] + words + example.request[end:], "steps": steps}
    )
