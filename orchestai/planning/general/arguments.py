"""The argument head: one score for every source of every slot of a step."""

import torch
from torch import Tensor, nn

from orchestai.planning.general.decomposer import unclaimed
from orchestai.planning.general.draft import Special, StepGraph
from orchestai.planning.general.encoder import Memory, mlp
from orchestai.planning.general.graph import GraphNetwork
from orchestai.planning.general.spans import Form

LENGTHS = 12  # longer spans count as this long


class Arguments(nn.Module):
    """The reader has found where each slot's values are. This shares them out among the steps.

    A span scores start(first) + end(last) + Σ inside(token) + its form and length.
    """

    def __init__(self, graph: GraphNetwork, width: int) -> None:
        super().__init__()
        self.graph, self.width = graph, width
        self.node, self.norm = nn.Linear(3 * width + 3 + 6, width), nn.LayerNorm(width)
        self.turn = mlp(12, 48, 3)
        self.special = mlp(width, width, len(Special) + len(Form) + 1 + LENGTHS)
        self.queries, self.result = nn.Linear(width, 5 * width), nn.Linear(width, width)
        self.option, self.feed = mlp(4, 16, 1), mlp(3 + 3 + 3, 32, 1)
        self.form = nn.Linear(width, len(Form) + 1)
        nn.init.zeros_(self.queries.weight)

    def forward(self, memory: Memory, spans: Tensor, took: Tensor, states: Tensor, step: StepGraph) -> Tensor:
        """[slots, sources]. `states` has a row for each earlier step, and then this one's."""
        slots, nodes, steps, marks, edges = (torch.as_tensor(part) for part in step)
        length, count = memory.tokens.shape[0], slots.shape[0]
        found, left = memory.mentions[:, slots], unclaimed(memory, took)
        turn = self.turn(self._turns(found[:, :, :length], left[slots, :length], took[:, :, :length], slots))
        turn = turn.permute(2, 0, 1)

        # Each node knows the words that it would take, so neighbours can tell when they want the same.
        starts = memory.mentions[0, nodes, :length]
        wanted = (torch.cat([starts[:count] + turn[0], starts[count:]])).softmax(-1) @ memory.tokens
        chances, rest = memory.mentions[0, nodes].sigmoid(), left[nodes]
        amounts = [chances[:, :length].amax(1), chances[:, length:].amax(1), rest.amax(1), rest.sum(1).clamp(max=4)]
        amounts += [took[:, nodes].amax((0, 2)), took[-1, nodes].amax(1)]
        x = torch.cat([memory.items[nodes], states[steps], wanted, marks, 2 * torch.stack(amounts, dim=-1)], dim=-1)
        x = self.norm(self.graph(self.node(x), edges))

        queries = self.queries(x[:count]).reshape(-1, 5, self.width).transpose(0, 1) / self.width**0.5
        own = self.special(x[:count])
        specials, forms, lengths = own.split([len(Special), len(Form) + 1, LENGTHS], dim=1)

        # An option is also worth what the words that name it are worth to this step.
        named = memory.mentions[0, :, :length].softmax(-1)
        past = [took[:, slots, length:].amax(0), took[-1, slots, length:], found[0, :, length:].sigmoid()]
        options = self.option(torch.stack([*past, turn[0] @ named.T], dim=-1))[..., 0]
        options = options + found[0, :, length:] + queries[3] @ memory.items.T

        alike = memory.likeness[slots][:, nodes]
        lead = alike - (alike * marks[:, :1]).amax(1, keepdim=True)
        results = self.feed(torch.cat([4 * alike, 4 * lead, marks.expand_as(alike)], dim=-1))[..., 0]
        results = results + queries[4] @ self.result(x).T

        start, end, inside = found[:, :, :length] + turn + queries[:3] @ memory.tokens.T
        first, last, form = spans.unbind(1)
        inside = 3 * (inside / 6).tanh()  # bounded, so that no one word decides a long span
        total = inside.cumsum(1)
        within = total[:, last] - total[:, first] + inside[:, first]
        shape = (
            forms[:, form] + lengths[:, (last - first).clamp(0, LENGTHS - 1)] + self.form(memory.tokens)[first, form]
        )
        return torch.cat([specials, options, results, (start[:, first] + end[:, last]) / 2 + within + shape], dim=1)

    def _turns(self, found: Tensor, left: Tensor, took: Tensor, slots: Tensor) -> Tensor:
        """[slots, tokens, 12]: whose turn each mention is. A step mostly takes each slot's first value that is left."""
        chance, inside = found[0].sigmoid().detach(), found[2].detach()
        earlier, rivals = (left.cumsum(1) - left).clamp(max=3), inside.sigmoid()
        mine, words = took[:, slots], took.amax(1)
        fresh = words[-1] * (1 - (words.sum(0) - words[-1]).clamp(max=1))
        for_all = [earlier.amax(0), words.amax(0), fresh.cumsum(0).clamp(max=1), fresh.cumsum(0) / (fresh.sum() + 0.1)]
        for_each = [chance, earlier, mine.amax(0), mine[-1], left.sum(1, keepdim=True).clamp(max=3)]
        for_each += [rivals.sum(0) - rivals, inside.softmax(0), (chance.cumsum(1) - chance).clamp(max=3)]
        return 2 * torch.stack([each.expand_as(chance) for each in for_all + for_each], dim=-1)
