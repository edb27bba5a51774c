"""One stage of pretraining. It saves itself as it goes, and goes on from there when it is run again."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import fmean

import polars as pl
import torch
from hogwild import updates
from safetensors.torch import load_model, save_model
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import Example
from orchestai.core.settings.planner import PlannerSettings
from orchestai.planning.checkpoint import pack
from orchestai.planning.general.calibrate import trials
from orchestai.planning.general.encoder import JointEncoder
from orchestai.planning.general.export import TorchEngine, files_of, network_of
from orchestai.planning.general.labels import Labels
from orchestai.planning.general.network import Network
from orchestai.planning.general.planner import GeneralCard, GeneralCheckpoint, GeneralPlanner
from orchestai.planning.general.train import Trainer, passes
from orchestai.planning.planner import Planner
from orchestai.storage.hub import revision_of

ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SETTINGS = PlannerSettings(network="general", graph="transformer", precision=0.9)
SAVE_EVERY = 50_000  # tokens


def pretrain(
    network: Network,
    stream: Callable[[int], Iterable[Labels]],
    tokens: int,
    rate: float,
    folder: Path,
    snapshots: int = 0,
    pass_tokens: int = 2560,
    processes: int = 1,
) -> list[dict[str, float]]:
    """Train until `tokens` have been read, and give the mean losses along the way. Some weights are kept for study.

    `stream` gives examples for a seed. It is given a new one on resuming, so that the same are not read again.
    """
    trainer, state = Trainer(network, rate), folder / "state.pt"
    history: list[dict[str, float]] = [{"tokens": 0, "examples": 0, "seconds": 0}]
    if state.exists():
        saved = torch.load(state, map_location="cpu", weights_only=True)
        network.load_state_dict(saved["network"])
        trainer.optimizer.load_state_dict(saved["optimizer"])
        history = saved["history"]
    seeds = range(first := int(history[-1]["tokens"]), first + processes)
    groups = [passes(iter(stream(seed)), Random(seed), pass_tokens) for seed in seeds]
    with closing(updates(trainer, groups, first, tokens)) as steps:
        while (before := history[-1])["tokens"] < tokens:
            totals: Counter[str] = Counter()
            while totals["tokens"] < min(SAVE_EVERY, tokens - before["tokens"]):
                totals.update(next(steps))
            counts = {name: before[name] + totals.pop(name) for name in ("tokens", "examples", "seconds")}
            means = {name: total / (counts["examples"] - before["examples"]) for name, total in totals.items()}
            history.append(counts | means)
            folder.mkdir(parents=True, exist_ok=True)
            saved = {"network": network.state_dict(), "optimizer": trainer.optimizer.state_dict(), "history": history}
            torch.save(saved, state.with_suffix(".part"))
            state.with_suffix(".part").replace(state)
            if snapshots and counts["tokens"] * snapshots // tokens > before["tokens"] * snapshots // tokens:
                save_model(network, str(folder / f"{counts['tokens']}.safetensors"))
            print({name: round(value, 3) for name, value in history[-1].items()}, flush=True)
    return history[1:]


def begin(encoder: str, settings: PlannerSettings, seed: int) -> tuple[Network, Tokenizer]:
    """A network whose encoder is a BERT-family model as it was published, and whose other layers are random."""
    torch.manual_seed(seed)
    # Dropout costs a tenth of the time, and the examples vary enough without it.
    model = AutoModel.from_pretrained(
        encoder, attn_implementation="eager", hidden_dropout_prob=0, attention_probs_dropout_prob=0
    )
    model.config.origin = {"name": encoder, "revision": revision_of(encoder)}
    tokenizer = AutoTokenizer.from_pretrained(encoder).backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    network = Network(JointEncoder(model), settings.decomposer, settings.graph, settings.graph_layers, settings.width)
    return network.to(settings.device), tokenizer


def as_planner(network: Network, tokenizer: Tokenizer, settings: PlannerSettings, tokens: int) -> GeneralPlanner:
    """In 8 bits, on ONNX Runtime, and not yet calibrated."""
    encoder = network.encoder.model.config.to_diff_dict()
    card = GeneralCard(settings=settings.stored(), encoder=encoder, pretraining_tokens=tokens)
    files = files_of(network, tokenizer, exported=not settings.has_own_part, web=True)
    return GeneralPlanner(GeneralCheckpoint(card, Catalogue(), pack([]), files), settings)


def resumed(start: str, settings: PlannerSettings) -> tuple[Network, Tokenizer, int]:
    """The network of an earlier stage, such as `general`, and the tokens that it has read."""
    planner = Planner.load(start)
    assert isinstance(planner, GeneralPlanner)
    return network_of(planner.checkpoint, settings), planner.tokenizer, planner.card.pretraining_tokens


def along_the_way(
    network: Network, tokenizer: Tokenizer, settings: PlannerSettings, folder: Path, dev: Sequence[Example]
) -> pl.DataFrame:
    """Each snapshot's scores on the plannable ones of some dev examples."""
    rows, network, dev = [], copy.deepcopy(network), [example for example in dev if example.is_plannable]
    for tokens in sorted(int(file.stem) for file in folder.glob("*.safetensors")):
        load_model(network, folder / f"{tokens}.safetensors")
        results = trials(as_planner(network, tokenizer, settings, tokens), dev)
        rows.append({"tokens": tokens, "right": sum(trial.right for trial in results) / len(dev)})
    return pl.DataFrame(rows, schema={"tokens": pl.Int64, "right": pl.Float64})


def agreement(planner: GeneralPlanner, network: Network, dev: Sequence[Example]) -> float:
    """How often a planner in 8 bits makes the very plan that this network makes in torch."""
    twin = GeneralPlanner(planner.checkpoint, planner.settings, TorchEngine(network))
    return fmean(a.steps == b.steps for a, b in zip(planner.plan_batch(dev), twin.plan_batch(dev), strict=True))
