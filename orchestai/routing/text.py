"""What the outcome model reads in a query: its shape, its words, and the encoder's embedding of it.

Words are hashed, so a saved router holds no text. These features are part of its stored format.
"""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orchestai.core.settings.planner import name_of
from orchestai.storage.files import workspace

MAX_CHARACTERS = 8000  # whose words are read; a longer query's length still counts
SHAPES = [
    re.compile(pattern) for pattern in (r"\s+", r"\d+", r"[.!?]\s", r"\n", r"[A-Z]", r"[\[{(]", r"[,;]", r"['\"]")
]
_TOKEN = re.compile(r"\w+|[^\w\s]")


def shapes(queries: Sequence[str]) -> NDArray[np.float32]:
    """The logarithms of its length and of how many words, numbers, sentences and so on it and its first line have."""

    def counts(text: str) -> list[int]:
        return [len(text), *(len(shape.findall(text, 0, MAX_CHARACTERS)) for shape in SHAPES)]

    return np.log1p([counts(query) + counts(query.partition("\n")[0]) for query in queries], dtype=np.float32)


def words(queries: Sequence[str], buckets: int) -> Any:
    """How often each word and pair of words occurs, damped: a sparse [queries, buckets]."""
    from scipy import sparse

    hashes, starts = [], [0]
    for query in queries:
        tokens = _TOKEN.findall(query[:MAX_CHARACTERS].lower().encode(errors="replace").decode())
        hashes += [zlib.crc32(gram.encode()) % buckets for gram in [*tokens, *map(" ".join, pairwise(tokens))]]
        starts.append(len(hashes))
    counts = sparse.csr_array((np.ones(len(hashes), np.float32), hashes, starts), (len(queries), buckets))
    counts.sum_duplicates()
    counts.data = 1 + np.log(counts.data)
    return counts


def meanings(queries: Sequence[str], encoder: str | type) -> NDArray[np.float32]:
    from orchestai.models.encoder import frozen_encoder

    return (
        frozen_encoder(encoder)
        .embed([query[:MAX_CHARACTERS] for query in queries], workspace() / "cache")[:, -1]
        .numpy()
    )


def probe(encoder: str | type) -> NDArray[np.float32]:
    """What it makes of a fixed sentence, by which a saved router recognises its encoder."""
    from orchestai.models.encoder import frozen_encoder

    return frozen_encoder(encoder).probe()[-1].numpy()


def check_probe(stored: NDArray[np.float32], encoder: str | type) -> None:
    import torch

    from orchestai.models.encoder import check_probe

    check_probe(torch.tensor(stored), torch.tensor(probe(encoder)), name_of(encoder), "router")
