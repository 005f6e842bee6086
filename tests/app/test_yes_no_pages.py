"""A yes/no target on the pages and in the documents."""

import io
import json
import re
import zipfile

import pytest

import mlr_core as mlr
from mlr_core.choices.recipe import Search
from mlr_core.exports.items import Question
from mlr_core.exports.items.cut_offs import CutOff
from mlr_core.exports.items.drivers import Ranking
from mlr_core.exports.items.effects import EffectPlot
from mlr_core.exports.items.misses import ErrorsByGroup, Standouts
from mlr_core.exports.items.one_case import Contour, Prediction, Waterfall
from mlr_core.exports.items.optimum import Optimum
from mlr_core.exports.items.scenarios import Scenarios
from mlr_core.exports.model_file import model_bytes
from mlr_core.project.file import project_bytes
from mlr_core.samples import churn, startups
from tests.app.wandering import component, settle, wander

OF_LEAST_SQUARES = re.compile(
    r"(?<!McFadden's )(?<!McFadden’s )R²|RMSE|MAE|[Tt]ypical miss|for one case|[Ss]um of squares|ANOVA|"
    r"[Ll]asso|[Bb]est subset|[Aa]ll possible|plane|Box–Cox|\bnan\b|\binf\b"
)
OF_EVENTS = re.compile(r"[Oo]dds|AUC|[Ll]og loss|[Cc]ut-off|[Ll]ogi[st]|[Dd]eviance")


def said(pattern, texts):
    """Where the pattern occurs, with some words around it."""
    return [
        (place, words[max(found.start() - 60, 0) : found.end() + 40])
        for place, words in texts
        for found in pattern.finditer(words)
    ]


@pytest.fixture
def churn_app(app):
    return app.load(churn(500), target="Churn")


def test_no_page_of_a_yes_no_model_speaks_of_least_squares(churn_app):
    workspace = churn_app.workspace
    project = workspace.project.keep_model().keep_scenario({"Months": 5.0}).keep_scenario({"Months": 60.0})
    workspace.apply(project, "keep")
    workspace.apply(workspace.study.switched("Region", False).with_preparing(test_size=0.2), "change")
    texts = dict(wander(churn_app))
    assert len(texts) > 28 and "Odds ratio" in texts["selection / Compare"]
    assert said(OF_LEAST_SQUARES, texts.items()) == []


def test_no_page_of_a_linear_model_speaks_of_odds(app):
    texts = dict(wander(app.load(startups(), target="Profit")))
    assert len(texts) > 26 and "RMSE" in texts["selection / Search"]
    assert said(OF_EVENTS, texts.items()) == []


def test_no_document_of_a_yes_no_model_speaks_of_least_squares():
    model = mlr.Study(churn(500), "Churn", test_size=0.2).model
    case = (("Months", 5.0),)
    items = [
        *(CutOff(), Ranking(), EffectPlot(about="Months"), ErrorsByGroup(by="Region"), Standouts(), Scenarios()),
        *(Prediction(case=case), Waterfall(case=case), Contour(across="Months", up="Monthly bill")),
        *(Question(kind="means", about="Contract"), Question(kind="slopes", about="Months")),
        Optimum(aim=0.1, vary=(("Monthly bill", None, None),)),
    ]
    scenarios = {"New": {"Months": 2}, "Loyal": {"Months": 60}}
    texts = {}
    for style in ("full", "page", "apa"):
        report = mlr.Report(model, style=style, questions=items, scenarios=scenarios, allow_rare_rows=True)
        texts[style] = report.files("r.md")["r.md"].decode().replace("\\", "").replace("*", "")
    with zipfile.ZipFile(io.BytesIO(mlr.Report(model, allow_rare_rows=True).files("r.xlsx")["r.xlsx"])) as book:
        parts = (book.read(name).decode() for name in book.namelist() if "sheet" in name or "Strings" in name)
        texts["workbook"] = re.sub(r"<[^>]+>", " ", " ".join(parts))
    assert "cannot answer" not in texts["full"] and "Odds ratio" in texts["workbook"]
    assert said(OF_LEAST_SQUARES, texts.items()) == []
    first_page = texts["full"].partition("Questions")[0]
    assert "the chance that Churn is “yes” from" in first_page and said(OF_EVENTS, [("", first_page)]) == []


def test_the_likely_target_may_be_yes_or_no_and_one_click_swaps_its_event(app):
    app.load(churn(300)).click("Use “Churn”")
    assert "Logistic regression of the probability that “Churn” is “yes”." in app.text
    before = app.workspace.study.model.estimates
    app.click("Predict “no” instead")
    assert "“Churn” is “no”" in app.text and app.workspace.study.model.estimates == pytest.approx(-before)
    app.set("selectbox", "Target", "Months").set("selectbox", "Target", "Churn")
    assert app.workspace.study.model.event.level == "no"


