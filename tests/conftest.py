"""`make test` runs the tests with no mark; `make test-all` adds those marked `needs("Rscript")` or `slow`."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.browser import faults

# The matrices in tests are small, and BLAS threads only get in the way. NumPy must be imported after this.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_MAIN = sys.modules["__main__"]
_NAMES_OF = {
    "chromium": (os.environ.get("MLR_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"),
    "postgres": ("postgres", *map(str, Path("/usr/lib/postgresql").glob("*/bin/postgres"))),
}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would skip, as for a missing program")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.needs("chromium"))


def pytest_runtest_setup(item):
    # Streamlit leaves the app's script in its place, and a spawned process would run that.
    sys.modules["__main__"] = _MAIN
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            if not any(map(shutil.which, _NAMES_OF.get(program, [program]))):
                pytest.skip(f"{program} is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A page error, or a traceback in a server's log, fails the test during which it happened."""
    try:
        return (yield)
    finally:
        _fail_on_faults()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    """So does one that comes only as its pages close or its server stops."""
    try:
        return (yield)
    finally:
        _fail_on_faults()


def _fail_on_faults():
    if found := faults.take():
        pytest.fail("\n\n".join(found), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and item.config.getoption("no_skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(autouse=True)
def trials_without_a_clock(monkeypatch):
    """What runs unasked must not depend on the machine, so a trial of validation is given a time instead of timed.

    A hundred runs then count as quick, unless they repeat a slow search or the table is large.
    """
    from mlr_core.validation.cost import Cost

    def given_seconds(cost, *_, **__):
        search, prepared = cost.study.recipe.modelling.search, cost.study.prepared
        slow_search = search is not None and search.method in ("auto", "lasso")
        return (0.1 if slow_search else 0.005) + 1e-7 * prepared.counts.used * len(prepared.design.columns)

    monkeypatch.setattr(Cost, "_timed", given_seconds)


@pytest.fixture
def wide_frame():
    """`wide_frame(rows, columns)`: noise in x0, x1… and a `y` that x0 and x1 drive."""

    def build(rows, columns):
        import numpy as np
        import pandas as pd

        random = np.random.default_rng(0)
        frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
        return frame.assign(y=5 * frame.x0 - 3 * frame.x1 + random.normal(size=rows))

    return build
