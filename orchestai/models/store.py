"""The local models in memory, and the cores that they share.

A model is loaded on first use and used by one step at a time. While the weights in memory pass the limit, the idle
models are dropped, longest idle first. No more models compute at once than there are cores, and those that do divide
the cores again before every forward pass, so a long generation speeds up when its neighbour finishes.
That is also where a step that has run out of time stops.
"""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import thread_time
from typing import Any

from orchestai.core.cancellation import stop_if_cancelled
from orchestai.core.settings.workers import LocalSettings
from orchestai.models.loading import is_downloaded, pretrained

DOWNLOAD_MB_S, LOAD_MB_S, IMPORT_S = 20, 500, 5
UNKNOWN_MEGABYTES = 1000


@dataclass(frozen=True)
class Checkpoint:
    """A model's name, and the transformers classes that load it. With no `model_class`, it is one that generates."""

    name: str
    model_class: str | None = None
    processor_class: str = "AutoTokenizer"
    megabytes: float = 0  # if known, room is made before loading rather than after


@dataclass(eq=False)
class Model:
    """A network with its tokenizer or other processor."""

    megabytes: float
    net: Any = None
    processor: Any = None
    cpu_seconds: Callable[[], float] = float  # reads the CPU time of its present use
    users: int = 0  # steps that use it or wait for it
    lock: threading.Lock = field(default_factory=threading.Lock)


class ModelStore:
    def __init__(self) -> None:
        self._models: dict[Checkpoint, Model] = {}  # longest idle first
        self._changed = threading.Condition()
        self._computing = 0
        self._torch_threads = 0

    @property
    def loaded(self) -> list[str]:
        with self._changed:
            return [checkpoint.name for checkpoint, model in self._models.items() if model.net is not None]

    def wait_s(self, checkpoint: Checkpoint) -> float:
        """A rough guess at how long it would take to have a model in memory."""
        if (model := self._models.get(checkpoint)) and model.net is not None:
            return 0.0
        megabytes = checkpoint.megabytes or UNKNOWN_MEGABYTES
        download_s = 0.0 if is_downloaded(checkpoint.name) else megabytes / DOWNLOAD_MB_S
        return download_s + megabytes / LOAD_MB_S + IMPORT_S * ("transformers" not in sys.modules)

    @contextmanager
    def use(self, checkpoint: Checkpoint, settings: LocalSettings) -> Iterator[Model]:
        with self._changed:
            model = self._models.setdefault(checkpoint, Model(checkpoint.megabytes))
            model.users += 1
        try:
            with model.lock:
                if model.net is None:
                    self._evict(settings.memory_mb)
                    _load(checkpoint, model)
                with self._cores(model, settings.threads):
                    yield model
        finally:
            with self._changed:
                model.users -= 1
                del self._models[checkpoint]
                if model.users or model.net is not None:
                    self._models[checkpoint] = model
            self._evict(settings.memory_mb)

    def _evict(self, limit_mb: float) -> None:
        with self._changed:
            excess = sum(model.megabytes for model in self._models.values()) - limit_mb
            if excess <= 0:
                return
            for checkpoint, model in list(self._models.items()):
                if excess > 0 and not model.users:
                    excess -= self._models.pop(checkpoint).megabytes
                    model.net = model.processor = None
        gc.collect()

    @contextmanager
    def _cores(self, model: Model, threads: int | None) -> Iterator[None]:
        import torch

        with self._changed:
            # Asking also makes torch set up this thread now; done later, that would undo our own setting.
            now = torch.get_num_threads()
            self._torch_threads = self._torch_threads or now  # later, a new thread may inherit some model's share
            cores = threads or self._torch_threads
            self._changed.wait_for(lambda: self._computing < cores)
            self._computing += 1
        spent, clock = 0.0, thread_time()

        def cpu_seconds() -> float:
            nonlocal spent, clock
            then, clock = clock, thread_time()
            spent += (clock - then) * torch.get_num_threads()  # torch's helper threads work while this one does
            return spent

        def divide(*_: object) -> None:
            stop_if_cancelled()
            if (share := max(1, cores // self._computing)) != torch.get_num_threads():
                cpu_seconds()
                torch.set_num_threads(share)  # under OpenMP, for the calling thread

        model.cpu_seconds = cpu_seconds
        hook = model.net.register_forward_pre_hook(divide)
        try:
            divide()
            with torch.inference_mode():
                yield
        finally:
            hook.remove()
            torch.set_num_threads(self._torch_threads)
            with self._changed:
                self._computing -= 1
                self._changed.notify_all()


def _load(checkpoint: Checkpoint, model: Model) -> None:
    model_class = checkpoint.model_class
    if model_class is None:
        is_seq2seq = pretrained("AutoConfig", checkpoint.name).is_encoder_decoder
        model_class = "AutoModelForSeq2SeqLM" if is_seq2seq else "AutoModelForCausalLM"
    model.processor = pretrained(checkpoint.processor_class, checkpoint.name)
    model.net = pretrained(model_class, checkpoint.name)
    model.megabytes = model.net.get_memory_footprint() / 1e6


STORE = ModelStore()  # memory and cores belong to the process, so every Orchestrator in it shares one
