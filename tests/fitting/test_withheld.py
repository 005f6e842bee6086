"""Tests that do not exist are not stated."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import DataError
from mlr_core.data.preparing import Encoder
from mlr_core.questions.inputs import Inputs
from tests.tables import mixed


def panel():
    data = mixed(96)
    site = np.arange(96) % 12
    return data.assign(site=site, treated=(site == 3) * 1, post=np.arange(96) // 48, two=site % 2)


def lost_by_leaving_out(model, groups):
    """By brute force: the coefficients that are not estimable without some one group."""
    x = Encoder(model.design, model.rows.block, model.columns).matrix()
    lost = set()
    for group in np.unique(groups):
        rest = x[groups != group]
        gaps = np.abs(np.eye(x.shape[1]) - np.linalg.pinv(rest, 1e-10) @ rest).max(axis=1)
        lost |= set(model.coefficients.index[gaps > 1e-6])
    return lost


@pytest.mark.parametrize(
    ("formula", "cluster"),
    [("y ~ two * post", "two"), ("y ~ a + treated", "site"), ("y ~ a + C(site)", "site"), ("y ~ a * treated", "site")],
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_what_rests_on_one_cluster_is_withheld(formula, cluster, weights):
    model = mlr.Study(panel(), formula=formula, cluster=cluster, weights=weights).model
    table, lost = model.coefficients, lost_by_leaving_out(model, panel()[cluster].to_numpy())
    assert lost and set(model.withheld) == lost == set(table.index[table[["se", "p", "low"]].isna().all(axis=1)])
    assert np.isnan(model.fit.p) and any(note.code == "withheld" for note in model.notes)


@pytest.mark.parametrize("se", ["hc0", "hc1", "hc2", "hc3", "hac"])
def test_what_rests_on_one_row_is_withheld(se):
    data = mixed(40).assign(g=lambda frame: frame.g.mask(frame.index == 5, "solo"))
    model = mlr.Study(data, formula="y ~ a + g", se=se).model
    assert list(model.withheld) == ["g[solo]"] and model.term_tests.withheld.astype(bool).to_dict() == {
        "a": False,
        "g": True,
    }
    assert Inputs.of(model).difference({"g": "north"}, {"g": ["south", "solo"]}).withheld.tolist() == [False, True]
    predictions = model.predict(data[4:6])
    assert predictions.mean_low.isna().tolist() == [False, True] and predictions.low.notna().all()


def test_it_is_the_same_block_by_block(tmp_path):
    for part in range(3):
        panel()[part * 32 :][:32].to_csv(tmp_path / f"{part}.csv", index=False)
    model = mlr.Study(mlr.FileBlocks(tmp_path), formula="y ~ a + treated", cluster="site").model
    assert list(model.withheld) == ["treated"]


def test_few_clusters_alone_withhold_nothing():
    assert not mlr.Study(panel(), formula="y ~ a + b + c", cluster="two").model.withheld


def test_newey_west_needs_one_series():
    with pytest.raises(DataError, match=r"“post” repeats.*cluster"):
        mlr.Study(panel(), formula="y ~ a", se="hac", order="post").fit()


@pytest.mark.parametrize("empty", list(product("abc", "pq")))
def test_no_coefficient_is_labelled_as_a_contrast_with_an_empty_cell(empty):
    data = pd.DataFrame([cell for cell in product("abc", "pq") if cell != empty] * 4, columns=["g", "h"])
    data["y"] = np.random.default_rng(0).normal(size=len(data))
    model, means = mlr.Study(data, formula="y ~ g * h").model, data.groupby(["g", "h"]).y.mean()
    assert f"no row has “g” = “{empty[0]}” with “h” = “{empty[1]}”" in model.notes[0]
    for name, label in model.conditions.items():
        if label.startswith("at "):
            at, level = label[-1], name[2]
            contrast = means[level, at] - means["a", at] if name[0] == "g" else means[at, level] - means[at, "p"]
            assert model.coefficients.estimate[name] == pytest.approx(contrast)
    assert not Inputs.of(model).mean(dict(zip("gh", empty, strict=True))).estimable[0]


@pytest.mark.parametrize(
    ("right", "intercept"),
    [
        ("a + (b - 1)", 0),
        ("(a - 1) * b", 0),
        ("(a + b + 0)^2", 0),
        ("a - (b - 1)", 1),
        ("a - 1 + 1", 1),
        ("(-1 + a)", 0),
    ],
)
def test_the_intercept_goes_as_in_r(right, intercept):
    assert mlr.Study(mixed(), formula=f"y ~ {right}").model.intercept == intercept
