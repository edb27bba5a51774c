"""Timings of the general planner, and of a bare 8-bit encoder on the same work."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from random import Random
from statistics import median
from typing import Any

import numpy as np
import onnxruntime
import written
from corpus.common import DATA
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from orchestai.planning.planner import Planner

BARE = [hf_hub_download("Xenova/all-MiniLM-L6-v2", name) for name in ("onnx/model_quantized.onnx", "tokenizer.json")]
LOAD_BARE = f"""
import onnxruntime, tokenizers
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
onnxruntime.InferenceSession({BARE[0]!r}, options), tokenizers.Tokenizer.from_file({BARE[1]!r})
"""
FIRST_PLAN = '''
from orchestai import Orchestrator

def population(city: str) -> int:
    """Look up the population of a city."""

assert Orchestrator([population]).plan("What is the population of Leeds?").steps
'''
REPORT = """
import re, time
print(time.process_time(), int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def warm(requests: int, large: int, seed: int) -> dict[str, float]:
    """Median milliseconds for a plan among 10, 100 and `large` tools. Tools are renamed to make up that many."""
    files = Random(seed).sample(sorted(DATA.glob("catalogues/*.txt")), 1 + large // 300)
    examples = [example for file in files for example in written.check(file)[0]]
    pool = list({tool["name"]: tool for example in examples for tool in example.tools or []}.values())
    first = {tool["name"] for tool in pool[:10]}
    asked = [e.request for e in examples if e.steps and not e.history and {s.tool for s in e.steps} <= first]
    asked = list(islice(cycle(asked), requests))
    pool += [tool | {"name": f"{tool['name']}_{i}"} for i, tool in zip(range(large), cycle(pool))]

    general = Planner.load("general")
    ten, hundred, many = (_median_ms(general.with_tools(pool[:size]).plan, asked) for size in (10, 100, large))
    bare = _median_ms(_bare_pass(pool[:10]), asked)
    return {
        "ten_tools_ms": ten,
        "hundred_tools_ms": hundred,
        "plan_large_catalogue_ms": many,
        "encoder_ms": bare,
        "plan_over_encoder": ten / bare,
        "large_over_hundred_tools": many / hundred,
    }


def cold(starts: int) -> dict[str, float]:
    """Seconds and peak memory, from a new process to its first plan, and to a loaded bare encoder. Linux only."""

    def start(code: str) -> list[float]:
        runs = [subprocess.check_output([sys.executable, "-c", code + REPORT], text=True) for _ in range(starts)]
        return np.median([list(map(float, run.split())) for run in runs], axis=0).tolist()

    (seconds, megabytes), (bare_seconds, bare_megabytes) = start(FIRST_PLAN), start(LOAD_BARE)
    return {
        "first_plan_s": seconds,
        "first_plan_mb": megabytes,
        "start_over_encoder": seconds / bare_seconds,
        "memory_over_encoder": megabytes / bare_megabytes,
    }


def _bare_pass(tools: Sequence[dict[str, Any]]) -> Callable[[str], None]:
    """Each pair is read alone, so that the yardstick pays for no padding."""
    options, tokenizer = onnxruntime.SessionOptions(), Tokenizer.from_file(BARE[1])
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(BARE[0], options)
    tokenizer.no_padding()
    texts = [
        " ".join([tool["name"], tool["description"]])
        + "".join(
            f" {name} {schema.get('description', '')}" for name, schema in tool["inputSchema"]["properties"].items()
        )
        for tool in tools
    ]

    def read(request: str) -> None:
        for pair in tokenizer.encode_batch([(request, text) for text in texts]):
            arrays = {"input_ids": pair.ids, "attention_mask": pair.attention_mask, "token_type_ids": pair.type_ids}
            session.run(None, {name: np.array([values]) for name, values in arrays.items()})

    return read


def _median_ms(work: Callable[[str], object], requests: Sequence[str]) -> float:
    times = []
    for request in [requests[0], *requests]:
        began = time.process_time()
        work(request)
        times.append(time.process_time() - began)
    return 1000 * median(times[1:])
