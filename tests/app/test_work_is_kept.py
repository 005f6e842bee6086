"""Ways in which work was once lost, as a user meets them, and the Project's own controls."""

import json
import threading

import numpy as np
import pandas as pd
import pytest

from mlr_app.state import search_job
from mlr_app.state.session import ADDRESS
from mlr_app.state.store import Address
from mlr_app.views.selection import search_runs
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.choices.recipe import Search, editing
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import project_bytes
from mlr_core.samples import SAMPLES, startups
from mlr_core.validation import cross_validate
from tests.app.harness import App, as_typed


def switch_off(app, term):
    app.workspace.apply(app.workspace.study.switched(term, False), f"{term}: off")
    return app.run()


def drop(app, label, name, data):
    next(each for each in app.at.file_uploader if as_typed(each.label).startswith(label)).upload(name, data)
    return app.run()


def test_work_done_while_a_reading_stands_refused_is_kept(startups_app):
    app, workspace = startups_app, startups_app.workspace
    assert "was not read" in app.set("number_input", "Footer rows left out", 50).banners[0]
    workspace.apply(workspace.recipe.with_rule("Administration", missing="median", fence=True), "Fill and fence")
    rules = workspace.recipe.preparing.rules
    app.run().set("number_input", "Footer rows left out", 50).set("number_input", "Footer rows left out", 0)
    assert (workspace.recipe.preparing.rules, workspace.pending) == (rules, None)


@pytest.mark.parametrize("refused", [("number_input", "Footer rows left out", 50), ("selectbox", "Target", "Name")])
def test_undo_straight_after_a_refusal_takes_back_no_good_step(app, refused):
    app.load(startups().assign(Name=[f"Firm {number}" for number in range(50)]), target="Profit")
    app = switch_off(app, "State").set(*refused)
    assert app.banners and "Undo: The change that was refused" in app.text
    assert not app.click("Undo").banners and app.workspace.recipe.modelling.off == ("State",)
    assert app.click("Undo").workspace.recipe.modelling.off == ()


def test_a_column_set_aside_stays_so_through_a_turn_as_the_target(startups_app):
    app, workspace = startups_app, startups_app.workspace
    workspace.apply(editing.with_role(workspace.recipe, "Administration", False), "Set aside")
    before = switch_off(app, "State").workspace.recipe
    app.set("selectbox", "Target", "Administration").set("selectbox", "Target", "R&D Spend")
    assert "Administration" not in workspace.study.terms
    assert app.set("selectbox", "Target", "Profit").workspace.recipe == before


def test_removed_outliers_stay_out_when_a_row_is_excluded_by_hand(app):
    frame = pd.DataFrame({"x": [*range(1, 13), 21.1, 21.2], "y": np.random.default_rng(0).normal(size=14)})
    app.load(frame, "y").visit("preprocess").hold(preprocess_tab="Outliers").click("Remove 2 rows")
    app.hold(preprocess_tab="Rows").set("text_input", "Rows to exclude by hand", "5")
    assert app.workspace.prepared.dropped_rows().index.tolist() == [5, 13, 14]
    assert "rows 13 and 14 joined those excluded by hand" in app.banners[0]


def test_undo_comes_back_to_ones_own_file_after_two_samples(startups_app):
    app = switch_off(startups_app, "State")
    own = app.workspace.project
    app.click(SAMPLES[2].title).click(SAMPLES[0].title)
    assert app.click("Undo").click("Undo").workspace.project == own
    assert app.click("Redo").workspace.file.name == SAMPLES[2].title


def test_a_late_search_is_offered_and_never_applied(startups_app, monkeypatch):
    app, workspace, go_on, search = startups_app, startups_app.workspace, threading.Event(), search_job.search
    monkeypatch.setattr(search_job, "search", lambda *given, **options: go_on.wait() and search(*given, **options))
    monkeypatch.setattr(search_runs, "BLINK_SECONDS", 0)
    assert search_runs.run(workspace, Search(method="best")) is None
    by_hand = switch_off(app.visit("selection"), "R&D Spend").workspace.recipe
    go_on.set()
    workspace.job.result.result()
    assert "still as you left them" in app.hold(selection_tab="Search").text and workspace.recipe == by_hand
    assert app.click("Use this model").workspace.study.model.terms == ["R&D Spend"]


def test_there_is_one_undo(startups_app):
    app = switch_off(startups_app, "State")
    for page in ("selection", "assumptions"):
        assert [each.label for each in app.visit(page).at.button if "Undo" in each.label] == ["Undo"]


