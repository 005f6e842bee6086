"""Frames of Polars, Arrow and DuckDB give what the same rows give from pandas."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mlr_core as mlr
from mlr_core import samples
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.resuming import rerun

SIZES = ["small", "medium", "large"]
FORMULA = "y ~ x + visits + price + size + town + member + opened"


def rows(count=300):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=count),
            "visits": pd.array(random.integers(0, 50, count), "Int64"),
            "price": [Decimal(int(cents)) / 100 for cents in random.integers(100, 9999, count)],
            "size": pd.Categorical(random.choice(SIZES, count), SIZES, ordered=True),
            "town": random.choice(["York", "Bath", "Leeds"], count),
            "member": pd.array(random.random(count) < 0.5, "boolean"),
            "opened": [dt.date(2020, 1, 1) + dt.timedelta(int(days)) for days in random.integers(0, 900, count)],
        }
    )
    frame["y"] = frame.x + frame["size"].cat.codes + random.normal(size=count)
    for row, name in enumerate(frame.columns[:-1]):
        frame.loc[row, name] = None
    return frame


def in_chunks(table):
    return pa.concat_tables([table.slice(start, 70) for start in range(0, max(len(table), 1), 70)])


def in_polars(table):
    frame = pl.from_arrow(table)
    return frame.with_columns(pl.col("size").cast(pl.Enum(SIZES)), pl.col("town").cast(pl.Categorical))


def in_duckdb(table):
    return duckdb.from_arrow(table).select("* replace (size::enum('small', 'medium', 'large') as size)")


KINDS = {
    "arrow": lambda table: table,
    "chunks": in_chunks,
    "one reading": lambda table: in_chunks(table).to_reader(),
    "polars": in_polars,
    "polars with plain text": lambda table: in_polars(table).with_columns(pl.col("town").cast(pl.String)),
    "duckdb": in_duckdb,
}


@pytest.fixture(params=KINDS)
def other(request):
    return lambda frame: KINDS[request.param](pa.Table.from_pandas(frame, preserve_index=False))


def test_types_and_the_order_of_levels_survive(other):
    table = mlr.read(other(rows()))
    assert table.kinds == mlr.Table.from_frame(rows()).kinds
    assert [table.kinds[name] for name in ("price", "member", "opened")] == ["number", "category", "date"]
    assert list(table.frame["size"].cat.categories) == SIZES
    assert table.frame.isna().sum().tolist() == [1] * 7 + [0]


@pytest.mark.parametrize("count", [1, 20, 300])
def test_fits_and_predictions_equal_those_from_pandas(other, count):
    expected = mlr.Study(rows(), formula=FORMULA).fit()
    model = mlr.Study(other(rows()), formula=FORMULA).fit()
    pd.testing.assert_frame_equal(model.coefficients, expected.coefficients)
    new = rows().head(count)
    pd.testing.assert_frame_equal(model.predict(other(new)), expected.predict(new))


def test_a_description_equals_that_from_pandas(other):
    described = mlr.Study(other(rows())).describe()
    pd.testing.assert_frame_equal(described.columns, mlr.Study(rows()).describe().columns)


def test_the_estimator_takes_them(other):
    X, y = rows().drop(columns="y"), rows().y
    expected = mlr.MlrRegressor().fit(X, y)
    regressor = mlr.MlrRegressor().fit(other(X), pl.Series("y", y.to_numpy()))
    assert list(regressor.feature_names_in_) == list(X)
    assert regressor.predict(other(X.tail(9))) == pytest.approx(expected.predict(X.tail(9)))


def test_a_forecast_takes_its_history_and_its_plan_from_them():
    sales = samples.weekly_sales(planned=0)
    model = mlr.Study(pl.from_pandas(sales), formula="Sales ~ trend(Week) + Price + lag(TV, 1)").fit()
    weeks = pd.date_range(sales.Week.iloc[-1], periods=3, freq="7D")[1:]
    plan = pd.DataFrame({"period": weeks.date[::-1], "Price": [9.0, 10.0], "TV": [0, 500]})
    expected = model.forecast(2, sales, plan=plan)
    assert expected.predicted.notna().all()
    pd.testing.assert_frame_equal(model.forecast(2, pa.table(sales), plan=pl.from_pandas(plan)), expected)


def test_a_time_keeps_the_clock_of_its_zone():
    times = pd.DataFrame({"at": pd.date_range("2024-03-30 23:30", periods=3, freq="D", tz="Asia/Tokyo")})
    for frame in (pa.table(times), pl.from_pandas(times)):
        assert mlr.Table.from_frame(frame).frame["at"].tolist() == times["at"].dt.tz_localize(None).tolist()


def test_numbers_are_not_copied():
    values = np.random.default_rng(0).normal(size=1000)
    counts = np.arange(1000) % 37
    for frame in (pa.table({"x": values, "n": counts}), pl.DataFrame({"x": values, "n": counts})):
        table = mlr.Study(frame, "x").table
        given = pa.table(frame)
        assert all(np.shares_memory(table.frame[name], given[name].chunk(0).to_numpy()) for name in ("x", "n"))


@pytest.mark.parametrize("count", [2, 300])
def test_columns_that_no_model_can_use_do_not_stand_in_the_way(count):
    odd = "[x] as list, {'a': x} as struct, 'a'::blob as bytes, interval 2 day as span, null as nothing, x as again"
    relation = duckdb.from_df(rows()[["x", "y"]]).select(f"*, {odd}")
    model = mlr.Study(relation, formula="y ~ x").fit()
    expected = mlr.Study(rows(), formula="y ~ x").fit().predict(rows().head(count))
    pd.testing.assert_frame_equal(model.predict(relation.limit(count)), expected)


def test_chunks_with_their_own_dictionaries_and_repeated_names():
    levels = pa.chunked_array([pa.array(cells).dictionary_encode() for cells in (["b", "a"], ["c", None, "b"])])
    frame = mlr.Table.from_frame(pa.table([levels, pa.array([0.1] * 5, pa.float32())], names=["g", "g"])).frame
    assert frame["g"].astype("str").fillna("").tolist() == ["b", "a", "c", "", "b"]
    assert frame["g (2)"].tolist() == [0.1] * 5


def test_true_and_false_with_blanks_serve_as_a_number():
    model = mlr.Study(rows().astype({"member": float}), formula="y ~ member").fit()
    predicted = model.predict(pl.DataFrame({"member": [True, None, False]})).predicted
    pd.testing.assert_series_equal(predicted, model.predict({"member": [1, None, 0]}).predicted)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pl.DataFrame({"y": [1.0]}).lazy(), "collect"),
        (pl.Series([1.0, 2.0]), "single column"),
        (pl.DataFrame({"y": pl.Series([1], dtype=pl.Int128)}), "Int128"),
        (pa.table({}), "no columns"),
        (pa.table({"y": pa.array([], pa.float64()), "x": pa.array([], pa.string())}), "rows"),
        ({"y": [1, 2, 3], "x": [1, 2]}, "equally long"),
        (np.ones((3, 2)), "not ndarray"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(data, cause):
    with pytest.raises(mlr.MlrError, match=cause):
        mlr.Study(data, "y").fit()


def test_a_dict_of_columns_goes_in():
    model = mlr.Study({"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}, "y").fit()
    assert model.coefficients.estimate.tolist() == pytest.approx([1, 2])


def test_a_saved_model_runs_again_on_a_stream_that_is_good_for_one_reading():
    opened = mlr.load_model(model_bytes(mlr.Study(samples.startups(), "Profit").fit()))
    assert rerun(opened, pa.table(samples.startups(80)).to_reader()).study.model.n == 80
