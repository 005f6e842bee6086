"""What surrounds the Selection page's table, and arrives after it."""

import json
import threading

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mlr_app.state.search_job import Job
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import pending, switchboard
from mlr_core import Study
from mlr_core.base import text
from mlr_core.choices.recipe import Recipe
from mlr_core.validation import refits
from mlr_core.validation.review import Review
from tests.stress.monkey import Visitor

rng = np.random.default_rng(1)
CONE = pd.DataFrame({"x": rng.integers(1, 11, 300), "z": rng.integers(0, 2, 300)})
CONE["y"] = CONE.x**2 / 2 + CONE.x * rng.normal(size=300)


def board(tab):
    return json.loads(json.loads(tab.at.get("bidi_component")[0].proto.json))


def scores(tab):
    return {each["label"]: each for each in board(tab)["scores"]}


def early(tab, **flips):
    asked = {"flips": [{"term": term, "on": on} for term, on in flips.items()], "opened": [], "brief": False}
    return switchboard.flipped(tab.workspace, asked)


def opened(recipe=None, frame=CONE):
    return Visitor().load(frame, "y", recipe).visit("selection")


def test_the_error_on_new_rows_the_verdicts_and_the_robust_p_are_statsmodels():
    tab, fit = opened(), smf.ols("y ~ x + z", CONE).fit()
    press = np.sum(fit.get_influence().resid_press ** 2)
    assert scores(tab)["RMSE"]["value"] == text.number(np.sqrt(press / 300))
    assert f"Predicted R² {1 - press / fit.centered_tss:.4f}" in board(tab)["texts"][".facts"]
    assert f"Overall F = {text.number(fit.fvalue)}" in board(tab)["texts"][".facts"]
    assert [chip["tone"] for chip in board(tab)["chips"][:2]] == ["fail", "fail"]
    assert board(tab)["terms"][1]["robust"] == f"{fit.get_robustcov_results('HC3').pvalues[2]:.3f}"
    assert "Lack of fit: F(17, 280)" in board(tab)["texts"][".facts"]


def test_a_suggestion_is_taken_and_a_curve_is_one_row():
    tab = opened().act(kind="edit", term="x", label="Fit a curve")
    row = board(tab)["terms"][0]
    assert row["curve"] == sorted(row["curve"]) and row["curve"][12] < 0.4 and "rises" in row["note"]
    before = tab.click("Undo").workspace.study.model.leave_one_out.rmse
    tab.act(kind="suggestion", label=board(tab)["suggestions"][0]["label"])
    assert tab.workspace.study.model.leave_one_out.rmse < 0.9 * before


def test_a_refused_formula_changes_nothing_and_has_its_place():
    tab = opened().act(kind="formula", typed="y ~ x + zz")
    assert (board(tab)["formula"], board(tab)["fault"]["at"]) == ("y ~ x + z", 8) and not tab.banners


def test_a_verdict_opens_its_check():
    assert "Normality" in opened().act(kind="check", name="normality").at.session_state["assumption_tab"]


def test_under_robust_errors_the_estimates_come_first(monkeypatch):
    monkeypatch.setattr(switchboard, "_ROBUST_CELLS_AT_ONCE", 0)
    tab, fit = opened(Recipe().with_modelling(se="hc3")), smf.ols("y ~ x", CONE).fit(cov_type="HC3")
    row = early(tab, z=False)["terms"][0]
    assert (row["estimate"], row["se"], row["p"]) == (text.number(fit.params.x), "…", "…")
    assert board(tab.flip("z", False))["terms"][0]["se"] == text.number(fit.bse.x, 3)


def test_the_early_answer_to_flips_is_the_pages_own_and_changes_nothing():
    tab = opened(frame=CONE.assign(w=rng.normal(size=300)))
    before, answer = tab.workspace.project, early(tab, z=False, w=False)
    assert tab.workspace.project is before
    drawn = board(tab.flip("z", False).flip("w", False))
    assert answer["formula"] == drawn["formula"] == "y ~ x"
    assert answer["texts"][".sentence"] == drawn["texts"][".sentence"]
    for figure in ("estimate", "se", "p"):
        assert [row.get(figure) for row in answer["terms"]] == [row.get(figure) for row in drawn["terms"]]
    answer, drawn = early(tab, x=False), board(tab.flip("x", False))
    assert [row.get("moved") for row in answer["terms"]] == [row.get("moved") for row in drawn["terms"]] != [None] * 3


