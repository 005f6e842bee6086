import pytest

from mlr_app.views.selection import search_runs
from tests.selection.tables import numbers


@pytest.fixture(autouse=True)
def every_search_is_prompt(monkeypatch):
    monkeypatch.setattr(search_runs, "BLINK_SECONDS", 600)


def opened(app, tab="Search"):
    return app.visit("selection").hold(selection_tab=tab)


def test_a_step_of_the_path_can_become_the_model(app):
    opened(app.load(numbers(), "y"))
    app.click("Run search")
    found = search_runs.latest(app.workspace)
    assert app.workspace.study.model.terms == list(found.terms) and found.summary in app.text
    app.click("Previous")
    assert f"{found.steps[-1].term} (leaves next)" in app.text
    app.click("Use this step")
    assert app.workspace.study.model.terms == list(found.steps[-2].terms)
    assert app.workspace.recipe.modelling.search.steps == len(found.steps) - 1


def test_levels_that_could_cycle_are_refused(app):
    opened(app.load(numbers(), "y"))
    app.set("selectbox", "Method", "Bidirectional")
    app.set("number_input", "Level to enter", 0.2)
    assert "cycle" in app.banners[0]
    assert app.widget("number_input", "Level to enter").value == 0.05


@pytest.mark.parametrize("method", ["Forward selection", "All possible models", "Lasso", "Screening by correlation"])
def test_every_method_honours_a_lock(app, method):
    opened(app.load(numbers(), "y"))
    app.set("selectbox", "Method", method)
    app.set("multiselect", "Lock in", ["x7"])
    app.click("Run search")
    assert {"x0", "x7"} <= set(app.workspace.study.model.terms)
    assert app.workspace.recipe.modelling.search.label.startswith(method)


def test_a_runner_up_can_become_the_model(app):
    opened(app.load(numbers(), "y"))
    app.set("selectbox", "Method", "All possible models")
    app.click("Run search")
    assert "Proven" in app.text and app.charts[0]["layout"]["title"]["text"] == "The best model of each size"
    app.set("selectbox", "Use a model", app.widget("selectbox", "Use a model").options[1])
    assert (
        tuple(app.workspace.study.model.terms) == search_runs.latest(app.workspace, whole=True).subsets.ranking.terms[1]
    )


def test_splitting_dummies_keeps_the_switches(startups_app):
    app, workspace = startups_app, startups_app.workspace
    workspace.apply(workspace.study.switched("State", False), "State off")
    before = workspace.study.model.terms
    opened(app).set("toggle", "Each dummy on its own", True)
    assert workspace.study.model.terms == before
    assert any(name.startswith("State[") for name in workspace.study.terms)


def test_splitting_dummies_does_not_forget_that_the_terms_were_selected(startups_app):
    app, workspace = startups_app, startups_app.workspace
    refitted = workspace.recipe.with_rule("Administration", role="aside").with_modelling(by_hand=True)
    workspace.apply(refitted, "Refit on all rows")
    opened(app).set("toggle", "Each dummy on its own", True)
    assert workspace.study.model.selected


def test_every_methods_result_is_a_named_model(app):
    opened(app.load(numbers(20, 25, effects=(8,)), "y"), "Compare").click("every_method")
    assert "Backward: Backward elimination needs more rows" in app.banners[0]
    assert [each.name for each in app.click("every_method").workspace.project.models] == ["Forward", "Lasso"]
    app.click("Forward")
    assert "x0" in app.workspace.study.model.terms and not app.workspace.recipe.modelling.by_hand
