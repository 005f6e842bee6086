"""The views that move a model's inputs, where absorbed effects swallow or share in an interaction."""

import pytest

import mlr_core as mlr
from tests.fitting.test_absorbed_interactions import panel

FORMULAS = [
    "y ~ x + w + treat * post | firm + year",
    "y ~ x + w + treat * C(year) | firm + year",
    "y ~ x + w + firm:year | firm + year",
]


def opened(app, formula):
    return app.load(panel(), recipe=mlr.Study(panel(), formula=formula).recipe)


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_view_of_a_case_and_of_the_model_is_drawn(app, formula):
    opened(app, formula).visit("predict").set("number_input", "x", 6.0).set("selectbox", "year", "2018")
    assert not app.profiler["remark"]
    for view in ("Contributions", "Contour"):
        app.workspace.view.case_view = view
        assert app.run().charts
    assert app.visit("report").open("explain_tab", "Effect plots").charts
    assert "average" in app.open("explain_tab", "Compare groups").text
    assert (
        app.visit("assumptions")
        .hold(assumption_tab="Linearity")
        .click("Regression plane")
        .charts[-1]["data"][0]["type"]
        == "surface"
    )


@pytest.mark.parametrize("formula", FORMULAS)
def test_goal_seek_finds_the_best_firm_and_year_that_can_exist(formula):
    model = mlr.Study(panel(), formula=formula).model
    assert 0 < model.chance(above=28) < 1
    found = model.solve(maximize=True, vary=[name for name in model.inputs if name not in ("x", "w")])
    typical = {name: value for name, value in model.inputs.typical().items() if name in ("x", "w")}
    assert found.predicted == pytest.approx(model.predict(panel(balanced=True).assign(**typical)).predicted.max())


@pytest.mark.parametrize(("formula", "offered"), [("y ~ x + w", True), ("y ~ x + w | firm", False)])
def test_the_lasso_is_offered_only_where_it_can_run(app, formula, offered):
    opened(app, formula).visit("selection").hold(selection_tab="Search")
    assert ("Lasso" in app.widget("selectbox", "Method").options) == offered
