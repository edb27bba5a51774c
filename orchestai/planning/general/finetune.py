"""Fine-tuning: from `general`, or from a planner that came of it, to a planner for one catalogue."""

import copy
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import torch
from tqdm import tqdm

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.progress import report_epoch
from orchestai.core.settings.planner import IN_USE, PlannerSettings
from orchestai.core.tool import Tool
from orchestai.planning.checkpoint import pack
from orchestai.planning.general.calibrate import Trial, calibrated, trials
from orchestai.planning.general.commands import VERBS, another_action
from orchestai.planning.general.context import Context
from orchestai.planning.general.engine import Engine
from orchestai.planning.general.export import files_of, network_of
from orchestai.planning.general.labels import Labels, label
from orchestai.planning.general.links import Habits, link_types
from orchestai.planning.general.outline import outline, spaced
from orchestai.planning.general.planner import GeneralCheckpoint, GeneralPlanner
from orchestai.planning.general.recall import Call, calls_of, cues_for, remember
from orchestai.planning.general.sequence import Tree
from orchestai.planning.general.train import Trainer, passes
from orchestai.planning.general.variations import Variations, mentions
from orchestai.planning.metrics import links
from orchestai.planning.splits import Syllabus, near_copies
from orchestai.planning.words import WORD

PARTS = {"decomposer", "graph", "graph_layers"}
RATE = 1e-4
PASS_TOKENS = 640  # fewer than in pretraining, for more updates from few examples
VARIED = 0.5  # the share of lessons that may be varied; with more, the examples' own wording is learnt less well
OTHER_ACTIONS = 0.15  # the share of writes that are asked for with a verb that no tool or example has
MOST_HEARD = 60  # words a tool
ENOUGH_DEV = 100  # differently worded requests, to set a threshold by
PULL = 10.0


def fine_tune(
    catalogue: Catalogue, syllabus: Syllabus, own: PlannerSettings, seed: int, start: GeneralPlanner
) -> GeneralPlanner:
    """If the tuned network does worse on dev than `start` did, it goes back halfway, or failing that all the way.

    A few examples in one voice make it forget others. Halfway, it has lost less, and keeps some of what they teach.
    """
    train, dev = syllabus.train, syllabus.dev
    given = (PARTS | IN_USE | {"dev_share", "link_weight"}) & own.model_fields_set
    epochs = own.epochs if "epochs" in own.model_fields_set else _epochs(syllabus.varied)
    settings = start.settings.model_copy(update={name: getattr(own, name) for name in given} | {"epochs": epochs})
    several = [example for example in train if len(example.steps) > 1]
    chained = 2 * sum(any(step.after for step in example.steps) for example in several) > len(several)
    habits = Habits.of(train)
    has_graph = settings.link_weight and (chained or catalogue.has_graph or settings.has_own_part)
    types = link_types(catalogue, habits) if has_graph else []
    if off := sum(not all(catalogue[a].may_feed(b) for a, b in links(e.plan) if a in catalogue) for e in several):
        warnings.warn(f"{off:,} examples have a link that the tool graph rules out, and no plan will", stacklevel=2)
    learnt = {
        "seed": seed,
        "dev_examples": len(dev),
        "heard": _heard(train),
        "chained": chained,
        "habits": habits,
    }

    def planner(
        source: GeneralCheckpoint, settings: PlannerSettings, engine: Engine | None = None, **more: Any
    ) -> GeneralPlanner:
        card = source.card.model_copy(update=learnt | {"settings": settings.stored()} | more)
        return GeneralPlanner(
            replace(source, card=card, catalogue=catalogue, packed_examples=pack(train + dev)), settings, engine
        )

    as_it_was = settings.model_copy(update={name: getattr(start.settings, name) for name in PARTS})
    before = planner(start.checkpoint, as_it_was, start.engine)
    remembered = remember(calls := list(_calls(train, before)))
    cues = cues_for(remembered, [*calls, *_calls(dev, before)]) if remembered else {}
    teacher = planner(start.checkpoint, as_it_was, start.engine, remembered=remembered, cues=cues, link_types=types)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = network_of(start.checkpoint, settings, types)
        untrained = copy.deepcopy(network.state_dict())
        history = _train(Trainer(network, RATE), Lessons(syllabus.varied, teacher, Random(seed)), epochs)

    def tried() -> tuple[GeneralPlanner, list[Trial]]:
        files = files_of(network, start.tokenizer, exported=not settings.has_own_part)
        tuned = planner(replace(teacher.checkpoint, files=files), settings, history=history)
        return tuned, trials(tuned, dev)

    best, results = tried()
    if as_it_was == settings and _handled(results) < _handled(earlier := trials(before, dev)):
        network.load_state_dict({name: untrained[name].lerp(now, 0.5) for name, now in network.state_dict().items()})
        best, results = max(tried(), (before, earlier), key=lambda pair: _handled(pair[1]))
    return calibrated(best, results, PULL if len(near_copies(dev)) >= ENOUGH_DEV else None)


