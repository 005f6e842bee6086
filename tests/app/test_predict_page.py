import numpy as np
import pytest

import mlr_core as mlr
from mlr_app import ui
from mlr_core import text
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.tables import xlsx_bytes
from mlr_core.recipe import Recipe
from tests.app.harness import as_typed
from tests.shops import shops

SAVE_TAB = "Save or open a model"


def metrics(app):
    return {as_typed(each.label): each.value for each in app.at.metric}


def drop(app, label, name, data):
    [field] = [each for each in app.at.file_uploader if as_typed(each.label).startswith(label)]
    field.upload(name, data)
    return app.run()


def with_formula(app, formula, data=None, **options):
    data = shops() if data is None else data
    return app.load(data, recipe=mlr.Study(data, formula=formula, **options).recipe).visit("predict")


def test_the_form_asks_for_raw_inputs_and_follows_the_model(app):
    with_formula(app, "sales ~ log(area) * town + I(area^2) + rent + month(opened)")
    fields = [each.label for kind in ("number_input", "selectbox", "date_input") for each in app.at.get(kind)]
    assert fields == ["area", "rent", "town", "opened"]
    app.set("number_input", "area", 300.0).set("selectbox", "town", "York")
    app.workspace.apply(app.workspace.study.switched("month(opened)", False), "off")
    case = {"area": 300, "town": "York", "rent": shops().rent.median()}
    expected = app.workspace.study.model.predict(case).iloc[0]
    assert metrics(app.run())["Predicted sales"] == text.number(expected.predicted)
    assert metrics(app)["95% interval for one case"] == f"{text.number(expected.low)} to {text.number(expected.high)}"
    assert len(app.charts[0]["data"][0]["base"]) and not app.at.date_input
    assert "Extrapolation: “area” is 900" in app.set("number_input", "area", 900.0).banners[0]
    assert "does not exist" in app.set("number_input", "area", -1.0).banners[0]


def test_a_log_target_is_a_median_and_a_weighted_case_waits_for_its_weight(app):
    with_formula(app, "log(sales) ~ log(area)", weights="weeks")
    assert "Predicted median sales" in metrics(app) and metrics(app)["95% interval for one case"] == text.NO_NUMBER
    assert " to " in metrics(app.set("number_input", "case weight", 4.0))["95% interval for one case"]


@pytest.mark.parametrize("interval", ["auto", "classical"])
def test_the_form_names_its_interval_and_warns_only_of_a_classical_one_that_fails(app, interval):
    data = shops().assign(sales=lambda frame: frame.area**2 * np.random.default_rng(0).normal(3, 1, len(frame)))
    with_formula(app, "sales ~ area", data, interval=interval)
    words, warnings = ("Calibrated on", 0) if interval == "auto" else ("The classical interval.", 1)
    assert words in app.text and len(app.banners) == warnings


def test_a_cleared_number_gives_no_prediction(app):
    with_formula(app, "sales ~ area + rent").set("number_input", "area", None)
    assert metrics(app)["Predicted sales"] == text.NO_NUMBER and "“area”" in app.banners[0]
    assert app.widget("number_input", "area").value is None
    assert app.click("Keep as a scenario").at.dataframe[0].value.loc["area", "Scenario 1"] == "blank"


def test_scenarios_are_always_the_current_models(app):
    with_formula(app, "sales ~ area + rent").click("Keep as a scenario").set("number_input", "area", 100.0)
    app.click("Keep as a scenario").set("text_input", "name of Scenario 2", "Small")
    app.workspace.apply(app.workspace.study.switched("rent", False), "off")
    table = app.run().at.dataframe[0].value
    assert table.loc["Predicted sales", "Small"] == text.number(
        app.workspace.study.model.predict({"area": 100}).predicted[0]
    )
    assert app.click("load Scenario 1").widget("number_input", "area").value == shops().area.median()
    assert list(app.click("remove Scenario 1").at.dataframe[0].value) == ["Small"]


def test_one_click_holds_out_a_fifth_and_searches_again_without_it(app):
    data = shops(60, seed=2)
    app.load(data, recipe=mlr.Study(data, "sales").select("backward", alpha=0.3).recipe).visit("predict")
    before = app.workspace.study.model.terms
    app.click("Hold out 20% of the rows")
    study = mlr.Study(data, "sales", test_size=0.2)
    model = study.select("backward", alpha=0.3).model
    assert app.workspace.study.model.terms == model.terms != before
    table, expected = app.at.dataframe[0].value, study.holdout(model)
    np.testing.assert_allclose(table[["Actual", "Predicted"]], expected.predictions[["actual", "predicted"]])
    assert metrics(app)["RMSE"] == text.number(expected.rmse) and len(table) == 12 and len(app.charts) == 1


def test_rows_lost_to_terms_that_are_off_are_offered_back(app):
    data = shops()
    data.loc[:9, "noise"] = np.nan
    app.load(data, "sales", Recipe().with_modelling(off=("noise",))).visit("predict")
    assert "10 rows" in app.banners[0]
    assert "Fitted on 240 rows" in app.click("Refit on all 240 rows").text


def test_rows_without_a_target_can_be_predicted(app):
    data = shops()
    data.loc[[4, 8], "sales"] = np.nan
    with_formula(app, "sales ~ area", data).open("predict_tab", "Score a file")
    app.widget("button", "own_rows").click()
    table = app.open("predict_tab", "Score a file").at.dataframe[0].value
    assert table.index.tolist() == [5, 9]
    np.testing.assert_allclose(table.Predicted, app.workspace.study.model.predict(data.loc[[4, 8]]).predicted)


