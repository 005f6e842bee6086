"""The automatic model and its forecast for one series, beside statsforecast's AutoETS, and the jobs on many series."""

from functools import partial

import numpy as np
import pandas as pd

import mlr_core as mlr
from benchmarks.categories import has
from benchmarks.timing import best_of, faster, within
from tests.series.tables import carried_over, monthly

SERIES = [monthly(120, seed, wander=0.01 * (seed % 4)) for seed in range(12)]


def automatic_forecasts() -> list[pd.DataFrame]:
    return [mlr.Study(series, "y").select("auto").model.forecast(12) for series in SERIES]


def stores(count: int = 2_000, weeks: int = 250) -> pd.DataFrame:
    random = np.random.default_rng(0)
    tv, price = random.exponential(50, (count, weeks)), random.uniform(8, 12, (count, weeks))
    carried = np.array([carried_over(row, 0.7) for row in tv])
    sales = 900 + 0.6 * carried - 20 * price + random.normal(0, 10, tv.shape)
    names = pd.Categorical(np.repeat([f"store {number}" for number in range(count)], weeks))
    dates = np.tile(pd.date_range("2020-01-06", periods=weeks, freq="7D"), count)
    return pd.DataFrame(
        {"week": dates, "store": names, "tv": tv.ravel(), "price": price.ravel(), "sales": sales.ravel()}
    )


def main() -> None:
    ours = best_of(3, automatic_forecasts)[0] / len(SERIES)
    if has("statsforecast"):
        from statsforecast.models import AutoETS

        def with_ets() -> list[object]:
            return [AutoETS(12).forecast(series.y.to_numpy(), 12, level=[95]) for series in SERIES]

        faster("One monthly series, searched and forecast", ours, "AutoETS", best_of(3, with_ets)[0] / len(SERIES), 2)
    frame = stores()
    study = partial(mlr.Study, frame, series="store")
    plain = best_of(3, lambda: mlr.Study(frame, formula="sales ~ price + tv + season(week)").model)[0]
    formula = "sales ~ price + adstock(tv) + lag(sales, 1) + season(week)"
    seconds, model = best_of(2, lambda: study(formula=formula).model)
    within("2,000 series of 250 weeks: the fit, with its rate", seconds, "a fit without time", plain)
    forecast = partial(model.forecast, 52, plan={"price": 10, "tv": 50})
    within("2,000 series of 250 weeks: a year's forecast", best_of(2, forecast)[0], "a fit without time", plain)


if __name__ == "__main__":
    main()
