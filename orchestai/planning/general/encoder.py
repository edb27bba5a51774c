"""The encoder: a BERT-family model that reads a request together with its tools."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from orchestai.planning.general.sequence import FEATURES

SHUT = -1e4  # added to a score, this rules it out, in half precision too
CUES, REACH = 12, 6  # channels, and tokens to each side


class JointEncoder(nn.Module):
    """To bring your own, subclass it. Word vectors stay frozen, so that words which training lacks keep their sense."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.size = model, 2 * model.config.hidden_size
        self.model.pooler = None
        self.words.requires_grad_(False)
        # Both start at nothing, so the model starts as it was pretrained.
        self.features = nn.Parameter(torch.zeros(sum(FEATURES), self.words.embedding_dim))
        self.matches = nn.Parameter(torch.zeros(3, self.words.embedding_dim))

    @property
    def words(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    def forward(self, words: Tensor, features: Tensor, positions: Tensor, owner: Tensor, sees: Tensor) -> Tensor:
        """[batch, tokens, size]: a late layer's states, which keep more of each word, beside the last layer's."""
        unit, in_context = normalize(words, dim=-1), (owner == 0).float()
        across = (in_context[:, :, None] - in_context[:, None, :]).abs() * sees
        match = (unit @ unit.transpose(-1, -2) * across).amax(
            -1, keepdim=True
        )  # how nearly the other side has each word
        matches = torch.cat([match, match**2, match**8], dim=-1) @ self.matches
        layers = self.model(
            inputs_embeds=words + nn.functional.embedding(features, self.features).sum(-2) + matches,
            position_ids=positions,
            token_type_ids=1 - in_context.long(),
            attention_mask=(1 - sees[:, None]) * SHUT,
            output_hidden_states=True,
        ).hidden_states
        return torch.cat([layers[2 * len(layers) // 3], layers[-1]], dim=-1)


class Memory(NamedTuple):
    """What the steps of a plan read, for T tokens of context and I items."""

    tokens: Tensor  # [T, width]
    items: Tensor  # [I, width]
    mentions: Tensor  # [3, I, T + I]: the logit that a value of a slot starts, ends or lies here, in any step
    likeness: Tensor  # [I, I, 3]: cosines between items' names, their words, and their states
    needed: Tensor  # [I]: the logit that the request is for this tool
    verdict: Tensor  # [3]: plan, refuse or hand over
    beyond: Tensor  # [T]: the logit that this word asks for what no static plan of these tools gives


def mlp(size_in: int, hidden: int, size_out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(size_in, hidden), nn.GELU(), nn.Linear(hidden, size_out))


class Cues(nn.Module):
    """Where a slot's value stands, from where words like the slot's own stand: "hue 30", or "80 kg" for a weight.

    It is a convolution along the request. Attention could learn the same, but only from far more examples.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kind, self.mix = nn.Linear(width, 4), nn.Linear(7 + 4, CUES)
        self.slide, self.out = nn.Linear((2 * REACH + 1) * CUES, 2 * CUES), nn.Linear(2 * CUES, 3)

    def forward(
        self, words: Tensor, states: Tensor, pooling: Tensor, context: Tensor, tokens: Tensor
    ) -> tuple[Tensor, Tensor]:
        """[3, items, tokens] to add to the mentions; and [items, tokens], how like each item's name each token is."""
        unit, late = normalize(words, dim=-1), normalize(states.detach(), dim=-1)
        # An 8-norm stands for the maximum over an item's name, and over all its words.
        members = (pooling > 0).float()
        powers = [members @ (x @ x[context].T).clamp(min=0) ** 8 for x in (unit, late)]
        alike = (torch.cat(powers) + 1e-12) ** (1 / 8)
        lead = alike[:2] - alike[:2, 1:].amax(1, keepdim=True)
        maps = 4 * torch.cat([alike - 0.3, lead, alike[:1] ** 6]).permute(1, 2, 0)
        x = gelu(self.mix(torch.cat([maps, self.kind(tokens).expand(maps.shape[0], -1, -1)], dim=-1)))
        window = pad(x, (0, 0, REACH, REACH))[:, context[:, None] + torch.arange(2 * REACH + 1, device=x.device)]
        return 4 * self.out(gelu(self.slide(window.flatten(2)))).permute(2, 0, 1), alike[0]


class Reader(nn.Module):
    """Everything that is worked out once a request, from the encoder's states."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.token = nn.Sequential(nn.Linear(size, 2 * width), nn.GELU(), nn.LayerNorm(2 * width))
        self.item = nn.Sequential(nn.Linear(size, 2 * width), nn.GELU(), nn.LayerNorm(2 * width))
        self.keys, self.queries = nn.Linear(2 * width, 4 * width), nn.Linear(2 * width, 4 * width)
        self.prior, self.cues, self.named = nn.Linear(2 * width, 4), Cues(2 * width), mlp(3, 16, 1)
        self.needed = mlp(2 * width + 3, width, 1)
        self.verdict = mlp(4 * width + 2, width, 3)
        nn.init.constant_(self.prior.bias, -3)

    def forward(self, states: Tensor, words: Tensor, pooling: Tensor, context: Tensor, tools: Tensor) -> Memory:
        """`context` and `tools` index the context's tokens and the tools' items."""
        pooled = pooling.mean(0) @ states
        tokens, items = self.token(states[context]), self.item(pooled)
        places = torch.cat([tokens, items])
        keys, queries = (x.reshape(-1, 4, self.width).transpose(0, 1) for x in (self.keys(places), self.queries(items)))
        prior = self.prior(places).T
        mentions = queries[1:] @ keys[1:].transpose(-1, -2) / self.width**0.5 + prior[1:, None]
        cues, names = self.cues(words, states, pooling, context, tokens)
        said, listed = mentions.split([tokens.shape[0], items.shape[0]], dim=2)
        said = said + cues
        # An option is as good a value as the words that name it.
        there = said[2].detach().clamp(-8, 8) @ (20 * names).softmax(-1).T / 4
        best = (4 * names.amax(1) - 2).expand_as(there)
        listed = listed + 2 * self.named(torch.stack([there, best, there * (best + 2) / 4], dim=-1))[..., 0]
        mentions = torch.cat([said, listed], dim=2)

        views = [normalize(x, dim=-1) for x in (pooling[0] @ words, pooling[1] @ words, pooling[1] @ states)]
        likeness = torch.stack([view @ view.T for view in views], dim=-1)
        needed = self.needed(torch.cat([items, 4 * likeness[0]], dim=-1))[:, 0]

        beyond, best = prior[0, context], needed[tools]
        worst = torch.stack([beyond.amax(), best.amax()])
        verdict = self.verdict(torch.cat([items[0], best.softmax(0) @ items[tools], worst]))
        verdict = verdict + torch.stack([torch.zeros_like(worst[0]), -worst[1], beyond.logsumexp(0)]) / 2
        return Memory(keys[0, context], queries[0], mentions, likeness, needed, verdict, beyond)
