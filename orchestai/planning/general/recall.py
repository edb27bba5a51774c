"""Values that examples give without saying them: a constant, or New York for "NYC".

They become options of their parameter. A network that is tuned on few examples reaches for one too readily, as it does
for Los Angeles in "Los Gatos", so each is kept with the words that vouch for it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from orchestai.core.examples import Example
from orchestai.core.step import Step, items
from orchestai.planning.general.decode import Guess
from orchestai.planning.general.draft import Special
from orchestai.planning.general.labels import Labels, values_of
from orchestai.planning.general.outline import Item, Role
from orchestai.planning.general.shortlist import Remembered
from orchestai.planning.words import WORD

MOST_VALUES, MOST_CUES = 40, 60  # of a parameter, and of a value
CUE_SHARE = 0.8  # of the tool's calls with a word, those that must have the value
_NAME = re.compile(r"\b[A-Z]{2,}\b|(?<=[\w,] )[A-Z]\w+")

Cues = dict[str, dict[str, list[str]]]  # for each remembered value, in its place, the words that vouch for it


class Call(NamedTuple):
    """A step of an example."""

    tool: str
    words: set[str]  # of the conversation
    copyable: dict[tuple[str, Any], bool]  # by parameter and value


def calls_of(example: Example, labels: Labels) -> Iterator[Call]:
    for call, (_, step, sources) in zip(example.plan.in_order(), labels.steps, strict=False):
        assert step is not None
        copyable = {
            (step.slot(row).key[0], value): each != [Special.UNCOPYABLE]
            for row, found in enumerate(sources)
            for value, each in zip(values_of(call, step, row), found, strict=False)
            if len(step.slot(row).key) == 1 and isinstance(value, str | int | float)
        }
        yield Call(call.tool, _words(labels.tree.context.text), copyable)


def remember(calls: Sequence[Call]) -> Remembered:
    """Values that a parameter had twice, and that could not always be copied."""
    counts = Counter((call.tool, *given) for call in calls for given in call.copyable)
    unsaid = {(call.tool, *given) for call in calls for given, copyable in call.copyable.items() if not copyable}
    remembered: Remembered = {}
    for (tool, parameter, value), count in counts.most_common():
        if count > 1 and (tool, parameter, value) in unsaid:
            values = remembered.setdefault(tool, {}).setdefault(parameter, [])
            values += [value] * (len(values) < MOST_VALUES)
    return remembered


def cues_for(remembered: Remembered, calls: Sequence[Call]) -> Cues:
    """The words that went with a value twice, and seldom without it."""
    beside: dict[object, Counter[str]] = defaultdict(Counter)
    for call in calls:
        for key in [call.tool, *((call.tool, *given) for given in call.copyable)]:
            beside[key].update(sorted(call.words))

    def cues(tool: str, parameter: str, value: Any) -> str:
        counts = beside[tool, parameter, value].most_common()
        return " ".join([word for word, n in counts if n >= max(2, CUE_SHARE * beside[tool][word])][:MOST_CUES])

    return {
        tool: {name: [cues(tool, name, value) for value in values] for name, values in parameters.items()}
        for tool, parameters in remembered.items()
    }


def unvouched(guess: Guess, remembered: Remembered, cues: Cues, heard: Mapping[str, str]) -> str | None:
    """A parameter whose remembered value is not said, and either has no cue here, or may be meant to give way.

    It may, if the request has a name that the plan leaves out, or names the parameter, as the tool's examples did not.
    """
    context = guess.context
    for call, slot in _unsaid(guess):
        tool, name = call.tool, slot.key[0]
        if name not in cues.get(tool, ()):
            continue
        pairs = zip(remembered[tool][name], cues[tool][name], strict=True)
        for words in (words.split() for value, words in pairs if value in items(call.args.get(name))):
            new = _words(context.request).difference(words, heard.get(tool, "").split())
            if _words(context.text).isdisjoint(words) or new & (_loose_names(guess) | _words(slot.name)):
                return f"{name!r} for {tool}"
    return None


def _unsaid(guess: Guess) -> Iterator[tuple[Step, Item]]:
    """Each step's slots that took no words."""
    draft, tree = guess.draft, guess.draft.tree
    for call, tool, took in zip(guess.steps, draft.calls[1:], draft.took[1:], strict=True):
        yield from ((call, tree.items[i]) for i in tree.below(tool, Role.SLOT) if not took[i, : draft.tokens].any())


def _loose_names(guess: Guess) -> set[str]:
    names = _NAME.finditer(guess.context.request)
    return {name[0].lower() for name in names if not (guess.takes(*name.span()) or guess.describes(*name.span()))}


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))
