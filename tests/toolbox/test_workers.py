"""Every built-in worker, on its real model."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
from jsonschema import validate
from PIL import Image

from orchestai import toolbox
from orchestai.core.worker import WorkerError
from orchestai.storage.settings import load_settings
from orchestai.toolbox.tools import TOOLS

SAMPLES = Path(__file__).parents[2] / "data" / "samples"
REPORT, REVIEW = ((SAMPLES / name).read_text() for name in ("report.txt", "review.txt"))
FILLER = "The committee met again and went through the agenda item by item. " * 50  # more than a 512-token window
POOLS = toolbox.local_workers(load_settings({}))


def each_worker(tool):
    return pytest.mark.parametrize("worker", POOLS[tool], ids=lambda worker: worker.name)


def do(tool, worker=None, **args):
    """The output of a worker, by default the cheapest, which must be of the tool's type and within its reservation."""
    worker = worker or POOLS[tool][-1]
    done = worker.process(args)
    validate(done.output, TOOLS[tool].returns)
    assert 0 < done.cost_usd <= worker.max_cost_usd(args)
    return done.output


def public(name):
    mirror = os.environ.get("ORCHESTAI_DATA_MIRROR")
    if not (found := mirror and next(Path(mirror).rglob(name), None)):
        pytest.skip(f"{name} is public data, and ORCHESTAI_DATA_MIRROR names no folder that holds it")
    return found.read_bytes()


def wav(samples, rate):
    soundfile.write(file := io.BytesIO(), samples, rate, format="WAV")
    return file.getvalue()


def test_every_tool_has_a_worker():
    assert list(POOLS) == list(TOOLS) and all(POOLS.values())


@each_worker("summarize")
def test_summarize(worker):
    summary = do("summarize", worker, text=REVIEW)
    assert "kettle" in summary and len(summary) < 0.7 * len(REVIEW)
    assert do("summarize", worker, text="Lunch is at noon.") == "Lunch is at noon."


def test_a_summary_reaches_past_the_window():
    assert "kettle" in do("summarize", text=FILLER + REVIEW * 6)


@each_worker("translate")
def test_translate_keeps_every_sentence_and_line(worker):
    lines = do("translate", worker, text="The house is red. I have a dog.\n\n42\nGood morning.", language="de").split(
        "\n"
    )
    assert "Haus" in lines[0] and "Hund" in lines[0] and lines[1:3] == ["", "42"] and "Morgen" in lines[3]


@each_worker("sentiment")
def test_sentiment(worker):
    assert do("sentiment", worker, text=REVIEW) == "negative"
    assert do("sentiment", worker, text="A wonderful trip, and a kind crew.") == "positive"


def test_entities_past_the_window():
    found = do("entities", text=FILLER + REPORT)
    assert found["people"] == ["Maria Lindqvist", "Daniel Okafor", "Priya Raman"]
    assert "Norvane Shipyards" in found["organisations"] and "Bergen" in found["places"]


def test_keywords():
    assert {"Harlow Bay Ferries", "diesel boats"} <= set(do("keywords", text=REPORT))
    assert do("keywords", text="It is so.") == []


@each_worker("classify")
def test_classify(worker):
    assert do("classify", worker, text="She scored the winning goal.", labels=["cooking", "football"]) == "football"


@each_worker("answer")
def test_answer_past_the_window(worker):
    assert "Norvane" in do("answer", worker, text=FILLER + REPORT, question="Who is building the first boat?")


@each_worker("write")
def test_write(worker):
    assert "Harlow" in do("write", worker, instruction="a headline", sources=[REPORT.split("\n")[0]])


@each_worker("transcribe")
def test_transcribe_past_the_window(worker):
    speech, rate = soundfile.read(io.BytesIO(public("LJ001-0002.wav")))
    late = np.concatenate([np.zeros(31 * rate), speech])
    assert "modern" in do("transcribe", worker, audio=wav(np.stack([late, late], 1), rate))


@each_worker("label_image")
def test_label_image(worker):
    assert "cat" in do("label_image", worker, image=public("chelsea.png"))


@pytest.mark.parametrize(("mode", "size"), [("RGBA", (300, 200)), ("L", (1, 1)), ("P", (3, 50))])
def test_pictures_of_any_mode_and_size(mode, size):
    Image.new(mode, size).save(file := io.BytesIO(), "PNG")
    assert do("label_image", image=file.getvalue())
    with pytest.raises(WorkerError, match="damaged"):
        do("label_image", image=file.getvalue()[:30])


@pytest.mark.parametrize(
    ("tool", "args", "says"),
    [
        ("transcribe", {"audio": b"RIFF and then nonsense"}, "the audio is damaged"),
        ("transcribe", {"audio": wav(np.zeros(8000), 8000)}, "no speech"),
        ("transcribe", {"audio": wav(np.zeros(0), 8000)}, "no speech"),
        ("translate", {"text": "Hello", "language": "es"}, "de, fr, ro"),
        ("sentiment", {"text": " \n"}, "empty"),
        ("classify", {"text": "Hello", "labels": []}, "one or more labels"),
        ("answer", {"text": "Hello", "question": "why " * 300}, "200 tokens"),
    ],
)
def test_bad_input_is_explained_and_not_retried(tool, args, says):
    with pytest.raises(WorkerError, match=says) as caught:
        do(tool, **args)
    assert not caught.value.retryable
