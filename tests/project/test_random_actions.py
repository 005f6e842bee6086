"""Seeded random work on a Project. MLR_STRESS=50 runs fifty times as many seeds."""

import math
import os
from random import Random

import pandas as pd
import pytest

from mlr_app.state.workspace import Workspace
from mlr_core.analysis.study import Study
from mlr_core.project import load_project, project_bytes
from mlr_core.reading import read
from tests.project.actions import act
from tests.stress.monkey import Visitor
from tests.stress.views import every_view

TIMES = int(os.environ.get("MLR_STRESS", "1"))


def assert_fresh(workspace):
    project, model = workspace.project, workspace.opened.model
    if model:
        fresh = Study(read(project.file.data, project.recipe.reading), recipe=project.recipe)
        pd.testing.assert_frame_equal(model.coefficients, fresh.model.coefficients)


@pytest.mark.parametrize("seed", range(2 * TIMES))
def test_undo_redo_and_the_file_restore_the_project_exactly(seed):
    random, workspace = Random(seed), Workspace()
    line, at = [workspace.project], 0
    for _ in range(50):
        refused = workspace.pending or workspace.refusal
        print(name := act(random, workspace))
        if name in ("undo", "redo"):
            at = min(at + 1, len(line) - 1) if name == "redo" else at if refused else max(at - 1, 0)
        elif workspace.project != line[at]:
            line, at = [*line[: at + 1], workspace.project], at + 1
        assert workspace.project == line[at]
        assert_fresh(workspace)
        assert not workspace.file or load_project(project_bytes(workspace.project)) == workspace.project
    assert len(line) > 10
    for project in line[at + 1 :] or [line[at]]:
        workspace.redo()
        assert workspace.project == project
    for move, projects in ((workspace.undo, line[-2::-1]), (workspace.redo, line[1:])):
        for project in projects:
            move()
            assert workspace.project == project
    assert_fresh(workspace)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2 * TIMES))
def test_every_page_shows_what_a_new_tab_computes_from_the_saved_project(seed, monkeypatch):
    """The pages are gone through on the way too, so that every cache has something stale to offer."""
    monkeypatch.setattr("mlr_app.components.on_request.UNASKED_SECONDS", math.inf)
    random, used = Random(seed), Visitor()
    workspace = used.workspace
    for actions in (25, 3):
        print([act(random, workspace) for _ in range(actions)])
        while workspace.opened.model is None or len(workspace.project.models) < 2:
            print(act(random, workspace))
        # What is left is how the last change went, which is no part of the Project.
        workspace.study_before, workspace.pending, workspace.refusal, workspace.notes = None, None, None, ()
        seen = every_view(used, downloads=lambda label: False)
    fresh = every_view(Visitor().load(project_bytes(workspace.project)), downloads=lambda label: False)
    assert {("selection", "Validate"), ("selection", "Compare")} <= fresh.keys() == seen.keys()
    for view, shown in fresh.items():
        assert seen[view] == shown, view
