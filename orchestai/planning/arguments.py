"""From the binder's scores to a plan's steps."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from orchestai.core.schema import Schema, item_of, type_of
from orchestai.core.step import Step, items, reference
from orchestai.planning.binder import Bindings
from orchestai.planning.literals import date_at, date_format
from orchestai.planning.reading import Reading
from orchestai.planning.slots import Kind, Slot, Slots
from orchestai.planning.spans import span_halves

MAX_ITEMS = 64
RIVAL_SPANS = 8  # where the best span is no date or number, this many that overlap it are tried
LEAST_RIVAL_ODDS = 0.02


@dataclass
class Filled:
    """Steps, the arguments that they lack, and the log-probability of each decision taken."""

    steps: list[Step] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    wiring: list[float] = field(default_factory=list)  # which source, counting all spans as one
    wording: list[float] = field(default_factory=list)  # which span


def fill(slots: Slots, bindings: Bindings, wrapped: Collection[str], taught: bool) -> Filled:
    """Give each slot of one request its best source.

    Args:
        wrapped: Each `tool.parameter` whose examples put a result that is a list inside a list of their own.
        taught: False if no example had arguments. Then none is filled, as it would be a guess.
    """
    filled = Filled()
    arguments: list[dict[str, Any]] = [{} for _ in slots.entries]
    for i, slot in enumerate(slots.slots):
        values = _choose(slots, slot, bindings.sources[i], bindings.spans[i], filled) if taught else []
        name = slot.parameter.name
        if values:
            passes_on = len(values) == 1 and any(
                source.value is values[0] and type_of(source.schema) in ("array", "any") for source in slots.sources[2:]
            )
            whole = passes_on and reference(values[0]) and f"{slots.entries[slot.step].tool.name}.{name}" not in wrapped
            value = values if slot.is_list and not whole else values[0]
            if any(map(reference, values)) or slot.parameter.validator.is_valid(value):
                arguments[slot.step][name] = value
        if name not in arguments[slot.step] and (slot.parameter.required or values != []):
            filled.missing.append(f"s{slot.step + 1}.{name}")

    after = bindings.after.tolist()
    for later, (entry, args) in enumerate(zip(slots.entries, arguments, strict=True)):
        fed_by = {ref.name for value in args.values() for ref in map(reference, items(value)) if ref}
        free = [earlier for earlier in range(later) if f"s{earlier + 1}" not in fed_by]
        filled.wiring += [-float(np.logaddexp(0, -abs(after[earlier][later]))) for earlier in free]
        waits = [f"s{earlier + 1}" for earlier in free if after[earlier][later] > 0]
        filled.steps.append(Step(id=f"s{later + 1}", tool=entry.tool.name, args=args, after=waits))
    return filled


def _choose(slots: Slots, slot: Slot, sources: Tensor, spans: Tensor, filled: Filled) -> list[Any] | None:
    """A slot's values, best first until "nothing" wins. None where it has a value that cannot be had."""
    scores = sources[: len(slots.sources)].numpy().astype(float)
    spans = spans[: len(slots.reading.ids)]
    blocked = torch.zeros(len(spans), dtype=torch.bool)
    chosen: dict[tuple[int, int], Any] = {}  # by place: sources in their order, then spans in the request's
    for _ in range(MAX_ITEMS if slot.is_list else 1):
        opening, closing = (half.numpy() for half in span_halves(spans, blocked))
        options = np.append(scores, np.logaddexp.reduce(np.logaddexp.accumulate(opening) + closing))  # last: any span
        best = int(options.argmax())
        # A list's items are not each other's rivals: each has only to beat "nothing".
        rivals = options[[best, Kind.ABSENT]] if slot.is_list and best != Kind.ABSENT else options
        filled.wiring.append(options[best] - np.logaddexp.reduce(rivals))
        if best == Kind.OTHER and not chosen:
            return None
        if best in (Kind.ABSENT, Kind.OTHER):
            break
        if best < len(scores):
            chosen[0, best], scores[best] = slots.sources[best].value, -np.inf
            continue
        table = opening[:, None] + closing
        table[np.tril_indices(len(table), -1)] = -np.inf
        first, last = divmod(int(table.argmax()), len(table))
        overlapping = table[: last + 1, first:]
        filled.wording.append(
            table[first, last] - torch.from_numpy(overlapping if slot.is_list else table).logsumexp((0, 1)).item()
        )
        if (value := _literal(slots.reading, item_of(slot.parameter.schema), overlapping, first)) is None:
            return None
        chosen[1, first], blocked[first : last + 1] = value, True
    return [value for _, value in sorted(chosen.items())]


def _literal(reading: Reading, schema: Schema, scores: np.ndarray, offset: int) -> Any:
    """The typed value of the best span that has one. `scores` is [first token, last token - offset]."""
    for cell in np.argsort(-scores, axis=None)[:RIVAL_SPANS]:
        first, last = divmod(int(cell), scores.shape[1])
        if scores[first, last] < scores.max() + np.log(LEAST_RIVAL_ODDS):
            break
        value: Any = reading.text(first, last + offset)
        if type_of(schema) in ("integer", "number"):
            value = reading.numbers.get((first, last + offset))
        elif format := date_format(schema):
            value = date_at(reading.request.request, reading.characters(first, last + offset), format)
        if value is not None:
            return value
    return None
