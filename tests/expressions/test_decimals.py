"""Expressions take numbers, times and dates as people mean them, and only conditions serve as conditions."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import codes_of, labels_of
from mlr_core.choices.expressions import checked, evaluate, written
from mlr_core.data.preparing.computing import values_of


def value(typed, **columns):
    frame = pd.DataFrame(columns or {"unused": [0]})
    kinds = {name: "date" if frame[name].dtype.kind == "M" else "number" for name in frame}
    return evaluate(checked(typed, kinds)[0], lambda name: values_of(frame[name]), len(frame)).tolist()


@pytest.mark.parametrize(
    "typed",
    [
        "0.7 - 0.4 >= 0.3",
        "0.1 + 0.2 <= 0.3",
        "0.1 * 3 == 0.3",
        "not 0.1 * 3 > 0.3",
        "0.3 / 0.1 in [1, 3]",
        "1.1 * 1.1 - 1.21 == 0",
        "1000000.7 - 1000000.4 == 0.3",
        "1234567890123.45 - 1234567890123.44 == 0.01",
        "1 / 3 + 1 / 3 + 1 / 3 == 1",
        "round(0.35 - 0.1, 1) == 0.3",
        "round(1234567.005, 2) == 1234567.01",
        "round(-2.675, 2) == -2.68",
        "round(4503599627370497) == 4503599627370497",
        "9007199254740991 > 9007199254740990",
        "9007199254740991 - 9007199254740990 == 1",
        "1000000000000001 not in [1000000000000000, 1000000000000002]",
        "1234567890123.45 != 1234567890123.46",
        "1.000000000001 > 1",
        "3e-20 - 1e-20 > 1.9e-20",
        "1e-300 > 0",
        "exact(0.7 - 0.4 < 0.3)",
    ],
)
def test_what_is_true(typed):
    assert value(typed) == [1]


def test_sums_of_decimals_are_the_decimal_sums():
    random = np.random.default_rng(0)
    for digits, decimals in [(3, 1), (9, 2), (14, 2), (12, 12)]:
        a, b = ([Decimal(int(n)).scaleb(-decimals) for n in random.integers(10**digits, size=200)] for _ in "ab")
        columns = {"a": [float(each) for each in a], "b": [float(each) for each in b]}
        assert value("a - b", **columns) == [float(x - y) for x, y in zip(a, b, strict=True)]
        assert value("a + b", **columns) == [float(x + y) for x, y in zip(a, b, strict=True)]


def test_a_difference_of_times_is_exact_to_the_millisecond():
    start = pd.date_range("2024-03-25", periods=200, freq="437min")
    shift = {"start": start, "end": start + pd.Timedelta(hours=8)}
    assert set(value("(end - start) * 24", **shift)) == set(value("(days(end) - days(start)) * 24", **shift)) == {8}
    assert set(value("start + 8 / 24 == end", **shift)) == {1}
    assert set(value("end > start", start=start, end=start + pd.Timedelta(milliseconds=1))) == {1}


MOMENTS = pd.to_datetime(["2024-03-30 23:59:59", "2024-03-31 00:00:00", "2024-03-31 23:59:59", "2024-04-01 00:00:00"])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ('d <= "2024-03-31"', [1, 1, 1, 0]),
        ('"2024-03-31" >= d', [1, 1, 1, 0]),
        ('d < "2024-03-31"', [1, 0, 0, 0]),
        ('d > "2024-03-31"', [0, 0, 0, 1]),
        ('d >= "2024-03-31"', [0, 1, 1, 1]),
        ('d == "2024-03-31"', [0, 1, 1, 0]),
        ('d != "2024-03-31"', [1, 0, 0, 1]),
        ('d + 1 == "2024-04-01"', [0, 1, 1, 0]),
        ('d in ["2024-03-31", "2020-01-01"]', [0, 1, 1, 0]),
        ('d not in ["2024-03-30", "2024-03-31 00:00"]', [0, 0, 1, 1]),
        ('d <= "2024-03-31 00:00"', [1, 1, 0, 0]),
        ('exact(d <= "2024-03-31")', [1, 1, 0, 0]),
    ],
)
def test_a_bare_date_stands_for_its_whole_day(typed, expected):
    assert value(typed, d=MOMENTS) == expected
    assert value(written(checked(typed, {"d": "date"})[0]), d=MOMENTS) == expected


def test_numbers_that_differ_only_by_rounding_are_one_level():
    column = pd.Series([0.1 * 3, 0.3, 9.1 - 8.8, np.nan, 2.0**53 - 1, 2.0**53 - 2])
    assert labels_of(column).counts() == {"0.3": 3, "9007199254740991": 1, "9007199254740990": 1}
    assert codes_of(column)[0].tolist() == [0, 0, 0, -1, 2, 1]


def test_a_saved_column_has_the_same_levels_whole_and_block_by_block(tmp_path):
    table().assign(gain=np.resize([0.3, 0.7 - 0.4, 0.1 * 3, 0.5], 24)).to_csv(tmp_path / "a.csv", index=False)
    for source in (tmp_path / "a.csv", mlr.FileBlocks(tmp_path)):
        model = mlr.Study(source, formula="y ~ C(gain)").model
        assert list(model.coefficients.index) == ["Intercept", "gain[0.5]"]
        assert model.predict(tmp_path / "a.csv").predicted.notna().all()


def table():
    random = np.random.default_rng(1)
    columns = {"y": random.normal(size=24), "x": np.resize([1, 2, 3], 24), "z": np.resize([0, 5], 24)}
    return pd.DataFrame(columns).assign(flag=np.resize([0, 0, 1, 1], 24), g=np.resize(["a", "b", "c"], 24))


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        ({"where": "x == 1 or 2"}, "x in [1, 2]"),
        ({"where": "z == 5 or 0"}, "z in [5, 0]"),
        ({"where": "x == 2 or 1"}, "x in [2, 1]"),
        ({"where": "x != 1 and 2"}, "x not in [1, 2]"),
        ({"where": 'g == "a" or "b"'}, 'g in ["a", "b"]'),
        ({"where": "x == (1 or 2)"}, "in ["),
        ({"where": "x == 1 or z"}, "compare it"),
        ({"where": "not x - 1"}, "compare it"),
        ({"where": "x"}, "no condition"),
        ({"where": "1"}, "in ["),
        ({"where": "ifelse(x > 1, 5, 2)"}, "no condition"),
        ({"compute": {"c": "ifelse(z, 1, 2)"}}, "compare it"),
        ({"compute": {"c": "x + 1", "d": "c and flag"}}, "compare it"),
        ({"formula": "y ~ I(x == 1 | 2)"}, "x in [1, 2]"),
    ],
)
def test_what_is_no_condition_is_refused_with_a_way_out(options, way_out):
    with pytest.raises(ChoiceError) as refusal:
        mlr.Study(table(), **{"formula": "y ~ z"} | options).fit()
    assert way_out in str(refusal.value)


@pytest.mark.parametrize(
    ("where", "rows"), [("flag", 12), ("not flag", 12), ("flag and big", 8), ("other or x == 1", 16)]
)
def test_a_column_of_zeros_and_ones_is_a_condition(where, rows):
    compute = {"big": "x > 1", "other": "ifelse(flag, 0, 1)"}
    assert mlr.Study(table(), formula="y ~ z", compute=compute, where=where).model.n == rows