def test_one_level_of_many_can_be_the_event(churn_app):
    churn_app.set("selectbox", "Target", "Contract")
    assert "It starts with the commonest, “Monthly”" in churn_app.banners[0]
    menu = churn_app.widget("selectbox", "Event")
    churn_app.set("selectbox", "Event", next(option for option in menu.options if option.startswith("Two years")))
    assert churn_app.workspace.study.model.event.level == "Two years"


def test_a_column_of_zeros_and_ones_can_be_fitted_as_a_line_and_stays_one_with_absorbed_effects(app):
    app.load(churn(300).assign(Churn=lambda rows: (rows.Churn == "yes") * 1), target="Churn")
    assert app.set("toggle", "Fit a line", True).workspace.study.family.name == "linear"
    app.workspace.apply(app.workspace.project.but(search=Search(method="best", criterion="cp")), "search")
    assert app.set("toggle", "Fit a line", False).workspace.study.family.name == "logistic"
    assert app.visit("selection").hold(selection_tab="Search").widget("selectbox", "Method").value.startswith("Back")
    app.workspace.apply(app.workspace.recipe.with_preparing(absorb=("Region",)), "absorb")
    assert "With fixed effects the model stays linear" in app.visit("upload").text


def test_selection_has_odds_ratios_and_errors_on_new_rows(churn_app):
    board = component(settle(churn_app.visit("selection")), "switchboard")
    model = churn_app.workspace.study.model
    months = next(term for term in board["terms"] if term["name"] == "Months")
    assert board["texts"]["thead .se"] == "Odds ratio"
    assert float(months["se"]) == pytest.approx(model.coefficients.odds_ratio["Months"], abs=1e-3)
    scores = {score["label"]: score["value"] for score in board["scores"]}
    assert scores["AUC"] == f"{model.prediction_error.auc:.3f}"


def test_the_cut_off_belongs_to_its_event_and_is_saved_with_the_project(churn_app):
    app = churn_app.visit("predict").hold(predict_tab="Where is it wrong?")
    app.set("select_slider", "cut_off", "35%").click("Add to the report")
    assert "A cut-off of 35% flags" in app.text and app.workspace.project.report_questions == [CutOff(at=0.35)]
    saved = project_bytes(app.workspace.project)
    app.workspace.apply(app.workspace.recipe.with_preparing(event="no"), "swap")
    assert "A cut-off of 35%" not in app.run().text
    assert "A cut-off of 35% flags" in app.load(saved, name="work.zip").text


def test_a_goal_is_typed_in_percent(churn_app):
    app = churn_app.visit("predict").hold(predict_tab="What would it take?")
    assert "between 0% and 100%" in app.set("number_input", "goal", 120.0).banners[0]
    app.set("number_input", "goal", 25.0).set("multiselect", "By changing", ["Months"]).click("Find it")
    assert app.workspace.view.seek_result.found.predicted == pytest.approx(0.25, abs=0.005)
    assert "25%" in app.text


def test_a_model_file_predicts_and_explains_without_its_rows(app):
    saved = model_bytes(mlr.Study(churn(500), "Churn").model, allow_rare_rows=True)
    texts = dict(wander(app.load(saved, name="model.json"), ["predict", "report"]))
    assert "the chance that Churn is “yes” from" in texts["report / Drivers"]
    assert said(OF_LEAST_SQUARES, texts.items()) == []


def test_the_table_of_scenarios_leaves_room_for_its_row_names(churn_app):
    churn_app.visit("predict").click("Keep as a scenario")
    [table] = churn_app.at.main.get("dataframe")
    assert table.value.index[0] == "Predicted probability of Churn = yes" and table.value.iloc[0, 0].endswith("%")
    assert json.loads(table.proto.columns)["_index"]["width"] > 250


def test_preprocess_plots_the_share_of_events_against_a_column(churn_app):
    churn_app.visit("preprocess").set("selectbox", "Column to change", "Contract").set("toggle", "against_target", True)
    [dots] = churn_app.charts[0]["data"]
    rows = churn(500)
    assert dots["y"] == pytest.approx((rows.Churn == "yes").groupby(rows.Contract).mean().tolist())


def test_a_line_through_a_target_of_words_has_every_page(churn_app):
    texts = dict(wander(churn_app.set("toggle", "Fit a line", True), ["preprocess", "predict", "report"]))
    assert "Predicted probability of Churn = yes" in texts["predict / One case"]
    assert said(OF_EVENTS, texts.items()) == []
