"""One event loop, on a thread of its own, for async tools and MCP sessions.

Being apart from the caller's, it works inside a notebook. Being one, it lets a tool keep a client between calls.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from orchestai.core.cancellation import on_cancel
from orchestai.core.worker import WorkerError

T = TypeVar("T")

_STARTING = threading.Lock()


def call(awaitable: Awaitable[T]) -> T:
    """Wait for an attempt's result. It is cancelled when the attempt's time is up."""
    future = submit(awaitable)
    on_cancel(future.cancel)
    try:
        return future.result()
    except CancelledError:
        raise WorkerError("it was cancelled") from None
    finally:
        future.cancel()  # after Ctrl-C


def submit(awaitable: Awaitable[T]) -> Future[T]:
    async def guarded() -> T:
        try:
            return await awaitable
        except (
            SystemExit,
            KeyboardInterrupt,
        ) as error:  # asyncio would let it stop the loop, and every other call with it
            raise RuntimeError(f"it tried to exit with {error!r}") from None

    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(guarded(), loop)


class _Daemons(ThreadPoolExecutor):
    """For `asyncio.to_thread`. Python would wait at exit for a pool's own threads, even those of a cancelled call."""

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_Daemons())
    threading.Thread(target=loop.run_forever, name="orchestai-async", daemon=True).start()
    return loop
