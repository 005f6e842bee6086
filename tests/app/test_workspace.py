import threading
import weakref

import numpy as np
import pytest

from mlr_app.state.search_job import Job
from mlr_app.state.workspace import CACHED_RESULTS, Workspace
from mlr_core import progress
from mlr_core.choices.recipe import Recipe
from mlr_core.samples import startups

PROFIT = Recipe().with_preparing(target="Profit")


def csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.fixture
def workspace():
    opened = Workspace()
    assert opened.load("startups.csv", csv(startups()), PROFIT)
    return opened


def test_a_refused_change_keeps_the_work_and_says_why(workspace):
    study, history = workspace.study, workspace.history
    assert not workspace.apply(PROFIT.with_preparing(target="Proft"), "Target")
    assert "“Profit”" in workspace.refusal
    assert (workspace.recipe, workspace.study, workspace.history) == (PROFIT, study, history)


def test_a_refused_upload_keeps_the_work_and_can_be_repaired(workspace):
    table, data = workspace.table, csv(startups(rows=30))
    assert not workspace.load("next.csv", data, PROFIT.with_reading(encoding="no such encoding"))
    assert workspace.table is table
    assert workspace.load(workspace.pending.file.name, workspace.pending.file.data, PROFIT)
    assert (len(workspace.table.frame), workspace.pending) == (30, None)


def test_more_terms_than_rows_blocks_neither_target_nor_switch(wide_frame):
    workspace = Workspace()
    assert workspace.load("wide.csv", csv(wide_frame(6, 9)), Recipe().with_preparing(target="y"))
    assert workspace.apply(workspace.recipe.with_modelling(off=("x0",)), "x0 off")


def test_a_switch_keeps_the_table_and_the_factor(workspace):
    table, factor = workspace.table, workspace.study.factor
    workspace.apply(PROFIT.with_modelling(off=("State",)), "State off")
    assert workspace.table is table
    assert workspace.study.factor is factor


def test_results_are_bounded(workspace):
    for key in range(CACHED_RESULTS + 1):
        workspace.cached(key, lambda: "kept")
    assert (workspace.peek(0), workspace.peek(1)) == (None, "kept")


def test_a_result_lasts_exactly_as_long_as_what_it_depends_on(workspace):
    stages = ("reading", "preparing", "modelling")
    for stage in stages:
        workspace.cached("result", lambda: True, stage)

    def held():
        return [stage for stage in stages if workspace.peek("result", stage)]

    workspace.apply(PROFIT.with_modelling(off=("State",)), "State off")
    assert held() == ["reading", "preparing"]
    workspace.apply(PROFIT.with_preparing(target="Administration"), "Target")
    assert held() == ["reading"]
    one_cell_changed = startups()
    one_cell_changed.loc[7, "Profit"] += 1
    workspace.load("startups.csv", csv(one_cell_changed), PROFIT)
    assert held() == []


def test_a_fork_goes_its_own_way(workspace):
    history, twin = workspace.history, workspace.fork()
    twin.apply(twin.project.keep_model(), "Keep")
    twin.view.ranks["State"] = ("Florida",)
    assert (workspace.history, workspace.project.models, workspace.view.ranks) == (history, (), {})


def test_files_that_only_undo_reaches_count_as_held(workspace):
    first = len(workspace.file.data)
    workspace.load("other.csv", csv(startups(rows=20)))
    assert first in workspace.sizes().values()
    workspace.undo()
    workspace.undo()
    assert workspace.file is None and not workspace.is_empty


def test_a_cancelled_job_lets_go_of_its_arrays():
    held, began = [], threading.Event()

    def work():
        held.append(weakref.ref(rows := np.zeros(3)))
        began.set()
        while len(rows):
            progress.pulse()

    job = Job(work, basis=None)
    began.wait()
    job.task.cancel()
    assert job.ends_within(60) and job.result.exception().__traceback__ is None
    for thread in threading.enumerate():
        if thread.name.endswith("(work)"):
            thread.join(1)
    assert held[0]() is None
