"""Examples made ready to learn from, and the network's pass over a batch of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from orchestai.core.examples import Example
from orchestai.core.step import Step, renamed
from orchestai.planning.contests import Contests, contests
from orchestai.planning.decomposer import STOP, Trace
from orchestai.planning.index import ToolIndex
from orchestai.planning.network import Network, Opening
from orchestai.planning.reading import Reading
from orchestai.planning.slots import Slots
from orchestai.planning.tensors import pad


@dataclass
class Lesson:
    example: Example
    reading: Reading
    choices: Tensor  # [steps + 1]: each step's place among the decomposer's scores, then STOP
    slots: Slots
    contests: Contests

    @classmethod
    def of(cls, example: Example, reading: Reading, index: ToolIndex) -> "Lesson":
        example = example.model_copy(update={"steps": renumbered(example.plan.in_order())})
        places = [index.place[step.tool] for step in example.steps]
        reading.offer(index, places)
        slots = Slots(reading, [index.entries[place] for place in places])
        return cls(example, reading, choices_of(places, reading), slots, contests(example, slots))


def choices_of(places: Sequence[int], reading: Reading) -> Tensor:
    offered = reading.tools.tolist()
    return torch.tensor([*(offered.index(place) + 1 for place in places), STOP])


def renumbered(steps: Sequence[Step], first: int = 1) -> list[Step]:
    """The same steps, named s1, s2 and so on."""
    names = {step.id: f"s{number}" for number, step in enumerate(steps, first)}
    return [renamed(step, steps=names.__getitem__) for step in steps]


@dataclass
class Pass:
    """The network, led through the right steps of a batch. This is what an auxiliary loss is given."""

    lessons: Sequence[Lesson]
    opening: Opening
    choices: Tensor  # [batch, steps + 1]
    counts: Tensor  # [batch, steps + 1], False for padding and for requests that are out of scope
    scores: Tensor  # [batch, steps + 1, 1 + tools]
    trace: Trace

    @classmethod
    def of(
        cls, network: Network, lessons: Sequence[Lesson], states: Tensor, index: ToolIndex, forget: Tensor | float = 0.0
    ) -> "Pass":
        opening = network.open([lesson.reading for lesson in lessons], states, index, forget)
        padded = pad([lesson.choices for lesson in lessons], -1).to(opening.states.device)
        choices, counts = padded.clamp(min=STOP), (padded >= 0) & (padded[:, :1] != STOP)
        return cls(
            lessons, opening, choices, counts, *network.decomposer.follow(opening.memory, opening.trace, choices)
        )
