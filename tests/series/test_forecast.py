import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import mlr_core as mlr
from mlr_core.exports.model_file import model_bytes
from tests.series.tables import carried_over, monthly, stores, weekly

MODELS = [
    {"formula": "sales ~ trend(week) + price + adstock(tv)"},
    {"formula": "log(sales) ~ lag(log(sales), 1) + lag(diff(sales), 3) + price + fourier(week, 1)"},
    {"formula": "sales ~ price + lag(tv)", "serial": "ar1"},
    {"formula": "sales ~ price + adstock(tv) + lag(sales, 4)", "serial": "level", "missing": "median"},
]


def planned(table, periods):
    return table.assign(sales=table.sales.where(table.week <= table.week.max() - pd.Timedelta(weeks=periods)))


def test_a_model_without_memory_forecasts_as_it_predicts():
    table = monthly()
    model = mlr.Study(table[:108], formula="log(y) ~ trend(month) + season(month)", interval="classical").model
    forecast = model.forecast()
    assert list(forecast.period) == list(table.month[108:])
    assert set(forecast.status) == {"ok"}
    np.testing.assert_allclose(
        forecast[["predicted", "low", "high"]], model.predict(table[108:])[["predicted", "low", "high"]]
    )


def test_lags_are_fed_with_forecasts_and_the_band_is_that_of_an_autoregression():
    y = 100 + carried_over(np.random.default_rng(0).normal(size=3000), 0.8)
    table = pd.DataFrame({"day": pd.date_range("2010-01-01", periods=3000), "y": y})
    forecast = mlr.Study(table, formula="y ~ lag(y, 1) + lag(y, 3)").model.forecast(10)
    expected = sm.tsa.AutoReg(y, [1, 3]).fit().get_prediction(3000, 3009)
    np.testing.assert_allclose(forecast.predicted, expected.predicted_mean)
    np.testing.assert_allclose(forecast.high - forecast.predicted, 1.96 * expected.se_mean, rtol=0.01)


def test_ar1_forecasts_fade_from_the_last_error():
    table = planned(weekly(persistence=0.8), 5)
    model = mlr.Study(table, formula="sales ~ price", serial="ar1").model
    line = model.predict(table).predicted
    last_error = table.sales[98] - line[98]
    expected = line[99:] + last_error * model.design.serial.rate ** np.arange(1, 6)
    np.testing.assert_allclose(model.forecast().predicted, expected)


@pytest.mark.parametrize(
    ("options", "persistence"),
    [({"serial": "ar1"}, 0.7), ({"serial": "level"}, 1.0), ({"serial": "level"}, 0.0)],
)
def test_intervals_widen_and_cover(options, persistence):
    inside = []
    for seed in range(40):
        table = weekly(110, seed, persistence=persistence)
        forecast = mlr.Study(planned(table, 10), formula="sales ~ price + adstock(tv, 0.7)", **options).model.forecast()
        inside.append(table.sales[100:].between(forecast.low.to_numpy(), forecast.high.to_numpy()))
        widths = forecast.high - forecast.low
        assert not persistence or widths.iloc[-1] > 1.05 * widths.iloc[0]
    assert 0.9 <= np.mean(inside) <= 0.99


@pytest.mark.parametrize("options", MODELS)
def test_later_rows_change_no_earlier_forecast(options):
    table = weekly(60)
    changed = table.assign(sales=table.sales.where(table.index < 45, 1.5 * table.sales[::-1].to_numpy()))
    changed.loc[50:, ["tv", "price"]] *= 3
    first, second = (mlr.Study(each, **options).model.back_test(10).predictions for each in (table, changed))
    # The block that holds row 46 starts from the rows before it, so it too stays as it was.
    earlier = first.index <= 50
    assert first.predicted[earlier].count() > 15
    np.testing.assert_allclose(first.predicted[earlier], second.predicted[earlier])
    assert not np.allclose(first.predicted[~earlier], second.predicted[~earlier])


@pytest.mark.parametrize("options", MODELS)
def test_a_back_test_is_what_a_forecast_would_have_said(options):
    table = weekly(64)
    block = mlr.Study(table, **options).model.back_test(10).predictions.query("ahead == 1").index[1] - 1
    tested = mlr.Study(table, **options).model.back_test(10).predictions.loc[block + 1 : block + 10]
    forecast = mlr.Study(planned(table[: block + 10], 10), **options).model.forecast()
    np.testing.assert_allclose(tested.predicted, forecast.predicted)


