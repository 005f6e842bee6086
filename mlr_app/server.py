"""What the web server adds to Streamlit: a cookie that tells browsers apart, and a ban on outside requests."""

import asyncio
import gc
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.status import HTTP_403_FORBIDDEN, WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mlr_app import streamlit_internals, warming
from mlr_app.state.store import COOKIE, STORE, is_browser_id

SWEEP_SECONDS = 60
REDRAW_SECONDS = 2
UNKNOWN_HOST = """MLR Workbench is running, but does not answer to this host name.

To keep data private, it answers only to the names in the setting server.allowedHosts.

If you run this server, add the name in your browser's address bar to that setting in .streamlit/config.toml, or start
it with STREAMLIT_SERVER_ALLOWED_HOSTS set to that name. The app has no sign-in of its own: see docs/serving.md.
"""
CONTENT_POLICY = "; ".join(
    [
        "default-src 'self' data: blob:",
        # Streamlit mounts components from inline scripts, and Plotly's WebGL compiles its own drawing code.
        "script-src 'self' blob: 'unsafe-inline' 'unsafe-eval'",
        "style-src 'self' 'unsafe-inline'",
        "object-src 'none'",
        "base-uri 'self'",
        "form-action 'self'",
        "frame-ancestors 'self'",
    ]
)

# Starlette would move an upload to a temporary file once it passed 1 MB. Zero is no limit.
MultiPartParser.spool_max_size = 0


class PrivacyHeaders:
    """Middleware that forbids a page's requests to other sites, and gives each browser its cookie."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_headers(MutableHeaders(scope=message), HTTPConnection(scope))
            await send(message)

        await self.app(scope, receive, send_with_headers)


def _add_headers(headers: MutableHeaders, request: HTTPConnection) -> None:
    headers["Content-Security-Policy"] = CONTENT_POLICY
    headers["Referrer-Policy"] = "same-origin"
    # Pages only: a cookie on a cacheable script could be handed by a proxy to the next visitor.
    if "text/html" in request.headers.get("accept", "") and not is_browser_id(request.cookies.get(COOKIE)):
        is_https = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        secure = "; Secure" if is_https else ""
        headers.append("Set-Cookie", f"{COOKIE}={secrets.token_hex(32)}; Path=/; HttpOnly; SameSite=Lax{secure}")
        headers["Cache-Control"] = "no-store"


class OwnOriginOnly:
    """Middleware that refuses another site's WebSocket.

    Streamlit refuses it too, but first asks the internet for this machine's address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and _is_foreign(Headers(scope=scope)):
            await WebSocketClose(WS_1008_POLICY_VIOLATION)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


def _is_foreign(headers: Headers) -> bool:
    """Return whether a request comes from another site's page. Only browsers send an origin."""
    host = headers.get("host")
    listed = st.get_option("server.corsAllowedOrigins")
    return headers.get("origin") not in (None, f"http://{host}", f"https://{host}", *listed)


class KnownHostsOnly:
    """Middleware that explains why a page is refused under an unknown host name.

    Streamlit refuses only the WebSocket, which leaves a blank page.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope) if scope["type"] == "http" else Headers()
        if "text/html" in headers.get("accept", "") and not streamlit_internals.is_host_allowed(headers.get("host")):
            await PlainTextResponse(UNKNOWN_HOST, HTTP_403_FORBIDDEN)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


class UncompressedDownloads:
    """Middleware that sends downloads uncompressed.

    Streamlit would compress each on the way out, which takes longer than making it, and shows no progress.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and "/media/" in scope["path"]:
            del MutableHeaders(scope=scope)["accept-encoding"]
        await self.app(scope, receive, send)


MIDDLEWARE = [Middleware(layer) for layer in (OwnOriginOnly, PrivacyHeaders, KnownHostsOnly, UncompressedDownloads)]


def _free_memory() -> None:
    """Free what is only left over: finished downloads, cells that the reader remembers, and cycles."""
    import pyarrow as pa

    from mlr_core.analysis.advice.thresholds import roundest_between
    from mlr_core.choices.expressions import parse
    from mlr_core.choices.transforms import spline
    from mlr_core.reading.top_rows import cell_type

    streamlit_internals.release_downloads()
    # These remember users' cells, expressions, knots and thresholds.
    for cached in (cell_type, parse, spline.pieces, roundest_between):
        cached.cache_clear()
    gc.collect()
    pa.default_memory_pool().release_unused()


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Sweep the store while the server runs, so that workspaces expire and free their memory when nobody visits."""
    loop = asyncio.get_running_loop()
    released = asyncio.Event()

    async def keep_house() -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(released.wait(), SWEEP_SECONDS)
            await asyncio.to_thread(STORE.sweep)
            released.clear()
            await asyncio.sleep(REDRAW_SECONDS)
            await asyncio.to_thread(_free_memory)

    def on_released(session_id: str) -> None:
        loop.call_soon_threadsafe(streamlit_internals.release_session, session_id)
        loop.call_soon_threadsafe(released.set)

    warming.start()
    STORE.on_released = on_released
    housekeeper = asyncio.create_task(keep_house())
    try:
        yield
    finally:
        housekeeper.cancel()
