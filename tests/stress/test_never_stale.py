"""After an upload, a tab that has seen the earlier file shows what a new tab shows."""

import math
import os

import numpy as np
import pandas as pd
import pytest

from mlr_core.choices.recipe import Recipe
from tests.stress.monkey import Visitor
from tests.stress.views import PAGES, every_view

pytestmark = pytest.mark.slow

SLOW_TABS = ("Validate", "Compare")
RECIPE = Recipe().with_preparing(target="y", test_size=0.2)


def csv_pair(rows):
    """Two files of equal length that differ in one digit, far from both ends."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(1, 9, rows), "z": random.normal(size=rows)})
    frame["y"] = 30 + 2 * frame.x + random.normal(size=rows)
    frame.loc[rows // 3 + 1, "y"] = 39.5
    before = frame.to_csv(index=False).encode()
    assert before.count(b",39.5\n") == 1
    return before, before.replace(b",39.5\n", b",99.5\n")


def assert_never_stale(rows, **options):
    before, after = csv_pair(rows)
    used = Visitor().load(before, recipe=RECIPE)
    old = every_view(used, **options)
    new = every_view(used.load(after, recipe=RECIPE), **options)
    fresh = every_view(Visitor().load(after, recipe=RECIPE), **options)
    for view, shown in fresh.items():
        assert new[view] == shown, view
    assert {page for page, label in fresh if fresh[page, label] != old[page, label]} >= set(PAGES[1:])


def test_one_changed_cell_reaches_every_page_and_download(monkeypatch):
    monkeypatch.setattr("mlr_app.components.on_request.UNASKED_SECONDS", math.inf)
    assert_never_stale(40, skipped=() if "MLR_STRESS" in os.environ else SLOW_TABS)


def test_one_changed_cell_among_many_rows_does_too():
    """Past 50,000 rows, and past 1 MiB in a download, Streamlit's own caches look only at samples."""
    assert_never_stale(60_000, skipped=SLOW_TABS, downloads=lambda label: "CSV" in label)
