import threading

import numpy as np
import pandas as pd
import pytest

from mlr_app import channel
from mlr_app.state import search_job
from mlr_app.views.selection import auto
from mlr_core.analysis.advice import search_automatically
from mlr_core.base.errors import DataError
from mlr_core.choices.recipe import Term, Variable

CURVE = Term.over(Variable(column="x", spline=2))
rng = np.random.default_rng(0)
DATA = pd.DataFrame({"x": rng.uniform(0, 10, 150).round(1), "g": rng.choice(["a", "b"], 150)})
DATA["y"] = (DATA.x - 5) ** 2 + 9 * (DATA.g == "b") - 20 + rng.normal(size=150)


def panel(app):
    return app.load(DATA, "y").visit("selection").hold(selection_tab="Automatic")


@pytest.fixture
def slow_search(monkeypatch):
    """It waits until the test lets it go."""
    go = threading.Event()

    def search(*arguments, **options):
        go.wait()
        return search_automatically(*arguments, **options)

    monkeypatch.setattr(auto, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(search_job, "search", search)
    yield go
    go.set()


def ended(app, job):
    job.result.result()
    return app.run()


def test_a_click_lands_a_named_model_with_its_story_and_a_slider(app, monkeypatch):
    monkeypatch.setattr(auto, "PATIENCE_SECONDS", 600)
    workspace = panel(app).click("auto_start").workspace
    whole = workspace.study.model.terms
    assert workspace.project.model_name == "Automatic" and "“y” follows a curve in “x”" in app.text
    assert "boosted trees" in ended(app, workspace.view.auto.validation).text
    app.set("slider", "auto_step", 1)
    assert workspace.study.model.terms == [each for each in whole if each.startswith("ns(")]
    assert "not in the model" in app.text
    workspace.undo()
    workspace.undo()
    assert workspace.study.model.terms == ["x", "g"] and not workspace.project.models
    assert app.run().click("auto_use").workspace.study.model.terms == whole


def test_a_late_result_is_offered_and_never_applied(app, slow_search):
    workspace = panel(app).click("auto_start").workspace
    workspace.apply(workspace.recipe.with_modelling(se="hc3"), "Errors")
    slow_search.set()
    ended(app, workspace.view.auto)
    assert workspace.study.model.terms == ["x", "g"]
    app.click("auto_use")
    assert (workspace.project.model_name, workspace.recipe.modelling.se) == ("Automatic", "hc3")


def test_cancel_keeps_the_best_so_far(app, slow_search):
    workspace = panel(app).click("auto_start").workspace
    channel.cancel(workspace, None)
    slow_search.set()
    assert "cancelled" in ended(app, workspace.view.auto).text
    assert app.click("auto_use").workspace.study.model.terms


def test_a_result_for_other_rows_is_let_go(app, slow_search):
    workspace = panel(app).click("auto_start").workspace
    workspace.apply(workspace.recipe.with_preparing(where="x > 2"), "Filter")
    assert app.run().widget("button", "auto_start") and workspace.view.auto is None


def test_suggestions_taken_in_turn_leave_the_replaced_term_off(app):
    workspace = app.load(DATA.assign(y=DATA.y + 3 * np.sin(DATA.x * 1.5)), "y").workspace
    workspace.apply(workspace.recipe.with_preparing(extra_terms=(CURVE,)).with_modelling(off=("x",)), "Curve")
    finer = workspace.study.suggest()[0]
    workspace.apply(finer.recipe, finer.label)
    assert workspace.study.model.terms == ["g", finer.term]


def test_the_button_opens_its_tab_and_the_table_says_what_was_found(app, monkeypatch):
    monkeypatch.setattr(auto, "PATIENCE_SECONDS", 600)
    app.load(DATA, "y").visit("selection").open("selection_tab", "Search")
    assert [button.key for button in app.at.button if button.proto.type == "primary"] == ["auto_start"]
    assert "follows a curve" in app.click("auto_start").text
    assert auto.news(app.workspace).startswith("Found a model of y") and app.widget("button", "auto_start").disabled


def test_a_refusal_of_the_search_is_the_pages_banner(app, monkeypatch):
    def refuse(*arguments):
        raise DataError("Too few rows to search.")

    monkeypatch.setattr(search_job, "search", refuse)
    assert panel(app).click("auto_start").banners == ["Too few rows to search."]
    assert not app.widget("button", "auto_start").disabled
