import numpy as np
import pytest

from mlr_core.exports.model_file import model_bytes
from mlr_core.recipe import Recipe, Term
from tests.app.harness import as_typed
from tests.exports.kinds_of_model import frame, model_of

TABS = ("In words", "What matters most", "Effect plots", "ANOVA", "Classic summary")
CROSSED = Recipe().with_preparing(target_transform="log", extra_terms=(Term.over("x", "h"), Term.over("x", "g")))


@pytest.fixture
def page(app):
    return app.load(frame()[["y", "x", "h", "g"]], "y", CROSSED).visit("report")


def downloads(app):
    return {as_typed(each.label): not each.proto.disabled for each in app.at.main.get("download_button")}


def test_it_opens_on_sentences_and_offers_every_file(page):
    assert "each extra unit of x goes with" in page.text
    assert "not what would happen" in page.text
    assert len(downloads(page)) == 8
    assert all(downloads(page).values())
    assert not page.banners


def test_coefficients_can_be_shown_in_their_own_units(page):
    page.open("explain_tab", "What matters most")
    assert page.charts[0]["layout"]["title"]["text"].startswith("Standardised")
    page.set("toggle", "Standardise", False).open("explain_tab", "What matters most")
    drawn = sorted(value for trace in page.charts[0]["data"] for value in trace["x"])
    np.testing.assert_allclose(drawn, sorted(page.workspace.study.model.estimates[1:]))


def test_an_effect_is_split_by_what_it_interacts_with(page):
    page.open("explain_tab", "Effect plots")
    assert page.charts[0]["layout"]["title"]["text"] == "Median y by x and h"
    page.set("selectbox", "A line for each", "g").open("explain_tab", "Effect plots")
    assert page.charts[0]["layout"]["title"]["text"] == "Median y by x and g"


def test_downloads_that_would_give_a_row_away_wait_for_a_tick_that_lapses_with_the_model(app):
    def offered():
        return [label for label, enabled in downloads(app).items() if enabled]

    app.load(frame()[["y", "x", "shop"]], "y").visit("report")
    assert "could be recovered" in app.text and offered() == ["Python script", "R script"]
    app.set("checkbox", "Share it although it gives rows away", True)
    assert len(offered()) == 8
    app.workspace.apply(app.workspace.study.switched("x", False), "x off")
    app.run()
    assert len(offered()) == 2
    app.click("Merge rare levels")
    assert len(offered()) == 8 and not app.at.checkbox


def test_rare_levels_are_named_before_any_download(app):
    assert "“lone” and “pair” of “shop”" in app.load(frame()[["y", "x", "shop"]], "y").visit("report").text


def test_a_model_without_data_has_every_tab_and_no_scripts(app):
    app.workspace.load("model.json", model_bytes(model_of("plain")))
    app.visit("report")
    for tab in TABS:
        app.open("explain_tab", tab)
    assert "OLS Regression Results" in app.at.code[0].value
    assert [label for label, enabled in downloads(app).items() if not enabled] == ["Python script", "R script"]


def test_a_model_without_terms_says_so(app):
    app.load(frame()[["y", "x"]], "y", Recipe().with_modelling(off=("x",))).visit("report")
    assert ["no terms" in app.open("explain_tab", tab).text for tab in TABS] == [False, True, True, False, False]
