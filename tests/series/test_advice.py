import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.analysis.advice import plain_recipe
from mlr_core.exports.model_file import model_bytes
from mlr_core.samples import weekly_sales
from tests.series.tables import monthly, stores, weekly


def test_the_search_finds_growth_and_season_and_forecasts_past_the_highest_value():
    table = monthly(132, wander=0.01)
    model = mlr.Study(table[:120], target="y").select("auto").model
    assert {"trend(month)", "season(month)"} <= set(model.terms)
    forecast = mlr.load_model(model_bytes(model)).forecast(12, table[:120])
    assert forecast.predicted.max() > table.y[:120].max()
    np.testing.assert_allclose(forecast.predicted, table.y[120:], rtol=0.12)
    assert set(forecast.status) == {"ok"}
    assert not model.report_card["outliers"].flagged


def test_the_search_finds_carry_over_and_its_return():
    selection = mlr.Study(weekly_sales(), target="Sales").select("auto")
    model = selection.model
    assert {"adstock(TV)", "Price", "Search"} <= set(model.terms)
    assert model.returns().per_unit.to_dict() == pytest.approx({"TV": 1.75, "Search": 0.8}, rel=0.12)
    assert plain_recipe(selection.recipe) == plain_recipe(mlr.Study(weekly_sales(), target="Sales").recipe)
    assert all(len(selection.effect(step + 1).lines) for step in range(len(selection.steps)))


def test_a_doubtful_trend_slows_after_the_data_only():
    table = monthly()
    full, slow = (mlr.Study(table, formula="y ~ trend(month)", trend_pace=pace).model for pace in (1, 0.5))
    np.testing.assert_allclose(slow.predict(table).predicted, full.predict(table).predicted)
    assert np.diff(slow.forecast(3).predicted) == pytest.approx(full.estimates[1] / 2)


def test_noise_in_time_gets_no_term():
    found = []
    for seed in range(20):
        table = monthly(96).assign(y=np.random.default_rng(seed).normal(size=96))
        found.append(bool(mlr.Study(table, target="y").select("auto").terms))
    assert sum(found) <= 2


def test_several_series_get_their_own_levels():
    table = stores(80)
    table["sales"] += table.pop("size")
    model = mlr.Study(table, target="sales", series="store").select("auto").model
    assert {"store", "price", "adstock(tv)"} <= set(model.terms)
    assert model.prediction_error.rmse < 14


def test_a_locked_term_stays_and_a_leak_is_left_out():
    table = weekly().assign(revenue=lambda rows: 2 * rows.sales, noise=np.random.default_rng(1).normal(size=104))
    terms = mlr.Study(table, target="sales").select("auto", keep=["noise"]).terms
    assert "noise" in terms
    assert "revenue" not in terms


def test_suggestions_include_time():
    suggestions = mlr.Study(weekly(), target="sales").suggest()
    assert suggestions[0].term == "adstock(tv)"
    after = mlr.Study(weekly(), recipe=suggestions[0].recipe).model
    assert (after.terms, after.prediction_error.rmse) == (["price", "adstock(tv)"], pytest.approx(suggestions[0].after))


def test_returns_count_the_carry_over_after_the_span():
    table = weekly()
    model = mlr.Study(table, formula="sales ~ adstock(tv, 0.7) + price").model
    returns = model.returns("2022-03-01", "2022-05-31")
    spent = table.tv[table.week.between("2022-03-01", "2022-05-31")].sum()
    assert (returns.spent.tv, returns.per_unit.tv) == (spent, pytest.approx(model.estimates[1] / 0.3, rel=1e-3))
    assert 0 < returns.later.tv < returns.brought.tv
    with pytest.raises(mlr.MlrError, match="no week in that span"):
        model.returns("2030-01-01")


def test_drivers_give_the_immediate_and_the_long_run_effect():
    model = mlr.Study(weekly(), formula="sales ~ tv + lag(tv) + lag(sales) + diff(price) + price").model
    drivers = model.drivers()
    slope = model.coefficients.estimate
    move = drivers.end.tv - drivers.start.tv
    assert drivers.immediate.tv == pytest.approx(move * slope["tv"])
    long_run = (slope["tv"] + slope["lag(tv, 1)"]) / (1 - slope["lag(sales, 1)"])
    assert drivers.long_run.tv == pytest.approx(move * long_run, rel=1e-5)
    move = drivers.end.price - drivers.start.price
    assert drivers.immediate.price == pytest.approx(move * (slope["price"] + slope["diff(price)"]))
    assert "in the long run" in drivers.sentence.tv
    assert not any("(" in sentence for sentence in drivers.sentence)
    assert model.returns().per_unit.tv == pytest.approx(long_run, rel=1e-3)


def test_goal_seek_weighs_spend_by_its_long_run_effect():
    model = mlr.Study(weekly_sales(), formula="Sales ~ adstock(TV) + Search + Price + trend(Week)").model
    best = model.solve(maximize=True, vary=["TV", "Search"], subject_to="TV + Search <= 600")
    assert best.inputs["TV"] == pytest.approx(600, abs=1)


@pytest.mark.parametrize("frequency", ["MS", "ME", "B", "7D"])
def test_the_slope_of_time_is_told_for_a_period(frequency):
    table = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=60, freq=frequency), "y": np.arange(60.0) * 3})
    table["y"] += np.random.default_rng(0).normal(0, 0.01, 60)
    model = mlr.Study(table, formula="y ~ trend(when)").model
    days = (table.when.iloc[-1] - table.when[0]).days / 59
    assert model.slopes("when").table.estimate.item() * days == pytest.approx(3, rel=0.02)
