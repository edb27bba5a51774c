"""Splitting examples into train and dev, so that dev is worded in ways that training never saw."""

import re
import warnings
from collections import Counter
from random import Random
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.step import items
from orchestai.planning.words import WORD, wording

FEWEST_EXAMPLES = 5
FEWEST_DEV = 30
MAX_DEV = 1000


class Syllabus(NamedTuple):
    train: list[Example]  # all that the planner will have learnt from
    dev: list[Example]
    taught: list[Example]  # those of `train` that it sees this time
    varied: list[Example]  # what variations are made of, each in turn


def template(example: Example) -> tuple[str, ...]:
    """A request's words, with a gap for each number and for each word of an argument."""
    values = [item for step in example.steps for argument in step.args.values() for item in items(argument)]
    given = set(WORD.findall(" ".join(value for value in values if isinstance(value, str)).lower()))
    words = ["_" if word in given or re.search(r"\d", word) else word for word in WORD.findall(example.request.lower())]
    return tuple(word for word, before in zip(words, ["", *words], strict=False) if word != "_" or before != "_")


def near_copies(examples: list[Example]) -> list[list[Example]]:
    """Groups of examples whose templates are the same or, past four words, differ by one."""
    groups, first = DisjointSet(range(len(examples))), dict[object, int]()
    for i, example in enumerate(examples):
        words, tools = template(example), tuple(step.tool for step in example.steps)
        shorter = [words[:j] + words[j + 1 :] for j in range(len(words)) if 4 < len(words) < 60]
        for key in [wording(example.request) or i, *(hash((each, tools)) for each in [words, *shorter] if each)]:
            groups.merge(first.setdefault(key, i), i)
    return sorted(([examples[i] for i in sorted(group)] for group in groups.subsets()), key=len)


def split(examples: list[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Hold out a dev split. Near-copies stay on one side, and each tool keeps half of its examples if it can."""
    if len({wording(example.request) for example in examples}) < FEWEST_EXAMPLES:
        raise InputError(f"training needs at least {FEWEST_EXAMPLES} different requests, and 10 a tool is a good start")
    groups = near_copies(examples)
    if 4 * len(groups) < len(examples):
        warnings.warn(
            f"the {len(examples)} examples are near-copies of only {len(groups)}, so they say little of other wording",
            stacklevel=2,
        )
    if len(groups) == 1:
        groups = [[each for each in examples if wording(each.request) == wording(examples[-1].request)]]
    wanted = min(MAX_DEV, max(round(share * len(examples)), min(FEWEST_DEV, len(examples) // 6), 1))
    spare = Counter({name: uses // 2 for name, uses in _uses(examples).items()})
    dev: list[Example] = []
    for group in Random(seed).sample(groups, len(groups)):
        if len(dev) < wanted and len(dev) + len(group) <= 2 * wanted and _uses(group) <= spare:
            dev += group
            spare -= _uses(group)
    held = {id(example) for example in dev or groups[0]}
    return [example for example in examples if id(example) not in held], dev or groups[0]


def _uses(examples: list[Example]) -> Counter[str]:
    return Counter(step.tool for example in examples for step in example.steps)
