import numpy as np
import pandas as pd
import pytest
import streamlit as st

import mlr_core as mlr
from mlr_app import ui
from mlr_app.components import data_grid
from mlr_app.views.predict import profiler
from mlr_core.base import text
from mlr_core.choices.recipe import Recipe
from mlr_core.explaining.outcomes import amount
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.tables import xlsx_bytes
from mlr_core.project import project_bytes
from tests.app.harness import as_typed
from tests.shops import shops

SEEK_TAB, WRONG_TAB = "What would it take?", "Where is it wrong?"


def metrics(app):
    """Streamlit's own, and those of the answer."""
    answer = {label: value for label, value, _ in app.profiler["figures"]} if app.profiler else {}
    return answer | {as_typed(each.label): each.value for each in app.at.metric}


def showing(app, view):
    app.workspace.view.case_view = view
    return app.run()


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
    assert metrics(app.run())["Predicted sales"] == text.fixed(expected.predicted, 2)
    assert metrics(app)["95% prediction interval"] == f"{text.number(expected.low)} to {text.number(expected.high)}"
    assert len(showing(app, "Contributions").charts[0]["data"][0]["base"]) and not app.at.date_input
    assert "Extrapolation: “area” is 900" in app.set("number_input", "area", 900.0).profiler["remark"]
    assert "does not exist" in app.set("number_input", "area", -1.0).profiler["remark"]


def test_a_log_target_is_a_median_and_a_weighted_case_waits_for_its_weight(app):
    with_formula(app, "log(sales) ~ log(area)", weights="weeks")
    assert "Predicted median sales" in metrics(app) and metrics(app)["95% prediction interval"] == text.NO_NUMBER
    assert " to " in metrics(app.set("number_input", "case weight", 4.0))["95% prediction interval"]


@pytest.mark.parametrize("interval", ["auto", "classical"])
def test_the_form_names_its_interval_and_warns_only_of_a_classical_one_that_fails(app, interval):
    data = shops().assign(sales=lambda frame: frame.area**2 * np.random.default_rng(0).normal(3, 1, len(frame)))
    with_formula(app, "sales ~ area", data, interval=interval)
    words, warnings = ("Calibrated on", 0) if interval == "auto" else ("The classical interval.", 1)
    assert words in app.profiler["figures"][1][2] and len(app.banners) == warnings


def test_a_cleared_number_gives_no_prediction(app):
    with_formula(app, "sales ~ area + rent").set("number_input", "area", None)
    assert metrics(app)["Predicted sales"] == text.NO_NUMBER and "“area”" in app.profiler["remark"]
    assert app.widget("number_input", "area").value is None
    assert app.click("Keep as a scenario").at.dataframe[0].value.loc["area", "Scenario 1"] == "blank"


def test_scenarios_are_always_the_current_models(app):
    with_formula(app, "sales ~ area + rent").click("Keep as a scenario").set("number_input", "area", 100.0)
    app.click("Keep as a scenario").set("text_input", "name of Scenario 2", "Small")
    app.workspace.apply(app.workspace.study.switched("rent", False), "off")
    table, model = app.run().at.dataframe[0].value, app.workspace.study.model
    assert table.loc["Predicted sales", "Small"] == amount(model.predict({"area": 100}).predicted[0])
    gap = model.difference({}, {"area": 100})
    assert f"Small has {amount(-gap.estimate)} lower predicted sales than Scenario 1" in app.text
    assert f"(95% interval {text.number(-gap.high)} to {text.number(-gap.low)})" in app.text
    assert app.click("load Scenario 1").widget("number_input", "area").value == shops().area.median()
    assert list(app.click("remove Scenario 1").at.dataframe[0].value) == ["Small"]


def test_of_many_inputs_the_weightiest_come_first_and_the_rest_are_folded(app, wide_frame):
    app.load(wide_frame(60, 14).iloc[:, ::-1], "y").visit("predict")
    assert [each.label for each in app.at.number_input][:2] == [each["name"] for each in app.profiler["traces"]][:2]
    assert app.at.number_input[0].label == "x0" and len(app.at.number_input) == 10
    assert len(app.open("more_inputs").at.number_input) == len(app.profiler["traces"]) == 14


