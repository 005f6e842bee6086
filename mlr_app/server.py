"""What the web server adds to Streamlit: a cookie that tells browsers apart, and a ban on outside requests."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import runtime

from mlr_app.store import COOKIE, STORE, is_browser_id

SWEEP_SECONDS = 60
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


def _redraw(session_id: str) -> None:
    """An open tab would go on showing the data, and its widgets' callbacks would keep it in memory."""
    if session := runtime.get_instance().get_app_session(session_id):
        session.request_rerun(None)


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Workspaces expire on time even when nobody visits."""

    async def sweep_forever() -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            await asyncio.to_thread(STORE.sweep)

    loop = asyncio.get_running_loop()
    STORE.on_emptied = lambda session_id: loop.call_soon_threadsafe(_redraw, session_id)
    sweeper = asyncio.create_task(sweep_forever())
    try:
        yield
    finally:
        sweeper.cancel()
