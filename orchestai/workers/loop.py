"""One event loop, on a thread of its own, for async tools and MCP sessions.

Being apart from the caller's, it works inside a notebook. Being one, it lets a tool keep a client between calls.
"""

import asyncio
import threading
from collections.abc import Awaitable
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import TypeVar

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
        except SystemExit as error:  # asyncio would let it stop the loop, and every other call with it
            raise RuntimeError(f"it tried to exit with {error.code!r}") from None

    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(guarded(), loop)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="orchestai-async", daemon=True).start()
    return loop
