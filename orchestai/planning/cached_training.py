"""Training the network on cached states: augment, fit, calibrate."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from random import Random

import torch

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.plan import Plan
from orchestai.core.schema import type_of
from orchestai.core.settings.planner import PlannerSettings
from orchestai.models.encoder import frozen_encoder
from orchestai.planning.augment import Augmenter
from orchestai.planning.cached import CachedCard, CachedCheckpoint, CachedPlanner, cache_folder, tunable
from orchestai.planning.checkpoint import pack
from orchestai.planning.confidence import Calibration
from orchestai.planning.evaluation import score_plans
from orchestai.planning.fitting import fit
from orchestai.planning.index import ToolIndex
from orchestai.planning.lessons import Lesson
from orchestai.planning.metrics import score
from orchestai.planning.network import Network
from orchestai.planning.reading import Reading, encode, read
from orchestai.planning.splits import Syllabus

MAX_KNOWN = 1000  # training requests whose meanings are kept, to tell when a request is unlike them


def train_cached(
    catalogue: Catalogue, syllabus: Syllabus, settings: PlannerSettings, seed: int, start: CachedPlanner | None = None
) -> CachedPlanner:
    """Train from random weights, or from those of `start`, whose encoder then stays as it is."""
    train, held_out, taught = syllabus.train, syllabus.dev, list(syllabus.taught)
    # What is learnt of a tool from one example is that example, so familiarity starts with the second.
    uses = Counter(name for example in train for name in dict.fromkeys(step.tool for step in example.steps))
    familiarity = {name: (uses[name] - 1) / (uses[name] + 1) for name in catalogue if uses[name] > 1}
    base = frozen_encoder(settings.encoder, settings.device)
    index = ToolIndex(catalogue, base, list(familiarity), cache_folder(settings))
    readings, dev_readings = ([read(example, base, index) for example in part] for part in (taught, held_out))
    known = Random(seed).sample(readings, min(len(readings), MAX_KNOWN))
    if settings.augment_to > len(taught):
        variations = Augmenter(syllabus.varied, catalogue, settings.max_steps, seed).variations()
        for example in islice(variations, settings.augment_to - len(taught)):
            with suppress(InputError):  # a variation may outgrow the encoder's window
                readings.append(read(example, base, index))
                taught.append(example)
    tunes_encoder = settings.tuning != "frozen" and start is None
    if not tunes_encoder:
        encode(readings + dev_readings, start.encoder if start else base, index.cache)
    lessons = [Lesson.of(example, reading, index) for example, reading in zip(taught, readings, strict=True)]

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        probe = base.probe()
        network = Network(settings, probe, torch.tensor([0.0, *familiarity.values()])).to(settings.device)
        if start:
            _inherit(network, list(familiarity), start)
        encoder = tunable(base, settings) if tunes_encoder else None
        history = fit(network, encoder, lessons, list(zip(held_out, dev_readings, strict=True)), index, settings)

    tensors = (start.checkpoint.tensors if start else {}) | stored(network) | {"probe": probe.cpu().half()}
    if encoder:
        tuned = {f"encoder.{name}": weight for name, weight in encoder.named_parameters() if weight.requires_grad}
        tensors |= {name: weight.detach().cpu().half().contiguous() for name, weight in tuned.items()}
    card = CachedCard(
        settings=settings.stored(),
        seed=seed,
        trained_tools=list(familiarity),
        wrapped=_wrapped(train, catalogue),
        taught_arguments=not all(example.bare for example in train if example.steps),
        history=history,
        dev_examples=len(held_out),
    )
    checkpoint = CachedCheckpoint(card, catalogue, pack(train + held_out), tensors)
    planner = CachedPlanner(
        checkpoint, settings, base
    )  # from the rounded weights, so that it is the planner that is saved
    planner.index = index
    if tunes_encoder:
        encode(known + dev_readings, planner.encoder, None)
    tensors["known"] = torch.stack([reading.meaning() for reading in known]).half()
    calibrate(planner, held_out, dev_readings)
    return planner


def stored(network: Network) -> dict[str, torch.Tensor]:
    """A network's weights as a checkpoint holds them."""
    return {f"network.{name}": tensor.cpu().half().contiguous() for name, tensor in network.state_dict().items()}


def _inherit(network: Network, trained_tools: list[str], start: CachedPlanner) -> None:
    """Copy `start`'s weights. Each tool keeps its own learnt row, wherever that now is."""
    weights, offsets = start.network.state_dict(), network.decomposer.matcher.offsets.detach().clone()
    rows = {name: row for row, name in enumerate([None, *start.checkpoint.card.trained_tools])}
    for row, name in enumerate([None, *trained_tools]):
        if name in rows:
            offsets[row] = weights["decomposer.matcher.offsets"][rows[name]]
    network.load_state_dict(weights | {"decomposer.matcher.offsets": offsets, "familiarity": network.familiarity})


def calibrate(planner: CachedPlanner, dev: list[Example], readings: list[Reading]) -> None:
    """Fit the confidence twice: as the planner is, and as it is with tools it knows only by description."""

    def calibration(forget: bool) -> Calibration | None:
        judged = zip(planner.draft(readings, forget=forget), dev, strict=True)
        pairs = [(draft, example) for draft, example in judged if forget or draft.familiar]
        scores = [score(Plan(steps=draft.filled.steps), example, planner.catalogue) for draft, example in pairs]
        drafts = [draft for draft, _ in pairs]
        right, tools_right = ([bool(each.get(name)) for each in scores] for name in ("right", "wired"))
        return Calibration.fit(drafts, list(map(planner.nearness, drafts)), right, tools_right) if pairs else None

    card = planner.checkpoint.card
    card.familiar, card.unfamiliar = calibration(forget=False), calibration(forget=True)
    plans = list(map(planner.judge, planner.draft(readings)))
    overall = score_plans(plans, dev, planner.catalogue).overall.row(0, named=True)
    shown = ("accuracy", "exact", "whole", "accepted", "precision")
    card.dev_scores = {name: overall[name] for name in shown if overall[name] is not None}


def _wrapped(examples: Sequence[Example], catalogue: Catalogue) -> list[str]:
    found = set()
    for example in examples:
        tools = {step.id: catalogue[step.tool] for step in example.steps}
        for step in example.steps:
            for name, ref in step.references():
                if ref.kind == "$step" and isinstance(step.args[name], list):
                    result = tools[ref.name].fields.get(ref.field, {}) if ref.field else tools[ref.name].returns
                    if type_of(result) in ("array", "any"):
                        found.add(f"{step.tool}.{name}")
    return sorted(found)
