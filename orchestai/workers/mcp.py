"""Tools from MCP servers, through the official SDK."""

import asyncio
import atexit
import os
import sys
import threading
import weakref
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from dataclasses import replace
from time import perf_counter
from typing import Any

from orchestai.core.errors import InputError, unknown
from orchestai.core.settings.workers import McpSettings
from orchestai.core.tool import Tool
from orchestai.core.worker import BaseWorker, WorkerError, WorkerOutput
from orchestai.workers import loop

CLOSE_TIMEOUT_S = 10


class Session:
    """A connection to one server. It is opened again if it breaks, and closed with its last worker or at exit."""

    def __init__(self, name: str, settings: McpSettings) -> None:
        self.name, self.settings = name, settings
        self._lock = threading.Lock()
        self._client: Any = None

    def client(self) -> Any:
        with self._lock:
            if self._client is None:
                opened: Future[Any] = Future()
                closing: Future[None] = Future()
                held = loop.submit(_hold(self.settings, opened, closing))
                wait([opened, held], self.settings.start_timeout_s, return_when="FIRST_COMPLETED")
                if not opened.done():
                    problem = _innermost(held.exception()) if held.done() else "it did not answer in time"
                    held.cancel()
                    raise InputError(f"mcp.{self.name}: the server could not be started or reached: {problem}")
                self._client, self._close = opened.result(), weakref.finalize(self, closing.set_result, None)
                atexit.register(_finish, self._close, held)
            return self._client

    def discard(self, client: Any) -> None:
        with self._lock:
            if self._client is client:
                self._client = None
                self._close()


async def _hold(settings: McpSettings, opened: Future[Any], closing: Future[None]) -> None:
    """Open a client and keep it until told, since the SDK must open and close it within one task."""
    from mcp import Client, StdioServerParameters, stdio_client

    async with AsyncExitStack() as stack:
        if settings.command:
            env = {name: _variable(name) for name in settings.pass_env}
            command = StdioServerParameters(command=settings.command, args=settings.args, env=env)
            transport = stdio_client(command, errlog=sys.__stderr__ or sys.stderr)  # a notebook's is not a real file
        else:
            import httpx2
            from mcp.client.streamable_http import streamable_http_client

            headers = {"Authorization": f"Bearer {_variable(settings.api_key_env)}"} if settings.api_key_env else {}
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
            transport = streamable_http_client(str(settings.url), http_client=http)
        opened.set_result(await stack.enter_async_context(Client(transport)))
        await asyncio.shield(asyncio.wrap_future(closing))


def _finish(close: Any, held: Future[None]) -> None:
    close()
    wait([held], CLOSE_TIMEOUT_S)


def _variable(name: str) -> str:
    if name not in os.environ:
        raise InputError(f"set {name} in the environment or .env")
    return os.environ[name].strip()


def _innermost(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ImportError):
        return "the SDK is missing: pip install 'orchestai[mcp]'"
    return str(error) or type(error).__name__


class McpWorker(BaseWorker):
    """One tool of one server. It is never cached: nothing tells us when the server's answer would change."""

    def __init__(self, session: Session, tool_name: str, wrapped: bool) -> None:
        self.name = session.name
        self._session, self._tool_name, self._wrapped = session, tool_name, wrapped

    def process(self, args: dict[str, Any]) -> WorkerOutput:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED, INVALID_PARAMS

        start, client = perf_counter(), None
        try:
            client = self._session.client()
            result = loop.call(client.call_tool(self._tool_name, args))
        except Exception as error:
            code = error.code if isinstance(error, MCPError) else CONNECTION_CLOSED
            if client and code == CONNECTION_CLOSED:
                self._session.discard(client)
            raise WorkerError(f"{self.name}: {_innermost(error)}", retryable=code != INVALID_PARAMS) from error
        text = "\n".join(block.text for block in result.content if block.type == "text")
        if result.is_error:
            raise WorkerError(text or f"{self.name} reported an error")
        if result.structured_content is not None:
            output = result.structured_content["result"] if self._wrapped else result.structured_content
        elif all(block.type == "text" for block in result.content):
            output = text
        else:
            output = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]
        return WorkerOutput(output, latency_ms=(perf_counter() - start) * 1000)


def connect(name: str, settings: McpSettings) -> list[tuple[Tool, McpWorker]]:
    """A server's tools, each with its worker. A tool is unsafe unless the server marks it read-only or idempotent."""
    session = Session(name, settings)
    try:
        offered = loop.submit(_list_tools(session.client())).result(settings.start_timeout_s)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"mcp.{name}: the server did not list its tools: {_innermost(error)}") from None
    tools = []
    for wanted in settings.tools or offered:
        if wanted not in offered:
            raise InputError(f"mcp.{name}.tools: {unknown('tool', wanted, offered)}")
        tool, hints = Tool.from_definition(offered[wanted]), offered[wanted].get("annotations", {})
        wrapped = list(tool.fields) == ["result"]  # how SDKs send a result that is not a record
        tool = replace(
            tool,
            name=settings.prefix + tool.name,
            returns=tool.fields["result"] if wrapped else tool.returns,
            effects="repeatable" if hints.get("readOnlyHint") or hints.get("idempotentHint") else "unsafe",
        )
        tools.append((tool, McpWorker(session, wanted, wrapped)))
    return tools


async def _list_tools(client: Any) -> dict[str, dict[str, Any]]:
    pages = [await client.list_tools()]
    while pages[-1].next_cursor:
        pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
    return {tool.name: tool.model_dump(by_alias=True, exclude_none=True) for page in pages for tool in page.tools}
