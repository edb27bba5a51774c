"""The decomposer: step by step, it points at a tool or at stop."""

import torch
from torch import Tensor, nn

from orchestai.planning.general.encoder import Memory, mlp

HEADS = 4


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.out = nn.Linear(width, HEADS * width), nn.Linear(HEADS * width, width)

    def forward(self, state: Tensor, over: Tensor) -> Tensor:
        """[batch, width] reads [batch, length, width]."""
        width = over.shape[-1]
        weights = (self.query(state).reshape(-1, HEADS, width) @ over.transpose(-1, -2) / width**0.5).softmax(-1)
        return self.out((weights @ over).flatten(1))


class LSTMCore(nn.Module):
    """An LSTM over the steps so far, whose last state attends to the request."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm, self.attend = nn.LSTM(width, width, batch_first=True), Attention(width)

    def forward(self, history: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        state = self.lstm(history)[0][:, -1]
        return state + self.attend(state, tokens)


class TransformerCore(nn.Module):
    """One decoder layer: the last step attends to the steps so far, then to the request."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.back, self.attend, self.feed = Attention(width), Attention(width), mlp(width, 2 * width, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, history: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        state = history[:, -1]
        state = state + self.back(self.norms[0](state), history)
        state = state + self.attend(self.norms[1](state), tokens)
        return state + self.feed(self.norms[2](state))


CORES = {"lstm": LSTMCore, "transformer": TransformerCore}


def unclaimed(memory: Memory, took: Tensor) -> Tensor:
    """[items, tokens + items]: the chance that a value of a slot starts here, and that no step has taken it yet."""
    return memory.mentions[0].sigmoid().detach() * (1 - took.amax(0))


class Decomposer(nn.Module):
    """It counts calls by what is left: while a slot has a value that no step took, its tool is wanted again."""

    def __init__(self, core: nn.Module, width: int) -> None:
        super().__init__()
        self.core, self.norm = core, nn.LayerNorm(width)
        self.taken, self.marks = nn.Linear(width, width), nn.Linear(3, width)
        self.tool, self.counts, self.score = nn.Linear(width, width), mlp(8, width, width), mlp(width, width, 1)
        self.stop = nn.Linear(width, 1)

    def forward(self, memory: Memory, slots: Tensor, tools: Tensor, calls: Tensor, took: Tensor) -> tuple[Tensor, ...]:
        """The scores of stop and then each tool; and a state for each earlier step, and then this one.

        `slots` is [tools, items], and marks each tool's slots.
        """
        length = memory.tokens.shape[0]
        words, left = took[:, :, :length].amax(1), unclaimed(memory, took)
        history = memory.items[calls] + self.taken(words @ memory.tokens / (words.sum(1, keepdim=True) + 1))
        free = left[:, :length] * (1 - words.amax(0))
        marks = torch.stack([words.amax(0), words[-1], (slots.amax(0)[:, None] * free).amax(0)], dim=-1)
        tokens = memory.tokens + self.marks(marks)
        state = self.norm(self.core(history[None], tokens[None], torch.ones_like(marks[None, :, 0]).bool())[0])

        called = (calls[:, None] == tools).float()
        amounts = torch.stack([left.amax(1), free.amax(1), left.sum(1).clamp(max=4), left[:, length:].amax(1)], dim=-1)
        about = [called.amax(0), called[-1], called.sum(0) / 4, memory.needed[tools].sigmoid()]
        counts = torch.cat([(slots[:, :, None] * amounts).amax(1), torch.stack(about, dim=-1)], dim=-1)
        items = self.tool(memory.items[tools])
        scores = self.score(state * items + items + self.counts(counts))[:, 0]
        scores = scores + nn.functional.logsigmoid(memory.needed[tools])
        return torch.cat([self.stop(state), scores]), torch.cat([history[1:], state[None]])
