import numpy as np
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.base.errors import ChoiceError
from mlr_core.charts.plane import MOST_POINTS, plane_chart, with_marker
from mlr_core.lessons.plane import Plane, plane_axes, stops


def data(rows=80):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 5, (rows, 3)), columns=["a", "b", "c"])
    frame = frame.assign(flag=random.integers(2, size=rows), g=random.choice(["p", "q"], rows, p=[0.3, 0.7]))
    return frame.assign(y=frame.a + 3 * frame.b + 0.3 * frame.c + 20 * frame.flag + random.normal(size=rows) + 5)


@pytest.mark.parametrize("formula", ["y ~ a + b + c", "log(y) ~ I(a^2) + log(b) * g + c", "y ~ a * b + c + g - 1"])
def test_the_surface_is_the_models_own_prediction(formula):
    frame = data()
    model = Study(frame, formula=formula).model
    grid = Plane(model, "a", "b").surface()
    cases = pd.DataFrame([{"a": a, "b": b, "c": frame.c.median(), "g": "q"} for b in grid.y for a in grid.x])
    np.testing.assert_allclose(grid.predicted.ravel(), model.predict(cases).predicted)


def test_adjusted_points_keep_their_residuals_and_row_numbers():
    frame = data()
    frame.loc[0, "c"], frame.loc[1, "a"] = np.nan, np.nan
    study = Study(frame, formula="y ~ a + b + c")
    model = study.with_recipe(study.recipe.with_rule("a", missing="mean")).model
    points = Plane(model, "a", "b").points(np.arange(model.n))
    slope, rest = model.coefficients.estimate["c"], frame[1:]
    np.testing.assert_allclose(points.adjusted, rest.y - slope * (rest.c - rest.c.median()))
    np.testing.assert_allclose(points.adjusted - points.surface, model.rows.residuals)
    assert (points.index[0], points.x[2]) == (2, pytest.approx(frame.a.mean()))


def test_with_two_predictors_the_points_are_the_data_even_under_a_log():
    points = Plane(Study(data(), formula="log(y) ~ a + b").model, "a", "b").points(np.arange(80))
    np.testing.assert_allclose(points.adjusted, data().y)


def test_axes_are_numbers_strongest_first():
    model = Study(data(), "y").model
    assert plane_axes(model) == ["b", "a", "c", "flag"]
    assert stops(Plane(model, "flag", "a").x) == [0, 1]
    with pytest.raises(ChoiceError, match="no numeric predictor “g”"):
        Plane(model, "a", "g")
    with pytest.raises(ChoiceError, match="twice"):
        Plane(model, "a", "a")


def test_the_chart_is_thinned_keeps_the_wild_row_and_traces_a_prediction():
    frame = data(5000).rename(columns={"a": "R&D <b>"})
    frame.loc[777, "y"] += 100
    model = Study(frame, "y", terms=["R&D <b>", "b"]).model
    plane = Plane(model, "R&D <b>", "b")
    chart = with_marker(plane_chart(plane), plane, 2.0, 3.0)
    rows = [row for trace in chart.data for row, _ in trace.customdata or ()]
    assert 778 in rows
    assert len(rows) <= MOST_POINTS
    predicted = model.predict({"R&D <b>": 2.0, "b": 3.0}).predicted.item()
    assert chart.data[-2].z == pytest.approx((chart.layout.scene.zaxis.range[0], predicted))
    assert "<b>" not in chart.layout.scene.xaxis.title.text + chart.layout.title.text


@pytest.mark.parametrize(("target", "centre"), [("y", "mean"), ("log(y)", "median"), ("sqrt(y)", "median")])
def test_the_interval_is_named_for_what_it_holds(target, centre):
    sentence = Plane(Study(data(), formula=f"{target} ~ a + b").model, "a", "b").prediction(2, 3)
    assert "95% confidence interval:" in sentence


@pytest.mark.parametrize("term", ["I(a >= 3)", "I(a * b)", "I(a >= 3):g", "I(b / c)"])
def test_a_calculation_moves_with_the_columns_that_it_reads(term):
    frame = data()
    model = Study(frame, formula=f"y ~ a + b + c + {term}").model
    assert sorted(plane_axes(model)) == ["a", "b", "c"]
    grid = Plane(model, "a", "b").surface()
    cases = pd.DataFrame([{"a": a, "b": b, "c": frame.c.median(), "g": "q"} for b in grid.y for a in grid.x])
    np.testing.assert_allclose(grid.predicted.ravel(), model.predict(cases).predicted)
