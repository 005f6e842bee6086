"""A series on each page, without a browser."""

import pytest

from mlr_core.analysis.advice.steps import effect_of
from mlr_core.analysis.outlook import Planned
from mlr_core.analysis.study import Study
from mlr_core.charts.selection import finding_chart
from mlr_core.explaining import effect
from mlr_core.project import OpenProject, building, load_project, term_edits
from mlr_core.project.file import project_bytes
from mlr_core.samples import weekly_sales
from tests.app.harness import App
from tests.series.tables import monthly, stores, weekly


@pytest.fixture
def app():
    return App().load(weekly(), "sales")


def edit(app, term, label, answer=None):
    opened = app.workspace.opened
    edits = term_edits.for_term(opened, term) if term else term_edits.for_model(opened)
    assert app.workspace.apply(next(each for each in edits if each.label == label).made(answer), label)
    return app.workspace.opened.model.terms


def test_upload_says_that_it_is_a_series_and_preprocess_draws_it(app):
    assert "One row a week, 2022-01-03 to 2023-12-25." in app.visit("upload").text
    assert "set aside" not in app.text
    assert app.visit("preprocess").charts[0]["layout"]["title"]["text"] == "sales over time"


def test_a_table_that_is_no_series_shows_nothing_about_time():
    app = App().load(weekly().drop(columns="week"), "sales")
    assert "Forecast" not in [tab.label for tab in app.visit("predict").at.tabs]
    assert "Add time" not in [each.label for each in term_edits.for_model(app.workspace.opened)]


def test_repeated_dates_become_several_series_and_one_table_again():
    app = App().load(stores(), "sales").visit("upload")
    app.set("toggle", "One series for each store", True)
    assert "for each of 3 series" in app.text
    app.visit("predict").set("selectbox", "forecast_series", "West")
    assert "forecast of sales of “West”" in app.text
    app.visit("upload").set("toggle", "One series for each store", False)
    assert app.workspace.opened.model.design.series is None


def test_the_order_can_be_taken_away_and_given_back(app):
    app.visit("assumptions").hold(assumption_tab="Independence")
    app.set("selectbox", "Order of the rows", "As in the file")
    assert app.workspace.opened.model.design.series is None
    app.workspace.undo()
    assert app.workspace.recipe.preparing.order == "week"


def test_menus_add_change_and_remove_terms_in_time(app):
    assert "adstock(tv)" in edit(app, "tv", "Let it carry over")
    assert "adstock(tv, 0.5)" in edit(app, "adstock(tv)", "Share that carries over", "0.5")
    assert "lag(price, 2)" in edit(app, "price", "Add its lag by", "2")
    assert "lag(price, 3)" in edit(app, "lag(price, 2)", "Periods back", "3")
    assert "trend(week)" in edit(app, None, "Add time", "trend")
    assert "fourier(week, 2)" in edit(app, None, "Add time", "smooth season")
    assert "fourier(week, 1)" in edit(app, "fourier(week, 2)", "Pairs of waves", "1")
    assert "lag(sales, 1)" in edit(app, None, "Add time", "sales 1 week earlier")
    for term in ("trend(week)", "fourier(week, 1)", "lag(sales, 1)", "lag(price, 3)"):
        edit(app, term, "Remove")
    assert sorted(edit(app, "adstock(tv, 0.5)", "Stop carrying over")) == ["price", "tv"]
    assert app.workspace.recipe.preparing.rule("week").role == "auto"


def test_the_dates_card_switches_a_trend_and_a_season():
    app = App().load(monthly(), "y").visit("preprocess").set("selectbox", "Column to change", "month")
    app.set("toggle", "Trend of month", True).set("toggle", "Season of month", True)
    assert app.workspace.opened.model.terms == ["trend(month)", "season(month)"]
    app.set("toggle", "Trend of month", False)
    assert app.workspace.opened.model.terms == ["season(month)"]


def test_a_model_that_loses_the_back_test_says_so():
    app = App().load(monthly(), "y").visit("predict")
    assert app.banners[0].startswith("The model loses to “same as last season”")


def test_plans_are_kept_compared_renamed_with_their_columns_and_saved(app):
    app.visit("predict").set("number_input", "forecast_periods", 4).click("Keep this plan")
    app.workspace.apply(app.workspace.project.with_forecast(plan=(Planned("price", 8.0),)), "Edit")
    assert "This plan gives about" in app.run().text
    app.workspace.apply(app.workspace.opened.renamed({"price": "cost"}), "Rename")
    assert "Average cost" in app.run().text
    app.click("Add to the report").open("returns")
    assert "each unit of tv brought" in app.text
    reopened = OpenProject().at(load_project(project_bytes(app.workspace.project)))
    assert reopened.project.forecast_question.plan == (Planned("cost", 8.0),)
    assert reopened.project.report_questions == [reopened.project.forecast_question]


def test_a_picture_of_carry_over_stays_within_what_the_data_sustains():
    sales = weekly_sales()
    model = Study(sales, formula="Sales ~ Price + adstock(TV, 0.7)").model
    highest_carried = sales.TV[:156].ewm(alpha=0.3, adjust=False).mean().max()
    card, plot = effect_of(model, model.terms[-1]).lines, effect(model, "TV").table
    assert card.index.max() == pytest.approx(highest_carried, rel=0.01) and plot.value.max() <= card.index.max()
    assert card.to_numpy().max() < 1.1 * sales.Sales.max()


def test_the_line_on_the_model_has_no_formula_syntax():
    app = App().load(weekly_sales(), "Sales")
    app.workspace.apply(building.with_typed(app.workspace.opened, "log(Sales) ~ ns(Price, 2) + adstock(TV)"), "Type")
    for page in ("predict", "assumptions"):
        assert "Sales from Price and TV" in app.visit(page).text


def test_the_card_of_a_trend_has_dates_and_that_of_a_season_plain_words():
    model = Study(weekly_sales(), formula="Sales ~ trend(Week) + fourier(Week, 1)").model
    trend = finding_chart(effect_of(model, "trend(Week)")).data[0]
    assert (trend.mode, str(trend.x[0])[:10], trend.text[0]) == ("lines", "2023-01-02", "2023-01-02")
    assert effect_of(model, "fourier(Week, 1)").along == "time of year"


def test_the_dates_of_one_series_are_not_offered_as_fixed_effects(app):
    edits = [each for each in term_edits.for_model(app.workspace.opened) if each.label == "Fixed effects for"]
    assert not any("week" in each.choices for each in edits)