def test_absorbed_effects_give_the_within_r2():
    tab = opened(Recipe().with_preparing(absorb=("z",)))
    assert scores(tab)["R²"]["change"] == f"within: {tab.workspace.study.model.fit.within_r2:.4f}"
    assert (board(tab)["advice"] + tab.text).count("does not work with absorbed effects") == 1


def test_a_late_review_is_never_shown_for_the_next_model(monkeypatch):
    go, review = threading.Event(), Review.of
    monkeypatch.setattr(pending, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(Review, "of", lambda model: go.wait() and review(model))
    workspace = Workspace()
    workspace.load("cone.csv", CONE.to_csv(index=False).encode(), Recipe().with_preparing(target="y"))
    assert pending.arrived(workspace, workspace.study) == (None, None, None)
    workspace.apply(workspace.study.switched("x", False), "x off")
    go.set()
    workspace.view.pending["review"].result.result()
    assert pending.arrived(workspace, workspace.study, start=False) == (None, None, None)
    monkeypatch.setattr(pending, "PATIENCE_SECONDS", 600)
    found = pending.arrived(workspace, workspace.study).review
    assert found.error.r2 == pytest.approx(workspace.study.model.predicted_r2)


def test_errors_are_clustered_by_two_columns(app):
    panel = CONE.assign(firm=np.arange(300) // 10, year=np.arange(300) % 10)
    tab = app.load(panel, "y").visit("assumptions").hold(error_options=True)
    tab.set("selectbox", "Cluster by", "firm").set("selectbox", "And by", "year")
    assert tab.workspace.recipe.preparing.clusters == ["firm", "year"]
    assert tab.set("selectbox", "Cluster by", "None").workspace.recipe.preparing.second_cluster is None


def test_the_error_of_a_search_is_pending_while_the_verdicts_are_there(app, monkeypatch):
    tab = app.load(CONE, "y").visit("selection")
    go, in_folds = threading.Event(), refits.in_folds
    monkeypatch.setattr(refits, "in_folds", lambda *arguments: go.wait(60) and in_folds(*arguments))
    ends_within = Job.ends_within
    monkeypatch.setattr(Job, "ends_within", lambda job, _: ends_within(job, 0.5))
    try:
        tab.workspace.apply(tab.workspace.study.select("backward").recipe, "search")
        tab.run().workspace.view.pending["review"].result.result()
        miss = scores(tab.run())["RMSE"]
        assert (miss["value"], miss["change"], board(tab)["complete"]) == ("…", "being measured", False)
        assert "pending" not in [chip["tone"] for chip in board(tab)["chips"]]
        assert "Measuring the error on new rows" in tab.open("selection_tab", "Validate").text
        assert Study(CONE, "y").model.prediction_error.measured  # nobody else waits for it
        assert not tab.workspace.view.pending[pending.ERROR].result.done()
    finally:
        go.set()
    error = tab.workspace.view.pending[pending.ERROR].result.result()
    assert scores(tab.run())["RMSE"]["value"] == text.number(error.rmse)


def test_copies_are_dropped_by_a_click_and_brought_back(app):
    rows = CONE.reset_index(drop=True)
    app.load(rows.iloc[[*range(len(rows)), *range(60)]], "y").visit("selection")
    assert "are copies of earlier rows" in app.text
    app.visit("preprocess").click("Drop 60 copied rows")
    assert app.workspace.prepared.counts.dropped == {"a copy of an earlier row": 60}
    app.visit("preprocess").open("preprocess_tab", "Rows").hold(preprocess_tab="Rows").click("Keep copied rows")
    assert app.workspace.prepared.copies == 60


@pytest.mark.parametrize("pairs", [1, 2])
def test_lack_of_fit_is_shown_from_two_degrees_of_pure_error(pairs):
    x = np.array([*range(30), *range(pairs)])
    tab = opened(frame=pd.DataFrame({"x": x, "y": x + np.random.default_rng(0).normal(size=len(x))}))
    assert ("Lack of fit" in board(tab)["texts"][".facts"]) == (pairs == 2)
    assert ("lack_of_fit" in tab.workspace.study.model.report_card.tests) == (pairs == 2)
