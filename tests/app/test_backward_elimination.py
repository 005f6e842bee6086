"""In the app, backward elimination starts from the model on screen, and validation goes the same way."""

import numpy as np
import pandas as pd
import pytest

from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import search_runs
from mlr_core import Study
from mlr_core.analysis.searching import search
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.exports.model_file import load_model, model_bytes
from mlr_core.project import OpenProject, load_project, project_bytes
from mlr_core.validation.hand_choices import hand_choices
from mlr_core.validation.replay import Replay

random = np.random.default_rng(3)
DATA = pd.DataFrame(random.normal(size=(80, 12))).add_prefix("x")
DATA["y"] = 5 * DATA.x0 + 3 * DATA.x1 + 2 * DATA.x2 + random.normal(size=80)


@pytest.fixture
def workspace():
    opened = Workspace()
    opened.load("data.csv", DATA.to_csv(index=False).encode(), Recipe().with_preparing(target="y"))
    return opened


def flip(workspace, term, on):
    assert workspace.apply(workspace.study.switched(term, on), "flip")


def run(workspace, **choices):
    assert workspace.apply(search_runs.run(workspace, Search(**choices)), "search")
    return workspace.study.model.terms


def test_the_button_brings_back_no_term_that_was_switched_off(app):
    flip(app.load(DATA, "y").workspace, "x0", False)
    app.visit("selection").click("Backward elimination")
    alone = Study(DATA.drop(columns="x0"), "y").select("backward")
    assert app.workspace.study.model.terms == list(alone.terms)
    assert "x0" in app.workspace.study.select("backward").terms
    assert "x0" in app.click("All on").click("Backward elimination").workspace.study.model.terms


def test_validation_searches_without_the_term_in_every_run(workspace):
    flip(workspace, "x0", False)
    run(workspace, alpha=0.3)
    replay = Replay(workspace.study, "A test")
    assert replay.switches == ([], []) and hand_choices(replay) == ["starting the search without “x0”"]
    for start in (0, 20, 40):
        rows = np.arange(start, start + 40)
        alone = Study(DATA.drop(columns="x0").iloc[rows], "y").select("backward", alpha=0.3)
        assert replay.model_from(replay.pool_from_positions(rows)).terms == list(alone.terms)


def test_a_search_that_set_the_switches_is_replayed_first(workspace):
    first = run(workspace, method="forward", alpha=0.5)
    flip(workspace, "x1", False)
    assert set(run(workspace, alpha=0.2)) < set(first) - {"x1"}
    replay = Replay(workspace.study, "A test")
    assert replay.switches == ([], [])
    for start in (0, 20, 40):
        rows = np.arange(start, start + 40)
        forward = Study(DATA.iloc[rows], "y").select("forward", alpha=0.5).terms
        rest = Study(DATA.iloc[rows], "y", terms=[name for name in forward if name != "x1"])
        assert replay.model_from(replay.pool_from_positions(rows)).terms == list(
            rest.select("backward", alpha=0.2).terms
        )


def test_a_second_click_changes_nothing(workspace):
    flip(workspace, "x0", False)
    run(workspace)
    once = workspace.project
    run(workspace)
    assert workspace.project == once


def test_the_record_survives_a_renaming_both_files_and_any_number_of_searches(workspace):
    for turn in range(12):
        flip(workspace, "x1", bool(turn % 2))
        flip(workspace, "x0", False)
        run(workspace)
    workspace.apply(workspace.opened.renamed({"x0": "first", "x1": "second"}), "rename")
    study = OpenProject().at(load_project(project_bytes(workspace.project))).study
    choices = study.recipe.modelling.search
    assert search(study, choices).terms == study.current_terms
    assert "second" in study.model.terms and "first" not in study.model.terms
    assert load_model(model_bytes(study.model, all_candidates=True)).recipe.modelling.search == choices