def _epochs(examples: Sequence[Example]) -> int:
    """Enough to read about as much as 1,200 single requests hold. One with a history is three times as long."""
    sizes = [sum(3 if each.history else 1 for each in examples if bool(each.steps) == side) for side in (1, 0)]
    return min(8, max(2, 1200 // max(1, sizes[0] + min(sizes))))


class Lessons:
    """Each example in turn, perhaps varied, and offered the tools that the planner would mistake for the right ones."""

    def __init__(self, examples: Sequence[Example], planner: GeneralPlanner, random: Random) -> None:
        self.examples, self.planner, self.random = examples, planner, random
        self.variations, self.indexes = Variations(examples, random), [planner.index_for(each) for each in examples]
        self.rivals = cache(self._rivals)
        tools = {name: tool for index in dict.fromkeys(self.indexes) for name, tool in index.tools.items()}
        texts = [f"{spaced(name)} {tool.description}" for name, tool in tools.items()]
        heard = set(WORD.findall(" ".join(texts + [each.request for each in examples]).lower()))
        self.unheard = [verb for verb in VERBS if verb not in heard]

    def epoch(self) -> Iterator[Labels]:
        """Most turns of a dialogue have no call. An epoch draws no more of those than it has of the rest."""
        calling, silent = ([i for i, each in enumerate(self.examples) if bool(each.steps) == side] for side in (1, 0))
        drawn = calling + self.random.sample(silent, min(len(silent), len(calling)))
        for i in self.random.sample(drawn, len(drawn)):
            for opened in (True, False)[: 1 + (self.variations.chance(0.3) and len(self.rivals(i)) > 2)]:
                with suppress(InputError):  # a variation may outgrow the window
                    yield self._lesson(i, opened)

    def _rivals(self, i: int) -> list[str]:
        example, index = self.examples[i], self.indexes[i]
        if len(index.names) <= 2:
            return index.names
        return list(self.planner.needs(example, Context(example, self.planner.tokenizer), index))

    def _varied(self, example: Example, tools: Mapping[str, Tool], opened: bool) -> Example:
        is_write = [tools[step.tool].effects != "none" for step in example.steps] == [True] and not example.history
        if opened and is_write and self.unheard:
            start = min((mention.start for mention in mentions(example)), default=0)
            if start and self.variations.chance(OTHER_ACTIONS):
                return another_action(example, self.random.choice(self.unheard), start)
        return self.variations.varied(example, tools, self.examples) if self.variations.chance(VARIED) else example

    def _lesson(self, i: int, opened: bool) -> Labels:
        example, index, random = self.examples[i], self.indexes[i], self.random
        example = self._varied(example, index.tools, opened)
        right = list(dict.fromkeys(step.tool for step in example.steps))
        others = [name for name in self.rivals(i) if name not in right]
        others.sort(key=lambda name: self.rivals(i).index(name) * random.random() + random.random())
        if not example.steps:  # a question about an action is to be refused beside that action's tool
            right = list(dict.fromkeys(step.tool for step in self.examples[i].steps))
        elif opened and others and not example.hand_over and self.variations.chance(0.06):
            example, right = example.model_copy(update={"steps": []}), []
        names = list(dict.fromkeys(right + others[: random.choice([0, 1, 1, 2, 3]) if opened else 4])) or others[:1]
        tokenizer, tools = self.planner.tokenizer, [index.outline(name) for name in random.sample(names, len(names))]
        return label(example, Tree(Context(example, tokenizer), example.inputs, tools, tokenizer, opened))


def _train(trainer: Trainer, lessons: Lessons, epochs: int) -> list[dict[str, float]]:
    history = []
    with tqdm(
        total=epochs, desc="Fine-tuning", bar_format="{l_bar}{bar}| {remaining}", leave=False, disable=None
    ) as bar:
        for epoch in range(epochs):
            groups, totals = list(passes(lessons.epoch(), lessons.random, PASS_TOKENS)), Counter[str]()
            for i, group in enumerate(groups):
                totals.update(trainer.step(group, (epoch + i / len(groups)) / epochs))
                bar.update(0.999 / len(groups))
            examples, _ = totals.pop("examples"), totals.pop("tokens")
            history.append({"epoch": epoch + 1, "loss": totals.total() / examples})
            report_epoch(history[-1])
    return history


def _handled(results: Sequence[Trial]) -> int:
    """How many best guesses are right, where no plan is the right one for a request that has none."""
    return sum(trial.right if trial.example.is_plannable else trial.obstacle is not None for trial in results)


def _heard(examples: Sequence[Example]) -> dict[str, str]:
    words: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for step in example.steps:
            words[step.tool].update(list(dict.fromkeys(WORD.findall(example.request.lower()))))
    return {tool: " ".join(word for word, n in said.most_common(MOST_HEARD) if n > 1) for tool, said in words.items()}


def _calls(examples: Sequence[Example], planner: GeneralPlanner) -> Iterator[Call]:
    for example in (example for example in examples if example.steps and not example.bare):
        index, tokenizer = planner.index_for(example), planner.tokenizer
        tools = [outline(index.tools[name]) for name in dict.fromkeys(step.tool for step in example.steps)]
        tree = Tree(Context(example, tokenizer), example.inputs, tools, tokenizer, opened=True)
        yield from calls_of(example, label(example, tree))
