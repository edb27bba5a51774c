"""The planner's network: a reader that puts tokens in context, the decomposer, and the binder."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from orchestai.core.settings.planner import PlannerSettings
from orchestai.planning.binder import Binder, Bindings
from orchestai.planning.decomposer import CORES, Decomposer, Memory, Trace
from orchestai.planning.graph import LAYERS, StepGraph
from orchestai.planning.index import ToolIndex
from orchestai.planning.matching import Candidates, Profiles, Requests
from orchestai.planning.reading import BREAKS, SHAPES, Reading
from orchestai.planning.slots import Slots
from orchestai.planning.tensors import NEVER, collate, pad, pick
from orchestai.storage.parts import resolve


class Reader(nn.Module):
    """Projects the encoder's states, adds each token's shape, and runs an LSTM over them each way."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(size, width)
        self.shape = nn.Linear(SHAPES, width)
        self.rightward = nn.LSTM(width, width // 2, batch_first=True)
        self.leftward = nn.LSTM(width, width // 2, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(dropout)

    def forward(self, states: Tensor, shapes: Tensor, mask: Tensor) -> Tensor:
        x = self.drop(self.project(states.flatten(2)) * (states.shape[-1] ** 0.5 / 2)) + self.shape(shapes)
        # Each row is reversed within its own length. Packing would do the same, but misses the CPU's fast LSTM.
        reverse = (mask.sum(1, keepdim=True) - 1 - torch.arange(x.shape[1], device=x.device)) % x.shape[1]
        both = torch.cat([self.rightward(x)[0], pick(self.leftward(pick(x, reverse))[0], reverse)], -1)
        return self.drop(self.norm(x + 3 * both))


@dataclass
class Opening:
    """A batch of requests, read and ready for their first step."""

    states: Tensor  # [batch, tokens, views, size], unit vectors
    memory: Memory
    trace: Trace
    unsupported: Tensor  # [batch], the logit that some part of the request is beyond the catalogue


class Network(nn.Module):
    familiarity: Tensor

    def __init__(self, settings: PlannerSettings, probe: Tensor, familiarity: Tensor) -> None:
        """`probe` has the shape of a token's states. `familiarity` has a 0, then an entry for each trained tool."""
        super().__init__()
        (views, size), width, dropout = probe.shape, settings.width, settings.dropout
        core = resolve(settings.decomposer, CORES, "decomposer")(width)
        graph = StepGraph(resolve(settings.graph, LAYERS, "graph layer"), width, settings.graph_layers, dropout)
        self.register_buffer("familiarity", familiarity)
        self._profiled: WeakKeyDictionary[ToolIndex, Profiles] = WeakKeyDictionary()
        self.reader = Reader(views * size, width, dropout)
        self.decomposer = Decomposer(core, size, width, len(familiarity) - 1, dropout)
        self.binder = Binder(graph, views, size, width, dropout)
        self.unsupported = nn.Sequential(nn.Linear(2 * width, width // 2), nn.GELU(), nn.Linear(width // 2, 1))

    def open(self, readings: Sequence[Reading], states: Tensor, index: ToolIndex, forget: Tensor | float) -> Opening:
        """Read a batch. `forget`, [batch, 1] or a number, is 1 where every tool is to be taken as unfamiliar."""
        device = self.familiarity.device
        mask = pad([torch.ones(len(reading.ids), dtype=torch.bool) for reading in readings]).to(device)
        same = all(torch.equal(reading.tools, readings[0].tools) for reading in readings)
        places = pad([reading.tools for reading in readings[: 1 if same else None]], -1)
        trained = index.trained[places].to(device)
        tools = Candidates(
            profiles=self._profiles(index, places),
            familiarity=self.familiarity[trained].expand(len(readings), -1) * (1 - torch.as_tensor(forget).to(device)),
            mask=places.to(device) >= 0,
            hits=pad([reading.hits for reading in readings]).to(device) / 255,
            coverage=pad([reading.coverage for reading in readings]).to(device),
        )
        states, shapes = states.to(device).float(), pad([reading.shapes for reading in readings]).to(device)
        tokens = self.reader(states, shapes, mask)
        memory, trace = self.decomposer.begin(Requests(states[:, :, -1], tokens, shapes[..., BREAKS], mask), tools)
        # One clause is enough to put a request out of scope, so each token is judged and the worst one counts.
        gist = tokens.masked_fill(~mask[..., None], NEVER).amax(1, keepdim=True).expand_as(tokens) - 2
        each = 3 * self.unsupported(torch.cat([tokens, gist], -1))[..., 0]
        return Opening(states, memory, trace, each.masked_fill(~mask, NEVER).logsumexp(1) - 6)

    def _profiles(self, index: ToolIndex, places: Tensor) -> Profiles:
        """In use, the weights are fixed, so a catalogue's profiles are worked out once."""
        device, matcher = self.familiarity.device, self.decomposer.matcher
        if self.training:
            self._profiled.clear()
            return matcher.profile(index.meanings[places].to(device), index.trained[places].to(device))
        if index not in self._profiled:
            with torch.no_grad():
                whole = matcher.profile(index.meanings[None].to(device), index.trained[None].to(device))
            self._profiled[index] = whole
        whole = self._profiled[index]
        if places.shape == whole.echoes.shape:
            return whole
        return Profiles(**{name: table[0][places] for name, table in vars(whole).items()})

    def bind(self, opening: Opening, trace: Trace, slots: Sequence[Slots], index: ToolIndex) -> Bindings:
        device = self.familiarity.device
        tensors = collate([each.tensors for each in slots], device)
        index.phrases = index.phrases.to(device)
        return self.binder(opening.states, index.phrases, opening.memory, trace, tensors)
