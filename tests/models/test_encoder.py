import pytest
import torch

from orchestai.models.encoder import FEWEST_TO_CACHE, frozen_encoder


@pytest.fixture(scope="module")
def encoder():
    return frozen_encoder("minilm")


def test_padding_does_not_change_a_texts_states(encoder):
    short, long = (encoder.tokenize(text).ids for text in ["hello there", "a much longer text than the first one"])
    assert torch.allclose(encoder.states([short, long])[0], encoder.states([short])[0], atol=1e-3)


def test_cached_states_are_not_encoded_again_and_a_damaged_cache_is_a_miss(encoder, tmp_path, monkeypatch):
    texts = [encoder.tokenize(f"text {number}").ids for number in range(FEWEST_TO_CACHE)]
    first = encoder.states(texts, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(encoder, "read", pytest.fail)
        assert all(map(torch.equal, first, encoder.states(texts, tmp_path)))
    next(tmp_path.glob("*/*")).write_bytes(b"not a tensor" * 100)
    assert all(map(torch.equal, first, encoder.states(texts, tmp_path)))


def test_merging_adapters_changes_nothing(encoder):
    tuned = encoder.tunable(adapter_rank=2)
    for weight in tuned.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.1)
    before = tuned.probe()
    assert not torch.allclose(before, encoder.probe(), atol=1e-3)
    assert torch.allclose(before, tuned.frozen("cpu").probe(), atol=1e-3)
