"""Refusing requests that come from another site, or that are too large, before any route sees them."""

import ipaddress
import json
import re
import socket
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 4096
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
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
        self._app, self._local = app, is_loopback(host)
        machine = set() if self._local else {socket.gethostname().lower(), f"{socket.gethostname()}.local".lower()}
        self._names = _LOOPBACK | {host.lower()} | machine

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        answer: ASGIApp | None = self._check_sender(headers, scope["path"])
        body, more = b"", True
        while answer is None and more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body, more = body + message.get("body", b""), message.get("more_body", False)
            answer = _check_body(headers, body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (answer or self._app)(scope, replay, send_with_headers)

    def _check_sender(self, headers: Headers, path: str) -> Response | None:
        host = headers.get("host", "").lower()
        name = (found[1] or found[2]) if (found := _HOST.fullmatch(host)) else ""
        if name not in self._names and (self._local or not _is_address(name)):
            return refusal(400, f"This server doesn't answer to the Host {host!r:.80}. Use the address it printed.")
        origin = headers.get("origin", f"http://{host}").lower()
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if origin != f"http://{host}" or (from_elsewhere and path.startswith("/api/")):
            return refusal(403, "The request's Origin is another site. Only the table's own page may call it.")
        return None


def _check_body(headers: Headers, body: bytes) -> Response | None:
    if len(body) > MAX_REQUEST_BYTES:
        return refusal(413, f"The request is too large: a body may have {MAX_REQUEST_BYTES:,} bytes.")
    if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return refusal(415, "The body must be JSON, sent with Content-Type: application/json.")
    return None
