"""Public data sets of labelled cases, on which the toolbox's workers are measured and prompts are tuned."""

import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.learning.cases import Case, read_cases
from orchestai.research.datasets import fetch
from orchestai.storage.files import read_document, read_text
from orchestai.storage.tables import read_table

CLEAR_RATING = 0.5  # on a scale from −4 to 4; sentences rated nearer to 0 are neutral, and left out


class LabelledData(NamedTuple):
    tool: str
    evaluator: str
    cases: list[Case]  # shuffled, always in the same way


def labelled_data(name: str, listing: PathLike | None = None) -> LabelledData:
    dataset, files = fetch(name, listing)
    if dataset.format not in READERS:
        raise InputError(f"the data set {name} holds no labelled cases")
    tool, evaluator, read = READERS[dataset.format]
    cases = read(files["data"])
    return LabelledData(tool, evaluator, Random(0).sample(cases, len(cases)))


def _squad(path: Path) -> list[Case]:
    """One question on each paragraph, so that no two cases share a text."""
    paragraphs = [paragraph for article in read_document(path)["data"] for paragraph in article["paragraphs"]]
    random = Random(0)
    asked = [(paragraph["context"], random.choice(paragraph["qas"])) for paragraph in paragraphs]
    return [{"text": text, "question": qa["question"], "expected": qa["answers"][0]["text"]} for text, qa in asked]


def _conllu(path: Path) -> list[Case]:
    english, german = (re.findall(rf"(?m)^# {key} = (.*)$", read_text(path)) for key in ("text_en", "text"))
    return [{"text": en, "language": "de", "expected": de} for en, de in zip(english, german, strict=True)]


def _ratings(path: Path) -> list[Case]:
    rows = [line.split("\t", 2) for line in read_text(path).splitlines()]
    clear = {text.strip(): float(rating) for _, rating, text in rows if abs(float(rating)) >= CLEAR_RATING}
    return [{"text": text, "expected": "positive" if rating > 0 else "negative"} for text, rating in clear.items()]


def _tldr(path: Path) -> list[Case]:
    rows = read_table(path, ["source", "target"])
    return [{"text": " ".join(map(str.strip, row["source"])), "expected": row["target"]} for _, row in rows]


READERS: dict[str, tuple[str, str, Callable[[Path], list[Case]]]] = {
    "squad": ("answer", "f1", _squad),
    "conllu": ("translate", "chrf", _conllu),
    "ratings": ("sentiment", "exact", _ratings),
    "sentiments": ("sentiment", "exact", lambda path: read_cases(path, ["text", "expected"])),
    "tldr": ("summarize", "f1", _tldr),
}
