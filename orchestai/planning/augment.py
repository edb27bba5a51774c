"""More examples from few. Each variation changes a request in a way whose effect on the plan is known."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from random import Random
from typing import Any

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import Example
from orchestai.core.step import Step, items
from orchestai.planning.index import choices
from orchestai.planning.lessons import renumbered
from orchestai.planning.literals import Span, locate

JOINERS = [". Also, ", ". Then ", ", then ", " and ", ", and also ", "; ", ". ", "\n", ". After that, ", ", "]
MAX_JOINED_CHARACTERS = 400


class Augmenter:
    def __init__(self, examples: Sequence[Example], catalogue: Catalogue, max_steps: int, seed: int) -> None:
        self.examples, self.catalogue, self.max_steps, self.random = examples, catalogue, max_steps, Random(seed)
        self.values: dict[tuple[str, str], list[tuple[Any, str]]] = defaultdict(list)  # each with its spelling
        for example in examples:
            for step, name, value, span in self._literals(example):
                self.values[self._kind(step, name)].append((value, example.request[slice(*span)]))
        # Beside another request, "this file" could mean either's. So a request joins only if it names its files.
        self.joinable = [example for example in examples if all(name in example.request for name in example.inputs)]

    def variations(self) -> Iterator[Example]:
        """Endless variations, of each example in turn."""
        changes: list[tuple[float, Callable[[Example], Example]]] = [
            (0.8, self._swap),
            (0.12, self._drop),
            (0.3, self._join),
            (0.3, self._misspell),
            (0.15, self._lower),
        ]
        for turn in count():
            example = self.examples[turn % len(self.examples)]
            for chance, change in changes:
                if self.random.random() < chance:
                    example = change(example)
            yield example

    def _literals(self, example: Example) -> list[tuple[Step, str, Any, Span]]:
        """The literals that stand in the request once, and on their own."""
        found = [
            (step, name, item, spans)
            for step in example.steps
            for name, argument in step.args.items()
            for item in items(argument)
            if (spans := locate(item, {}, example.request))
        ]
        return [
            (step, name, item, spans[0])
            for step, name, item, spans in found
            if len(spans) == 1
            and spans[0][0] > 0  # what opens a request is often its very ask
            and all(other == item or not _touches(spans[0], places) for *_, other, places in found)
        ]

    def _kind(self, step: Step, name: str) -> tuple[str, str]:
        """Parameters of one name and type share their values, whichever tool they belong to."""
        schema = self.catalogue[step.tool].parameters[name].schema
        return name, repr({key: value for key, value in schema.items() if key not in ("description", "title")})

    def _swap(self, example: Example) -> Example:
        """Put other examples' values in place of its own."""
        for place in range(len(literals := self._literals(example))):
            step, name, old, span = literals[place]
            new, spelling = self.random.choice(self.values.get(self._kind(step, name)) or [(old, "")])
            if spelling and not locate(new, {}, example.request):
                swapped = _rewrite(example, span, spelling, old, new)
                if len(after := self._literals(swapped)) == len(literals):
                    example, literals = swapped, after
        return example

    def _drop(self, example: Example) -> Example:
        """Leave a value out, with its quotation marks and the short word that leads to it."""
        literals = [
            (value, span)
            for step, name, value, span in self._literals(example)
            if step.args[name] == value and not choices(self.catalogue[step.tool].parameters[name].schema)
            if len(str(value).split()) <= 3
        ]
        if not literals:
            return example
        value, (start, end) = self.random.choice(literals)
        lead = re.search(r"""(?<=\w)(\s+\w{1,4})?[\s:#$]*["'“]?$""", example.request[:start])
        end += example.request[end : end + 1] in tuple("\"'”")
        return _rewrite(example, (lead.start() if lead else start, end), "", value, None)

    def _join(self, first: Example) -> Example:
        """Ask for two things at once."""
        if not self.joinable or not all(name in first.request for name in first.inputs):
            return first
        second = self.random.choice(self.joinable)
        steps = renumbered(first.steps) + renumbered(second.steps, len(first.steps) + 1)
        if (
            not (first.steps and second.steps)
            or first.bare != second.bare
            or first.tools is not None
            or first.inputs.keys() & second.inputs.keys()
            or len(steps) > self.max_steps
            or len(first.request + second.request) > MAX_JOINED_CHARACTERS
        ):
            return first
        if first.bare:
            link = len(first.steps)
            steps[link] = steps[link].model_copy(update={"after": [steps[link - 1].id]})
        request = first.request.rstrip(" .\n") + self.random.choice(JOINERS) + second.request
        return first.model_copy(update={"request": request, "steps": steps, "inputs": first.inputs | second.inputs})

    def _misspell(self, example: Example) -> Example:
        """Drop, double or swap letters, in words that are neither arguments nor names of files."""
        text, rate = example.request, self.random.choice([0.1, 0.1, 0.25, 0.5])
        values = [item for step in example.steps for argument in step.args.values() for item in items(argument)]
        kept = [span for value in [*values, *example.inputs] for span in locate(value, {}, text)]

        def slip(match: re.Match[str]) -> str:
            word = match.group()
            if self.random.random() > rate or _touches(match.span(), kept):
                return word
            i = self.random.randrange(1, len(word) - 1)
            return (
                word[:i]
                + self.random.choice([word[i + 1], word[i] * 2 + word[i + 1], word[i + 1] + word[i]])
                + word[i + 2 :]
            )

        return example.model_copy(update={"request": re.sub(r"\b[a-zA-Z]{4,}\b", slip, text)})

    def _lower(self, example: Example) -> Example:
        return example.model_copy(update={"request": example.request.lower().rstrip(".") or example.request})


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _rewrite(example: Example, span: Span, spelling: str, old: Any, new: Any) -> Example:
    """The example with `spelling` in place of a span, and `new` in place of the value `old`; None removes it."""

    def same(value: Any) -> bool:
        return value == old and isinstance(value, bool) == isinstance(old, bool)

    def change(argument: Any) -> Any:
        if isinstance(argument, list):
            return [item for item in map(change, argument) if item is not None]
        return new if same(argument) else argument

    steps = [
        step.model_copy(update={"args": {k: v for k, arg in step.args.items() if (v := change(arg)) is not None}})
        for step in example.steps
    ]
    request = example.request[: span[0]] + spelling + example.request[span[1] :]
    return example.model_copy(update={"request": request, "steps": steps})
