"""Words that a guess has passed over, which rule it out however sure the network is. A false alarm only hands over."""

import re
from datetime import datetime
from typing import Any

import numpy as np

from orchestai.core.step import items
from orchestai.planning.general.decode import Guess
from orchestai.planning.general.outline import Role, spaced
from orchestai.planning.general.spans import Form

_PART = re.compile(
    r"(?i)\b(?:(?:the|an?|my|our|his|her|their) |(?P<share>(?=half|part|some|most|\d[\d.]* ?%)))"
    r"(?P<word>[\w.]+(?: ?%)?) (?:of|off|on)\b"
)
_LISTING = re.compile(r"(?:First|Second|Third|Fourth),")
_EXCLUSION = re.compile(
    r"(?i)\b(?:not|never|except|excluding|(?:other|rather) than|apart from|instead of"
    r"|(?:all|any|every)\w*(?: \w+)? but)(?: (?:in|on|to|for|from|at|the|an?))*[ \"'#$]+"
)
_YES = re.compile(
    r"(?i)\b(?:yes|yeah|yep|yup|sure|ok|okay|correct|right|perfect|great|good|fine|works|suits|confirm(?:ed)?|exactly"
    r"|absolutely|definitely|of course|proceed|go ahead|go for it|do it|please do)\b"
)
_NO = re.compile(r"(?i)\b(?:no|nope|not|never|wrong|wait|later)\b|n['’]t\b")


def unused(guess: Guess) -> list[str]:
    """The request's numbers, dates and times that no argument accounts for."""
    context, taken, described = guess.context, guess.taken.copy(), guess.described
    places = [
        (reading, slice(*np.add(context.tokens(reading.start, reading.end), (0, 1)))) for reading in context.readings
    ]
    spelt = " ".join(str(item) for step in guess.steps for value in step.args.values() for item in items(value))
    # "Tomorrow at 3" is copied from its hour, and "the top 10" need not be copied where 10 is the default.
    moments = [r.value for r, at in places if isinstance(r.value, datetime) and taken[at].all()]
    implied: list[Any] = [moment.date() for moment in moments if f"{moment:%d}" in spelt]
    implied += [item.schema.get("default") for item in guess.draft.tree.items if item.role == Role.SLOT]
    for reading, at in places:
        in_a_term = context.text[: reading.start][-1:].isalpha() and described.issuperset(context.ids[at])  # "MP3"
        taken[at] |= in_a_term or any(type(x) is type(reading.value) and x == reading.value for x in implied)
    left = [
        r for r, at in places if r.form != Form.LITERAL and at.stop <= context.request_tokens and not taken[at].any()
    ]
    return list(dict.fromkeys(context.text[r.start : r.end] for r in left if not _LISTING.match(context.text, r.start)))


def parts(guess: Guess) -> list[str]:
    """Words that single out a part, as "a third of" and "the shipping on" do, where leaving an amount out means all."""
    tree, context = guess.draft.tree, guess.context
    slots = [tree.items[slot] for tool in guess.draft.calls[1:] for slot in tree.below(tool, Role.SLOT)]
    if not any(s.kind in ("integer", "number") and not s.required and s.schema.get("default") is None for s in slots):
        return []
    texts = " ".join(x for s in guess.steps for value in s.args.values() for x in items(value) if isinstance(x, str))
    dates = [range(r.start, r.end) for r in context.readings if r.form >= Form.DATE]
    found = []
    for match in _PART.finditer(context.request):
        known = guess.describes(*match.span("word")) and match["share"] is None
        if not (known or match["word"] in texts or any(match.start("word") in date for date in dates)):
            found.append(match.group())
    return found


def is_foreign(guess: Guess) -> bool:
    """Whether most of the request, but for its arguments, is words that neither English nor the tools have."""
    known = []
    for word in re.finditer(r"[^\W\d_]{3,}", guess.context.request):
        first, last = guess.context.tokens(*word.span())
        if not guess.takes(*word.span()):
            known.append((first == last and word.group().isascii()) or guess.describes(*word.span()))
    return 2 * sum(known) < len(known)


def excluded(guess: Guess) -> list[str]:
    """Words that rule out the very value that follows them, as in "anyone but Joe"."""
    context, taken = guess.context, guess.taken
    found = []
    for match in _EXCLUSION.finditer(context.request):
        first, last = context.tokens(match.start(), match.end() + 1)
        if taken[last] and not taken[first]:
            found.append(match.group().strip())
    return found


def agrees(answer: str) -> bool:
    return bool(_YES.search(answer)) and not _NO.search(answer)


def is_unconfirmed(guess: Guess, answer: str) -> bool:
    """Whether the assistant has just put these values forward, and the answer neither says yes nor names the action."""
    context, taken = guess.context, guess.taken
    newest = int(taken.argmax())  # the request comes first, and then the newest message
    if (context.ages[newest], context.roles[newest]) != (1, Role.ASSISTANT):
        return False
    names = {word for step in guess.steps for word in spaced(step.tool).lower().split()}
    orders = names.intersection(re.findall(r"\w{3,}", answer.lower())) and not _NO.search(answer)
    return not (orders or agrees(answer))
