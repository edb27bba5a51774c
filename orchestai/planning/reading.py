"""A request as the network sees it: its tokens, their shapes and states, and the tools that it may use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, normalize

from orchestai.core.errors import InputError, unknown
from orchestai.core.examples import Request
from orchestai.core.schema import KINDS
from orchestai.models.encoder import Encoder
from orchestai.planning.index import ToolIndex
from orchestai.planning.literals import Span, numbers
from orchestai.planning.words import WORD, spaced, stem

SHAPES = 20
BREAKS = slice(0, 2)  # the shapes that mark the first token of a sentence, and of a clause
SHORTLIST = 300  # of a larger catalogue, the network scores only this many tools for a request
MAX_CHARACTERS_A_TOKEN = 100

_QUOTED = re.compile(r""""([^"]+)"|“([^”]+)”|`([^`]+)`|(?<!\w)['‘](.+?)['’](?!\w)""", re.DOTALL)
# A URL, an email address, or a name such as report_v2.pdf. A part of one looks like a value, but is the wrong one.
_UNBROKEN = re.compile(r"""\w+://[^\s"'`’”<>]*[\w/]|(?<![\w.+-])\w[\w.+'-]{0,63}@[\w.-]*\w|\w+(?:\.(?![A-Z])\w+)*""")


@dataclass
class Reading:
    """One request. The encoder reads it followed by the kind and name of each attachment."""

    request: Request
    ids: list[int]
    offsets: list[Span]
    words: list[str]  # the stem of each token's word
    numbers: dict[Span, int | float]  # by first and last token
    shapes: Tensor  # [tokens, SHAPES]
    bounds: Tensor  # [3, tokens, 3]: for no span, a span of words and a number, where one may start, go on and end
    attachments: Tensor  # [inputs, tokens, 2]: where each is listed, and where the request names it
    states: Tensor | None = None  # [tokens, views, size]
    tools: Tensor = field(init=False)  # [candidates], places in the index
    hits: Tensor = field(init=False)  # [tokens, candidates]
    coverage: Tensor = field(init=False)  # [candidates, TEXTS]

    def characters(self, first: int, last: int) -> Span:
        return self.offsets[first][0], self.offsets[last][1]

    def text(self, first: int, last: int) -> str:
        return self.request.request[slice(*self.characters(first, last))].strip()

    def tokens(self, span: Span) -> Span:
        """The first and last token of some characters."""
        inside = [i for i, (start, end) in enumerate(self.offsets) if start < span[1] and span[0] < end]
        return (inside[0], inside[-1]) if inside else (0, 0)

    def meaning(self) -> Tensor:
        """The whole request as one unit vector."""
        assert self.states is not None
        return normalize(self.states[:, -1].float().mean(0), dim=0)

    def offer(self, index: ToolIndex, needed: Sequence[int] = ()) -> None:
        """Settle which tools the network may point at. They include those `needed`."""
        coverage = index.coverage(self.words)
        if self.request.tools is not None:
            self.tools = torch.tensor(sorted({*(index.place[name] for name in self.request.tools), *needed}))
        elif len(index.entries) <= SHORTLIST:
            self.tools = torch.arange(len(index.entries))
        else:
            relevance = coverage[:, :2].mean(1) + 0.3 * (index.trained > 0)
            if self.states is not None:
                clauses = avg_pool1d(self.states[:, -1].float().T, min(16, len(self.ids)), 12, ceil_mode=True)
                relevance += 2 * (index.meanings[:, 0] @ normalize(clauses, dim=0)).amax(1)
            relevance[list(needed)] = torch.inf
            self.tools = relevance.topk(SHORTLIST).indices.sort().values
        self.hits, self.coverage = index.hits(self.words, self.tools), coverage[self.tools]


def tokenized(request: Request, encoder: Encoder) -> tuple[str, list[Span], list[int], list[Span]]:
    """The text that the encoder reads, where it lists each attachment, and its tokens with their places."""
    text, listing = request.request, []
    for name, kind in request.inputs.items():
        start, text = len(text), f"{text} | {kind} {spaced(PurePath(name).stem)[:40]}"
        listing.append((start, len(text)))
    ids, offsets = encoder.tokenize(text[: encoder.window * MAX_CHARACTERS_A_TOKEN])
    if len(ids) > encoder.window or len(text) > encoder.window * MAX_CHARACTERS_A_TOKEN:
        raise InputError(
            f"the request is longer than the planner's limit of {encoder.window} tokens "
            f"(about {encoder.window * 3 // 4} words, with its attachments' names); attach long text as a file"
        )
    return text, listing, ids, offsets