@pytest.mark.parametrize("way_in", ["To resume", "Data file"])
def test_scenarios_outlast_adding_data_to_a_model_and_undo_brings_a_removed_one_back(app, way_in):
    app.load(model_bytes(Study(startups(), "Profit").fit()), name="m.json").visit("predict")
    app.set("number_input", "R&D Spend", 9e4).click("Keep as a scenario").visit("upload")
    kept = app.workspace.project.scenario_inputs
    drop(app, way_in, "startups.csv", startups().to_csv(index=False).encode())
    app.set("selectbox", "Target", "Profit").visit("predict").click("remove Scenario 1")
    assert app.click("Undo").workspace.project.scenario_inputs == kept
    assert app.workspace.table is not None and list(app.at.dataframe[0].value) == ["Scenario 1"]


def test_typed_names_and_a_refused_paste_outlast_other_clicks(startups_app):
    app = startups_app.hold(upload_tab="Column names").set("text_area", "names", "one\ntwo")
    app.set("text_area", "Cells", "x,y\n1,2\n3,4,5\n6,7\n").click("Use these cells").click("dismiss_pending")
    app.set("selectbox", "Target", "Administration").visit("selection").visit("upload")
    assert app.widget("text_area", "names").value == "one\ntwo"
    assert app.widget("text_area", "Cells").value.startswith("x,y")
    assert app.set("text_area", "Cells", "x,y\n1,2\n").click("Use these cells").widget("text_area", "Cells").value == ""


def test_a_locked_dummy_outlasts_other_clicks(startups_app):
    app = startups_app.visit("selection").hold(selection_tab="Search").set("toggle", "Each dummy on its own", True)
    app.set("multiselect", "Lock in", ["State[Florida]"]).click("Backward elimination").click("All on")
    app.set("selectbox", "Method", "Forward selection")
    app.workspace.apply(app.workspace.opened.renamed({"State": "Place"}), "Rename")
    assert app.run().widget("multiselect", "Lock in").value == ["Place[Florida]"]
    assert app.set("toggle", "Each dummy on its own", False).widget("multiselect", "Lock in").value == ["Place"]


def test_a_model_is_kept_named_and_gone_back_to_in_a_click_each(startups_app):
    app = startups_app.visit("selection").click("Keep this model").set("text_input", "Name of this model", "All $in$")
    assert len(switch_off(app, "State").click("All $in$").workspace.study.model.terms) == 4
    assert "All $in$: Profit from" in app.visit("predict").text


def test_each_named_model_keeps_its_own_error_and_another_target_has_none(startups_app):
    def rows():
        table = next(each.proto.body for each in app.run().at.main.get("html") if "RMSE" in each.proto.body)
        return {row.split(":")[0].split(">")[-1]: row for row in table.split("<tr>")}

    app, workspace = startups_app.visit("selection").hold(selection_tab="Compare"), startups_app.workspace
    full = text.number(cross_validate(app.click("Keep this model").workspace.study).rmse)
    less = text.number(cross_validate(switch_off(app, "R&D Spend").click("Keep this model").workspace.study).rmse)
    assert "What Model A adds to Model B" in app.text
    app.click("Model A").click("Remove Model A").click("Remove Model B").click("Undo").click("Keep this model")
    assert full in rows()["Model A (current)"] and less in rows()["Model B"]
    workspace.apply(workspace.opened.with_target("Administration"), "Target")
    assert full not in rows()["Model A"] and "“Model A” predicts “Profit”, not “Administration”" in app.text


def test_a_saved_project_opens_in_a_new_tab_with_its_search_and_a_damaged_one_changes_nothing(startups_app):
    author = startups_app.visit("selection").click("Backward elimination").click("Keep this model")
    assert "holds your data" in author.text
    saved = project_bytes(author.workspace.project)
    reader = drop(App(), "Data file", "work.mlr", saved)
    assert "damaged project file" in drop(reader, "Data file", "cut.mlr", saved[:-40]).banners[0]
    assert reader.workspace.project == author.workspace.project
    board = json.loads(json.loads(reader.visit("selection").at.get("bidi_component")[0].proto.json))
    assert "removed, in turn" in board["texts"][".sentence"]


def test_a_new_tab_says_what_another_still_holds_and_can_forget_it(startups_app):
    new = App()
    new.at.session_state[ADDRESS] = Address(startups_app.at.session_state[ADDRESS].browser, "")
    assert "startups.csv" in new.run().text and "None yet" not in new.text
    new.click("Forget my data").click("Forget everything")
    assert startups_app.workspace.is_empty
