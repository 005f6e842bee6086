"""The real server and a real Chromium, for tests, benchmarks and screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.browser import faults

ROOT = Path(__file__).resolve().parents[2]
SCREEN = {"width": 1366, "height": 768}
PATIENCE_MS = 180_000
"""Only against a hang: no machine is too slow for it."""

# Streamlit marks the app as running only a moment after a click, so idle means idle for some frames on end.
_IDLE = """quiet => new Promise(done => {
    let since = performance.now()
    const look = () => {
        const busy = !document.querySelector('.stApp[data-test-script-state="notRunning"] h1')
            || document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
        if (busy) since = performance.now()
        performance.now() - since > quiet ? done(true) : setTimeout(look, 10)
    }
    look()
})"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(script=ROOT / "app.py"):
    """Run a Streamlit script on a free port of the loopback address; yields its URL."""
    with server_process(script) as (url, _):
        yield url


@contextmanager
def server_process(script=ROOT / "app.py"):
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}", "--server.headless=true"]
    with faults.server_log() as log:
        process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE_MS / 1000
            while not _listening(port):
                assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.kill()
            process.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    """The browser named by MLR_CHROMIUM, else one on the PATH, else Playwright's own."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("MLR_CHROMIUM") or next(on_path, None))
        expect.set_options(timeout=PATIENCE_MS)
        try:
            with faults.watching(browser):
                yield browser
        finally:
            browser.close()


class Tab:
    """One browser tab on the app. `page` is its Playwright page."""

    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.requests = []
        self.seconds_waited = 0
        """To be sure that the page was drawn, after it was."""
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.settle()

    @classmethod
    def in_new_browser(cls, browser, url, dark=False):
        """With cookies of its own."""
        return cls(browser.new_context(viewport=SCREEN, color_scheme="dark" if dark else "light"), url)

    def settle(self, quiet_ms=250):
        """Wait until the page is drawn. An exception in the page fails the test."""
        self.page.wait_for_function(_IDLE, arg=quiet_ms)
        self.seconds_waited += quiet_ms / 1000
        assert not self.page.get_by_test_id("stException").count(), "the page raised: see the server's output"
        return self

    def visit(self, name):
        self.page.locator(".st-key-navigation").get_by_role("link", name=name).click()
        expect(self.page.locator("h1")).to_have_text(name, ignore_case=True)
        return self.settle()

    def upload(self, data, target=None, name="data.csv"):
        """Drop a path, bytes or a DataFrame on the page's first uploader."""
        if not isinstance(data, str | Path):
            content = data if isinstance(data, bytes) else data.to_csv(index=False).encode()
            data = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        field = self.page.locator('input[type="file"]').first.element_handle()
        field.set_input_files(data)
        # An uploader is replaced by an empty one once its file is taken.
        self.page.wait_for_function("field => !field.isConnected", arg=field)
        self.settle()
        return self.choose("Target", target) if target else self

    def choose(self, label, option):
        """Pick from the select box with that label."""
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def refresh(self):
        self.page.reload()
        return self.settle()

    def duplicate(self):
        """A second tab of the same browser, on the same URL."""
        return Tab(self.page.context, self.page.url)

    def download(self, name):
        """The bytes behind a download button."""
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return started.value.path().read_bytes()

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def sidebar(self):
        return self.page.get_by_test_id("stSidebar")

    @property
    def outside_requests(self):
        own = urlsplit(self.page.url).netloc
        return [url for url in self.requests if url.startswith(("http", "ws")) and urlsplit(url).netloc != own]
