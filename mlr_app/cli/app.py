"""`regress app`: start the server and open the browser."""

import socket
import threading
import time
import webbrowser
from pathlib import Path
from urllib.parse import quote

from mlr_app import SITE
from mlr_core.base.errors import ChoiceError, ReadError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
START_SECONDS = 60


def app(file: Path | None = None, *, port: int | None = None, browser: bool = True) -> None:
    """Open the app in the browser.

    Parameters
    ----------
    file
        Data, a project or a model to start with. Only the browser that first follows the printed link gets it.
    port
        The port to listen on. By default the first free one from 8501.
    browser
        Open a browser window, or only print the link.
    """
    port = _free_port(port)
    query = _offer(file) if file else ""
    threading.Thread(target=_announce, args=(port, query, browser), daemon=True).start()

    from mlr_app.streamlit_internals import serve

    serve(SITE / "app.py", f"--server.port={port}", "--server.headless=true", "--logger.hideWelcomeMessage=true")


def _offer(file: Path) -> str:
    """Load a file into a workspace, and return the URL query that hands it to the first browser."""
    from mlr_app.state.session import OFFER_PARAMETER
    from mlr_app.state.store import STORE
    from mlr_app.state.workspace import Workspace
    from mlr_core.reading.sources import load

    data = load(file)
    workspace = Workspace()
    workspace.load(file.name, data)  # data that cannot be read is pending: the Upload page offers the overrides
    if workspace.refusal:
        raise ReadError(workspace.refusal)
    return f"?{OFFER_PARAMETER}={STORE.offer(workspace)}"


def _free_port(wanted: int | None) -> int:
    """Return the wanted port if it is free. If none is wanted, return the first free one of the usual ports."""
    for port in USUAL_PORTS if wanted is None else [wanted]:
        try:
            with socket.create_server((LOOPBACK, port)) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError):
            continue
    raise ChoiceError(f"Port {wanted or USUAL_PORTS[0]} is not available; choose another with --port.")


def _address(port: int) -> str:
    """Return the running server's URL. Streamlit knows its settings only once it has started."""
    import streamlit as st

    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    base_path = quote(st.get_option("server.baseUrlPath").strip("/"))
    return f"{scheme}://{LOOPBACK}:{port}/{base_path}/" if base_path else f"{scheme}://{LOOPBACK}:{port}/"


def _announce(port: int, query: str, open_browser: bool) -> None:
    """Wait until the server answers, then print its link and open the browser if asked."""
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        try:
            socket.create_connection((LOOPBACK, port), timeout=1).close()
        except OSError:
            time.sleep(0.02)
        else:
            url = _address(port) + query
            print(f"MLR Workbench is at {url} (Ctrl+C stops it)", flush=True)
            if open_browser:
                webbrowser.open(url)
            return
