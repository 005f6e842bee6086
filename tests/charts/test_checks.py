import numpy as np
import pandas as pd
import pytest

from mlr_core.analysis.study import Study
from mlr_core.charts import checks as charts
from mlr_core.model.checks import TITLES, curves


def model_of(n, errors=lambda x, e: e, name="x"):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, n)
    data = pd.DataFrame({name: x, "g": rng.choice(["1", "<b>2"], n), "y": 2 * x + errors(x, rng.normal(size=n))})
    return Study(data, "y").model


def test_many_rows_are_thinned_and_the_extreme_one_stays():
    model = model_of(30_000, lambda x, e: e + 40 * (np.arange(len(e)) == 12_344))
    every = [figure for name in TITLES for figure in charts.figures_for(model, name)] + [charts.dfbetas(model, "x")]
    traces = [trace for each in every for trace in each.chart.data if trace.type != "heatmap"]
    scatters = [trace for trace in traces if trace.customdata is not None]
    assert len(scatters) == 9
    assert all(len(trace.x) < 4500 and 12_345 in trace.customdata for trace in scatters)


def test_the_envelope_follows_the_true_spread():
    model = model_of(20_000, lambda x, e: x * e)
    at, low, high = curves.envelope(curves.predictor(model.rows, "x").values, model.rows.residuals)
    np.testing.assert_allclose((high - low) / 4, at, rtol=0.1)


def test_partial_residuals_show_the_curve_that_the_line_misses():
    points, line, smoother = charts.partial_residuals(model_of(900, lambda x, e: x**2 + e), "x").chart.data
    assert np.polyfit(points.x, points.y, 1)[0] == pytest.approx(np.polyfit(line.x, line.y, 1)[0])
    assert np.polyfit(smoother.x, smoother.y, 2)[0] == pytest.approx(1, rel=0.2)


def test_the_qq_band_holds_95_percent_of_normal_samples():
    scores, low, high = curves.normal_band(40)
    smallest = np.random.default_rng(0).normal(size=(4000, 40)).min(axis=1)
    assert scores[0] == pytest.approx(smallest.mean(), abs=0.03)
    assert np.mean((low[0] < smallest) & (smallest < high[0])) == pytest.approx(0.95, abs=0.01)


def test_users_text_stays_text():
    model = model_of(60, name="<b>x")
    figures = [figure.chart for name in TITLES for figure in charts.figures_for(model, name)]
    figures += [charts.residual_spread(model, "g").chart, charts.dfbetas(model, "<b>x").chart]
    assert not any("<b>" in str(figure.to_dict()) for figure in figures)
