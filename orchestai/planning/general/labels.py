"""An example as the choices that would make its plan."""

import re
from typing import Any, NamedTuple

import numpy as np

from orchestai.core.examples import Example
from orchestai.core.step import Step, reference, renamed
from orchestai.planning.general.draft import Draft, OpenStep, Past, Special, Verdict, same
from orchestai.planning.general.outline import Item
from orchestai.planning.general.sequence import Tree


class StepLabel(NamedTuple):
    past: Past
    step: OpenStep | None  # None is stop
    sources: list[list[list[int]]]  # for each slot, and each of its values, the sources that give it


class Labels(NamedTuple):
    tree: Tree
    verdict: Verdict
    needed: np.ndarray  # [tools]: whether the request is for each; NaN where that is not known
    steps: list[StepLabel]
    mentions: np.ndarray  # [3, items, tokens + items]: where a slot's values start, end and lie; NaN where not known

    @property
    def copyable(self) -> bool:
        return not any([Special.UNCOPYABLE] in slot for step in self.steps for slot in step.sources)


def label(example: Example, tree: Tree) -> Labels:
    """An example that is handed over may still have steps: they are the best guess, which is taught too."""
    tools = {tree.items[i].key: i for i in tree.tools}
    called = {step.tool for step in example.steps}
    verdict = Verdict.HAND_OVER if example.hand_over else Verdict.PLAN if called else Verdict.REFUSE
    needed = np.array([name in called if called or not example.hand_over else np.nan for name in tools], np.float32)
    draft, steps = Draft(tree), []
    mentions = np.full((3, *draft.took[0].shape), np.nan, np.float32)
    if not (tree.opened and called):
        return Labels(tree, verdict, needed, [], mentions)

    ordered = example.plan.in_order()
    ids = {step.id: f"s{number}" for number, step in enumerate(ordered, 1)}
    unknown: list[int] = []
    for call in (renamed(step, steps=ids.__getitem__) for step in ordered):
        step = OpenStep(draft, tools[call.tool])
        values = [[] if example.bare else values_of(call, step, row) for row in range(len(step.slots))]
        sources = [] if example.bare else [_sources(step, row, given) for row, given in enumerate(values)]
        for slot, found in zip(step.slots, sources, strict=False):
            mentions[:, slot] = np.nan_to_num(mentions[:, slot])
            unknown += [slot] * ([Special.UNCOPYABLE] in found)
            for each in found:
                for first, last in step.places(each):
                    mentions[0, slot, first] = mentions[1, slot, last] = mentions[2, slot, first : last + 1] = 1
                mentions[0, slot, [draft.tokens + i - step.items for i in each if step.items <= i < step.nodes]] = 1
        steps.append(StepLabel(draft.past, step, sources))
        draft.advance(step, values)
    mentions[:, unknown] = np.where(mentions[:, unknown] == 1, 1, np.nan)
    return Labels(tree, verdict, needed, [*steps, StepLabel(draft.past, None, [])], mentions)


def values_of(call: Step, step: OpenStep, row: int) -> list[Any]:
    """What a call gives a slot: nothing, one value, or a list's items."""
    slot, value = step.slot(row), call.args
    for name in slot.key:
        value = value.get(name) if isinstance(value, dict) and not reference(value) else None  # type: ignore[assignment]
    if value is None or value in ("", [], {}) or _is_left_to_its_fields(slot, value, step):
        return []
    return list(value) if slot.many and isinstance(value, list) else [value]


def _is_left_to_its_fields(slot: Item, value: Any, step: OpenStep) -> bool:
    paths = {step.slot(row).key for row in range(len(step.slots))}
    return isinstance(value, dict) and all((*slot.key, name) in paths for name in value)


def _sources(step: OpenStep, row: int, values: list[Any]) -> list[list[int]]:
    slot = step.slot(row)
    found = [step.sources_of(row, value) or _undated(step, row, value) for value in values]
    default = slot.schema.get("default")
    is_default = not slot.required and len(values) == 1 and (same(default, values[0]) or default == values)
    if slot.many:
        return [] if is_default and not found[0] else [each or [Special.UNCOPYABLE] for each in found]
    if not values or is_default:  # leaving a default out is as right as giving it
        return [[Special.ABSENT, *(found[0] if found else ())]]
    return [found[0] or [Special.UNCOPYABLE]]


def _undated(step: OpenStep, row: int, value: Any) -> list[int]:
    """An example with no `now` was written on some other day. Its year is then open, and so is a relative day."""
    if step.context.dated or not (isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value)):
        return []
    readings = enumerate(step.context.readings, step.spans)
    dates = {i: (str(step.value(row, i)), each.relative) for i, each in readings if step.allowed[row, i]}
    dates = {i: each for i, each in dates.items() if each[0][10:19] == value[10:19] and re.match(r"\d{4}-", each[0])}
    return [i for i, (text, _) in dates.items() if text[4:10] == value[4:10]] or [i for i in dates if dates[i][1]]
