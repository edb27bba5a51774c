import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
import torch

from orchestai.core import cancellation
from orchestai.core.errors import InputError
from orchestai.core.settings.workers import LocalSettings
from orchestai.core.worker import WorkerError
from orchestai.models.store import Checkpoint, ModelStore

MINILM = Checkpoint("sentence-transformers/all-MiniLM-L6-v2", "AutoModel")  # 90 MB
T5 = Checkpoint("google-t5/t5-small")  # 240 MB
BERT = Checkpoint("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "AutoModel")  # 270 MB


def threads_for(model):
    model.net(**model.processor("Hello", return_tensors="pt"))
    return torch.get_num_threads()


def test_the_longest_idle_model_is_dropped_and_never_one_in_use():
    store = ModelStore()
    for checkpoint in (MINILM, T5, MINILM, BERT):
        with store.use(checkpoint, LocalSettings(memory_mb=400)):
            pass
    assert store.loaded == [MINILM.name, BERT.name]
    tight = LocalSettings(memory_mb=1, threads=2)
    with store.use(MINILM, tight):
        with store.use(BERT, tight):
            pass
        assert store.loaded == [MINILM.name]
    assert store.loaded == []


def test_a_model_is_loaded_once_and_used_by_one_step_at_a_time():
    store, inside = ModelStore(), threading.Lock()

    def use(_):
        with store.use(MINILM, LocalSettings(threads=4)) as model:
            assert inside.acquire(blocking=False)
            threads_for(model)
            inside.release()
            return model.net

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(use, range(8)))) == 1


def test_a_cancelled_step_stops_before_the_next_forward_pass():
    def step():
        cancellation.current.set(attempt := cancellation.Cancellation())
        with ModelStore().use(MINILM, LocalSettings()) as model:
            threads_for(model)
            attempt.cancel()
            with pytest.raises(WorkerError, match="cancelled"):
                threads_for(model)

    copy_context().run(step)


def test_models_divide_the_cores_and_take_them_back():
    store, two = ModelStore(), LocalSettings(threads=2)

    def neighbour():
        with store.use(BERT, two) as model:
            return threads_for(model)

    with ThreadPoolExecutor(1) as pool, store.use(MINILM, two) as model:
        assert [threads_for(model), pool.submit(neighbour).result()] == [2, 1]
        with store.use(BERT, two):
            assert threads_for(model) == 1
        assert threads_for(model) == 2


def test_with_no_core_free_a_model_waits():
    store, one, started = ModelStore(), LocalSettings(threads=1), threading.Event()

    def neighbour():
        with store.use(BERT, one):
            started.set()

    neighbour()
    started.clear()
    with ThreadPoolExecutor(1) as pool, store.use(MINILM, one):
        pool.submit(neighbour)
        assert not started.wait(0.3)
    assert started.is_set()


def test_a_failed_load_leaves_nothing_behind(tmp_path):
    store = ModelStore()
    with pytest.raises(InputError), store.use(Checkpoint(str(tmp_path), megabytes=9000), LocalSettings()):
        pass
    with store.use(MINILM, LocalSettings()):
        pass
    assert store.loaded == [MINILM.name]
