"""The decomposer: it reads a request and points, step by step, at a tool or at stop.

`Matcher` gives each token i a match m(i, k) with each tool k, and each tool a prior. At step t the decoder spreads
attention a(t, i) over the part of the request that is still to be explained, and

    score(t, k) = log Σᵢ a(t, i) · exp m(i, k) + prior(k) + fₖ ⟨hₜ, eₖ⟩ + (1 - fₖ) flow(t, k) + repeat(hₜ) · used(k)

where fₖ is the tool's familiarity. What follows what is learnt for familiar tools; for others, flow reads it from whose
results resemble whose parameters.

Once k is chosen, a(t, i) · exp m(i, k), normalised, says where the request asks for it. That is the step's anchor. The
next step moves on from it, and the binder looks around it for arguments.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from orchestai.planning.matching import Candidates, Matcher, Matches, Profiles, Requests
from orchestai.planning.tensors import NEVER, dot, nearness, pick

STOP = 0  # the first of a step's scores; candidate k is at k + 1
MAX_HISTORY = 66


class LSTMCore(nn.Module):
    """The part of the decomposer that remembers. Any class with this constructor and `forward` can take its place."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, batch_first=True)

    def forward(self, history: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """The next step's query [batch, width], from the steps so far [batch, steps, width] and the request."""
        return self.lstm(history)[0][:, -1]


class TransformerCore(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.place = nn.Embedding(MAX_HISTORY, width)
        self.layer = nn.TransformerDecoderLayer(width, 4, 2 * width, dropout=0.1, batch_first=True)

    def forward(self, history: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        history = history + 0.1 * self.place.weight[: history.shape[1]]
        return self.layer(history, tokens, memory_key_padding_mask=~mask)[:, -1]


CORES = {"lstm": LSTMCore, "transformer": TransformerCore}


@dataclass
class Memory:
    """What the decomposer knows of a request before its first step."""

    tokens: Tensor  # [batch, tokens, width]
    mask: Tensor  # [batch, tokens]
    passed: Tensor  # [batch, tokens], the share of the request up to each token
    keys: Tensor  # [batch, tokens, width]
    familiarity: Tensor  # [batch, tools]
    matches: Matches
    profiles: Profiles


@dataclass
class Trace:
    """The steps so far. Entry 0 of `history` and `anchors` is the start."""

    history: Tensor  # [batch, 1 + steps, width]
    anchors: Tensor  # [batch, 1 + steps, tokens]
    used: Tensor  # [batch, tools]


@dataclass
class Pointer:
    scores: Tensor  # [batch, 1 + tools]
    attention: Tensor  # [batch, tokens]
    state: Tensor  # [batch, width]


class Decomposer(nn.Module):
    def __init__(self, core: nn.Module, size: int, width: int, trained_tools: int, dropout: float) -> None:
        super().__init__()
        self.matcher = Matcher(size, width, trained_tools)
        self.core = core
        self.flow = nn.Parameter(torch.tensor([0.1, -0.3, 0.3]))
        self.start = nn.Linear(width, width)
        self.keys = nn.Linear(width, width)
        self.place = nn.Sequential(nn.Linear(6, 16), nn.Tanh(), nn.Linear(16, 1))
        self.state = nn.Sequential(nn.Linear(2 * width + 2, width), nn.Tanh(), nn.Dropout(dropout))
        self.query = nn.Linear(width, width)
        self.stop_and_repeat = nn.Linear(width, 2)
        self.step = nn.Sequential(nn.Linear(3 * width, width), nn.LayerNorm(width))

    def begin(self, requests: Requests, tools: Candidates) -> tuple[Memory, Trace]:
        matches, mask = self.matcher.match(requests, tools), requests.mask
        memory = Memory(
            tokens=requests.tokens,
            mask=mask,
            passed=mask.cumsum(1) / mask.sum(1, keepdim=True),
            keys=self.keys(requests.tokens),
            familiarity=tools.familiarity,
            matches=matches,
            profiles=tools.profiles,
        )
        start = self.start(requests.gist)
        return memory, Trace(start, torch.zeros_like(matches.salience)[:, None], torch.zeros_like(matches.prior))

    def point(self, memory: Memory, trace: Trace) -> Pointer:
        """Score stop, and each tool, as the next step."""
        query = self.core(trace.history, memory.tokens, memory.mask)
        covered, last = trace.anchors.sum(1), trace.anchors[:, -1]
        near, passed = nearness(memory.tokens, 8), memory.passed
        place = torch.stack([covered, covered @ near, last @ near, last.cumsum(1), passed, memory.matches.salience], -1)
        trust = 0.5 + 1.5 * memory.familiarity.amax(1, keepdim=True)  # without examples, go by place more than content
        content = (memory.keys @ query[..., None])[..., 0] * query.shape[-1] ** -0.5
        energy = trust * content + 4 * self.place(place)[..., 0]
        attention = energy.masked_fill(~memory.mask, NEVER).softmax(-1)

        evidence = ((attention[:, None] @ memory.matches.tokens)[:, 0] + 1e-20).log() + memory.matches.prior
        evidence = evidence + (1 - memory.familiarity) * self._flow(memory, trace)
        left = torch.stack([(evidence + NEVER * trace.used).amax(-1).clamp(-10, 10) / 5, (last * passed).sum(1)], -1)
        state = self.state(torch.cat([query, (attention[:, None] @ memory.tokens)[:, 0], left], -1))
        stop, repeat = (3 * self.stop_and_repeat(state)).split(1, -1)
        learnt = dot(self.query(state)[:, None], memory.profiles.vectors)[:, 0] / 4
        scores = evidence + memory.familiarity * learnt + (repeat - 4) * trace.used
        if trace.history.shape[1] == 1:
            stop = torch.full_like(stop, NEVER)
        return Pointer(torch.cat([stop - 4, scores], -1), attention, state)

    def _flow(self, memory: Memory, trace: Trace) -> Tensor:
        """How well each tool takes from the steps so far, and gives to and takes from those likely still to come."""
        groups = torch.stack([trace.used, memory.matches.bag.detach().sigmoid() * (1 - trace.used)], 1)
        groups = groups / groups.sum(-1, keepdim=True).clamp(min=1)
        fed = dot(dot(groups, memory.profiles.gives.mT), memory.profiles.takes)
        feeding = dot(dot(groups[:, 1:], memory.profiles.takes.mT), memory.profiles.gives)
        own = torch.cat([groups, groups[:, 1:]], 1) * memory.profiles.echoes[:, None]  # no tool feeds itself
        return (20 * self.flow) @ (torch.cat([fed, feeding], 1) - own)

    def advance(self, memory: Memory, trace: Trace, pointer: Pointer, choice: Tensor) -> Trace:
        """The trace after each request's `choice` among the pointer's scores."""
        tool = (choice - 1).clamp(min=0)[:, None]
        anchor = (pointer.attention + 1e-12) * pick(memory.matches.tokens.mT, tool)[:, 0] * memory.mask
        anchor = (anchor / anchor.sum(-1, keepdim=True))[:, None]
        vector = (
            memory.profiles.vectors[0][tool]
            if len(memory.profiles.vectors) == 1
            else pick(memory.profiles.vectors, tool)
        )
        vector = vector * pick(memory.familiarity, tool)[..., None]
        step = self.step(torch.cat([vector, anchor @ memory.tokens, pointer.state[:, None]], -1))
        history, anchors = torch.cat([trace.history, step], 1), torch.cat([trace.anchors, anchor], 1)
        return Trace(history, anchors, trace.used.scatter(1, tool, 1.0))

    def follow(self, memory: Memory, trace: Trace, choices: Tensor) -> tuple[Tensor, Trace]:
        """Take given steps, [batch, steps + 1] ending in STOP, and return the scores that each was chosen from."""
        scores = []
        for step, choice in enumerate(choices.T, 1):
            pointer = self.point(memory, trace)
            scores.append(pointer.scores)
            if step < choices.shape[1]:
                trace = self.advance(memory, trace, pointer, choice)
        return torch.stack(scores, 1), trace
