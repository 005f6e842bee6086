"""Background jobs for the results that need a pass over the rows, so that a switch never waits for them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from mlr_app import ui
from mlr_app.state.search_job import Job
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.advice import Suggestion
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.data import capabilities
from mlr_core.validation.review import Review

PATIENCE_SECONDS = 0.05
MOST_SUGGESTIONS = 4


class Arrived(NamedTuple):
    """The background results so far. Each is None while it is on its way, or a text on why it will not come."""

    review: Review | str | None = None
    suggestions: list[Suggestion] | str | None = None

    @property
    def complete(self) -> bool:
        return self.review is not None and self.suggestions is not None


def arrived(workspace: Workspace, study: Study, start: bool = True) -> Arrived:
    """Return the background results for the current model. With `start`, start the jobs for those missing."""
    review = _result(workspace, "review", lambda: Review.of(study.model), start)
    if capabilities.why_not("advice", study):
        return Arrived(review, "")  # the Automatic tab says why
    start = start and review is not None  # the review comes first
    suggestions = _result(workspace, "suggestions", lambda: study.suggest(most=MOST_SUGGESTIONS), start)
    return Arrived(review, suggestions)


def _result(workspace: Workspace, name: str, compute: Callable[[], Any], start: bool) -> Any:
    """Return the result of the job of this name, or None if it has not ended.

    One job of a name runs at a time, however quick the clicks are. The job of an earlier model is cancelled.
    """
    jobs = workspace.view.pending
    basis = workspace.fingerprint()
    job = jobs.get(name)
    if job and job.basis != basis:
        job.task.cancel()
    if start and (job is None or (job.task.cancelled and job.ends_within(PATIENCE_SECONDS))):
        job = Job(lambda: _result_or_refusal(compute), basis)
        jobs[name] = job
    if job is None or job.task.cancelled:
        return None
    patience = PATIENCE_SECONDS if start else 0
    return job.result.result() if job.ends_within(patience) else None


def _result_or_refusal(compute: Callable[[], Any]) -> Any:
    try:
        return compute()
    except MlrError as error:
        return error.sentence


def wait_for(workspace: Workspace, job: Job[Any], words: str) -> None:
    """Hold the place of a job's result with `words`. The frame's bar shows its progress, and cancels it."""
    workspace.activity.follow(job.task)
    with st.container(key="waiting_for_job"):  # frame.js asks for progress while this is on the page
        ui.caption(words)
        _redraw_when_ended(job)


@st.fragment(run_every=0.5)
def _redraw_when_ended(job: Job[Any]) -> None:
    if job.result.done():
        st.rerun()
