import numpy as np
import pandas as pd
import pytest

from mlr_core.choices.recipe import Recipe
from mlr_core.model.checks import TITLES

rng = np.random.default_rng(4)
CONE = pd.DataFrame({"x": rng.uniform(1, 10, 200), "firm": np.arange(200) // 5})
CONE = CONE.assign(y=CONE.x * (1 + rng.normal(size=200)), precision=1 / CONE.x**2)


def with_menu(app, kind, label, value):
    app.open("error_options")
    app.widget(kind, label).set_value(value)
    return app.open("error_options")


def test_without_data_the_page_says_what_to_do(app):
    assert "Upload a file" in app.visit("assumptions").banners[0]


@pytest.mark.parametrize("title", TITLES.values())
def test_every_tab_has_two_charts_and_a_statistic(startups_app, title):
    app = startups_app.visit("assumptions").open("assumption_tab", title)
    assert len(app.charts) == 2
    assert " = " in app.text
    assert not app.banners


@pytest.mark.parametrize("recipe", [Recipe(), Recipe().with_modelling(off=("x",))], ids=["exact", "no terms"])
def test_an_odd_model_has_every_tab(app, recipe):
    app.load(CONE[["x"]].assign(y=2 * CONE.x), "y", recipe).visit("assumptions")
    for title in TITLES.values():
        assert "unknown" in app.open("assumption_tab", title).text


def test_the_page_opens_on_the_worst_check_and_a_remedy_shows_before_and_after(app):
    app.load(CONE[["x", "y"]], "y").visit("assumptions")
    assert "Breusch–Pagan" in app.text
    app.click("Use robust (HC3) errors")
    assert app.workspace.recipe.modelling.se == "hc3"
    assert "Before and after" in app.text
    app.click("Undo")
    assert app.workspace.recipe.modelling.se == "classical"
    assert "Before and after" not in app.text


def test_weights_stop_being_a_term_and_clusters_do_not(app):
    app.load(CONE, "y").visit("assumptions")
    model = with_menu(app, "selectbox", "Weights", "precision").workspace.study.model
    assert model.terms == ["x", "firm"]
    model = with_menu(app, "selectbox", "Cluster by", "firm").workspace.study.model
    assert (model.terms, model.covariance.kind) == (["x", "firm"], "cluster")
    with_menu(app, "selectbox", "Standard errors", "Newey–West")
    assert "Newey–West standard errors (7 lags)" in with_menu(app, "number_input", "Lags", 7).text


def test_bad_weights_are_refused_and_nothing_is_lost(app):
    app.load(CONE.assign(signed=CONE.x - 5), "y").visit("assumptions")
    assert "negative" in with_menu(app, "selectbox", "Weights", "signed").banners[0]
    assert app.workspace.recipe.preparing.weights is None


def test_before_and_after_says_when_its_p_values_are_optimistic(app):
    app.load(CONE[["x", "firm", "y"]], "y", Recipe().with_modelling(off=("firm",), by_hand=True))
    app.visit("assumptions").open("assumption_tab", "Equal variance").click("Use robust (HC3) errors")
    assert any("optimistic" in each.value for each in app.at.caption)