def read(request: Request, encoder: Encoder, index: ToolIndex) -> Reading:
    """Tokenize a request, whole. One that is empty, or longer than the encoder's window, is refused."""
    if not request.request.strip():
        raise InputError("the request is empty; say what you want done")
    if request.tools == [] or (absent := [name for name in request.tools or () if name not in index.place]):
        raise InputError(unknown("tool", absent[0], index.place) if request.tools else "'tools' is empty")
    text, listing, ids, offsets = tokenized(request, encoder)
    offsets = [(end - len(text[start:end].lstrip()), end) for start, end in offsets]  # T5's tokens begin with a space
    starts, ends = np.array(offsets).T

    def within(spans: Sequence[Span]) -> np.ndarray:
        first, last = np.array(spans, dtype=int).reshape(-1, 2, 1).transpose(1, 0, 2)
        return ((starts < last) & (first < ends) & (starts < ends)).any(0)

    in_request = within([(0, len(request.request))])
    values = numbers(request.request)
    found = {span: np.flatnonzero(within([span])) for span in values}
    counted = {(int(at[0]), int(at[-1])): values[span] for span, at in found.items() if len(at)}
    number = np.zeros((len(ids), 3), bool)
    for first, last in counted:
        number[first, 0] = number[first : last + 1, 1] = number[last, 2] = True
    opens = np.array([not text[max(0, s - 1) : s + 1].isalnum() or s == 0 for s in starts])
    closes = np.array([not text[e - 1 : e + 1].isalnum() or e == len(text) for e in ends])
    inner = np.maximum.accumulate(in_request) & np.maximum.accumulate(in_request[::-1])[::-1]
    cuts = np.ones(len(text) + 1, bool)
    for match in _UNBROKEN.finditer(request.request):
        cuts[match.start() + 1 : match.end()] = False
    phrase = np.stack([opens & in_request & cuts[starts], inner, closes & in_request & cuts[ends]], 1)
    bounds = np.stack([np.zeros_like(number), phrase, number])

    attachments = np.zeros((len(listing), len(ids), 2), bool)
    by_kind = np.zeros((len(ids), len(KINDS), 2), bool)
    for i, ((name, kind), listed) in enumerate(zip(request.inputs.items(), listing, strict=True)):
        spellings = re.escape(name) + "|" + r"[\W_]?".join(spaced(PurePath(name).stem).split() or ["$^"])
        named = re.finditer(rf"(?<!\w)(?:{spellings})(?!\w)", request.request, re.IGNORECASE)
        attachments[i] = np.stack([within([listed]), within([match.span() for match in named])], 1)
        by_kind[:, list(KINDS).index(kind)] |= attachments[i]

    word_at = {i: match.group() for match in WORD.finditer(text) for i in range(*match.span())}
    words = [word_at.get(start, "") if start < end else "" for start, end in offsets]
    shapes = [
        np.isin(starts, [match.end() for match in re.finditer(r"[.!?;]\W*\s+|\n\s*", text)]),
        np.isin(starts, [match.end() for match in re.finditer(r"[,:]\W*\s+", text)]),
        in_request,
        opens,
        closes,
        number[:, 1],
        within([match.span(match.lastindex or 0) for match in _QUOTED.finditer(request.request)]),
        [not word for word in words],
        [word[:1].isupper() for word in words],
        [len(word) > 1 and word.isupper() for word in words],
        [any(c.isdigit() for c in word) for word in words],
        [text[start - 1 : start] == "\n" for start in starts],
        [text[start - 1 : start].isspace() for start in starts],
        starts / len(text),
        *by_kind.reshape(len(ids), -1).T,
    ]
    return Reading(
        request,
        ids,
        offsets,
        [stem(word) for word in words],
        counted,
        torch.from_numpy(np.array(shapes, np.float32).T),
        torch.from_numpy(bounds),
        torch.from_numpy(attachments),
    )


def encode(readings: Sequence[Reading], encoder: Encoder, cache: Path | None) -> None:
    """Give each reading its token states."""
    for reading, states in zip(readings, encoder.states([reading.ids for reading in readings], cache), strict=True):
        reading.states = states
