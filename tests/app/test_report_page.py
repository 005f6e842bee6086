import numpy as np
import pytest

from mlr_core.choices.recipe import Recipe, Term
from mlr_core.exports.model_file import model_bytes
from tests.app.harness import as_typed
from tests.exports.kinds_of_model import frame, model_of

TABS = ("Drivers", "Effect plots", "Coefficients", "ANOVA and summary")
CROSSED = Recipe().with_preparing(target_transform="log", extra_terms=(Term.over("x", "h"), Term.over("x", "g")))


@pytest.fixture
def page(app):
    return app.load(frame()[["y", "x", "h", "g"]], "y", CROSSED).visit("report")


def downloads(app):
    buttons = (each for each in app.at.main.get("download_button") if each.label != "Picture")
    return {as_typed(each.label): not each.proto.disabled for each in buttons}


def test_it_opens_on_sentences_and_offers_every_file(page):
    assert "x matters most." in page.text
    assert len(page.charts) == 4
    assert "not what would happen" in page.text
    assert list(downloads(page)) == ["Word", "HTML", "Markdown", "LaTeX", "Excel"]
    assert all(downloads(page).values())
    assert not page.banners


def test_coefficients_can_be_shown_in_their_own_units(page):
    page.hold(explain_tab="Coefficients", term_charts=True).run()
    assert "each extra unit of x goes with" in page.text
    assert page.charts[0]["layout"]["title"]["text"].startswith("Standardised")
    page.set("toggle", "Standardise", False)
    drawn = sorted(value for trace in page.charts[0]["data"] for value in trace["x"])
    np.testing.assert_allclose(drawn, sorted(page.workspace.study.model.estimates[1:]))


def test_a_gap_can_be_turned_round_and_kept(page):
    page.hold(explain_tab="Compare groups").run().set("selectbox", "Question", "Explain a gap")
    assert "where h is “no” than where it is “yes”" in page.text
    page.set("selectbox", "Group", "yes").click("Add to the report")
    assert list(map(str, page.workspace.project.report_questions)) == ["Gap by h: yes less no"]
    page.workspace.apply(page.workspace.study.switched("h", False), "h off")
    assert "where g is" in page.run().text


def test_an_effect_is_split_by_what_it_interacts_with(page):
    page.open("explain_tab", "Effect plots")
    assert page.charts[0]["layout"]["title"]["text"] == "Median y by x and h"
    page.set("selectbox", "A line for each", "g").open("explain_tab", "Effect plots")
    assert page.charts[0]["layout"]["title"]["text"] == "Median y by x and g"


def test_downloads_that_would_give_a_row_away_wait_for_a_tick_that_lapses_with_the_model(app):
    def offered():
        return [label for label, enabled in downloads(app).items() if enabled]

    app.load(frame()[["y", "x", "shop"]], "y").visit("report")
    assert "could be recovered" in app.text and not offered()
    app.set("checkbox", "Share it although it gives rows away", True)
    assert len(offered()) == 5
    app.workspace.apply(app.workspace.study.switched("x", False), "x off")
    app.run()
    assert not offered()
    app.click("Merge rare levels")
    assert len(offered()) == 5 and "could be recovered" not in app.text


def test_rare_levels_are_named_before_any_download(app):
    assert "“lone” and “pair” of “shop”" in app.load(frame()[["y", "x", "shop"]], "y").visit("report").text


def test_a_model_without_data_has_every_tab_and_no_scripts(app):
    app.workspace.load("model.json", model_bytes(model_of("plain")))
    app.visit("report")
    for tab in TABS:
        app.open("explain_tab", tab)
    assert "OLS Regression Results" in app.at.code[0].value
    assert downloads(app.set("selectbox", "Hand over", "Scripts")) == {"Python script": False, "R script": False}


def test_a_model_without_terms_says_so(app):
    app.load(frame()[["y", "x"]], "y", Recipe().with_modelling(off=("x",))).visit("report")
    assert ["no terms" in app.open("explain_tab", tab).text for tab in TABS] == [True, True, False, False]


@pytest.mark.parametrize("what", ["Paper (APA 7)", "Coefficient table", "Calculator", "SQL or Python", "Model file"])
def test_each_thing_to_hand_over_has_its_buttons(page, what):
    assert set(downloads(page.set("selectbox", "Hand over", what)).values()) == {True}


def test_labels_units_and_ticks_are_part_of_the_project(page):
    page.set("text_input", "Label of x", "Budget").set("text_input", "Unit of x", "$")
    assert "**Budget** from $1.68 to $8.20" in page.text
    assert page.set("checkbox", "Effects", False).workspace.project.report.left_out == ("effects",)
    page.workspace.undo()
    page.workspace.undo()
    assert "**Budget** from 1.68 to 8.2" in page.run().text


def test_a_kept_model_that_gives_a_row_away_holds_back_the_report_that_has_it(app):
    workspace = app.load(frame()[["y", "x", "shop"]], "y").workspace
    workspace.apply(workspace.project.keep_model(), "Keep")
    workspace.apply(workspace.study.switched("shop", False), "shop off")
    assert not any(downloads(app.visit("report")).values())
    assert all(downloads(app.set("checkbox", "Models side by side", False)).values())


def test_only_the_model_file_waits_for_the_effects_of_small_groups(app):
    rows = frame()[["y", "x"]].assign(firm=[f"f{at // 3}" for at in range(120)])
    app.load(rows, "y", Recipe().with_preparing(absorb=("firm",))).visit("report")
    assert all(downloads(app).values())
    assert not any(downloads(app.set("selectbox", "Hand over", "Model file")).values())
    assert "means of 40 levels" in app.text


def test_the_code_says_which_databases_were_run_and_waits_for_rare_rows(app):
    workspace = app.load(frame()[["y", "x", "shop"]], "y").workspace
    assert not any(downloads(app.visit("report").set("selectbox", "Hand over", "SQL or Python")).values())
    workspace.apply(workspace.study.switched("shop", False), "shop off")
    assert list(downloads(app.run()).values()) == [True]
    assert "has not been run" not in app.text
    assert "has not been run on Snowflake" in app.set("selectbox", "Language", "Snowflake").text
    assert "“scores”" in app.set("text_input", "Table name", "scores").text
    assert "standard library" in app.set("selectbox", "Language", "Python").text


def test_models_side_by_side_are_offered_once_there_are_two(page):
    assert "Models side by side" not in page.widget("selectbox", "Hand over").options
    workspace = page.workspace
    workspace.apply(workspace.project.keep_model(), "Keep")
    workspace.apply(workspace.study.switched("x", False), "x off")
    assert set(downloads(page.run().set("selectbox", "Hand over", "Models side by side")).values()) == {True}
    workspace.undo()
    assert page.run().widget("selectbox", "Hand over").value == "Report"


def test_a_row_that_stands_out_by_its_number_is_not_blamed_on_rare_levels(app):
    rows = frame()[["y", "x"]]
    app.load(rows.assign(x=rows.x.mask(rows.index == 3, 1e6)), "y").visit("report")
    assert "wait until you leave such rows out" in app.text and "rare levels" not in app.text
