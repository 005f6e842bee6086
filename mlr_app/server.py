"""What the web server adds to Streamlit: a cookie that tells browsers apart, and a ban on outside requests."""

import asyncio
import gc
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import runtime

from mlr_app.state.store import COOKIE, STORE, is_browser_id
from mlr_core.reading.header import forget_cells

SWEEP_SECONDS = 60
REDRAW_SECONDS = 2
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


class PrivacyHeaders:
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
        secure = "; Secure" if "https" in (request.url.scheme, request.headers.get("x-forwarded-proto")) else ""
        headers.append("Set-Cookie", f"{COOKIE}={secrets.token_hex(32)}; Path=/; HttpOnly; SameSite=Lax{secure}")
        headers["Cache-Control"] = "no-store"


MIDDLEWARE = [Middleware(PrivacyHeaders)]


def _release(session_id: str) -> None:
    """A connection's callbacks and downloads keep the data alive: an open tab is redrawn, a closed one shut down."""
    if session := runtime.get_instance().get_app_session(session_id):
        session.request_rerun(None)
    else:
        runtime.get_instance().close_session(session_id)


def _tidy() -> None:
    """Free what is only left over: finished downloads, cells that the reader remembers, and cycles."""
    runtime.get_instance().media_file_mgr.remove_orphaned_files()
    forget_cells()
    gc.collect()


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Workspaces expire on time even when nobody visits, and what they held leaves the memory with them."""
    loop, released = asyncio.get_running_loop(), asyncio.Event()

    async def keep_house() -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(released.wait(), SWEEP_SECONDS)
            await asyncio.to_thread(STORE.sweep)
            released.clear()
            await asyncio.sleep(REDRAW_SECONDS)
            await asyncio.to_thread(_tidy)

    def on_released(session_id: str) -> None:
        loop.call_soon_threadsafe(_release, session_id)
        loop.call_soon_threadsafe(released.set)

    STORE.on_released = on_released
    housekeeper = asyncio.create_task(keep_house())
    try:
        yield
    finally:
        housekeeper.cancel()
