import pytest

from orchestai.core.settings.workers import LocalSettings
from orchestai.models import generation
from orchestai.models.store import STORE, Checkpoint

SYSTEM = {
    "role": "system",
    "content": "You are a geography teacher. Reply with the name of one city, and nothing more.",
}


@pytest.fixture
def model():
    with STORE.use(Checkpoint("HuggingFaceTB/SmolLM2-135M-Instruct"), LocalSettings()) as model:
        generation._remembered.clear()
        yield model


def ask(model, question, **options):
    try:
        return generation.chat(model, [SYSTEM, {"role": "user", "content": question}], 8, **options)
    except generation.CutOffError as error:
        return error.text


def test_a_shared_start_is_computed_once_and_changes_no_reply(model):
    lengths = []
    hook = model.net.get_input_embeddings().register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].shape[1]))
    try:
        afresh, whole = ask(model, "What is the capital of Japan?"), lengths[0]
        assert "Paris" in ask(model, "What is the capital of France?")
        lengths.clear()
        assert ask(model, "What is the capital of Japan?") == afresh
        assert lengths[0] < whole / 3
        lengths.clear()
        assert ask(model, "What is the capital of Japan?") == afresh
        assert lengths[0] == 1
    finally:
        hook.remove()


def test_a_seed_repeats_what_is_sampled(model):
    first, again, other = (ask(model, "Any city?", do_sample=True, temperature=3, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
