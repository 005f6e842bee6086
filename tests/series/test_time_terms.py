import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import mlr_core as mlr
from mlr_core.exports.model_file import model_bytes
from tests.series.tables import carried_over, monthly, stores, weekly


def ols(y, *columns):
    return sm.OLS(np.asarray(y), sm.add_constant(np.column_stack(columns)), missing="drop").fit()


def test_trend_counts_periods_and_season_is_a_category():
    table = monthly().drop(index=[5, 6])
    model = mlr.Study(table, formula="log(y) ~ trend(month) + season(month)").model
    dummies = pd.get_dummies(table.month.dt.month, drop_first=True).to_numpy(float)
    np.testing.assert_allclose(model.estimates, ols(np.log(table.y), table.index + 1, dummies).params)
    assert "season(month)[Dec]" in model.coefficients.index


@pytest.mark.parametrize(("frequency", "level"), [("QS", "Q2"), ("D", "Tue"), ("7D", "Feb"), ("h", "01:00")])
def test_the_season_follows_the_step(frequency, level):
    table = monthly().assign(month=pd.date_range("2020-01-01", periods=120, freq=frequency))
    assert f"season(month)[{level}]" in mlr.Study(table, formula="y ~ season(month)").model.coefficients.index


def test_waves_are_one_term_and_six_pairs_are_the_months():
    table = monthly()
    model = mlr.Study(table, formula="y ~ fourier(month, 2)").model
    angle = table.index.to_numpy() * np.pi / 6
    expected = ols(table.y, np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle))
    np.testing.assert_allclose(model.estimates, expected.params)
    assert model.terms == ["fourier(month, 2)"]
    by_waves, by_month = (
        mlr.Study(table, formula=f"y ~ {term}").model for term in ("fourier(month, 6)", "season(month)")
    )
    assert (by_waves.rss, by_waves.df_residual) == (pytest.approx(by_month.rss), by_month.df_residual)


def test_lags_go_by_period_and_come_before_any_row_leaves():
    whole = weekly()
    table = whole.drop(index=[10, 50]).sample(frac=1, random_state=0)
    model = mlr.Study(table, formula="sales ~ lag(tv, 2) + diff(price)", where="price < 11.5").model
    gapped = table.sort_index().reindex(whole.index)
    kept = gapped.price < 11.5
    expected = ols(gapped.sales[kept], gapped.tv.shift(2)[kept], gapped.price.diff()[kept])
    np.testing.assert_allclose(model.estimates, expected.params)


def test_history_stays_within_its_series():
    table = stores()
    model = mlr.Study(table, formula="sales ~ lag(sales) + adstock(tv, 0.5)", series="store").model
    table = table.sort_values("week")
    by_store = table.groupby("store")
    expected = ols(table.sales, by_store.sales.shift(), by_store.tv.transform(lambda tv: carried_over(tv, 0.5)))
    np.testing.assert_allclose(model.estimates, expected.params)


def test_history_can_be_inside_other_terms():
    table = weekly()
    formula = "sales ~ sqrt(adstock(tv, 0.7)) + I(lag(price) > 10) + lag(diff(log(sales)), 2) + cheap"
    model = mlr.Study(table, formula=formula, compute={"cheap": "lag(price, 3) - price"}).model
    columns = [np.sqrt(carried_over(table.tv, 0.7)), table.price.shift() > 10, np.log(table.sales).diff().shift(2)]
    expected = ols(table.sales, *columns, table.price.shift(3) - table.price)
    np.testing.assert_allclose(model.estimates, expected.params)
    assert (
        mlr.Study(table, formula=model.formula, compute={"cheap": "lag(price, 3) - price"}).model.terms == model.terms
    )


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("lag(tv, 0)", "whole number"),
        ("lag(tv, -1)", "whole number"),
        ("adstock(tv, 1)", "carries over"),
        ("diff(sales)", "computed from the target"),
        ("adstock(sales)", "computed from the target"),
        ("fourier(week)", "pairs of waves"),
        ("season(price)", "no regular step"),
        ("lag(radio)", "no column"),
    ],
)
def test_a_term_that_cannot_be_is_refused(term, words):
    with pytest.raises(mlr.MlrError, match=words):
        mlr.Study(weekly(), formula=f"sales ~ {term}").fit()


