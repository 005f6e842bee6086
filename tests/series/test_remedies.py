"""What is offered when Independence fails on a series."""

import numpy as np
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.validation.remedies import Remedies
from tests.series.tables import monthly, stores, weekly


def remedies_of(study):
    return Remedies(study)["independence"]


def test_two_unrelated_random_walks_are_no_finding_after_the_first_remedy():
    before, after = [], []
    for seed in range(40):
        x, y = np.random.default_rng(seed).normal(size=(2, 120)).cumsum(axis=1)
        study = Study(pd.DataFrame({"month": monthly().month, "x": x, "y": y}), target="y")
        before.append(study.model.coefficients.p["x"] < 0.05)
        after.append(study.with_recipe(remedies_of(study)[0].recipe).model.coefficients.p["x"] < 0.05)
    assert sum(before) > 20
    assert sum(after) <= 5


def test_carry_over_comes_before_the_serial_errors_that_would_hide_it():
    sales = weekly(156, persistence=0.8)
    study = Study(sales, target="sales")
    first = remedies_of(study)[0]
    assert first.label == "Let “tv” carry over"
    assert study.with_recipe(first.recipe).model.returns().per_unit["tv"] == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(("shape", "label"), [("trend", "Add a trend"), ("season", "season")])
def test_a_trend_or_a_season_comes_first_where_it_is_the_cause(shape, label):
    random = np.random.default_rng(1)
    t = np.arange(96)
    x = random.normal(size=96)
    y = x + {"trend": t / 10, "season": 4 * np.sin(t * np.pi / 6)}[shape] + random.normal(size=96)
    study = Study(pd.DataFrame({"month": monthly(96).month, "x": x, "y": y}), target="y")
    first = remedies_of(study)[0]
    assert label in first.label
    assert not study.with_recipe(first.recipe).model.report_card["independence"].flagged


def test_several_series_are_each_checked_along_their_own_time():
    plain = Study(stores(), formula="sales ~ price + tv", series="store")
    assert plain.model.report_card["independence"].flagged
    mended = plain.with_recipe(remedies_of(plain)[0].recipe).model
    assert "adstock(tv)" in mended.terms
    assert not mended.report_card["independence"].flagged
