"""How a worker learns that nobody waits for its call any longer."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar

from orchestai.core.worker import WorkerError


class Cancellation:
    """One attempt's callbacks. Each is called once, whether it is added before the attempt is cancelled or after."""

    __slots__ = ("callbacks", "cancelled")

    def __init__(self) -> None:
        self.callbacks: list[Callable[[], object]] = []
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True
        while self.callbacks:
            with suppress(Exception):  # the callback's own, or another thread took the last one first
                self.callbacks.pop()()


current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def on_cancel(callback: Callable[[], object]) -> None:
    """In a worker's `process`: call this if the attempt passes its time limit or its run stops. It must be quick."""
    if attempt := current.get():
        attempt.callbacks.append(callback)
        if attempt.cancelled:
            attempt.cancel()


def stop_if_cancelled() -> None:
    """In a worker's `process`, between two parts of its work."""
    if (attempt := current.get()) and attempt.cancelled:
        raise WorkerError("it was cancelled")
