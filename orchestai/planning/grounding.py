"""Which of a plan's literals the conversation does not hold. Its planner converted, recalled or made up each."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from orchestai.core.examples import Request
from orchestai.core.step import Step, items, reference
from orchestai.core.values import leaves, readable

_NUMBER = re.compile(r"(-?)(\d{1,3}(?:[,'’ ]\d{3}){1,9}+(?!\d)|\d++)(\.\d++)?")


def unstated(steps: Iterable[Step], request: Request) -> dict[str, list[str]]:
    """For each step that has any, the paths of those literals. What an assistant said earlier vouches for nothing."""
    earlier = [message.get("content") for message in request.history if message.get("role") != "assistant"]
    said = " ".join(readable([request.request, *request.inputs, *earlier]).casefold().split())
    numbers = {
        Decimal(signed + re.sub(r"\D", "", whole) + fraction)
        for sign, whole, fraction in _NUMBER.findall(said)
        for signed in ("", sign)
    }

    def held(value: Any) -> bool:
        if type(value) in (int, float):
            return Decimal(str(value)) in numbers
        words = re.escape(" ".join(readable(value).casefold().split()))
        return not words or bool(re.search(rf"(?<!\w)(?<!\w[.@]){words}(?!\w|[.@]\w)", said))

    found = {}
    for step in steps:
        literals = {}
        for name, argument in step.args.items():
            kept = [None if reference(item) else item for item in items(argument)]
            literals[name] = kept if isinstance(argument, list) else kept[0]
        if paths := [path for path, value in leaves(literals) if not held(value)]:
            found[step.id] = paths
    return found
