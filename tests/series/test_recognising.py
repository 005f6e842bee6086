import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.choices.recipe import Reading
from mlr_core.data.series import series_in
from tests.series.tables import monthly, stores, weekly


def facts_for(dates, **options):
    study = mlr.Study(pd.DataFrame({"when": dates, "y": np.arange(len(dates)) ** 2}), target="y", **options)
    return series_in(study.source, study.recipe.preparing)


@pytest.mark.parametrize(
    ("frequency", "pace", "cycle"),
    [
        ("MS", "a month", 12),
        ("ME", "a month", 12),
        ("BME", "a month", 12),
        ("QS", "a quarter", 4),
        ("QE", "a quarter", 4),
        ("YS", "a year", None),
        ("W", "a week", 52),
        ("14D", "a fortnight", 26),
        ("28D", "every 28 days", 13),
        ("D", "a day", 7),
        ("B", "a working day", 5),
        ("h", "an hour", 24),
        ("15min", "every 15 minutes", 96),
    ],
)
def test_each_step_is_recognised_and_carried_on(frequency, pace, cycle):
    dates = pd.date_range("2019-01-01", periods=43, freq=frequency)
    calendar = facts_for(dates[:40]).calendar
    assert (calendar.pace, calendar.cycle) == (pace, cycle)
    ahead = pd.DatetimeIndex(calendar.cells_of(calendar.values_of(np.arange(40.0, 43))))
    assert list(ahead) == list(dates[40:] + pd.offsets.MonthEnd(0) if frequency == "BME" else dates[40:])


def test_the_series_is_told_in_a_line():
    assert facts_for(pd.date_range("1949-01-01", periods=144, freq="MS")).sentence == "One row a month, 1949 to 1960"
    with_gaps = pd.date_range("2023-01-01", periods=14, freq="MS").delete([3, 4])
    assert facts_for(with_gaps).sentence == "One row a month, Jan 2023 to Feb 2024, with 2 months missing"


def test_a_week_may_be_a_day_late():
    dates = pd.Series(pd.date_range("2023-01-02", periods=30, freq="7D"))
    dates[[4, 20]] += pd.Timedelta(days=1)
    assert facts_for(dates).calendar.pace == "a week"


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2020-01-01", periods=60)[np.random.default_rng(0).random(60) < 0.6],
        pd.date_range("2020-01-01", periods=30).repeat(2),
        pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).uniform(0, 99, 50), "D"),
        pd.date_range("2020-01-01", periods=5),
        pd.date_range("2020-01-01", periods=30).insert(3, pd.NaT),
    ],
)
def test_other_dates_give_no_order(dates):
    assert facts_for(dates) is None


def test_a_series_is_the_order_unless_told_otherwise():
    assert mlr.Study(weekly(), target="sales").recipe.preparing.order == "week"
    unordered = mlr.Study(weekly(), target="sales", order="none")
    assert unordered.recipe.preparing.order is None
    assert unordered.model.prediction_error.method == "leaving out each row"


def test_whole_numbers_serve_on_request():
    table = monthly(30).assign(month=np.arange(1990, 2020)).rename(columns={"month": "year"})
    assert mlr.Study(table, target="y").recipe.preparing.order is None
    model = mlr.Study(table, formula="y ~ trend(year) + lag(y, 1)", order="year").model
    assert model.forecast(2).period.tolist() == [2020, 2021]


def test_repeated_dates_name_the_column_of_the_series():
    with pytest.raises(mlr.MlrError, match=r"“week” repeats.*series='store'"):
        mlr.Study(stores(), formula="sales ~ lag(price, 1)")
    assert "3 series in “store”" in facts_of_stores().sentence


def facts_of_stores():
    study = mlr.Study(stores(), target="sales", series="store")
    return series_in(study.source, study.recipe.preparing)


@pytest.mark.parametrize(
    "spelling",
    [
        "{y} Q{q}",
        "{y}Q{q}",
        "{y}-Q{q}",
        "Q{q} {y}",
        "Q{q}/{y}",
        "{q}Q{y}",
        "{q}Q{s}",
        "Q{q} '{s}",
        "Q{q}-{s}",
        "FY{s} Q{q}",
    ],
)
def test_quarters_are_read_as_people_write_them(spelling):
    dates = pd.date_range("1998-01-01", periods=12, freq="QS")
    cells = [spelling.format(y=day.year, s=f"{day.year % 100:02}", q=day.quarter) for day in dates]
    table = mlr.read(pd.DataFrame({"quarter": cells, "y": range(12)}).to_csv(index=False).encode())
    assert list(table.frame.quarter) == list(dates)


@pytest.mark.parametrize(
    "spelling", ["{y}-W{w:02}", "{y}W{w:02}", "{y} week {w}", "W{w} {y}", "Week {w}, {y}", "KW {w}/{y}"]
)
def test_weeks_are_read_as_their_mondays(spelling):
    dates = pd.date_range("2020-12-07", periods=10, freq="7D")
    cells = [spelling.format(y=day.isocalendar().year, w=day.isocalendar().week) for day in dates]
    table = mlr.read(pd.DataFrame({"when": cells, "y": range(10)}).to_csv(index=False).encode())
    assert list(table.frame.when) == list(dates)


def test_codes_that_look_like_quarters_stay_words():
    data = b"item,y\n" + b"".join(b"Q%d-%d,1\n" % (1 + at % 4, 10 + at // 4) for at in range(12))
    assert mlr.read(data).kinds["item"] != "date"


def test_a_file_of_the_last_release_keeps_its_quarters_as_words():
    data = b"quarter,y\n" + b"".join(b"Q%d 2020,1\n" % (1 + at % 4) for at in range(12))
    assert mlr.read(data).kinds["quarter"] == "date"
    assert mlr.read(data, Reading(first_edition=True)).kinds["quarter"] == "category"


@pytest.mark.parametrize("name", ["Week", "Week ending", "period_start"])
def test_a_spreadsheets_day_counts_under_the_name_of_a_step_are_a_series(name):
    lines = [f"{name},months,y", *(f"{44928 + 7 * week},{44928 + week},{week % 5}" for week in range(12))]
    table = mlr.read("\n".join(lines).encode())
    assert table.kinds == {name: "date", "months": "number", "y": "number"}
    assert mlr.Study(table, "y").recipe.preparing.order == name
