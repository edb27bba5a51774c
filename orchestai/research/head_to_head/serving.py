"""Serving an ASGI app on loopback, and noting the calls that a scenario's service gets."""

import json
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn

from orchestai.core.errors import OrchestAIError
from orchestai.research.head_to_head.metrics import ServiceCall

App = Callable[[Any, Any, Any], Awaitable[None]]

HEALTH = "/health"
MAX_KEPT_REPLY_BYTES = 100_000
SETTLE_S = 10


@contextmanager
def served(app: App) -> Iterator[str]:
    """Serve an app from a thread, on a free port, and give its address."""
    config = uvicorn.Config(app, interface="asgi3", log_config=None, log_level="critical", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise OrchestAIError("the service failed as it started")
                time.sleep(0.01)
            yield address
        finally:
            server.should_exit = True
            thread.join()


class Recorder:
    """A service, with a record of every call to it but the health probes."""

    def __init__(self, app: App) -> None:
        self._app, self._running = app, 0
        self._calls: list[ServiceCall] = []

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or scope["path"] == HEALTH:
            return await self._app(scope, receive, send)
        status, body, reply = 500, bytearray(), None

        async def noted(message: Any) -> None:
            nonlocal status
            status = message.get("status", status)
            body.extend(message.get("body", b"")[: MAX_KEPT_REPLY_BYTES - len(body)])
            await send(message)

        self._running += 1
        try:
            await self._app(scope, receive, noted)
        finally:
            with suppress(ValueError):
                reply = json.loads(body)
            self._calls.append(ServiceCall(getattr(scope.get("route"), "name", scope["path"]), status, reply))
            self._running -= 1

    def take(self) -> list[ServiceCall]:
        """The calls since the last `take`. It waits for those under way, which may be a killed adapter's writes."""
        deadline = time.monotonic() + SETTLE_S
        while self._running and time.monotonic() < deadline:
            time.sleep(0.005)
        calls, self._calls = self._calls, []
        return calls
