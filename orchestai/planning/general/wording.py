"""Requests worded from a schema: each value stands beside its parameter's name, in any order, for one call or several.

Nobody writes quite like this. But it is the cheapest way to teach which of several like values belongs where.
"""

import re
from collections.abc import Callable
from random import Random
from typing import Any

from orchestai.core.examples import Example
from orchestai.core.step import Step, items
from orchestai.core.tool import Tool
from orchestai.planning.general.outline import spaced

PAIRS = [
    "{n} {v}",
    "{n} of {v}",
    "a {n} of {v}",
    "{n} is {v}",
    "the {n} is {v}",
    "{n}={v}",
    "{n}: {v}",
    "{v} as the {n}",
]
LEADS = [" with ", " for ", " given ", ": ", ", where ", ". ", " using "]
TURNS = [("", ". Then again with "), ("", "; and "), ("first ", ", then "), ("", ". Also for "), ("", ". Repeat with ")]
AMENDMENTS = [
    *(
        f". {words} {{}}"
        for words in ("Then do the same with", "Now repeat that with", "Also try", "And once more, with")
    ),
    *(f". {words} {{}}?" for words in ("What about", "And how does that change with", "Can you also do it for")),
]
_OPENING = re.compile(r"(?i)(?:(?:the|an?) )?([a-z]{4,}(?: (?!that|which|from|with)[a-z]{4,}){0,2})")


def spelt_out(example: Example, tool: Tool, another: Callable[[str, Any], Any], random: Random) -> Example:
    """`another` gives a new value for a parameter. An example that cannot be worded so is given back as it is."""
    args = example.steps[0].args
    values = [item for argument in args.values() for item in items(argument)]
    if len(example.steps) > 1 or len(args) < 2 or not values:
        return example
    if not all(type(value) in (str, int, float) and 0 < len(str(value)) < 30 for value in values):
        return example
    names = random.sample(list(args), len(args))
    cues = {name: _cue(name, tool, random) for name in names}
    if len(set(cues.values())) < len(names):
        return example
    usual, quote = random.choice(PAIRS), random.choice(["", "", "'"])

    def said(value: Any) -> str:
        if isinstance(value, list):
            return repr(value) if quote else ", ".join(map(said, value))
        return f"{quote}{value}{quote}" if isinstance(value, str) else str(value)

    def pairs(words: dict[str, str]) -> str:
        forms = [usual if random.random() < 0.7 else random.choice(PAIRS) for _ in words]
        return _listed([form.format(n=cues[name], v=words[name]) for form, name in zip(forms, words, strict=True)])

    cut = random.randrange(len(names))
    shared, varying = names[:cut], names[cut:]
    calls = [args] + [
        args | {name: another(name, args[name]) for name in varying}
        for _ in range(random.choice([0, 0, 0, 1, 1, 2, 3]))
    ]
    calls = list({repr(call): call for call in calls}.values())
    if len(calls) == 1:
        text = pairs({name: said(args[name]) for name in names})
    elif random.random() < 0.3 and len(varying) < 3 and not any(isinstance(args[name], list) for name in varying):
        text = pairs({name: _listed([said(call[name]) for call in calls]) for name in varying})
        text += " respectively" * (len(varying) > 1)
    else:
        opening, turn = random.choice(TURNS)
        orders = [varying if random.random() < 0.7 else random.sample(varying, len(varying)) for _ in calls]
        text = opening + turn.join(
            pairs({n: said(c[n]) for n in order}) for c, order in zip(calls, orders, strict=True)
        )
    if shared and len(calls) > 1:
        common = pairs({name: said(args[name]) for name in shared})
        text = random.choice([f"{common}, {text}", f"{text}. Each time, {common}", f"{text}, all with {common}"])
    task = re.split(r"[.:;(]| (?:for|with|based|using|given|by|from|in) ", tool.description)[0]
    task = task if 1 < len(task.split()) < 10 and random.random() < 0.7 else spaced(tool.name)
    steps = [Step(id=f"s{i}", tool=tool.name, args=call) for i, call in enumerate(calls, 1)]
    return example.model_copy(update={"request": task + random.choice(LEADS) + text, "steps": steps})


def amended(example: Example, tool: Tool, another: Callable[[str, Any], Any], random: Random) -> Example:
    """The request in its own words, and then a second call that names only what changes."""
    args = example.steps[0].args
    short = [name for name, value in args.items() if type(value) in (str, int, float) and len(str(value)) < 30]
    drawn = {name: another(name, args[name]) for name in random.sample(short, min(len(short), random.choice([1, 2])))}
    changes = {name: value for name, value in drawn.items() if value != args[name]}
    if len(example.steps) > 1 or not changes:
        return example
    pairs = [random.choice(PAIRS[:3]).format(n=_cue(name, tool, random), v=value) for name, value in changes.items()]
    request = example.request.rstrip(" .?!") + random.choice(AMENDMENTS).format(_listed(pairs))
    steps = [Step(id=f"s{i}", tool=tool.name, args=call) for i, call in enumerate([args, args | changes], 1)]
    return example.model_copy(update={"request": request, "steps": steps})


def _cue(name: str, tool: Tool, random: Random) -> str:
    """A parameter's name, or the opening words of its description."""
    opening = _OPENING.match(tool.parameters[name].description)
    return (opening[1] if opening and random.random() < 0.4 else spaced(name)).lower()


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