def test_a_lag_needs_an_order():
    with pytest.raises(mlr.MlrError, match="order in time"):
        mlr.Study(weekly().drop(columns="week"), formula="sales ~ lag(tv)").fit()


def test_the_rate_of_carry_over_is_fitted_for_each_model():
    table = weekly(300)
    study = mlr.Study(table, formula="sales ~ adstock(tv) + price")
    for terms, others in ((["adstock(tv)", "price"], [table.price]), (["adstock(tv)"], [])):
        least = min(ols(table.sales, carried_over(table.tv, rate), *others).ssr for rate in np.arange(0.6, 0.8, 0.002))
        assert study.fit(terms).rss == pytest.approx(least, rel=1e-4)


def test_carry_over_is_fitted_within_absorbed_effects():
    table = stores(100)
    table["sales"] += 3 * table["size"]
    absorbed = mlr.Study(table, formula="sales ~ adstock(tv) + price | store", series="store").model
    assert absorbed.rss == pytest.approx(
        mlr.Study(table, formula="sales ~ adstock(tv) + price + store", series="store").model.rss
    )


def test_ar1_is_prais_winsten():
    table = weekly(persistence=0.8).drop(index=[30, 31])
    model = mlr.Study(table, formula="sales ~ price + adstock(tv, 0.7)", serial="ar1").model
    rate = model.design.serial.rate
    periods = table.index.to_numpy()
    spend = carried_over(table.tv.reindex(range(104), fill_value=0), 0.7)[periods]
    covariance = rate ** np.abs(np.subtract.outer(periods, periods)) / (1 - rate**2)
    expected = sm.GLS(table.sales.to_numpy(), sm.add_constant(np.column_stack([table.price, spend])), covariance).fit()
    np.testing.assert_allclose(model.coefficients[["estimate", "se"]], np.column_stack([expected.params, expected.bse]))
    assert model.fit.aic == pytest.approx(expected.aic + 2)
    errors = pd.Series(expected.resid, periods).reindex(range(104))
    assert rate == pytest.approx(sm.OLS(errors, errors.shift(), missing="drop").fit().params.item(), abs=1e-6)
    assert model.rows.residuals @ model.rows.residuals == pytest.approx(model.rss)


def test_a_moving_level_is_least_squares_under_its_covariance():
    table = weekly(persistence=0.9)
    model = mlr.Study(table, formula="sales ~ price + tv", serial="level").model
    weights = np.eye(104) + model.design.serial.rate * np.tri(104, k=-1)
    expected = sm.GLS(
        table.sales.to_numpy(), sm.add_constant(table[["price", "tv"]].to_numpy()), weights @ weights.T
    ).fit()
    np.testing.assert_allclose(
        model.coefficients[["estimate", "se"]][1:], np.column_stack([expected.params, expected.bse])[1:]
    )
    np.testing.assert_allclose(model.rows.residuals, expected.wresid, atol=1e-8)
    assert model.rows.leverage.sum() == pytest.approx(3)
    # The intercept is the latest level, so a prediction is the next period's forecast.
    case = {"price": 10, "tv": 5}
    assert model.predict(case).predicted.item() == pytest.approx(model.forecast(1, plan=case).predicted.item())


def test_new_rows_take_their_lags_from_one_another():
    table = weekly()
    model = mlr.Study(table, formula="sales ~ lag(sales) + lag(price) + adstock(tv)").model
    for each in (model, mlr.load_model(model_bytes(model))):
        predictions = each.predict(table[::-1])[::-1]
        np.testing.assert_allclose(predictions.predicted[1:], model.rows.fitted)
        assert "blank" in predictions.status[0]
        assert "carry-over from before" in each.predict(table[50:]).status[52]
        with pytest.raises(mlr.MlrError, match="lack “week”"):
            each.predict(table.drop(columns="week"))


def test_one_case_on_its_own_is_a_steady_state():
    model = mlr.Study(weekly(), formula="sales ~ lag(price) + diff(price) + adstock(tv, 0.7)").model
    intercept, price, _, tv = model.estimates
    assert model.predict({"price": 10, "tv": 30}).predicted.item() == pytest.approx(intercept + 10 * price + 100 * tv)
