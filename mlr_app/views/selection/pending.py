"""Background jobs for the results that need a pass over the rows, so that a switch never waits for them."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import streamlit as st

from mlr_app import ui
from mlr_app.state.search_job import Job
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.advice import Suggestion
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.data import capabilities
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.validation.review import Review

PATIENCE_SECONDS = 0.05
MOST_SUGGESTIONS = 4
ERROR = "prediction error"
"""The name of the job that measures the current model's error."""


class Arrived(NamedTuple):
    """The background results so far. Each is None while it is on its way, or a text on why it will not come."""

    review: Review | str | None = None
    suggestions: list[Suggestion] | str | None = None
    error: PredictionError | str | None = None

    @property
    def complete(self) -> bool:
        return self.review is not None and self.suggestions is not None and self.error is not None


def arrived(workspace: Workspace, study: Study, start: bool = True) -> Arrived:
    """Return the background results for the current model. With `start`, start the jobs for those missing."""
    review = result_of(workspace, "review", lambda: Review.of(study.model), start)
    start = start and review is not None  # the review comes first
    suggestions = ""  # without advice, the Automatic tab says why
    if capabilities.supports("advice", study):
        suggestions = result_of(workspace, "suggestions", lambda: study.suggest(most=MOST_SUGGESTIONS), start)
    error = review.error if isinstance(review, Review) else review
    if review is not None and error is None:
        error = prediction_error(workspace, study.model, start)
    return Arrived(review, suggestions, error)


def prediction_error(workspace: Workspace, model: Model, start: bool = True) -> PredictionError | None:
    """Return the current model's error from a background job, or None while it is on its way."""
    error: PredictionError | None = result_of(workspace, ERROR, lambda: model.prediction_error, start)
    return error


def result_of(
    workspace: Workspace, name: str, compute: Callable[[], Any], start: bool = True, basis: Hashable = None
) -> Any:
    """Return the result of the job of this name, or None if it has not ended.

    One job of a name runs at a time, however quick the clicks are. A job with another `basis`, which is by default the
    current model, is cancelled.
    """
    jobs = workspace.view.pending
    basis = basis or workspace.fingerprint()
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


def redraw_when_ended(workspace: Workspace, name: str) -> None:
    """Have the page drawn again once the job of this name has ended. The page stays in use meanwhile."""
    _redraw_when_ended(workspace.view.pending[name])


@st.fragment(run_every=0.5)
def _redraw_when_ended(job: Job[Any]) -> None:
    if job.result.done():
        st.rerun()
