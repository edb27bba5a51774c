import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "notebooks/general"))

import corpus
import pretraining
from hogwild import updates
from mixture import Mixture

from orchestai.planning.general.train import Trainer


@pytest.fixture
def start():
    network, tokenizer, _ = pretraining.resumed("general", pretraining.SETTINGS)
    return network, lambda seed: Mixture(corpus.own("travel.txt")["train"], [], tokenizer, seed)


def test_a_stage_resumes_where_it_stopped_on_other_examples(start, tmp_path):
    network, stream = start
    seeds = []
    first, second = (
        pretraining.pretrain(network, lambda seed: seeds.append(seed) or stream(seed), tokens, 1e-4, tmp_path, 0, 100)
        for tokens in (100, 400)
    )
    assert second[: len(first)] == first and second[-1]["tokens"] >= 400
    assert seeds == [0, first[-1]["tokens"]]


def test_another_process_moves_the_same_weights_and_its_failure_is_seen(start):
    network, stream = start
    labels, trainer = next(iter(stream(0))), Trainer(network, 1e-3)
    before = network.encoder.features.detach().clone()

    def idle():
        trainer.optimizer.step = lambda: None  # in this process alone
        while True:
            yield [labels]

    def failing():
        yield [labels]
        os._exit(1)

    with pytest.raises(RuntimeError, match="has failed"):
        for _ in zip(range(300), updates(trainer, [idle(), failing()], 0, 10**6), strict=False):
            pass
    assert not network.encoder.features.equal(before)
