"""Adjusted means where one category lies within another, and where there are too many to give."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.charts.answers import means_chart
from mlr_core.exports.model_file import model_bytes

TYPE_OF = {"a": "A", "b": "A", "c": "A", "d": "B", "e": "B", "f": "C", "g": "C"}


def goods():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"brand": random.choice(list(TYPE_OF), 300), "x": random.normal(size=300)})
    frame["type"] = frame.brand.map(TYPE_OF)
    frame["aisle"] = np.where(frame.type == "C", "back", "front")
    frame["shop"] = random.choice(["north", "south"], 300)
    frame["y"] = frame.brand.map(ord) * (1 + frame.x / 50) + random.normal(size=300)
    return frame


def by_type(frame):
    return frame.groupby(["type", "brand"]).y.mean().groupby("type").mean()


@pytest.mark.parametrize("formula", ["y ~ type + brand", "y ~ brand + type", "y ~ type * brand"])
def test_a_type_is_the_average_of_its_own_brands(formula):
    model = mlr.Study(goods(), formula=formula).model
    means = model.means("type")
    np.testing.assert_allclose(means.table.estimate, by_type(goods()))
    counts = goods().brand.value_counts()
    assert means.table.se["B"] == pytest.approx(model.sigma * np.sqrt(1 / counts["d"] + 1 / counts["e"]) / 2)
    assert means.differences.p.notna().all()
    assert "brand within each type" in " ".join(means.notes)
    np.testing.assert_allclose(model.means("brand").table.estimate, goods().groupby("brand").y.mean())


def test_three_levels_are_averaged_from_the_inside_out_also_in_a_saved_model(tmp_path):
    (tmp_path / "m.json").write_bytes(model_bytes(mlr.Study(goods(), formula="y ~ aisle + type + brand").model))
    types = by_type(goods())
    found = mlr.load_model(tmp_path / "m.json").means("aisle").table.estimate
    assert found.to_dict() == pytest.approx({"back": types["C"], "front": (types["A"] + types["B"]) / 2})


def test_brands_are_compared_only_within_their_type():
    model = mlr.Study(goods(), formula="y ~ type + brand + shop + x").model
    within = model.means("brand", by="type")
    assert list(within.table.index) == [f"{brand} | {kind}" for brand, kind in TYPE_OF.items()]
    assert list(within.differences.index) == ["a - b | A", "a - c | A", "b - c | A", "d - e | B", "f - g | C"]
    assert list(model.means("brand", at={"type": "B"}).table.index) == ["d", "e"]
    assert model.means("shop").table.estimate.notna().all()
    with pytest.raises(ChoiceError, match="No level of “type”"):
        mlr.Study(goods(), formula="y ~ aisle + type + brand").model.means("type", at={"aisle": "back", "brand": "a"})


def test_a_types_slope_is_the_average_of_its_brands_slopes():
    model = mlr.Study(goods(), formula="y ~ type + brand * x").model
    of_brands = model.slopes("x", by="brand").table.estimate
    np.testing.assert_allclose(model.slopes("x", by="type").table.estimate, of_brands.groupby(TYPE_OF).mean())


def test_too_many_combinations_are_refused_before_any_is_built():
    random = np.random.default_rng(0)
    levels = {name: [f"{name}{at}" for at in random.permutation(3000) % 300] for name in "ab"}
    model = mlr.Study(pd.DataFrame(levels).assign(y=random.normal(size=3000)), formula="y ~ a + b").model
    tracemalloc.start()
    with pytest.raises(LimitError, match="90,000 combinations"):
        model.means("a", by="b")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


def test_each_brand_is_drawn_in_its_own_row():
    model = mlr.Study(goods(), formula="y ~ type + brand").model
    chart = means_chart(model, model.means("brand", by="type"))
    assert [round(row) for trace in chart.data for row in trace.y] == list(range(7))
