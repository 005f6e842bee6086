import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.choices.recipe import Recipe
from mlr_core.exports.tables import csv_bytes
from tests.tables import mixed


def holed():
    return mixed().assign(a=lambda d: d.a.mask(d.index % 7 == 0), b=lambda d: d.b.mask(d.index % 5 == 0), same=0.1)


def test_a_blank_costs_only_its_own_column_and_pairs():
    data, found = holed(), mlr.Study(holed(), "y").describe()
    expected = [*data.a.describe()[["count", "mean", "std", "min", "25%", "50%", "75%", "max"]], data.a.skew()]
    assert found.columns.loc["a"].drop(["kind", "missing"]).tolist() == pytest.approx(expected)
    both = data[["a", "b"]].dropna()
    assert found.correlations.loc["a ~ b", ["r", "p", "n"]].tolist() == pytest.approx(
        [*stats.pearsonr(both.a, both.b), len(both)]
    )
    assert np.isnan(found.correlations.r["a ~ same"]) and found.levels["h"] == {"high": 60, "low": 60}


def test_it_follows_the_filter_the_computed_columns_and_the_groups():
    data = holed().query("c > 3")
    found = mlr.Study(holed(), compute={"ratio": "a / c"}, where="c > 3").describe(by="g")
    medians = {level: part.columns["median"]["ratio"] for level, part in found.groups.items()}
    assert medians == pytest.approx((data.a / data.c).groupby(data.g).median().to_dict())
    assert (
        found.histogram("ratio")[0].sum() == data.a.count() and found.histogram("firm")[1][0] == data.firm.min() - 0.5
    )


def test_the_command(tmp_path, capsys):
    holed().to_csv(path := tmp_path / "t.csv", index=False)
    assert main(["describe", str(path), "--by", "h", "--missing", "median", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [group["name"] for group in result["groups"]] == ["high", "low"] and result["columns"][0]["missing"] == 0
    assert main(["describe", str(path), "--by", "h"]) == 0 and "north (" in capsys.readouterr().out


def with_blank_levels():
    days = pd.date_range("2024-01-13", periods=120, freq="D")
    return mixed().assign(g=lambda d: d.g.mask(d.index % 10 == 0), day=days, at=days + pd.Timedelta(hours=9))


@pytest.mark.parametrize("missing", ["mode", "level"])
def test_filled_categories_are_summarised_as_the_model_has_them(missing):
    data = with_blank_levels()
    found = mlr.Study(data, "y", recipe=Recipe().with_rule("g", missing=missing)).describe(by="g")
    assert found.columns.missing["g"] == 0
    counts = data.g.value_counts().to_dict()
    filled = "(blank)" if missing == "level" else max(sorted(counts), key=counts.get)
    assert found.levels["g"] == counts | {filled: counts.get(filled, 0) + 12}
    assert {level: len(part.frame) for level, part in found.groups.items()} == found.levels["g"]


def test_rows_with_a_blank_group_are_a_group():
    found = mlr.Study(data := with_blank_levels(), "y").describe(by="g")
    assert list(found.groups)[-1] == "(blank)" and sum(len(part.frame) for part in found.groups.values()) == 120
    assert found.groups["(blank)"].columns["mean"]["y"] == pytest.approx(data.y[data.g.isna()].mean())


def test_dates_are_written_as_dates(tmp_path, capsys):
    found = mlr.Study(data := with_blank_levels(), "y").describe()
    assert found.columns["min"]["day"] == pd.Timestamp("2024-01-13")
    written = csv_bytes(found.long_form()).decode()
    assert "2024-05-11" in written and "2024-01-13 09:00:00" in written and "19735" not in written
    data.to_csv(path := tmp_path / "t.csv", index=False)
    assert main(["describe", str(path), "--json"]) == 0
    [day] = (each for each in json.loads(capsys.readouterr().out)["columns"] if each["name"] == "day")
    assert (day["min"], day["mean"], day["max"]) == ("2024-01-13", "2024-03-12", "2024-05-11")
    assert "34.79 days" in next(column for column in found.tables()[0].columns if column.heading == "SD").texts