def test_a_whole_target_has_no_cents(app):
    data = shops().assign(sales=lambda frame: (100 * frame.sales).round())
    assert "." not in metrics(with_formula(app, "sales ~ area", data))["Predicted sales"]


def test_the_profiler_is_sent_each_points_value_and_answer_on_one_scale():
    model = mlr.Study(shops(), formula="log(sales) ~ area * town + days(opened)").model
    case = model.inputs.as_given(model.inputs.case({"area": 123.4}))
    traces = profiler.traces(model, case, cents=True)["traces"]
    assert len({trace["predicted"][trace["at"]] for trace in traces}) == 1
    for trace in traces:
        assert trace["answers"][-1] == amount(model.predict(case | {trace["name"]: trace["values"][-1]}).predicted[0])
        assert all(0 <= height <= 1000 for height in trace["predicted"])


def test_the_profiler_has_only_the_digits_and_the_hints_that_it_needs():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(-3, 3, 400), "y": rng.normal(size=400), "firm": np.arange(400) % 40})
    sent = profiler.traces(mlr.Study(data, formula="y ~ x | firm", cluster="firm").model, {}, True)
    by_name = {each["name"]: each for each in sent["traces"]}
    assert by_name["x"]["words"][-1] == f"{data.x.max():.4g}"
    assert by_name["firm"]["levels"] == "30 of 40 levels"
    assert "Band" not in sent["hint"]


def test_a_unit_in_a_columns_name_is_not_said_again(app):
    rows = "".join(f"{n % 7}%,{n % 5}%,{n}\n" for n in range(30))
    tab = app.load(f"Discount %,Tax,y\n{rows}".encode(), "y").visit("predict")
    assert [as_typed(each.label) for each in tab.at.number_input] == ["Discount %", "Tax (%)"]


def test_a_contour_has_the_rows_and_a_mark_its_chance(app):
    showing(with_formula(app, "sales ~ area * rent + staff"), "Contour").set("selectbox", "Up", "staff")
    assert [each.get("name") for each in app.charts[0]["data"]] == [None, "Beyond the data", "Rows", "This case"]
    showing(app, "Chance").set("number_input", "mark", 870.0)
    assert f"above 870 is {text.percent(app.workspace.study.model.chance(above=870))}" in app.text


def test_what_it_takes_fills_the_form_and_can_be_kept(app):
    with_formula(app, "sales ~ sqrt(area) + sqrt(staff) + town").hold(predict_tab=SEEK_TAB)
    assert "goal is blank" in app.click("Find it").banners[0]
    app.set("selectbox", "Aim", "The highest prediction").set("multiselect", "By changing", ["area", "staff", "town"])
    app.set("number_input", "budget", 200.0).set("number_input", "seek high staff", 9.0).click("Find it")
    assert app.workspace.project.case_inputs == {"area": pytest.approx(191), "staff": 9, "town": "York"}
    assert "association" in app.text and "staff is at its highest (9)" in app.text
    assert list(app.click("Keep as a scenario").workspace.project.scenario_inputs["Scenario 1"].values())[1] == 9
    assert "contradict" in app.set("text_input", "Conditions", "area >= 300").click("Find it").banners[0]
    assert "association" not in app.text


def test_the_pages_describe_the_model_as_it_is(app):
    assert "from area and rent, with fixed effects for town" in with_formula(app, "sales ~ area + rent | town").text
    assert "with fixed effects for town" in app.visit("assumptions").text
    app.workspace.apply(app.workspace.study.switched("rent", False), "rent: off")
    assert "1 term on" in app.visit("upload").text


def test_an_answer_goes_when_an_input_that_it_held_is_changed(app):
    with_formula(app, "sales ~ area + town").hold(predict_tab=SEEK_TAB)
    app.set("selectbox", "Aim", "The highest prediction").set("multiselect", "By changing", ["area"]).click("Find it")
    assert app.click("Find it").workspace.view.seek_result.found.start["area"] == pytest.approx(shops().area.median())
    app.hold(predict_tab="One case").set("number_input", "area", 100.0)
    assert "association" in app.hold(predict_tab=SEEK_TAB).text
    town = app.hold(predict_tab="One case").widget("selectbox", "town")
    app.set("selectbox", "town", next(each for each in town.options if each != town.value))
    assert "association" not in app.hold(predict_tab=SEEK_TAB).text


