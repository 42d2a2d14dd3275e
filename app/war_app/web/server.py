"""The web application, and running it on a port."""

import errno
import gc
import mimetypes
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from war_app.play.database import StorageError
from war_app.play.games import Game
from war_app.play.opponents import default_opponents, warm_up
from war_app.play.saves import NoSuchGameError
from war_app.play.setup import Setup
from war_app.web.guards import Guard, is_loopback, refusal, require_json
from war_app.web.room import Room
from war_app.web.roster import Roster
from war_app.web.routes import choosing, coaching, playing, records
from war_env import Spec
from war_env._util import progress
from war_env._util.errors import WarError, whole_number

_STATIC = Path(__file__).with_name("static")
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def create_app(against: Sequence[str] = (), host: str = "127.0.0.1") -> FastAPI:
    """The table's application, which offers the built-in agents and those named in `against`."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser runs.
    app = FastAPI(openapi_url=None, dependencies=[Depends(require_json)])
    room = Room(Roster(against), _log)

    router = APIRouter(prefix="/api")
    for part in (choosing, playing, coaching, records):
        part.add_routes(router, room)
    app.include_router(router)
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), methods=["GET", "HEAD"])
    app.mount("/static", StaticFiles(directory=_STATIC))

    for kind in (WarError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(_flagging_news, room=room)
    app.add_middleware(Guard, host=host)
    return app


def serve(against: Sequence[str], host: str, port: int, open_browser: bool) -> None:
    """Serve the table until Ctrl-C."""
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        app = create_app(against, host)
        _get_ready()

        url = _url_of(host, port=listener.getsockname()[1])
        if not is_loopback(host):
            _log(f"Listening on {host}: anyone who can reach this port can play your games and reset your statistics.")
        print(f"The table is at {url} (Ctrl-C stops it).", flush=True)
        if open_browser and _has_a_desktop():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

        # uvicorn's own log_config would close every logging handler in the process.
        config = uvicorn.Config(app, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])


def _url_of(host: str, port: int) -> str:
    name = _ANY_ADDRESS.get(host, host)
    if ":" in name:  # IPv6
        name = f"[{name}]"
    return f"http://{name}:{port}/"


def _flagging_news(app: ASGIApp, room: Room) -> ASGIApp:
    """Any request may meet damage. A header then tells the page to fetch the menu, which has the notices."""

    async def flagging(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_flag(message: Message) -> None:
            if message["type"] == "http.response.start" and room.notices:
                MutableHeaders(scope=message)["war-notices"] = str(len(room.notices))
            await send(message)

        await app(scope, receive, send_with_flag)

    return flagging


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = "body" if first["type"] == "json_invalid" else ".".join(map(str, first["loc"]))
        return refusal(422, f"The request's {place:.80} is wrong: {first['msg']}.")
    if isinstance(error, HTTPException):
        return refusal(error.status_code, f"{error.detail}.")
    if isinstance(error, NoSuchGameError):
        return refusal(404, str(error))
    if isinstance(error, StorageError):
        return refusal(503, str(error))
    return refusal(400, str(error))


def _log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _listen(host: str, port: int) -> socket.socket:
    whole_number("--port", port, 0, 65535)
    if not host:
        raise WarError("--host is empty. Give an address, such as 127.0.0.1.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise WarError(
                f"Port {port} is already in use, perhaps by another `war serve`. Stop that, or choose another "
                "with --port; --port 0 takes any free one."
            ) from None
        raise WarError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}. "
            "Give --host an address of this machine, and --port a number above 1023."
        ) from None
    # Connections inherit this. Without it, each answer's body waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _get_ready() -> None:
    """Compile the engine and the default opponent now, so that no move waits for them."""
    spec = Spec.of()
    [opponent] = default_opponents(spec)
    with progress.console().status("Setting the table. The first time, that takes a while."):
        warm_up(spec, opponent)
        Game.of(Setup.classic(), 0).play(None)
    # What is loaded by now stays. A full garbage collection that searched it would hold a move up for 100 ms or more.
    gc.collect()
    gc.freeze()


def _has_a_desktop() -> bool:
    """Whether a person started this where a window can open. Elsewhere a text browser would take the terminal."""
    has_windows = sys.platform in ("win32", "darwin") or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_windows and sys.stdout.isatty()
