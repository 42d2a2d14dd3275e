"""Refusing requests that come from another site, or that are too large, before any route sees them."""

import ipaddress
import json
import re
import socket
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 4096
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


def refusal(status: int, reason: str, **more: Any) -> Response:
    """The answer to any request that fails: `{"error": reason}`."""
    return Response(json.dumps({"error": reason, **more}), status, media_type="application/json")


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach a server that listens on `host`."""
    return host.lower() == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class Guard:
    """Middleware for a server that listens on `host`.

    Another site can reach a local server by pointing a name of its own at it, which shows in Host, or by
    sending a request across sites, which shows in Origin. A bare address is no other site's name, so a
    server that listens beyond loopback answers to any.
    """

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = RequestBodyLimitMiddleware(app, MAX_REQUEST_BYTES)
        self._is_loopback = is_loopback(host)
        self._names = {*_LOOPBACK, host.lower()}
        if not self._is_loopback:
            machine = socket.gethostname().lower()
            self._names.update([machine, f"{machine}.local"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        too_large = False

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def send_unless_too_large(message: Message) -> None:
            nonlocal too_large
            if message.get("status") == 413:  # Starlette says so in plain text, and our refusals are JSON.
                too_large = True
            if not too_large:
                await send_with_headers(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if refused := self._check_sender(Headers(scope=scope), scope["path"]):
            await refused(scope, receive, send_with_headers)
            return
        await self._app(scope, receive, send_unless_too_large)
        if too_large:
            reason = f"The request is too large: a body may have {MAX_REQUEST_BYTES:,} bytes."
            await refusal(413, reason)(scope, receive, send_with_headers)

    def _check_sender(self, headers: Headers, path: str) -> Response | None:
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            return refusal(400, f"This server doesn't answer to the Host {host!r:.80}. Use the address it printed.")

        origin = headers.get("origin", f"http://{host}").lower()
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if origin != f"http://{host}" or (from_elsewhere and path.startswith("/api/")):
            return refusal(403, "The request's Origin is another site. Only the table's own page may call it.")
        return None

    def _answers_to(self, host: str) -> bool:
        parts = _HOST.fullmatch(host)
        if not parts:
            return False
        name = parts["ipv6"] or parts["name"]
        return name in self._names or (not self._is_loopback and _is_address(name))


async def require_json(request: Request) -> None:
    """Refuse a body of another type. Reading it here also meets the size limit before any route acts."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if await request.body() and kind != "application/json":
        raise HTTPException(415, "The body must be JSON, sent with Content-Type: application/json")
