"""Find a better model: the button, its progress, and the story of what it found."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.search_job import AutoRun
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection.pending import wait_for
from mlr_core.analysis.advice import AutoSelection, plain_recipe
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError, MlrError
from mlr_core.charts.selection import finding_chart
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.data import capabilities
from mlr_core.model.fitting.solver import NO_TARGET
from mlr_core.progress import Cancelled
from mlr_core.project import Project

TITLE = "Find a better model"
NAME = "Automatic"
PATIENCE_SECONDS = 2.5
"""A search that takes longer is no longer the answer to a click: it is offered, never applied."""
_CARDS_ACROSS = 3
_CARDS_ON_A_PAGE = 6
_TRIED = "logs, curves, thresholds, categories and interactions"
_TRIED_ON_A_SERIES = "a trend, seasons, lags, carry-over, logs and curves"
_ABOUT = (
    "“Find a better model” tries {}, and keeps those that cut the error on new rows. Its steps then show here. "
    "The result is an ordinary regression. Locked terms stay, and columns set aside stay out."
)
_BUTTON_PIXELS = 168
"""The button keeps its width under each of its labels, so that those beside it stay where they are."""


def button(workspace: Workspace, study: Study) -> None:
    """Draw the page's main button, which starts the search, or takes the model that it found."""
    if not capabilities.supports("advice", study):
        return
    run = _run_of(workspace)
    selection = _selection_of(run)
    look: dict[str, Any] = {"type": "primary", "width": _BUTTON_PIXELS}
    if selection and _step_in_use(workspace, selection) is None:
        use = partial(_with_final_model, workspace, selection)
        widgets.button("Use the model found", use, undo=TITLE, key="auto_use", **look)
        return
    is_spent = run is not None and (not run.result.done() or bool(selection and selection.proven))
    widgets.button(TITLE, partial(_start, workspace), key="auto_start", disabled=is_spent, **look)


def news(workspace: Workspace) -> str | None:
    """Return what the search found, if that is the current model."""
    if workspace.view.auto is None:
        return None
    selection = _selection_of(_run_of(workspace))
    if selection is None or _step_in_use(workspace, selection) != len(selection.steps):
        return None
    return f"{selection.summary} Its steps are under “{NAME}”, below." if selection.steps else selection.summary


def show(workspace: Workspace) -> None:
    """Draw the Automatic tab: what the search does, its progress, or its result."""
    if (study := workspace.study) is None:
        return
    if reason := capabilities.why_not("advice", study):
        ui.caption(reason)
    elif (run := _run_of(workspace)) is None:
        ui.caption(_ABOUT.format(_TRIED_ON_A_SERIES if study.design.series else _TRIED))
    elif not run.result.done():
        wait_for(workspace, run, "Looking for a better model…")
    elif isinstance(refusal := run.result.exception(), MlrError):
        workspace.view.auto = None
        ui.write(refusal.sentence)
    else:
        _show_result(workspace, run)


def _locks(workspace: Workspace) -> tuple[str, ...]:
    """Return the locked terms as the search will record them: whole terms, with their parts."""
    search = workspace.project.search or workspace.recipe.modelling.search
    study = workspace.study
    if search is None or study is None:
        return ()
    candidates = study.candidates
    locked = [name for name in search.keep if candidates.called(name)]
    return tuple(sorted({candidates[name].whole for name in candidates.with_parts(locked)}))


def _basis(workspace: Workspace) -> Hashable:
    """Return the data and choices that a search's result depends on. Switches and the slider are not among them."""
    locks = _locks(workspace)
    preparing = plain_recipe(workspace.recipe, locks).preparing
    return workspace.fingerprint("reading"), preparing, locks


def _run_of(workspace: Workspace) -> AutoRun | None:
    """Return the current automatic search. One on other rows or columns is dropped, which also stops it."""
    if workspace.view.auto and workspace.view.auto.basis != _basis(workspace):
        workspace.view.auto = None
    return workspace.view.auto


def _selection_of(run: AutoRun | None) -> AutoSelection | None:
    """Return what a search found, or None unless it has ended well."""
    if run is None or not run.result.done() or run.result.exception():
        return None
    selection: AutoSelection = run.result.result()
    return selection


def _step_in_use(workspace: Workspace, selection: AutoSelection) -> int | None:
    """Return the step of the search whose model is the current one, if any."""
    last_first = range(len(selection.steps), -1, -1)
    in_use = (step for step in last_first if _recipe_at(workspace, selection, step) == workspace.recipe)
    return workspace.cached(("automatic step", selection.recipe), lambda: next(in_use, None))


