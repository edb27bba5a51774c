"""Greedy decoding: choose a tool, fill its slots, and go on until the decomposer points at stop."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from orchestai.core.errors import InputError
from orchestai.core.schema import type_of
from orchestai.core.step import Step, reference
from orchestai.planning.general.context import Context
from orchestai.planning.general.draft import Draft, OpenStep, Special
from orchestai.planning.general.engine import Engine, Words
from orchestai.planning.general.links import ToolGraph
from orchestai.planning.general.sequence import Tree

RIVALRY = 4.0  # what a span loses for overlapping one that a surer slot of the same step took
LACKING = 0.8  # a required slot gets its best source unless it is this sure that there is none


@dataclass
class Guess:
    """The network's best plan, whether or not it should be trusted."""

    draft: Draft
    memory: dict[str, np.ndarray]
    steps: list[Step] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # as `step.parameter`: required, and not given
    uncopyable: list[str] = field(default_factory=list)  # asked for, but not in words that can be copied
    choices: list[float] = field(default_factory=list)  # the probability of each tool, and of stop
    arguments: list[float] = field(default_factory=list)  # and of each slot's choice
    finished: bool = False

    @property
    def verdict(self) -> np.ndarray:
        """The probability of each `Verdict`."""
        return softmax(self.memory["verdict"])

    @property
    def context(self) -> Context:
        return self.draft.tree.context

    @cached_property
    def taken(self) -> np.ndarray:
        """[tokens]: whether an argument stands here."""
        return self.draft.past.took[:, :, : self.draft.tokens].max((0, 1)) > 0

    @cached_property
    def described(self) -> set[int]:
        """The tokens of the tools that are called, and of their parameters."""
        encoded, length = self.draft.tree.encoded, self.draft.tokens
        return set(encoded.ids[length:][encoded.related[self.draft.calls[1:]][:, encoded.owner[length:]].any(0)])

    def takes(self, start: int, end: int) -> bool:
        """Whether an argument stands on any of these characters of the context."""
        first, last = self.context.tokens(start, end)
        return bool(self.taken[first : last + 1].any())

    def describes(self, start: int, end: int) -> bool:
        """Whether these characters are all words of the tools that are called."""
        first, last = self.context.tokens(start, end)
        return self.described.issuperset(self.context.ids[first : last + 1])


def read(engine: Engine, words: Words, tree: Tree) -> dict[str, np.ndarray]:
    arrays = tree.encoded._asdict() | {"context": np.arange(len(tree.context.ids)), "tools": np.array(tree.tools)}
    return engine("read", arrays | {"words": words[tree.encoded.ids], "links": tree.links})