def test_errors_are_those_of_the_prediction_error_and_standouts_have_names(app):
    data = shops(60).assign(shop=[f"Shop {row}" for row in range(60)])
    model = with_formula(app, "sales ~ area", data).hold(predict_tab=WRONG_TAB).workspace.study.model
    assert f"typical miss of sales is {text.number(model.leave_one_out.rmse)}" in app.text
    assert "%), where town is" in app.set("selectbox", "Errors by", "town").text
    above, below = (each.value["name"].iloc[0] for each in app.open("misses_tab", "Who stands out?").at.dataframe)
    assert [above, below] == model.standouts("shop")["name"].iloc[[0, -1]].tolist()
    study = with_formula(app, "sales ~ area", data, test_size=0.2).hold(misses_tab="Errors").workspace.study
    assert f"typical miss of sales is {text.number(study.model.prediction_error.rmse)}" in app.text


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
    with_formula(app, "sales ~ town", data).visit("report").set("selectbox", "Hand over", "Model file")
    assert "“Ely” and “Rye”" in app.text
    app.click("Merge rare levels")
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
    assert app.workspace.study.model.terms == list(chosen.pool.candidates)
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
    with_formula(app, formula, data, test_size=0.2).click("Keep as a scenario").open("predict_tab", SEEK_TAB)
    app.hold(predict_tab=WRONG_TAB).open("misses_tab", "Who stands out?").open("misses_tab", "Held-out rows")
    assert metrics(app)["Rows compared"] == "8"
    app.held.clear()
    app.open("predict_tab", "Score a file").at.file_uploader[0].upload("new.csv", data.to_csv(index=False).encode())
    assert metrics(app.open("predict_tab", "Score a file"))["Rows compared"] == "40"
    assert not app.visit("report").set("selectbox", "Hand over", "Model file").at.error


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


def test_what_it_takes_changes_only_the_inputs_that_it_varies(app):
    with_formula(app, "sales ~ area + staff + rent + town").set("number_input", "rent", 12.0)
    app.workspace.apply(app.workspace.study.switched("rent", False), "rent: off")
    app.hold(predict_tab=SEEK_TAB).set("selectbox", "Aim", "The highest prediction")
    app.set("multiselect", "By changing", ["area"]).set("number_input", "seek high area", 90.0).click("Find it")
    assert app.workspace.project.case_inputs == {"rent": 12, "area": 90}
    assert "now holds this answer" in app.text


def test_the_settings_of_goal_seek_and_the_mark_are_undone_and_saved(app):
    showing(with_formula(app, "sales ~ area + staff"), "Chance").set("number_input", "mark", 870.0)
    app.hold(predict_tab=SEEK_TAB).set("number_input", "goal", 900.0)
    app.set("multiselect", "By changing", ["area", "staff"]).set("number_input", "seek low area", 50.0)
    app.set("text_input", "Conditions", "staff <= 5").set("number_input", "budget", 200.0).click("Undo")
    assert app.widget("number_input", "budget").value is None
    saved = project_bytes(app.click("Redo").workspace.project)
    app.workspace.clear()
    app.workspace.load("shops.mlr", saved)
    app.visit("selection").visit("predict")
    assert [app.widget("number_input", key).value for key in ("goal", "seek low area", "budget")] == [900, 50, 200]
    assert app.widget("multiselect", "By changing").value == ["area", "staff"]
    assert (app.widget("text_input", "Conditions").value, app.workspace.project.chance_mark) == ("staff <= 5", 870)


def test_a_column_is_as_wide_as_its_longest_number_however_far_down():
    frame = pd.DataFrame({"Low": [9.0] * 500 + [-1_204_202.0], "town": "York"}).rename_axis("Row")
    config = data_grid.with_widths(frame, {"Low": st.column_config.NumberColumn(format="%,.0f")})
    assert config["Low"]["width"] >= 7 * len("-1,204,202") + 16 and "town" not in config
    assert config["Low"]["type_config"]["format"] == "%,.0f"
