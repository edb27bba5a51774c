"""Evaluators: functions of an output and its case that give a score from 0 to 1 and, if they like, feedback."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from orchestai.core.errors import InputError, OrchestAIError, explain
from orchestai.core.schema import as_text
from orchestai.learning.cases import Case
from orchestai.storage.parts import resolve

Evaluator = Callable[[Any, Case], Any]
"""Returns a number, a bool, `(score, feedback)` or `{"score": ..., "feedback": ...}`."""


class Verdict(BaseModel):
    score: float = Field(ge=0, le=1)
    feedback: str = ""


def exact(output: Any, case: Case) -> float:
    """Whether it is the expected result, but for letter case and punctuation."""
    return float(any(_words(output) == _words(expected) for expected in _references(output, case)))


def f1(output: Any, case: Case) -> float:
    """The F1 of its words against the expected ones: ROUGE-1 without stemming."""
    return max(_f_score([_overlap(_words(output), _words(expected))], 1) for expected in _references(output, case))


def chrf(output: Any, case: Case) -> float:
    """The F2 of its character 1- to 6-grams, spaces aside, as in chrF."""

    def grams(value: Any, n: int) -> list[str]:
        text = "".join(as_text(value).split())
        return [text[i : i + n] for i in range(len(text) - n + 1)]

    references = _references(output, case)
    return max(_f_score([_overlap(grams(output, n), grams(each, n)) for n in range(1, 7)], 2) for each in references)


EVALUATORS: dict[str, Evaluator] = {"exact": exact, "f1": f1, "chrf": chrf}


def evaluator_named(part: str | Evaluator) -> Evaluator:
    """A function, a built-in's name, or `module:function`, whose module may be in the current folder."""
    evaluator: Any = part if callable(part) else resolve(part, EVALUATORS, "evaluator")
    if not callable(evaluator):
        raise InputError(f"the evaluator {part!r} is not a function")
    return evaluator


def is_bad_reply(error: str | None) -> bool:
    """Whether a failed call was the model's own doing, and so scores 0. An outage says nothing of the model."""
    return bool(re.search("its reply|its reasoning|it refused|the tool's check|gave no answer within", error or ""))


def name_of(evaluator: str | Evaluator) -> str:
    return evaluator if isinstance(evaluator, str) else getattr(evaluator, "__name__", type(evaluator).__name__)


def judge(evaluator: Evaluator, output: Any, case: Case) -> Verdict:
    """An evaluator's verdict, validated. Whatever goes wrong in it is raised with its name."""
    try:
        said = evaluator(output, case)
    except Exception as error:
        raise OrchestAIError(f"the evaluator {name_of(evaluator)} failed: {type(error).__name__}: {error}") from error
    return verdict_of(said, name_of(evaluator))


def verdict_of(said: Any, name: str) -> Verdict:
    if isinstance(said, BaseModel):
        said = said.model_dump()
    if isinstance(said, tuple | list):
        said = dict(zip(Verdict.model_fields, said, strict=False))
    try:
        return Verdict.model_validate(said if isinstance(said, dict) else {"score": said})
    except ValidationError as error:
        raise OrchestAIError(f"the evaluator {name} gave no valid score: {explain(error)}") from None


def _references(output: Any, case: Case) -> list[Any]:
    """Where the output is not a list, a list of expected results gives alternatives."""
    expected = case["expected"]
    return expected if expected and isinstance(expected, list) and not isinstance(output, list) else [expected]


def _words(value: Any) -> list[str]:
    return re.findall(r"(?<!\w)-\d+|\w+", re.sub(r"(?<=\d)\.0+\b", "", as_text(value).casefold()))


def _overlap(ours: Iterable[Hashable], theirs: Iterable[Hashable]) -> tuple[float, float]:
    """Precision and recall."""
    a, b = Counter(ours), Counter(theirs)
    shared = (a & b).total()
    return (shared / a.total(), shared / b.total()) if a and b else (float(a == b),) * 2


def _f_score(overlaps: list[tuple[float, float]], beta: float) -> float:
    precision, recall = (sum(side) / len(overlaps) for side in zip(*overlaps, strict=True))
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall) if precision else 0.0
