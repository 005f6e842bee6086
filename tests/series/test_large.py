"""The shortcuts that keep work on wide and long series quick."""

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.analysis.advice import suggestions
from mlr_core.analysis.advice.series.cross_products import CrossProducts
from mlr_core.data.preparing import rates
from mlr_core.data.series import SerialErrors
from mlr_core.validation import back_test
from tests.series.tables import carried_over


def stores(count=12, weeks=60):
    random = np.random.default_rng(0)
    tv = random.exponential(50, (count, weeks))
    sales = 900 + np.array([carried_over(row, 0.7) for row in tv]) + 5 * np.arange(weeks)
    return pd.DataFrame(
        {
            "week": np.tile(pd.date_range("2020-01-06", periods=weeks, freq="7D"), count),
            "store": np.repeat([f"store {number:02}" for number in range(count)], weeks),
            "tv": tv.ravel(),
            "sales": (sales + random.normal(0, 5, tv.shape)).ravel(),
        }
    )


@pytest.mark.parametrize("recurring", [False, True])
def test_each_candidate_gets_the_fit_that_it_would_have_alone(recurring):
    random = np.random.default_rng(0)
    first, second, narrow, wide, target = (random.normal(size=(80, width)) for width in (2, 1, 1, 3, 1))
    gaps = np.append(np.inf, np.ones(79))
    serials = [SerialErrors(kind="ar1", rate=0.5), SerialErrors(kind="level", rate=0.3)]
    products = CrossProducts(serials, slice(None), gaps, np.ones(80))
    products.fits([second], [wide], target, recurring)  # what is held from before must not matter
    candidates = [narrow, None, wide]
    fits = products.fits([first, second], candidates, target, recurring)
    for place, candidate in enumerate(candidates):
        columns = np.hstack([np.ones((80, 1)), first, second, *([] if candidate is None else [candidate])])
        for kind, serial in enumerate(serials):
            x, y = serial.filtered(columns, gaps), serial.filtered(target, gaps)
            assert fits.log_rss[place, kind] == pytest.approx(np.log(np.linalg.lstsq(x, y)[1][0]))
            assert fits.log_determinant[place, kind] == pytest.approx(np.linalg.slogdet(x.T @ x)[1])
    assert fits.widths.tolist() == [5, 4, 7]


def test_a_rate_from_some_of_the_series_is_the_one_that_they_give_alone(monkeypatch):
    def rate(rows):
        return mlr.Study(rows, formula="sales ~ trend(week) + adstock(tv)", series="store").model.design.series

    rows = stores().sample(frac=1, random_state=0)
    alone = rate(rows[rows.store.isin(["store 00", "store 04", "store 08"])]).definitions
    monkeypatch.setattr(rates, "_MOST_ROWS", 200)
    assert [each.history.rate for each in rate(rows).definitions] == [each.history.rate for each in alone]
    assert alone[0].history.rate == pytest.approx(0.7, abs=0.02)


def test_a_large_automatic_model_is_back_tested_on_some_series_and_says_so(monkeypatch):
    monkeypatch.setattr(back_test, "_MOST_ROWS_TO_SEARCH", 250)
    monkeypatch.setattr(back_test, "_MOST_CELLS_FOR_ALL_FOLDS", 100)
    result = mlr.Study(stores(), "sales", series="store").select("auto").model.back_test(5)
    assert result.predictions.series.nunique() == 4
    assert result.out_of_sample.folds.count == 3
    assert "of some of the series" in result.method
    assert result.rmse < result.naive_rmse / 3


def test_suggestions_are_measured_on_some_of_many_series(monkeypatch):
    options = {"series": "store", "reference": {"store": "store 01"}, "exclude_rows": [3, 70]}
    study = mlr.Study(stores(), formula="sales ~ tv + store", **options)
    on_all = {each.label: each for each in study.suggest()}["Add a trend"]
    monkeypatch.setattr(suggestions, "MAX_ROWS", 250)
    on_some = {each.label: each for each in study.with_recipe(study.recipe).suggest()}["Add a trend"]
    assert on_some.recipe == on_all.recipe
    assert 0 < abs(on_some.before / on_all.before - 1) < 0.2
