"""Public data sets of recorded outcomes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.research.datasets import fetch
from orchestai.research.routing_data import made_up
from orchestai.routing.outcomes import Outcomes, read_outcomes
from orchestai.storage.tables import read_table

BFCL_PRICES = {  # dollars for a million tokens, in and out, in August 2024
    "gpt-4o-mini-2024-07-18-FC": (0.15, 0.6),
    "gpt-4o-mini-2024-07-18": (0.15, 0.6),
    "open-mistral-nemo-2407-FC-Auto": (0.3, 0.3),
    "claude-3-haiku-20240307": (0.25, 1.25),
    "gpt-3.5-turbo-0125-FC": (0.5, 1.5),
    "gpt-3.5-turbo-0125": (0.5, 1.5),
    "claude-instant-1.2": (0.8, 2.4),
    "yi-large-fc": (3, 3),
    "gpt-4o-2024-08-06-FC": (2.5, 10),
    "open-mixtral-8x22b": (2, 6),
    "command-r-plus": (3, 15),
    "claude-3-5-sonnet-20240620": (3, 15),
    "claude-3-sonnet-20240229": (3, 15),
    "gpt-4o-2024-05-13": (5, 15),
    "gpt-4-1106-preview": (10, 30),
    "claude-3-opus-20240229": (15, 75),
}
BFCL_CATEGORIES = (
    "simple",
    "multiple_function",
    "parallel_function",
    "parallel_multiple_function",
    "java",
    "javascript",
)
ROUTELLM_WORKERS = {"weak": "mistralai/mixtral_8x7b_instruct_v0.1", "strong": "gpt_4_1106_preview"}


def routing_data(name: str, listing: PathLike | None = None) -> Outcomes:
    """Fetch and read a data set. One of the format `outcomes` is a table of your own, listed as its `data`."""
    if name == "made-up":
        return read_outcomes(made_up())
    dataset, files = fetch(name, listing)
    if dataset.format == "outcomes":
        return read_outcomes(files["data"])
    if dataset.format not in ("bfcl", "routellm"):
        raise InputError(f"the data set {name} holds no outcomes")
    return read_outcomes(_bfcl(files) if dataset.format == "bfcl" else _routellm(files))


def _bfcl(files: dict[str, Path]) -> Iterator[dict[str, Any]]:
    """A failure is flagged where a schema check would catch it, with no right answer at hand."""
    for category in BFCL_CATEGORIES:
        stem = f"gorilla_openfunctions_v1_test_{category}"
        questions = _lines(files[f"{stem}.json"])
        for model, (price_in, price_out) in BFCL_PRICES.items():
            failures = _lines(files[f"score/{model}/{category}_score.json"])[1:]
            errors = {failure["id"]: failure["error_type"] for failure in failures}
            results = _lines(files[f"result/{model}/{stem}_result.json"])
            for place, (asked, result) in enumerate(zip(questions, results, strict=True), 1):
                error = errors.get(place, "")
                yield {
                    "query": f"{asked['question']}\n{json.dumps(asked['function'])}",
                    "group": asked["question"],
                    "worker": model,
                    "score": place not in errors,
                    "flagged": error.startswith(("ast_decoder", "type_error"))
                    or error.endswith(("missing_required", "unexpected_param")),
                    "cost_usd": (result["input_token_count"] * price_in + result["output_token_count"] * price_out)
                    / 1e6,
                    "latency_ms": 1000 * result["latency"],
                }


def _routellm(files: dict[str, Path]) -> Iterator[dict[str, Any]]:
    """Right or wrong for a weak and a strong model. It records no costs."""
    contaminated = {row["eval_prompt"].strip() for row in _lines(files["contaminated_prompts.jsonl"])}
    for name in sorted(name for name in files if name.endswith(".csv")):
        for _, row in read_table(files[name], ["prompt"]):
            for worker, column in ROUTELLM_WORKERS.items() if row["prompt"].strip() not in contaminated else ():
                yield {"query": row["prompt"], "worker": worker, "score": row[column]}


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
