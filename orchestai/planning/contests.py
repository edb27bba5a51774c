"""What the binder learns from: contests that the right source or span should win.

A slot's right value must beat everything else. With that value blocked, "nothing" must beat what is left: this is how
a list learns where to end, and how a parameter learns to stay empty when its value is not in the request.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from orchestai.core.examples import Example
from orchestai.core.schema import item_of
from orchestai.core.step import items, reference
from orchestai.planning.binder import Bindings
from orchestai.planning.literals import Span, locate
from orchestai.planning.slots import Kind, Slot, Slots
from orchestai.planning.spans import span_halves
from orchestai.planning.tensors import NEVER, pick

MAX_OCCURRENCES = 4
RUNNER_UP_WEIGHT = 0.25

Answer = tuple[list[int], list[Span]]  # the sources and the spans that would be right


@dataclass
class Contests:
    slot: Tensor  # [contests]
    weight: Tensor  # [contests]
    right_sources: Tensor  # [contests, sources]
    right_spans: Tensor  # [contests, MAX_OCCURRENCES, 3]: first token, last token, and 1 where the row is used
    blocked_sources: Tensor  # [contests, sources]
    blocked_tokens: Tensor  # [contests, tokens]
    after: Tensor  # [earlier, later]: 1 for an edge that only orders two steps, -1 for no edge, 0 where it is moot


def contests(example: Example, slots: Slots) -> Contests:
    """The contests of an example whose steps are in order, and named s1, s2, ..."""
    rows: list[tuple[int, float, Answer, list[Answer]]] = []
    for i, slot in enumerate([] if example.bare else slots.slots):
        argument = example.steps[slot.step].args.get(slot.parameter.name)
        answers = [] if argument is None else [_answer(item, i, slot, slots) for item in items(argument)]
        if answers and argument == slot.parameter.schema.get("default") and not any(spans for _, spans in answers):
            rows.append((i, 1.0, ([Kind.ABSENT, *answers[0][0]], []), []))  # a default, spelt out
        elif ([], []) in answers or (len(answers) > 1 and not slot.is_list):
            rows.append((i, 1.0, ([Kind.OTHER], []), []))
        else:
            rows += [(i, 1.0, answer, [other for other in answers if other != answer]) for answer in answers]
            # With its neighbours blocked, an item never meets the span that runs into them, so it does here.
            for start in range(len(answers) - 1):
                if spans := [spans[0] for _, spans in answers[start:] if spans][:MAX_OCCURRENCES]:
                    rest = [source for sources, _ in answers[start:] for source in sources]
                    rows.append((i, 1.0, (rest, spans), answers[:start]))
            if slot.is_list or not answers:
                rows.append((i, 1.0, ([Kind.ABSENT], []), answers))
            else:
                is_choice = any(slots.sources[source].kind == Kind.CHOICE for source in answers[0][0])
                rows.append(
                    (i, RUNNER_UP_WEIGHT, ([Kind.OTHER] if is_choice else [Kind.ABSENT, Kind.OTHER], []), answers)
                )

    right_sources, blocked_sources = torch.zeros(2, len(rows), len(slots.sources), dtype=torch.bool)
    right_spans = torch.zeros(len(rows), MAX_OCCURRENCES, 3, dtype=torch.long)
    blocked_tokens = torch.zeros(len(rows), len(slots.reading.ids), dtype=torch.bool)
    for row, (_, _, (sources, spans), blocked) in enumerate(rows):
        for other_sources, other_spans in blocked:
            blocked_sources[row, other_sources] = True
            for first, last in other_spans:
                blocked_tokens[row, first : last + 1] = True
        right_sources[row, [int(source) for source in sources]] = True
        for place, (first, last) in enumerate(spans):
            right_spans[row, place] = torch.tensor([first, last, 1])
            blocked_tokens[row, first : last + 1] = False

    after = -torch.ones(len(example.steps), len(example.steps)).triu(1)
    for later, step in enumerate(example.steps):
        for name in step.needs:
            after[int(name[1:]) - 1, later] = name in step.after
    slot_of, weight = torch.tensor([row[0] for row in rows], dtype=torch.long), torch.tensor([row[1] for row in rows])
    return Contests(slot_of, weight, right_sources, right_spans, blocked_sources, blocked_tokens, after)


def _answer(item: Any, place: int, slot: Slot, slots: Slots) -> Answer:
    allowed, bounds = slots.tensors.allowed[place], slots.tensors.bounds[place]
    sources = [i for i, source in enumerate(slots.sources) if source.value == item and i > Kind.OTHER and allowed[i]]
    if sources or reference(item):
        return sources, []
    spans = map(slots.reading.tokens, locate(item, item_of(slot.parameter.schema), slots.reading.request.request))
    return [], [(first, last) for first, last in spans if bounds[first, 0] and bounds[last, 2]][:MAX_OCCURRENCES]


def binding_loss(bindings: Bindings, contests: Contests) -> Tensor:
    """The negative log-likelihood of the right winners and the right order-only edges, summed over a batch."""
    edges = binary_cross_entropy_with_logits(bindings.after, (contests.after > 0).float(), reduction="none")
    loss = (edges * contests.after.abs()).sum()
    if not contests.slot.shape[1]:
        return loss
    real = contests.weight > 0
    sources = pick(bindings.sources, contests.slot)[real].masked_fill(contests.blocked_sources[real], NEVER)
    opening, closing = span_halves(pick(bindings.spans, contests.slot)[real], contests.blocked_tokens[real])
    everything = torch.cat([sources, opening.logcumsumexp(-1) + closing], -1).logsumexp(-1)
    first, last, used = contests.right_spans[real].unbind(-1)
    spans = (opening.gather(1, first) + closing.gather(1, last)).masked_fill(used == 0, NEVER)
    right = torch.cat([sources.masked_fill(~contests.right_sources[real], NEVER), spans], -1).logsumexp(-1)
    return loss + (contests.weight[real] * (everything - right)).sum()
