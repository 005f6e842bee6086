"""On data made from known coefficients, so that every figure in a sentence can be worked out by hand."""

import re

import numpy as np
import pandas as pd
import pytest

from mlr_core import explaining
from mlr_core.analysis.study import Study
from tests.exports.kinds_of_model import KINDS, model_of, study

DATA = pd.DataFrame([(x, g, z) for x in range(10, 31) for g in "abc" for z in (0, 1)], columns=["x", "g", "z"])
X, B, C, Z = DATA.x, DATA.g == "b", DATA.g == "c", DATA.z


def said(formula, y, **options):
    return explaining.sentences(Study(DATA.assign(y=y, big=X * 1000, tiny=X / 1000), formula=formula, **options).model)


@pytest.mark.parametrize(
    ("formula", "y", "name", "sentence"),
    [
        ("y ~ x", 3 - 2 * X, "x", "Each extra unit of x goes with 2 lower y."),
        ("y ~ big", 3 + 2 * X, "big", "Each 1,000 more of big goes with 2 higher y."),
        ("y ~ tiny", 3 + 2 * X, "tiny", "Each 0.01 more of tiny goes with 20 higher y."),
        ("y ~ z", 3 + 2 * Z, "z", "A rise in z from 0 to 1 goes with 2 higher y."),
        ("y ~ z + g", 3 + 2 * Z + B, "Intercept", "Where g is “a” and z is 0, the predicted y is 3."),
        ("y ~ x + g", X + 5 * B, "g[b]", "Having g “b” rather than “a” goes with 5 higher y."),
        ("log(y) ~ x + g", np.exp(X / 10) * 2.0**B, "g[b]", "Having g “b” rather than “a” goes with 100% higher y."),
        ("log(y) ~ x", 0.8**X, "x", "Each extra unit of x goes with 20% lower y."),
        ("log(y) ~ log(x)", X**2, "log(x)", "Each 1% more x goes with 2.01% higher y."),
        ("y ~ log(x)", 100 * np.log(X), "log(x)", "Each 1% more x goes with 0.995 higher y."),
        ("log10(y) ~ x", 0.8**X, "x", "Each extra unit of x goes with 20% lower y."),
        ("log2(y) ~ log10(x)", X**2, "log10(x)", "Each 1% more x goes with 2.01% higher y."),
        ("log(y + 1) ~ x", 1.5**X - 1, "x", "Each extra unit of x goes with 50% higher (y + 1)."),
        ("y ~ log(x + 1)", 100 * np.log(X + 1), "log(x + 1)", "Each 1% more (x + 1) goes with 0.995 higher y."),
        ("log10(y) ~ z", 30 * 2.0**Z, "Intercept", "Where z is 0, the predicted median y is 30."),
        ("y ~ center(x)", 3 + 2 * X, "Intercept", "Where x is 20, the predicted y is 43."),
        ("y ~ center(x)", 3 + 2 * X, "center(x)", "Each extra unit of x goes with 2 higher y."),
        ("sqrt(y) ~ x", X**2, "x", "Each extra unit of x goes with 41 higher y in a typical row."),
        ("y ~ sqrt(x)", 100 * np.sqrt(X), "sqrt(x)", "A rise in x from 20 to 21 goes with 11 higher y."),
        ("y ~ x * g", X * (2 + B), "x", "Where g is “a”, each extra unit of x goes with 2 higher y."),
    ],
)
def test_a_coefficient_in_the_datas_own_units(formula, y, name, sentence):
    assert said(formula, y)[name] == sentence


def test_a_gap_that_holds_only_outside_the_data_is_given_inside_it():
    sentences = said("y ~ x * g", X + B * (3 * X - 50))
    assert sentences["g[b]"] == ("Where x is 20, having g “b” rather than “a” goes with 10 higher y.")
    assert "4 higher y where g is “b”, and with 1 higher y where g is “a”" in sentences["x:g[b]"]
    assert "only anchors" in sentences["Intercept"]


def test_no_part_of_a_curve_is_read_as_a_slope():
    sentences = said("y ~ x + I(x^2)", 40 * X - X**2)
    assert sentences["x"].startswith("Not to be read alone")
    assert sentences["x"].endswith("from 20 to 21 goes with 1 lower y.")
    assert "14 to 15 goes with 11 higher y, and a rise in x from 26 to 27 goes with 13 lower" in sentences["I(x^2)"]


def test_without_an_intercept_a_level_has_its_own_starting_point():
    sentence = said("y ~ z + g - 1", 3 + Z + 5 * B)["g[b]"]
    assert sentence.startswith("Where g is “b” and z is 0, the predicted y is 8.")


def test_a_dummy_that_is_off_joins_the_reference():
    model = Study(DATA.assign(y=X + 5 * B), formula="y ~ x + g", each_dummy=True).fit(["x", "g[b]"])
    assert "rather than “a” or “c” goes with 5" in explaining.sentences(model)["g[b]"]


def test_the_interval_is_the_coefficients_own():
    model = study("log(y) ~ x + z + g", se="hc3", confidence=0.9).model
    low, high = 100 * np.expm1(model.coefficients.loc["x", ["low", "high"]])
    assert f"(90% interval {low:.3g}% to {high:.3g}%)" in explaining.sentences(model)["x"]
    assert model.coefficients.p["g[west]"] > 0.1
    assert "so it could be none" in explaining.sentences(model)["g[west]"]


def test_dates_ranks_and_left_out_columns_are_named_for_what_they_are():
    assert "Each day later in day" in explaining.sentences(model_of("dates"))["days(day)"]
    assert "Each step up in size" in explaining.sentences(model_of("cleaned"))["size"]
    assert "“total”" in explaining.sentences(model_of("aliased"))["x"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_coefficient_of_every_kind_of_model_gets_a_plain_sentence(kind):
    sentences = explaining.sentences(model_of(kind))
    assert list(sentences) == list(model_of(kind).coefficients.index)
    for sentence in sentences.values():
        assert sentence.endswith(".")
        assert not [word for word in ("nan", "–", "e+", "cause", "increase") if word in sentence], sentence


def test_a_withheld_interval_is_called_that():
    sentences = explaining.sentences(study("y ~ x + shop", se="hc1").model)
    assert sentences["shop[lone]"].endswith("(its interval is withheld).")
    assert "95% interval" in sentences["x"]


def test_no_contrast_is_stated_with_an_empty_cell():
    rows = DATA.assign(y=X + 5 * B + 3 * Z, h=np.where(Z, "yes", "no"))[~(C & (Z == 0))]
    sentences = explaining.sentences(Study(rows, formula="y ~ x + g * h").model)
    assert "the data cannot show" in sentences["g[c]"]
    assert "goes with 5 higher y" in sentences["g[b]"]


def test_a_threshold_in_an_interaction_is_told_by_its_input():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"bmi": random.normal(30, 5, 400).round(1), "smoker": random.choice(["no", "yes"], 400)})
    data["cost"] = 100 + 10 * (data.smoker == "yes") * (1 + 2 * (data.bmi >= 30)) + random.normal(0, 0.01, 400)
    said = explaining.sentences(Study(data, formula="cost ~ bmi + smoker * I(bmi >= 30)").model)
    interaction = said["smoker[yes]:I(bmi >= 30)"]
    assert re.search(
        r"with 30 higher cost .* where bmi is 3\d, and with 10 higher cost .* where bmi is 2\d", interaction
    )
    assert not any(re.search(r"I\(bmi >= 30\) is", each) for each in said.values())
