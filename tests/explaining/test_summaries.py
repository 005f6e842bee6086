import numpy as np
import pandas as pd
import pytest

from mlr_core import explaining
from mlr_core.analysis.study import Study
from mlr_core.charts.explaining import coefficient_chart, effect_chart
from mlr_core.choices.labels import ColumnLabels
from mlr_core.explaining import tables

RANDOM = np.random.default_rng(0)
X, ZIP = np.linspace(0, 100, 700), RANDOM.permutation(700) % 70
ROWS = pd.DataFrame({"x": X, "z": RANDOM.normal(size=700), "zip": [f"z{each:02}" for each in ZIP]})


def model(y, formula):
    return Study(ROWS.assign(y=y + np.random.default_rng(1).normal(0, 0.01, 700)), formula=formula).model


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (1000 - (X - 40) ** 2 / 10, ["rises with x from 84", "to 1,000 near 4", "then falls to 64"]),
        (np.exp(-X / 30), ["falls with x, most steeply at low values,"]),
        (2 * X + 10, ["rises with x from 10 at 0 to 210 at 100"]),
        (np.sin(X / 6), ["goes up and down with x"]),
    ],
)
def test_a_curve_gets_one_sentence_on_its_shape(y, words):
    fit = model(y, "y ~ ns(x, 8) + z")
    assert all(each in explaining.shape_sentence(fit, "ns(x, 8)") for each in words)
    assert explaining.shape_sentence(fit, "z") == ""
    assert tables.words_table(fit).columns[0].texts == ["Intercept", "x (curve)", "z"]
    assert fit.equation(12).endswith("z + a curve in x")


def test_seventy_levels_are_one_row_one_piece_and_one_small_chart():
    fit = model(X + 10 * ZIP + 100, "y ~ x + zip")
    name, _, p, words = tables.words_table(fit).rows[-1]
    assert (name, p) == ("zip (70 levels)", "< 0.001")
    assert words.endswith("runs from 150 for “z00” to 840 for “z69”.")
    assert fit.equation(12).endswith("x + the effect of zip (70 levels)")
    assert fit.equation().count("zip[") == 69
    assert coefficient_chart(fit, explaining.r2_shares(fit)).layout.yaxis.ticktext == ("x",)
    assert effect_chart(explaining.effect(fit, "zip")).layout.xaxis.ticktext == ("z00", "z69")


def test_columns_made_from_one_input_are_read_along_that_input():
    fit = model(X + 50 * (X >= 30) + 10, "y ~ x + I(x >= 30)")
    assert list(explaining.effect_inputs(fit)) == ["x"]
    line = explaining.effect(fit, "x").table
    np.testing.assert_allclose(line.predicted, line.value + 50 * (line.value >= 30) + 10, atol=0.01)
    said = explaining.sentences(fit)["x"]
    assert said.startswith("Not to be read alone") and "with a jump near 3" in said


def test_under_absorbed_effects_the_shares_are_within():
    fit = model(X / 50 + np.sin(X) + ROWS.z + ZIP, "y ~ x + z | zip")
    shares = explaining.r2_shares(fit)
    assert shares.of_what == "variation in y within zip"
    assert tables.anova_table(fit, shares).columns[-2].cells[0] == pytest.approx(fit.fit.within_r2)
    assert tables.words_table(fit).rows[-1][0] == "zip (70 levels)"


def test_labels_and_units_reach_sentences_axes_and_tables():
    rows = ROWS.assign(x=X * 1500, y=1209 * X + ROWS.z / 100)
    labels = ColumnLabels.of({"x": "R&D", "y": "profit"}, {"x": "$", "y": "$"})
    fit = Study(rows, formula="y ~ x").model.labelled(labels)
    assert explaining.sentences(fit)["x"].startswith("Each extra $1,000 of R&D goes with $806 more profit (95%")
    layout = effect_chart(explaining.effect(fit, "x")).layout
    assert (layout.xaxis.title.text, layout.yaxis.title.text) == ("R&amp;D (&#36;)", "Predicted profit (&#36;)")
    assert tables.words_table(fit).rows[1][0] == "R&D ($)"
    assert list(fit.coefficients.index) == ["Intercept", "x"]


def test_a_curve_is_not_told_by_the_exact_ends_of_the_data():
    rows = ROWS.assign(x=1.007 + X * 0.07986, y=X**2)
    assert "8.993" not in explaining.shape_sentence(Study(rows, formula="y ~ ns(x, 3)").model, "ns(x, 3)")
