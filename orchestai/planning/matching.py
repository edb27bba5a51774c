"""How well each tool matches each token of a request, and the request as a whole.

Both have a raw part, from cosines and shared words, and a learnt part, from the tool's vector eₖ. The learnt part is
scaled by the tool's familiarity fₖ, which is 0 for a tool without examples: what is learnt about particular tools does
not carry over to others, and what is learnt about similarities does.

The raw weights start where matching by similarity alone already works. They are stored at a tenth of their size, so
that they move quickly at the learning rate that suits the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from orchestai.planning.tensors import NEVER, dot


@dataclass
class Profiles:
    """All about some tools that does not depend on the request. `batch` is 1 where all requests have the same."""

    descriptions: Tensor  # [batch, tools, size]
    takes: Tensor  # [batch, tools, size], the meaning of its parameters
    gives: Tensor  # [batch, tools, size], and of its results
    blends: Tensor  # [batch, tools, size], the three together, which tokens are matched against
    echoes: Tensor  # [batch, tools], the cosine between its own results and parameters
    vectors: Tensor  # [batch, tools, width], the learnt eₖ


@dataclass
class Candidates:
    """The tools on offer."""

    profiles: Profiles
    familiarity: Tensor  # [batch, tools]
    mask: Tensor  # [batch, tools]
    hits: Tensor  # [batch, tokens, tools], the words that a token and a tool share
    coverage: Tensor  # [batch, tools, TEXTS]


@dataclass
class Requests:
    states: Tensor  # [batch, tokens, size], unit vectors from the encoder's last view
    tokens: Tensor  # [batch, tokens, width], the same tokens in their context
    breaks: Tensor  # [batch, tokens, 2], 1 where a sentence begins, and where a clause does
    mask: Tensor  # [batch, tokens]

    def mean(self, features: Tensor) -> Tensor:
        """[batch, tokens, n] to [batch, 1, n]."""
        return (self.mask / self.mask.sum(1, keepdim=True))[:, None] @ features

    @cached_property
    def gist(self) -> Tensor:
        return self.mean(self.tokens)


@dataclass
class Matches:
    tokens: Tensor  # [batch, tokens, tools], exp m(i, k), relative to the tool's best token
    prior: Tensor  # [batch, tools], with that best token's match
    bag: Tensor  # [batch, tools], the logit that a tool is somewhere in the plan
    salience: Tensor  # [batch, tokens], the best raw match of each token


class Matcher(nn.Module):
    def __init__(self, size: int, width: int, trained_tools: int) -> None:
        super().__init__()
        self.describe = nn.Linear(size, width)
        self.offsets = nn.Parameter(torch.randn(1 + trained_tools, width) * 0.1)
        self.learnt_match = nn.Linear(width, width)
        self.learnt_prior = nn.Linear(width, width)
        # For the token itself, then for its clause: the weights of the cosine and of shared words
        self.raw_match = nn.Parameter(torch.tensor([[0.4, 0.15], [1.0, 1.0]]))
        # For any tool, then for a familiar one: the weights of three cosines, three coverages, and a constant
        self.raw_prior = nn.Parameter(torch.tensor([[0.8, 0.3, 0.1, 0.1, 0.2, 0.2, -1.0], [0.0] * 7]))
        self.distances = nn.Parameter(torch.tensor([-0.75, 0.55, -0.2]))  # of a token, and of each kind of break
        self.sharpen = nn.Parameter(torch.tensor(0.1))
        self.bag_bias = nn.Parameter(torch.tensor(-0.3))

    def profile(self, meanings: Tensor, trained: Tensor) -> Profiles:
        """`meanings` is as in `ToolIndex`, and `trained` gives each tool's row among the learnt offsets."""
        descriptions, takes, gives = (part.contiguous() for part in meanings.unbind(-2))
        blends = 0.8 * descriptions + 0.15 * takes + 0.05 * gives
        vectors = self.describe(descriptions) * 4 + self.offsets[trained]
        return Profiles(descriptions, takes, gives, blends, (takes * gives).sum(-1), vectors)

    def match(self, requests: Requests, tools: Candidates) -> Matches:
        familiarity, mask, clause = tools.familiarity, requests.mask[..., None], self._clauses(requests)
        cosines = dot(requests.states * mask, tools.profiles.blends)
        here, around = (10 * by_cosine * cosines + 10 * by_word * tools.hits for by_cosine, by_word in self.raw_match)
        raw = torch.baddbmm(here, clause, around)
        queries = self.learnt_match(requests.tokens) * (2 * requests.tokens.shape[-1] ** -0.5)
        learnt = dot(queries, tools.profiles.vectors)
        match = torch.addcmul(raw + NEVER * ~mask, familiarity[:, None], learnt.sub(raw, alpha=0.5))

        # An unfamiliar tool matches one word at best, and attention may rest on the next, so its match is spread.
        best, sharpness = match.detach().amax(1), 1 + (1 - familiarity) * 10 * self.sharpen
        relative = ((match - best[:, None]) * sharpness[:, None]).clamp(min=-30).exp()
        relative = torch.lerp(clause @ relative, relative, familiarity[:, None])

        # Its prior is capped too. Tools that are surely in the plan then tie, and their places decide their order.
        prior = (best + self._overall(requests, tools)).masked_fill(~tools.mask, NEVER)
        bag = prior + relative.sum(1).log() + 10 * self.bag_bias
        prior = prior + (1 - familiarity) * (logsigmoid(bag) - bag + 2)
        return Matches(relative, prior, bag, (raw.detach() + NEVER * ~tools.mask[:, None]).amax(-1) / 5)

    def _clauses(self, requests: Requests) -> Tensor:
        """[batch, tokens, tokens]: for each token, a mean over its neighbours that falls off sharply at a break."""
        strides = torch.cat([requests.mask[..., None], requests.breaks], -1) @ (3 * self.distances).exp()
        places = strides.cumsum(1)
        weights = (-(places[:, :, None] - places[:, None]).abs()).exp() * requests.mask[:, None]
        return weights / weights.sum(-1, keepdim=True)

    def _overall(self, requests: Requests, tools: Candidates) -> Tensor:
        about, meaning = tools.profiles, requests.mean(requests.states)
        cosines = torch.cat([dot(meaning, part) for part in (about.descriptions, about.takes, about.gives)], 1).mT
        features = torch.cat([cosines, tools.coverage, torch.ones_like(cosines[..., :1])], -1)
        for_any, for_familiar = (features @ (10 * self.raw_prior.T)).unbind(-1)
        learnt = dot(self.learnt_prior(requests.gist), about.vectors)[:, 0] / 4
        return for_any + tools.familiarity * (for_familiar + learnt)
