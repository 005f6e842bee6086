"""Load the library while the browser loads its scripts, and the later pages while the user chooses a file."""

import pkgutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

_FIRST_PAGE_PATIENCE_SECONDS = 3
_BROWSER_SECONDS = 0.5
"""The browser still needs the server for so long, to fetch the scripts of the page that was sent."""

_library_loading = threading.Lock()
_first_page_drawn = threading.Event()


def start() -> None:
    """Begin to load everything, on a thread of its own."""
    _library_loading.acquire()
    threading.Thread(target=_load, name="warming", daemon=True).start()


@contextmanager
def drawing_a_page() -> Iterator[None]:
    """Wait for the library first, since a module that two threads import at once may be seen half made."""
    with _library_loading:
        pass
    try:
        yield
    finally:
        _first_page_drawn.set()


def _load() -> None:
    try:
        import_module("mlr_app.frame")
        import_module("mlr_app.views.upload.loaded")
        import_module("mlr_core.project").Project()
    finally:
        _library_loading.release()
    _first_page_drawn.wait(_FIRST_PAGE_PATIENCE_SECONDS)
    time.sleep(_BROWSER_SECONDS)
    views = import_module("mlr_app.views")
    for module in pkgutil.walk_packages(views.__path__, f"{views.__name__}."):
        import_module(module.name)
    _draw_a_sample()


def _draw_a_sample() -> None:
    """Check and chart a small model, as Plotly and SciPy load most of their parts on first use."""
    from mlr_core import Study
    from mlr_core.charts.checks import figures_for
    from mlr_core.samples import startups

    model = Study(startups(), formula="Profit ~ ns(`R&D Spend`, 3) + State").model
    for check in model.report_card.checks:
        for figure in figures_for(model, check.name):
            figure.chart.to_json()
