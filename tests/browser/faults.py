"""Collects the errors of every browser page and the tracebacks of every server that the harness starts.

`tests/conftest.py` fails the test during which one appears, so that no test has to ask.
"""

import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

_TRACEBACK = "Traceback (most recent call last)"
# The browser reports each refused request in its console, also where refusing is what the server should do.
_REFUSED_REQUESTS = ("Failed to load resource", "WebSocket connection to")

_found = []
_logs = []
_browsers = []


@contextmanager
def server_log():
    """Yields a file for a server's output, which is watched for tracebacks and passed on to stderr."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "server.log")
        with path.open("ab") as writer, path.open(encoding="utf-8", errors="replace") as reader:
            _logs.append(reader)
            try:
                yield writer
            finally:
                _logs.remove(reader)
                _read(reader)


def _read(log):
    output = log.read()
    sys.stderr.write(output)
    if _TRACEBACK in output:
        _found.append(f"The server logged a traceback:\n{output}")


@contextmanager
def watching(browser):
    """Watches every page that the browser opens meanwhile, in any context."""
    browser.on("context", _watch)
    _browsers.append(browser)
    try:
        yield
    finally:
        _browsers.remove(browser)


def _watch(context):
    context.on("weberror", lambda event: _found.append(f"A page raised: {event.error.stack or event.error.message}"))
    context.on("console", _hear)


def _hear(message):
    """Streamlit catches an error in one of the app's components, and only writes it to the console."""
    if message.type == "error" and not message.text.startswith(_REFUSED_REQUESTS):
        _found.append(f"A page logged an error: {message.text}")


def take():
    """The faults since the last call."""
    for page in (page for browser in _browsers for context in browser.contexts for page in context.pages):
        _deliver_events(page)
    for log in _logs:
        _read(log)
    found = _found.copy()
    _found.clear()
    return found


def _deliver_events(page):
    """Playwright hands over a page's events only while a call to it is under way."""
    from playwright.sync_api import Error

    with suppress(Error):  # the page is closing, or on its way to another address
        page.evaluate("0")
