"""The text encoder: any BERT- or T5-family model, frozen or fine-tuned."""

import copy
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from orchestai.core.errors import InputError
from orchestai.models.layers import Adapter, replace_layers
from orchestai.models.loading import pretrained
from orchestai.storage.cache import FileCache
from orchestai.storage.parts import resolve

NAMES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "bert": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-small",
}
PROBE = "Book a table for two on Friday, then send Maria the address."
LEAST_PROBE_COSINE = 0.999
TOKENS_A_BATCH = 2048
MAX_DESCRIPTION_TOKENS = 128
CACHE_MB = 4096
FEWEST_TO_CACHE = 200  # smaller jobs are quick, and should leave no file behind


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]  # each token's characters; empty for a special token


class Encoder(nn.Module):
    """Turns text into token states. To bring your own, subclass it and override `forward`, `tokenize` or `__init__`.

    Each token has two views, the middle layer's and the last layer's. The last is best for what a text means, and the
    middle keeps more of each word and its grammar, which arguments depend on.
    """

    def __init__(self, name: str = NAMES["minilm"]) -> None:
        super().__init__()
        tokenizer, model = pretrained("AutoTokenizer", name), pretrained("AutoModel", name)
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model.pooler = None
        self.window = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512))
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()

    def tokenize(self, text: str) -> Tokens:
        encoding = self.tokenizer.encode(text.encode(errors="replace").decode())
        return Tokens(encoding.ids, encoding.offsets)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """[batch, tokens] to [batch, tokens, views, size]. The last view is the one matched against tools."""
        layers = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([layers[len(layers) // 2], layers[-1]], dim=2)

    def read(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """Tokenized texts as unit vectors, padded: [texts, tokens, views, size]."""
        ids = pad_sequence([torch.tensor(text) for text in texts], batch_first=True, padding_value=-1)
        ids = ids.to(next(self.parameters(), ids).device)
        views = self(ids.clamp(min=0), ids >= 0)
        return normalize(views - views.mean(-1, keepdim=True), dim=-1)

    def states(
        self, texts: Sequence[Sequence[int]], cache: Path | None = None, *, pooled: bool = False
    ) -> list[Tensor]:
        """Each tokenized text's states, [tokens, views, size], or their mean if `pooled`, in half precision."""
        keys = [(pooled, *ids) for ids in texts]
        wanted = sorted(set(keys), key=len)
        # A subclass's code may change while its weights do not, so only this class's states are kept.
        stored, found, names = None, {}, {}
        if cache and type(self) is Encoder and len(wanted) >= FEWEST_TO_CACHE:
            stored, weights = FileCache(cache / "encoder", ".safetensors", CACHE_MB), self.digest()
            for key in wanted:
                names[key] = hashlib.sha256(weights + repr(key).encode()).hexdigest()
                with suppress(SafetensorError):
                    found[key] = load(stored.get(names[key]) or b"")["states"]
        wanted = [key for key in wanted if key not in found]
        while wanted:
            size = max(1, TOKENS_A_BATCH // len(wanted[-1]))
            wanted, batch = wanted[:-size], wanted[-size:]
            with torch.no_grad():
                rows = self.read([key[1:] for key in batch]).cpu()
            for key, row in zip(batch, rows, strict=True):
                tokens = row[: len(key) - 1]
                found[key] = (tokens.mean(0) if pooled else tokens).half()
                if stored:
                    stored.put(names[key], save({"states": found[key].contiguous()}))
        return [found[key] for key in keys]

    def embed(self, texts: Sequence[str], cache: Path | None = None) -> Tensor:
        """A unit vector for each text and view: [texts, views, size]."""
        ids = [self.tokenize(text or "-").ids[: min(MAX_DESCRIPTION_TOKENS, self.window)] for text in texts]
        return normalize(torch.stack(self.states(ids, cache, pooled=True)).float(), dim=-1)

    def probe(self) -> Tensor:
        """What it makes of a fixed sentence, by which a checkpoint recognises its encoder."""
        return self.embed([PROBE])[0]

    def digest(self) -> bytes:
        samples = [weight.detach().flatten()[:: max(1, weight.numel() // 256)] for weight in self.parameters()]
        return hashlib.sha256(torch.cat(samples).cpu().numpy().tobytes()).digest()

    def tunable(self, adapter_rank: int | None) -> Self:
        """A copy to fine-tune: through a low-rank adapter on each linear layer or, with no rank, in full."""
        tuned = copy.deepcopy(self).requires_grad_(adapter_rank is None)
        if adapter_rank:
            replace_layers(tuned, nn.Linear, lambda layer: Adapter(layer, adapter_rank))
        return tuned

    def frozen(self, device: str) -> Self:
        """Make it ready for use. Any adapters are folded into their layers, so that they cost nothing."""
        replace_layers(self, Adapter, Adapter.merged)
        return self.requires_grad_(False).eval().to(device)


def check_probe(stored: Tensor, now: Tensor, encoder: str, owner: str) -> None:
    """Refuse an encoder that no longer reads the probe as it did when its `owner` was trained."""
    if stored.shape != now.shape or torch.cosine_similarity(stored, now, dim=-1).min() < LEAST_PROBE_COSINE:
        raise InputError(
            f"the encoder {encoder} is no longer the one this {owner} was trained with; "
            f"restore that model, or train the {owner} again"
        )


def frozen_encoder(part: str | type, device: str = "cpu") -> Encoder:
    """The encoder that a setting names: a model, one of `NAMES`, or a subclass. Callers share it."""
    if device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise InputError(f"planner.device is {device!r}, but PyTorch sees no such GPU; set it to 'cpu'")
    if isinstance(part, str) and (":" not in part or Path(part).is_dir()):
        return _pretrained_encoder(NAMES.get(part.lower(), part), device)
    return resolve(part, {}, "encoder")().frozen(device)


@cache
def _pretrained_encoder(name: str, device: str) -> Encoder:
    return Encoder(name).frozen(device)
