import json
import re

import numpy as np
import pandas as pd
import pytest

from mlr_core.base import text
from mlr_core.choices.recipe import editing
from mlr_core.data.preparing.formula import parse_term
from mlr_core.samples import startups

TABS = ["Columns", "Summary", "Blanks", "Outliers", "Correlation", "Rows"]


@pytest.fixture
def frame():
    founded = pd.Timestamp("2001-01-01") + pd.to_timedelta([97 * at + at % 3 * 35 for at in range(50)], unit="D")
    frame = startups().assign(Founded=founded, Floors=[1, 2, 3, 4, 5] * 10)
    frame.loc[[4, 9], "Administration"] = np.nan
    frame.loc[[11, 20], "Marketing Spend"] = [5e6, 3e6]
    return frame


@pytest.fixture
def page(app, frame):
    return app.load(frame, "Profit").visit("preprocess")


def on_tab(page, tab, plots=True):
    return page.hold(preprocess_tab=tab, pairs=plots)


def test_a_number_is_renamed_and_transformed_with_its_square(page):
    page.workspace.apply(
        editing.with_term(page.workspace.recipe, parse_term("I(`R&D Spend`^2)", {"R&D Spend": "number"})), "Square"
    )
    page.set("text_input", "Name", "R&D").set("selectbox", "Transform", "Logarithm")
    assert {"log(R&D)", "I(log(R&D)^2)"} <= set(page.workspace.study.terms)
    page.click("I(log(R&D)^2)").set("toggle", "Use as a predictor", False)
    assert page.workspace.study.terms == ["Administration", "Marketing Spend", "State", "Floors"]


def test_a_category_gets_a_reference_then_ranks_once_the_order_is_whole(page):
    page.set("selectbox", "Column to change", "State").set("selectbox", "Reference level", "Florida")
    assert "State[California]" in page.workspace.study.model.coefficients.index
    page.set("multiselect", "Ranks of State", ["New York"])
    assert "Pick 2 more levels" in page.text and page.workspace.study.model.term_tests.df["State"] == 2
    page.set("multiselect", "Ranks of State", ["New York", "California", "Florida"])
    assert page.workspace.study.model.term_tests.df["State"] == 1


def test_a_suggested_category_and_a_part_of_a_date(page):
    page.set("selectbox", "Column to change", "Floors").click("Make it a category")
    page.set("selectbox", "Column to change", "Founded").set("toggle", "Weekday", True)
    assert page.workspace.study.model.term_tests.df[["Floors", "weekday(Founded)"]].tolist() == [4, 6]


def test_rows_are_filtered_by_picking_and_by_typing(page, frame):
    page.hold(filter=True).set("selectbox", "Keep rows by", "State").set("multiselect", "Levels to keep", ["Florida"])
    page.set("selectbox", "Keep rows by", "Floors").set("number_input", "From", 2)
    kept = ((frame.State == "Florida") & (frame.Floors >= 2)).sum()
    assert f"Keeps {kept} of 50 rows" in page.text and page.workspace.recipe.preparing.where is None
    assert page.click("Apply the filter").workspace.recipe.preparing.where == 'State == "Florida" and Floors >= 2'
    assert page.at.dataframe[0].value.set_index("Column").Details["Floors"].startswith("2 to ")
    assert "did you mean “Floors”" in page.run().set("text_input", "Condition", "Flors > 1").text
    assert page.widget("button", "Apply the filter").disabled


def test_a_column_is_computed_renamed_described_and_removed(page, frame):
    page.hold(compute=True).set("selectbox", "Take", "R&D Spend").set("selectbox", "With", "Floors").click("add_column")
    page.hold(compute=False)
    assert "R&D Spend per Floors" in page.workspace.study.terms
    assert f"Mean {text.number((frame['R&D Spend'] / frame.Floors).mean())}" in page.text
    page.workspace.apply(page.workspace.study.switched("R&D Spend per Floors", False), "off")
    page.workspace.apply(page.workspace.opened.renamed({"R&D Spend per Floors": "ratio", "Floors": "f"}), "rename")
    assert page.workspace.recipe.modelling.off == ("ratio",)
    page.run().click("ratio = `R&D Spend` / f")
    assert not page.workspace.recipe.preparing.compute and "ratio" not in page.workspace.study.terms


def test_the_summary_goes_by_group(page, frame):
    shown = on_tab(page, "Summary").set("selectbox", "By group", "State").at.dataframe[0].value
    medians = shown[shown.Column == "Profit"].Median.tolist()
    assert medians == [text.number(each) for each in frame.groupby("State").Profit.median()]


def test_several_columns_change_at_once(page):
    page.hold(several=True).set("multiselect", "Set aside", ["State", "Administration"])
    page.set("multiselect", "Numbers to use as categories", ["Floors (suggested)"])
    tests = page.workspace.study.model.term_tests
    assert tests.df.to_dict() == {"R&D Spend": 1, "Marketing Spend": 1, "Floors": 4, "days(Founded)": 1}


