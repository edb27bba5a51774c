import pytest
import torch
from analysis import cka, errors
from support.planners import EXAMPLES, example, trained

from orchestai import evaluate


def test_cka_ignores_rotation_and_scale_but_not_content():
    x, other = torch.randn(2, 500, 8, generator=torch.Generator().manual_seed(0))
    rotation = torch.linalg.qr(other[:8]).Q
    assert cka(x, 3 * x @ rotation + 1) == pytest.approx(1, abs=1e-4)
    assert cka(x, other) < 0.1


def test_errors_are_told_apart():
    text = EXAMPLES[0]["request"]
    labels = [EXAMPLES[0], example(text), example(text, ("weather", {"city": "Rome"})), example(text, ("invite", {}))]
    assert dict(errors(evaluate(trained(), labels)).rows()) == {
        "accepted, though out of scope": 1,
        "a wrong span": 1,
        "another tool": 1,
    }
