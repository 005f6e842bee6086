"""Blocks and the kept models on the Selection page, and mediation on the Report page."""

import pytest

from mlr_core.choices.recipe import editing
from mlr_core.exports.items.mediation import MediationPaths
from mlr_core.project import building, project_bytes
from tests.exports.kinds_of_model import frame


@pytest.fixture
def kept(app):
    """Two models that both leave out a column with blanks."""
    workspace = app.load(frame()[["y", "x", "g", "holed"]], "y").visit("selection").workspace
    workspace.apply(workspace.study.switched("holed", False), "holed off")
    workspace.apply(workspace.project.keep_model(), "Keep")
    workspace.apply(workspace.study.switched("g", False), "g off")
    return app.hold(selection_tab="Compare").run()


def as_table(page):
    page.workspace.view.comparison = "Regression table"
    return page.run()


def test_kept_models_are_columns_that_can_be_ordered_and_renamed(kept):
    def columns():
        return [trace["name"] for trace in kept.charts[-1]["data"]]

    as_table(kept)
    assert columns() == ["Model A", "Current"]
    kept.click("Keep the current model, to name it").set("text_input", "Name of Model B", "Base")
    kept.at.button(key="move Base").click()
    kept.run()
    assert columns() == ["Base", "Model A"]


def test_the_table_has_its_title_and_the_chosen_stars(kept):
    kept.workspace.apply(kept.workspace.project.with_title("Returns to x"), "Title")
    as_table(kept).set("selectbox", "Stars", "0.10, 0.05, 0.01")
    assert "Returns to x" in kept.text
    assert kept.workspace.project.report.stars == (0.1, 0.05, 0.01)


def test_rows_lost_to_a_column_that_is_off_are_named_and_won_back(kept):
    kept.workspace.apply(kept.workspace.project.keep_model(), "Keep")
    assert "“holed”, switched off, costs every model 14 rows." in kept.run().text
    kept.click("Win back the rows")
    workspace = kept.workspace
    assert "switched off, costs" not in kept.text and workspace.project.model_name == "Model B"
    assert workspace.opened.at(workspace.project.use_model("Model A")).model.n == workspace.opened.model.n == 120


def test_all_models_are_declared_as_planned_at_once(kept):
    kept.click("All were planned in advance")
    assert not any(recipe.modelling.selected for recipe in kept.workspace.project.compared_recipes.values())


def test_blocks_make_the_model_stay_planned_and_follow_their_columns(app):
    page = app.load(frame()[["y", "x", "z", "g", "w"]], "y").visit("selection").hold(selection_tab="Blocks").run()
    workspace = page.workspace
    page.set("multiselect", "Block 1", ["g"]).set("multiselect", "Block 2", ["x"])
    assert workspace.opened.model.terms == ["x", "g"] and workspace.opened.model.selected
    workspace.apply(building.declared_planned(workspace.project), "Planned")
    page.run().set("multiselect", "Block 3", ["w"])
    assert not workspace.opened.model.selected and "Step 3" in page.text
    workspace.apply(editing.with_transform(workspace.recipe, "w", "log"), "Log")
    workspace.apply(editing.renamed(workspace.recipe, {"g": "group"}, workspace.table.kinds), "Rename")
    assert workspace.opened.model.blocks.table.terms.tolist() == [["group"], ["x"], ["log(w)"]]
    page.run().set("multiselect", "Block 1", [])
    assert workspace.recipe.modelling.blocks == (("x",), ("log(w)",))
    workspace.apply(workspace.opened.with_target("z"), "Target")
    assert workspace.recipe.modelling.blocks == ()


def test_a_mediation_is_drawn_and_added_to_the_report(app):
    page = app.load(frame()[["y", "x", "z", "g"]], "y").visit("report").hold(explain_tab="Mediation").run()
    page.set("multiselect", "Mediators", ["z"])
    assert "runs through z" in page.text
    assert page.charts[-1]["layout"]["title"]["text"] == "Effect of x on y through z"
    page.click("Add to the report")
    assert page.workspace.project.report_questions == [MediationPaths(cause="x", through=("z",))]
    project = page.workspace.project
    page.workspace.load("saved.mlr", project_bytes(project))
    assert page.workspace.project.report_questions == project.report_questions