@pytest.mark.parametrize("target", ["y", None])
def test_a_refused_change_is_explained_and_changes_nothing(app, target):
    page = app.load(pd.DataFrame({"x": [0, 1, 2, 5], "y": [1, 3, 2, 7]}), target).visit("preprocess")
    page.set("selectbox", "Transform", "Logarithm")
    assert "is zero (row 1)" in page.banners[0] and page.widget("selectbox", "Transform").value == "None"


def test_filling_blanks_wins_their_rows_back(page):
    assert "Costs 2 rows" in on_tab(page, "Blanks").text and "optimistic" in page.text
    page.set("selectbox", "Blanks in Administration", "Set the column aside")
    assert "Would cost 2 rows" in page.text
    page.set("selectbox", "Blanks in Administration", "Fill with the median")
    assert page.workspace.study.model.n == 50 and "Administration" in page.workspace.study.terms


def test_outliers_are_listed_and_previewed_before_any_is_removed(page):
    assert on_tab(page, "Outliers").at.dataframe[0].value.Row.tolist() == [12, 21]
    assert re.search(r"Coefficient +With +Without.* Marketing Spend ", page.text)
    assert "Profit" not in page.widget("multiselect", "Columns to fence").value
    assert page.workspace.study.model.n == 48
    page.set("number_input", "Fences, in IQRs", 25.0).click("Remove 1 row")
    assert page.workspace.study.prepared.ledger.reason[12] == "outside the IQR fences of “Marketing Spend”"
    assert page.click("Put them all back").workspace.study.model.n == 48


def test_the_threshold_switches_weak_terms_off_as_a_selection(page):
    on_tab(page, "Correlation", plots=False).set("slider", "Weak below", 0.5).click("Switch off 4 weak terms")
    model = page.workspace.study.model
    assert model.terms == ["R&D Spend"] and model.selected
    assert (model.recipe.modelling.search.method, model.recipe.modelling.search.threshold) == ("correlation", 0.5)


def test_the_bars_follow_the_measure(page, frame):
    page.workspace.view.correlation = "Kendall"
    bars = on_tab(page, "Correlation", plots=False).charts[0]["data"][0]
    rows = frame.dropna()
    assert bars["text"][0] == f"{rows.Profit.corr(rows['R&D Spend'], 'kendall'):+.2f}"


def test_rows_are_excluded_by_hand_and_the_ledger_says_so(page):
    on_tab(page, "Rows").set("text_input", "Rows to exclude by hand", "1, 3-4")
    assert "excluded by hand (3)" in page.text
    assert page.at.dataframe[0].value.iloc[:5, 0].tolist() == ["dropped", "used", "dropped", "dropped", "dropped"]


def test_a_give_away_is_the_banner(app, frame):
    page = app.load(frame.assign(Tax=frame.Profit / 5), "Profit").visit("preprocess")
    assert ["Profit = 5 × Tax, exactly" in banner for banner in page.banners] == [True]
    assert "There is no preview. The fit is exact" in on_tab(page, "Outliers").text
    assert not page.click("Set aside “Tax”").banners and "Tax" not in page.workspace.study.terms


def test_names_reach_every_chart_as_typed(app, frame):
    frame.columns = ["Price ($) vs Cost ($)", "<b>x</b>", "*a*", "Status", "100%", "Row", "Reason"]
    page = app.load(frame, "100%").visit("preprocess")
    for tab in ("Blanks", "Outliers", "Correlation"):
        drawn = json.dumps(on_tab(page, tab).charts)
        assert "&lt;b&gt;x&lt;/b&gt;" in drawn and "<b>" not in drawn and "($)" not in drawn
    assert on_tab(page, "Rows").at.dataframe[0].value.shape == (50, 9)


@pytest.mark.parametrize(
    ("data", "target"),
    [
        (b"y\n1\n2\n4\n", "y"),
        (b"a,b\nu,v\nu,w\nx,v\nx,w\n", None),
        (b"a,b,c,empty,y\n1,5,2,,1\n2,3,9,,2\n4,,1,,5\n", "y"),
        (b"g,y\nu,1\nv,2\nw,4\nu,3\nv,9\nw,5\n", "y"),
        (b"x,y\n1,2\n", None),
    ],
)
def test_every_tab_stands_on_a_bare_table(app, data, target):
    page = app.load(data, target).visit("preprocess")
    for tab in TABS:
        assert not on_tab(page, tab).at.error


def test_too_many_columns_can_be_narrowed_down(app, wide_frame, monkeypatch):
    monkeypatch.setattr("mlr_core.base.limits.MAX_CODED_COLUMNS", 5)
    page = app.load(wide_frame(20, 8)).visit("preprocess")
    assert "limit is 5" in page.banners[0]
    page.widget("multiselect", "Columns to use").set_value(["x0", "x1"])
    page.click("Use only these").visit("upload").set("selectbox", "Target", "y")
    assert page.workspace.study.terms == ["x0", "x1"]


def test_a_dependency_on_the_intercept_goes_with_the_intercept(app):
    data = startups().drop(columns="State").assign(Share=np.linspace(0, 1, 50), Rest=np.linspace(1, 0, 50))
    assert "exactly 1 − Share" in app.load(data, "Profit").visit("preprocess").text
    app.workspace.apply(app.workspace.recipe.with_modelling(intercept=False), "No intercept")
    assert "exactly 1 − Share" not in app.run().text