def decode(
    engine: Engine, words: Words, tree: Tree, max_steps: int, rivalry: float = RIVALRY, graph: ToolGraph | None = None
) -> Guess:
    """The tool graph sways each choice but not its probability, so one that the network doubts stays in doubt."""
    guess = Guess(Draft(tree), read(engine, words, tree))
    arrays = guess.memory | {"owned": tree.slots, "tools": np.array(tree.tools), "spans": tree.context.spans}
    while True:
        arrays |= guess.draft.past._asdict()
        arrays |= engine("choose", arrays)
        scores = arrays["choices"].copy()
        if not np.isfinite(scores).all():
            raise InputError("the planner's training diverged: its network gives no numbers")
        scores[0] = scores[0] if guess.steps else -np.inf
        chances = softmax(scores)
        if graph:
            scores = scores + graph.prior([step.tool for step in guess.steps], [tree.items[i].key for i in tree.tools])
        for choice in np.argsort(-scores):
            if choice == 0 or len(guess.steps) == max_steps:
                guess.choices.append(float(chances[0]))
                guess.finished = bool(choice == 0)
                return guess
            step = OpenStep(guess.draft, tree.tools[choice - 1])
            sources = engine("fill", arrays | step.graph._asdict())["sources"] if step.slots else step.allowed
            if _add(guess, step, np.where(step.allowed, sources, -np.inf), rivalry):
                guess.choices.append(float(chances[choice]))
                break


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def _add(guess: Guess, step: OpenStep, scores: np.ndarray, rivalry: float) -> bool:
    """Fill a step's slots, the surest first. A step that would only repeat an earlier one is not added."""
    first, last, _ = step.context.spans.T
    picked: dict[int, tuple[list[int], float]] = {}
    for row in np.argsort(-softmax(scores).max(1)) if step.slots else ():
        picked[row] = (_many if step.slot(row).many else _one)(step, row, scores[row])
        for source in picked[row][0]:
            if (span := source - step.spans) >= 0:
                scores[:, step.spans :] -= rivalry * ((first <= last[span]) & (first[span] <= last))
            elif source >= step.nodes:
                scores[:, source] -= rivalry

    id, rows = f"s{len(guess.steps) + 1}", range(len(step.slots))
    values = [[step.value(row, source) for source in picked[row][0] if source > Special.UNCOPYABLE] for row in rows]
    args: dict[str, Any] = {}
    for row in reversed(rows):  # a record that is given whole replaces its fields
        if values[row]:
            *parents, name = step.slot(row).key
            record = args
            for parent in parents:
                record = record.setdefault(parent, {})
            record[name] = _argument(step, row, values[row], picked[row][0])
    order = dict.fromkeys(step.slot(row).key[0] for row in rows)
    call = Step(id=id, tool=step.tree.items[step.tool].key, args={name: args[name] for name in order if name in args})
    if any((earlier.tool, earlier.args) == (call.tool, call.args) for earlier in guess.steps):
        return False

    for row in rows:
        slot = step.slot(row)
        if Special.UNCOPYABLE in picked[row][0]:
            guess.uncopyable.append(f"{id}.{slot.key[0]}")
        if slot.required and len(slot.key) == 1 and slot.key[0] not in args:
            guess.missing.append(f"{id}.{slot.key[0]}")
        guess.arguments.append(picked[row][1])
    guess.steps.append(call)
    guess.draft.advance(step, values)
    return True


def _one(step: OpenStep, row: int, scores: np.ndarray) -> tuple[list[int], float]:
    """A slot's source, and the probability of its value, which may have several."""
    chances, slot = softmax(scores), step.slot(row)
    best = Special.FALSE + int(chances[Special.FALSE :].argmax())
    absent, uncopyable = chances[Special.ABSENT], chances[Special.UNCOPYABLE]
    if absent + uncopyable > (LACKING if slot.required and slot.kind != "object" else 0.5):
        default = step.sources_of(row, slot.schema.get("default")) if not slot.required else []
        return (
            ([], float(absent + chances[default].sum())) if absent > uncopyable else ([Special.UNCOPYABLE], uncopyable)
        )
    value = step.value(row, best)
    is_default = not slot.required and value == slot.schema.get("default")
    return [best], float(chances[sorted({best, *step.sources_of(row, value)})].sum() + absent * is_default)


def _many(step: OpenStep, row: int, scores: np.ndarray) -> tuple[list[int], float]:
    """A list's items: the sources that beat absent and overlap no better one, in the order said."""
    gains, spans = scores - scores[Special.ABSENT], step.context.spans
    gains[Special.ABSENT] = -np.inf
    least, sure = -1.5 if step.slot(row).required else 0.0, 1.0
    picked: list[int] = []
    while gains[best := int(gains.argmax())] > (0 if picked else least):
        picked.append(best)
        rivals = np.arange(len(gains)) == best
        if (span := best - step.spans) >= 0:
            rivals[step.spans :] = (spans[:, 0] <= spans[span, 1]) & (spans[span, 0] <= spans[:, 1])
        sure *= softmax(np.append(gains[rivals], 0)).max()
        gains[rivals] = -np.inf
    sure *= softmax(np.append(gains, 0))[-1]
    picked.sort(key=lambda source: (min(step.places([source]), default=(0, 0)), source))
    if step.slot(row).kind == "string":  # a name may be said twice, and so may a number, but that counts
        picked = list({str(step.value(row, s)) if s > Special.UNCOPYABLE else s: s for s in picked}.values())
    return picked, float(sure)


def _argument(step: OpenStep, row: int, values: list[Any], sources: list[int]) -> Any:
    """A result that is a list already is not put in another."""
    if step.slot(row).many and len(sources) == 1 and "$step" in (values[0] if reference(values[0]) else ()):
        result = step.tree.items[step.graph.nodes[sources[0] - step.nodes]]
        return values[0] if type_of(result.schema) in ("array", "any") else values
    return values if step.slot(row).many else values[0]
