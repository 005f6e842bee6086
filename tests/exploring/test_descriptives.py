import json

import numpy as np
import pytest
from scipy import stats

import mlr_core as mlr
from mlr_app.cli import main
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