def _start(workspace: Workspace) -> Project | None:
    """Start the search, and return the project with its model if it ends within `PATIENCE_SECONDS`."""
    if workspace.study is None:
        raise ChoiceError(NO_TARGET)
    choices = Search(method="auto", keep=_locks(workspace))
    run = AutoRun(workspace.study, choices, _basis(workspace))
    workspace.view.auto = run
    st.session_state["selection_tab"] = NAME
    if not run.ends_within(PATIENCE_SECONDS):
        return None
    if run.result.exception():  # raised below, to be shown beside the button
        workspace.view.auto = None
    return _with_final_model(workspace, run.result.result())


def _recipe_at(workspace: Workspace, selection: AutoSelection, step: int) -> Recipe:
    """Return the recipe after a step, with the current standard errors and levels, which may be newer."""
    recipe = selection.recipe_at(step)
    term_choices = recipe.modelling.model_dump(include={"off", "by_hand", "each_dummy", "intercept"})
    return recipe.but(modelling=workspace.recipe.modelling.but(**term_choices, search=recipe.modelling.search))


def _project_at(workspace: Workspace, selection: AutoSelection, step: int) -> Project:
    return workspace.project.but(recipe=_recipe_at(workspace, selection, step))


def _with_final_model(workspace: Workspace, selection: AutoSelection) -> Project:
    """Return the project with the search's final model as the current one, and as a named one if there is room."""
    project = _project_at(workspace, selection, len(selection.steps))
    with suppress(LimitError):
        return project.keep_as(NAME, project.recipe)
    return project


def _show_result(workspace: Workspace, run: AutoRun) -> None:
    """Draw a finished search: its summary, its validation, the slider of steps and their cards."""
    selection = run.result.result()
    last_step = len(selection.steps)
    in_use = _step_in_use(workspace, selection)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{text.for_markdown(selection.summary)}**")
        if in_use is None and not selection.proven:
            widgets.button("Search again", partial(_start, workspace), undo=TITLE, key="auto_again")
    if selection.proven:
        _show_validation(workspace, run)
    else:
        ui.caption(selection.ending)
    for note in selection.notes:
        ui.caption(note)
    if in_use is not None and selection.steps:
        go_to = partial(_project_at, workspace, selection)
        widgets.bound(st.slider, "Steps in the model", in_use, go_to, key="auto_step", min_value=0, max_value=last_step)
    _show_steps(run, last_step if in_use is None else in_use)


def _show_validation(workspace: Workspace, run: AutoRun) -> None:
    """Draw the search's cross-validated error, and offer the plain model if that does better."""
    job = run.validation
    if not job.result.done():
        wait_for(workspace, job, "Measuring its error on new rows…")
    elif isinstance(refusal := job.result.exception(), MlrError):
        ui.caption(f"The search could not be run again inside folds. {refusal.sentence}")
    elif isinstance(refusal, Cancelled):
        ui.caption("Comparing it with the plain model was cancelled.")
    else:
        validated = job.result.result()
        ui.write(validated.sentence)
        ui.caption(validated.method)
        plain = plain_recipe(workspace.recipe, run.result.result().search.keep)
        if validated.plain_is_better and plain != workspace.recipe:
            widgets.button("Use the plain model", lambda: workspace.project.but(recipe=plain), key="auto_plain")


def _show_steps(run: AutoRun, in_use: int) -> None:
    """Draw a card for each step of the search. The first `in_use` steps are in the current model."""
    steps = list(enumerate(run.result.result().steps, 1))
    if not steps:
        return
    cards = st.container()
    shown = ui.page_of(steps, _CARDS_ON_A_PAGE, "auto_story")
    for first in range(0, len(shown), _CARDS_ACROSS):
        places = cards.columns(_CARDS_ACROSS, gap="xsmall")
        for place, (number, step) in zip(places, shown[first:], strict=False):
            with place.container(border=True, gap="xsmall", height="stretch"):
                left_out = " :gray-badge[not in the model]" if number > in_use else ""
                st.markdown(f"**{number}\\.** {text.for_markdown(step.reason)}.{left_out}")
                ui.caption(step.change.capitalize())
                ui.show_chart(finding_chart(run.effect(number)), key=f"auto_picture {number}")
    ui.caption(
        "A step's gain is over rows left out of the fit but not of the search, so it is a little optimistic, as the "
        "model's p-values are. Each picture holds the other columns at typical values."
    )
