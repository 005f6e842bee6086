import pytest

from mlr_core.project import building
from tests.questions.test_experiments import QUADRATIC, runs


def use(app, formula):
    workspace = app.workspace
    workspace.apply(building.with_typed(workspace.opened, formula), "Formula")
    return app.run()


@pytest.fixture
def sought(app):
    """The best output within a cost has been found, and added to the report."""
    use(app.load(runs(), "cost"), "cost ~ time + heat")
    app.workspace.apply(app.workspace.project.keep_model(), "Keep")
    use(app, QUADRATIC).visit("predict").hold(predict_tab="What would it take?")
    app.set("selectbox", "Aim", "The highest prediction").set("multiselect", "By changing", ["time", "heat"])
    app.set("number_input", "cost at most", 68.0).set("toggle", "Stay within the data", True)
    return app.click("Find it").click("Add to the report")


def test_goal_seek_takes_a_limit_on_a_kept_model(sought):
    assert "The predicted cost is then 68," in sought.text
    [item] = sought.workspace.project.report_questions
    assert item.within_data and item.targets == ("cost",)
    assert "The predicted cost" not in sought.set("number_input", "cost at most", 69.0).text


def test_items_are_ordered_and_removed_and_wait_for_a_model_that_answers_them(sought):
    app = sought.hold(predict_tab="Where is it wrong?").click("Add to the report")
    app.visit("report").hold(report_items=True).click("Up item 1")
    assert [item.kind for item in app.workspace.project.report_questions] == ["errors", "optimum"]
    assert "cannot answer" not in app.text
    app.workspace.apply(app.workspace.project.remove_model("Model A"), "Remove")
    assert "It needs a model of “cost”" in app.run().text
    assert "cannot answer" not in app.click("Undo").text
    assert [item.kind for item in app.click("Remove item 0").workspace.project.report_questions] == ["optimum"]


@pytest.mark.parametrize(
    ("view", "kind"), [("Profiler", "prediction"), ("Contributions", "waterfall"), ("Contour", "contour")]
)
def test_each_view_of_one_case_can_be_added(app, view, kind):
    app.load(runs(), "output").visit("predict").set("number_input", "time", 88.0)
    app.workspace.view.case_view = view
    [item] = app.run().click("Add to the report").workspace.project.report_questions
    assert item.kind == kind and ("time", 88.0) in item.case
    assert not app.click("In the report").workspace.project.questions
