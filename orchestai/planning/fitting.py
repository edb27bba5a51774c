"""The training loop."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.plan import Plan
from orchestai.core.progress import report_epoch
from orchestai.core.settings.planner import LossSettings, PlannerSettings, name_of
from orchestai.models.encoder import Encoder
from orchestai.planning.contests import binding_loss
from orchestai.planning.drafting import Drafter
from orchestai.planning.index import ToolIndex
from orchestai.planning.lessons import Lesson, Pass
from orchestai.planning.losses import LOSSES
from orchestai.planning.metrics import score
from orchestai.planning.network import Network
from orchestai.planning.reading import Reading, encode
from orchestai.planning.tensors import NEVER, collate, pad
from orchestai.storage.parts import resolve

SMOOTHING = 0.05
ENCODER_RATES = {"adapter": 2e-3, "full": 1e-4}
WATCHED = 200  # dev examples scored after each epoch


def fit(
    network: Network,
    encoder: Encoder | None,
    lessons: Sequence[Lesson],
    dev: Sequence[tuple[Example, Reading]],
    index: ToolIndex,
    settings: PlannerSettings,
) -> list[dict[str, float]]:
    """Train the network, and the encoder if one is given, by AdamW on one cycle. Returns each epoch's scores.

    The last weights are kept. Stopping early would spend the dev split, which calibration needs unspent.
    """
    extras = [(loss.weight, _auxiliary(loss, lessons, index)) for loss in settings.losses]
    weights = list(network.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [w for w in weights if min(w.shape, default=0) > 8 and w.dim() > 1], "lr": settings.learning_rate},
        {
            "params": [w for w in weights if min(w.shape, default=0) <= 8 or w.dim() < 2],
            "lr": settings.learning_rate,
            "weight_decay": 0,
        },
    ]
    if encoder:
        tuned = [weight for weight in encoder.parameters() if weight.requires_grad]
        groups.append({"params": tuned, "lr": settings.encoder_learning_rate or ENCODER_RATES[settings.tuning]})
        weights += tuned
    optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, betas=(0.9, 0.98), fused=True)
    updates = settings.epochs * ceil(len(lessons) / settings.batch_size)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min((n + 1) / (0.1 * updates), (1 - n / updates) / 0.9)
    )

    history = []
    with tqdm(total=updates, desc="Training", unit="batch", leave=False, mininterval=0.5, disable=None) as bar:
        for epoch in range(1, settings.epochs + 1):
            network.train()
            total = 0.0
            for batch in batches(lessons, settings.batch_size):
                forget = (torch.rand(len(batch), 1) < settings.unfamiliar_share).float()
                taken = Pass.of(network, batch, _states(batch, encoder, settings), index, forget)
                loss = _main_loss(network, taken, index) + sum(weight * extra(taken) for weight, extra in extras)
                optimiser.zero_grad()
                (loss / settings.batch_size).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                optimiser.step()
                schedule.step()
                total += loss.item()
                bar.update()
            watched = _watch(network, encoder, dev[:: ceil(len(dev) / WATCHED)], index, settings)
            history.append({"epoch": epoch, "loss": total / len(lessons)} | watched)
            bar.set_postfix(history[-1])
            report_epoch(history[-1])
    return history


def _main_loss(network: Network, batch: Pass, index: ToolIndex) -> Tensor:
    """Whether the request is in scope and, if it is, its tools and their arguments."""
    in_scope = batch.counts[:, 0]
    loss = binary_cross_entropy_with_logits(batch.opening.unsupported, (~in_scope).float(), reduction="sum")
    if not in_scope.any():
        return loss
    log_probs = batch.scores[batch.counts].log_softmax(-1)
    possible = log_probs > NEVER / 2
    right = log_probs.gather(1, batch.choices[batch.counts][:, None]).sum()
    anything = ((log_probs * possible).sum(1) / possible.sum(1)).sum()
    bindings = network.bind(batch.opening, batch.trace, [lesson.slots for lesson in batch.lessons], index)
    contests = collate([lesson.contests for lesson in batch.lessons], loss.device)
    return loss - (1 - SMOOTHING) * right - SMOOTHING * anything + binding_loss(bindings, contests)


def _auxiliary(settings: LossSettings, lessons: Sequence[Lesson], index: ToolIndex) -> Any:
    try:
        loss = resolve(settings.name, LOSSES, "loss")(**settings.options)
    except TypeError as error:
        raise InputError(f"the options of the loss {name_of(settings.name)}: {error}") from None
    if hasattr(loss, "prepare"):
        loss.prepare(lessons, index)
    return loss


def batches(lessons: Sequence[Lesson], size: int) -> Iterator[list[Lesson]]:
    """Random batches of requests of about one length, so that little is padding."""
    lengths = torch.tensor([len(lesson.reading.ids) for lesson in lessons]) * (1 + 0.2 * torch.rand(len(lessons)))
    groups = lengths.argsort().split(size)
    for i in torch.randperm(len(groups)).tolist():
        yield [lessons[j] for j in groups[i].tolist()]


def _states(batch: Sequence[Lesson], encoder: Encoder | None, settings: PlannerSettings) -> Tensor:
    if encoder is None:
        return pad([lesson.reading.states for lesson in batch if lesson.reading.states is not None])
    with torch.autocast(torch.device(settings.device).type, torch.bfloat16, enabled=settings.bfloat16):
        return encoder.read([lesson.reading.ids for lesson in batch])


def _watch(
    network: Network,
    encoder: Encoder | None,
    dev: Sequence[tuple[Example, Reading]],
    index: ToolIndex,
    settings: PlannerSettings,
) -> dict[str, float]:
    dev = [(example, reading) for example, reading in dev if example.steps]
    if encoder:
        encode([reading for _, reading in dev], encoder, None)
    drafts = Drafter(network.eval(), index, 1, settings.max_steps).draft([reading for _, reading in dev])
    scores = [
        score(Plan(steps=d.filled.steps), example, index.catalogue) for d, (example, _) in zip(drafts, dev, strict=True)
    ]
    return {f"dev_{name}": sum(each[name] or 0 for each in scores) / max(1, len(dev)) for name in ("accuracy", "exact")}
