"""Who may call the server and how much they may send, and how a call is refused."""

import ipaddress
import json
import re
import secrets
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orchestai.core.errors import InputError, listed
from orchestai.core.settings.workers import ServerSettings


class Guard:
    """Checks who is calling before anything is read, and then how much they send.

    A web page can make its visitor's browser call a loopback server, directly (its Origin gives it away) or under a
    name of its own that resolves to 127.0.0.1 (the Host does).
    """

    def __init__(self, app: ASGIApp, settings: ServerSettings, token: str) -> None:
        self._app, self._settings, self._token = app, settings, token.encode()
        self._checks_host = is_loopback(settings.host) or bool(settings.allowed_hosts)
        self._max_bytes = settings.max_body_mb * 2**20

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        try:
            self._admit(Headers(scope=scope))
        except HTTPException as error:
            return await (await refusal(None, error))(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._limit(received)
            return message

        await self._app(scope, counted, send)

    def _admit(self, headers: Headers) -> None:
        host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]").lower()
        if self._checks_host and not is_loopback(host) and host not in map(str.lower, self._settings.allowed_hosts):
            raise HTTPException(403, "this Host is not in server.allowed_hosts")
        if "origin" in headers and headers["origin"] not in self._settings.allowed_origins:
            raise HTTPException(403, "this Origin is not in server.allowed_origins")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if self._token and not (scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), self._token)):
            raise HTTPException(401, "a valid bearer token is needed", {"WWW-Authenticate": "Bearer"})
        self._limit(int(headers.get("content-length", 0)))

    def _limit(self, size: int) -> None:
        if size > self._max_bytes:
            raise HTTPException(413, f"the body is larger than the limit of {self._settings.max_body_mb:g} MB")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


async def refusal(_: object, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return json_response({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg'].removeprefix('Value error, ')}" for e in error.errors()]
        advice = "; send JSON as Content-Type: application/json" if isinstance(error.body, bytes) else ""
        return json_response({"error": listed(problems) + advice}, 400)
    return json_response({"error": str(error)}, 400 if isinstance(error, InputError) else 500)


def json_response(content: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(json.dumps(content), status, headers, media_type="application/json")
