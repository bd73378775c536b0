"""Serve the view to this machine's browser, and to no other machine or site."""

import json
import socket
import struct
import webbrowser
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from koshima.errors import InputError
from koshima.progress import progress_bar
from koshima.settings import check_range
from koshima.urns.scenario import Scenario
from koshima.viewer.assets import page_file, view_module
from koshima.viewer.session import Session

LOOPBACK = "127.0.0.1"
MOST_TABS, MOST_REQUEST_BYTES = 8, 65_536
_POLICY_VIOLATION, _TRY_LATER = 1008, 1013
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _framed(reply: object, arrays: list[bytes]) -> bytes:
    """The JSON and then the arrays, each after its length."""
    return b"".join(struct.pack("<I", len(part)) + part for part in (json.dumps(reply).encode(), *arrays))


def application(scenario: Scenario, seed: int | None) -> Starlette:
    tabs: set[WebSocket] = set()
    files = {
        "/": (page_file("index.html"), "text/html"),
        "/page.js": (page_file("page.js"), "text/javascript"),
        "/view.js": (view_module(), "text/javascript"),
        "/view.css": (page_file("view.css"), "text/css"),
    }

    async def send_file(request: Request) -> Response:
        text, kind = files[request.url.path]
        return Response(text, headers=_HEADERS, media_type=kind)

    async def converse(tab: WebSocket) -> None:
        # Any site can ask a browser to open a socket here, but the browser says which site asked.
        if tab.headers.get("origin") != f"http://{tab.headers.get('host')}":
            return await tab.close(_POLICY_VIOLATION)
        await tab.accept()
        if len(tabs) >= MOST_TABS:
            return await tab.close(_TRY_LATER, f"The limit is {MOST_TABS} tabs. Close one, and reload.")
        tabs.add(tab)
        try:
            session = await run_in_threadpool(Session, scenario, seed)
            while (message := await tab.receive())["type"] == "websocket.receive":
                await tab.send_bytes(_framed(*await run_in_threadpool(session.answer, message.get("text"))))
        except WebSocketDisconnect:
            pass
        finally:
            tabs.discard(tab)
        return None

    routes = [*(Route(path, send_file) for path in files), WebSocketRoute("/socket", converse)]
    return Starlette(
        routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])]
    )


def serve(
    scenario: Scenario, seed: int | None, port: int, opens_browser: bool, announce: Callable[[str], None]
) -> None:
    """Until Ctrl-C. Port 0 is any free one."""
    check_range("port", port, 0, 65_535)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Port {port} is busy or not allowed ({error.strerror}). Choose another, or leave --port out."
        ) from None
    with listener:
        with progress_bar(True):  # a bad scenario fails here, and the first tab need not wait for the compiler
            Session(scenario, seed).newton(0)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        announce(address)
        if opens_browser:
            webbrowser.open(address)
        settings = uvicorn.Config(
            application(scenario, seed), log_level="error", ws="websockets-sansio", ws_max_size=MOST_REQUEST_BYTES,
            ws_per_message_deflate=False, lifespan="off", timeout_graceful_shutdown=2,
        )  # fmt: skip
        uvicorn.Server(settings).run([listener])