@pytest.mark.parametrize("options", MODELS)
def test_a_saved_model_forecasts_alike_from_a_file(options, tmp_path):
    table = planned(weekly(), 6)
    table.to_csv(tmp_path / "weeks.csv", index=False)
    model = mlr.Study(tmp_path / "weeks.csv", exclude_rows=[97], **options).model
    opened = mlr.load_model(model_bytes(model))
    pd.testing.assert_frame_equal(opened.forecast(data=tmp_path / "weeks.csv"), model.forecast())
    assert opened.prediction_error == model.prediction_error
    with pytest.raises(mlr.MlrError, match="holds no rows"):
        opened.forecast()


def test_the_back_test_is_the_prediction_error_and_stands_beside_last_season():
    table = monthly()
    model = mlr.Study(table, formula="log(y) ~ trend(month) + season(month)", serial="level").model
    test = model.back_test()
    assert model.prediction_error.rmse == test.rmse
    assert "12 months ahead" in model.prediction_error.method
    np.testing.assert_allclose(test.predictions.naive, table.y[48:108])
    assert not test.loses
    assert mlr.Study(table, formula="y ~ season(month)").model.back_test().sentence.startswith("The model loses")


def test_inputs_come_from_the_plan_or_are_named():
    table = weekly()
    model = mlr.Study(table, formula="sales ~ price + lag(tv, 2)", missing="mean").model
    with pytest.raises(mlr.MlrError, match="needs “price” in"):
        model.forecast(2)
    with pytest.raises(mlr.MlrError, match="needs “tv” in"):
        model.forecast(3, plan={"price": 9})
    forecast = model.forecast(2, plan={"price": [9, "20"]})
    expected = [
        model.predict({"price": price, "tv": tv}).predicted.item()
        for price, tv in zip([9, 20], table.tv[-2:], strict=True)
    ]
    np.testing.assert_allclose(forecast.predicted, expected)
    assert forecast.status[0] == "ok"
    assert "extrapolation: “price” is 20" in forecast.status[1]
    by_period = pd.DataFrame({"period": forecast.period.astype(str)[::-1], "price": [20, 9]})
    pd.testing.assert_frame_equal(model.forecast(2, plan=by_period), forecast)


@pytest.mark.parametrize(
    "formula", ["sales ~ lag(sales) + store", "sales ~ lag(sales) + size", "sales ~ lag(sales) | store"]
)
def test_each_series_goes_on_from_its_own_end(formula):
    table = stores()
    table = table[(table.store != "West") | (table.week < table.week.max())]
    model = mlr.Study(table, formula=formula, series="store").model
    forecast = model.forecast(3)
    last = table.sort_values("week").groupby("store").tail(1).sort_values("store")
    firsts = forecast.groupby("series").head(1)
    assert list(firsts.period) == list(last.week + pd.Timedelta(weeks=1))
    cases = last.assign(**{"lag(sales, 1)": last.sales}).to_dict("records")
    np.testing.assert_allclose(firsts[["predicted", "low"]], model.predict(cases)[["predicted", "low"]], rtol=1e-3)
    assert "going forward" in model.prediction_error.method


@pytest.mark.parametrize("periods", [0, -1, 2.5, 10**6])
def test_a_bad_horizon_is_refused(periods):
    with pytest.raises(mlr.MlrError, match="periods"):
        mlr.Study(monthly(), formula="y ~ trend(month)").model.forecast(periods)


def test_a_model_of_other_rows_says_why_it_has_no_forecast():
    with pytest.raises(mlr.MlrError, match="series='store'"):
        mlr.Study(stores(), formula="sales ~ price").model.forecast(3)


def test_a_linear_model_of_words_has_an_error_in_time_but_no_forecast():
    ups = weekly().assign(sales=lambda frame: np.where(frame.sales > frame.sales.median(), "up", "down"))
    study = mlr.Study(ups, "sales", family="linear")
    assert "going forward in time" in study.select("auto").model.prediction_error.method
    with pytest.raises(mlr.MlrError, match="a target of words"):
        study.model.forecast(2)