def test_rare_levels_are_named_before_the_download_and_merged_with_a_click(app):
    data = shops()
    data.loc[:5, "town"] = ["Ely"] * 3 + ["Rye"] * 3
    with_formula(app, "sales ~ town", data).open("predict_tab", SAVE_TAB)
    assert "“Ely” and “Rye”" in app.text
    app.click("Merge rare levels").open("predict_tab", SAVE_TAB)
    assert "“Ely”" not in app.text and "town[Other]" in app.workspace.study.model.coefficients.index


@pytest.fixture(scope="module")
def chosen():
    return mlr.Study(mlr.read(shops().to_csv(index=False).encode()), "sales").select("best").model


def test_a_model_without_data_predicts_and_every_other_page_says_what_it_needs(app, chosen):
    assert "cut off" in drop(app.visit("predict"), "Model file", "m.json", model_bytes(chosen)[:300]).banners[0]
    drop(app, "Model file", "m.json", model_bytes(chosen))
    assert "The saved model m.json" in app.text and "Predicted sales" in metrics(app)
    for page in ("preprocess", "assumptions", "selection"):
        assert "its data" in app.visit(page).banners[0]
    for page in ("upload", "report", "learn"):
        app.visit(page)


def test_with_all_candidates_the_selection_page_works_without_data(app, chosen):
    app.workspace.load("m.json", model_bytes(chosen, all_candidates=True))
    app.visit("selection").click("All on")
    assert app.workspace.study.model.terms == list(chosen.fitter.candidates)
    assert app.click("Backward elimination").workspace.study.model.terms == chosen.terms
    assert not app.banners
    for tab in ("Search", "Compare", "Validate"):
        app.open("selection_tab", tab)


def test_data_resumes_or_reruns_an_opened_model(app, chosen):
    drop(app, "Model file", "m.json", model_bytes(chosen))
    drop(app, "To resume", "shops.csv", shops().to_csv(index=False).encode())
    assert "Resumed" in app.text and app.workspace.recipe.modelling == chosen.recipe.modelling
    app.load(shops(seed=1).assign(sales=lambda frame: frame.sales + 30 * frame.noise), name="next.csv")
    drop(app, "Model file", "m.json", model_bytes(chosen)).click("Run its analysis on next.csv")
    assert "New in the model: “noise”" in app.text and "noise" in app.workspace.study.model.terms


ODD = shops(40).rename(columns={"area": "predicted", "staff": "Status", "town": "$x$ <b>", "rent": "scenario"})


@pytest.mark.parametrize(
    "formula",
    [
        "sales ~ 1",
        "sales ~ predicted + Status + `$x$ <b>` + scenario",
        "twice ~ predicted",
        "sqrt(sales) ~ year(opened) - 1",
    ],
)
def test_every_tab_draws_for_an_odd_model(app, formula):
    data = ODD.assign(twice=2 * ODD.predicted)
    with_formula(app, formula, data).click("Keep as a scenario").click("Hold out 20% of the rows")
    assert metrics(app)["Rows compared"] == "8"
    app.open("predict_tab", "Score a file").at.file_uploader[0].upload("new.csv", data.to_csv(index=False).encode())
    assert metrics(app.open("predict_tab", "Score a file"))["Rows compared"] == "40"
    assert not app.open("predict_tab", SAVE_TAB).at.error


def test_a_question_about_a_file_to_score_is_answered_in_place(app):
    with_formula(app, "sales ~ area").hold(predict_tab="Score a file")
    drop(app, "File of new rows", "new.txt", b"area;note\n160.000;a\n120.500;b\n")
    assert "please answer" in app.text and not app.banners
    answer = next(each for each in app.at.button if each.key and each.key.startswith("question"))
    assert "Predicted 2 of 2 rows" in app.click(answer.key).text


def test_a_refused_file_can_be_read_another_way(app):
    book = xlsx_bytes({"Old": shops(30)[["rent", "noise"]], "New": shops(3)[["area"]]})
    with_formula(app, "sales ~ area").open("predict_tab", "Score a file").at.file_uploader[0].upload("new.xlsx", book)
    assert "lacks “area”" in app.open("predict_tab", "Score a file").banners[-1]
    app.widget("selectbox", "Sheet").set_value("New")
    assert "Predicted 3 of 3 rows" in app.open("predict_tab", "Score a file").text


def test_undoing_a_new_file_does_not_ask_for_a_scored_file_that_is_gone(app):
    with_formula(app, "sales ~ area").open("predict_tab", "Score a file")
    app.at.file_uploader[0].upload("new.csv", b"area\n90\n")
    assert "Predicted 1 of 1 row" in app.open("predict_tab", "Score a file").text
    app.load(shops(seed=1), "sales").open("predict_tab", "Score a file").workspace.undo()
    assert "new.csv" not in app.open("predict_tab", "Score a file").text


def test_a_scored_file_too_large_for_a_workbook_is_offered_as_csv_only(app, monkeypatch):
    monkeypatch.setattr(ui, "MOST_WORKBOOK_CELLS", 10)
    with_formula(app, "sales ~ area").open("predict_tab", "Score a file")
    app.at.file_uploader[0].upload("new.csv", b"area\n90\n100\n")
    buttons = app.open("predict_tab", "Score a file").at.main.get("download_button")
    assert {each.label: each.proto.disabled for each in buttons} == {"Download CSV": False, "Download Excel": True}
