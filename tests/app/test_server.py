"""What the server adds to Streamlit, in process. No socket is opened: the address look-ups are mocks."""

import asyncio
import tempfile

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from streamlit import config, net_util
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from mlr_app import server
from mlr_app.state.store import Address, Store

HOST = "localhost:8501"


@pytest.fixture
def lookups(monkeypatch):
    made = []
    for name in ("get_internal_ip", "get_external_ip"):
        monkeypatch.setattr(net_util, name, lambda name=name: made.append(name))
    return made


def connects(origin, middleware=server.MIDDLEWARE):
    async def as_streamlit_does(socket):
        await (socket.accept() if _is_origin_allowed(origin, HOST) else socket.close())

    async def receive():
        return {"type": "websocket.connect"}

    async def send(message):
        sent.append(message["type"])

    sent, headers = [], {"host": HOST} | ({} if origin is None else {"origin": origin})
    scope = {"type": "websocket", "path": "/", "headers": [(k.encode(), v.encode()) for k, v in headers.items()]}
    asyncio.run(Starlette(routes=[WebSocketRoute("/", as_streamlit_does)], middleware=middleware)(scope, receive, send))
    return sent == ["websocket.accept"]


def test_streamlit_alone_would_look_up_the_public_address(lookups):
    assert not connects("https://other.invalid", middleware=[])
    assert "get_external_ip" in lookups


@pytest.mark.parametrize("origin", ["https://other.invalid", "http://localhost:3000", "null", "", "http://["])
def test_another_origin_is_refused_without_a_lookup(lookups, origin):
    assert (connects(origin), lookups) == (False, [])


@pytest.mark.parametrize("origin", [f"http://{HOST}", f"https://{HOST}", "https://proxy.invalid", None])
def test_the_apps_own_origin_and_a_listed_one_connect(lookups, origin, monkeypatch):
    with patch_config_options({"server.corsAllowedOrigins": ["https://proxy.invalid"]}):
        monkeypatch.setattr("streamlit.get_option", config.get_option)
        assert (connects(origin), lookups) == (True, [])


def test_a_large_upload_never_reaches_the_disk(monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda _: pytest.fail("written to a file"))
    content = b"1,2\n" * 1_000_000
    body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n' + content + b"\r\n--b--\r\n"

    async def receive():
        return {"type": "http.request", "body": body}

    async def upload():
        scope = {"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=b")]}
        async with Request(scope, receive).form() as form:
            return await form["file"].read()

    assert asyncio.run(upload()) == content


@pytest.mark.parametrize(("path", "encoding"), [("/media/rows.csv", None), ("/other", b"gzip")])
def test_a_download_is_not_compressed_on_the_way_out(path, encoding):
    async def send(message):
        sent.append(message)

    sent, scope = [], {"type": "http", "method": "GET", "path": path, "headers": [(b"accept-encoding", b"gzip")]}
    routes = [Route(path, PlainTextResponse("1,2\n" * 1000))]
    app = Starlette(routes=routes, middleware=[*server.MIDDLEWARE, Middleware(GZipMiddleware)])
    asyncio.run(app(scope, None, send))
    assert dict(sent[0]["headers"]).get(b"content-encoding") == encoding


def test_a_new_tab_learns_which_of_its_browsers_tabs_hold_data():
    store = Store()

    def visit(browser, session, file=None):
        address, workspace = store.open(Address(browser, ""), session, lambda _: False)
        if file:
            workspace.load(file, b"x,y\n1,2\n3,5\n4,4\n")
        return address

    closed, still_open = visit("a", "gone", "closed.csv"), visit("a", "here", "open.csv")
    visit("b", "stranger", "theirs.csv")
    new = visit("a", "new")
    assert store.other_tabs(new, {"here"}.__contains__) == [
        (closed.tab, "closed.csv", False),
        (still_open.tab, "open.csv", True),
    ]
    assert [each.name for each in store.other_tabs(closed, bool)] == ["open.csv"]
    store.forget("a")
    assert store.other_tabs(new, bool) == []
