"""Find a better model: the button, its progress, and the story of what it found."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.search_job import AutoRun
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection.pending import wait_for
from mlr_core.analysis.advice import AutoSelection, plain_recipe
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
_CARDS_ACROSS, _CARDS_ON_A_PAGE = 3, 6
_ABOUT = (
    "It tries logs, curves, thresholds, categories and interactions, and keeps those that cut the error on new rows. "
    "The result is an ordinary regression. Locked terms stay, and columns set aside stay out."
)


def show(workspace: Workspace) -> None:
    if (study := workspace.study) is None:
        return
    if reason := capabilities.why_not("advice", study):
        ui.caption(reason)
    elif (run := _run_of(workspace)) is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.button(TITLE, partial(_start, workspace), type="primary", key="auto_start")
            ui.caption(_ABOUT)
    elif not run.result.done():
        wait_for(workspace, run, "Looking for a better model…")
    elif isinstance(refusal := run.result.exception(), MlrError):
        workspace.view.auto = None
        ui.write(refusal.sentence)
    else:
        _result(workspace, run)


def _locks(workspace: Workspace) -> tuple[str, ...]:
    """As the search will record them: whole terms, with their parts."""
    search = workspace.project.search or workspace.recipe.modelling.search
    study = workspace.study
    if search is None or study is None:
        return ()
    known = study.candidates
    return tuple(sorted({known[name].whole for name in known.with_parts(filter(known.called, search.keep))}))


def _basis(workspace: Workspace) -> Hashable:
    """What a result holds for. Switches, the slider and the model's own terms are no part of it."""
    choices = plain_recipe(workspace.recipe, locks := _locks(workspace)).preparing
    return workspace.fingerprint("reading"), choices, locks


def _run_of(workspace: Workspace) -> AutoRun | None:
    """A run on other rows or columns is let go, which also stops it."""
    if workspace.view.auto and workspace.view.auto.basis != _basis(workspace):
        workspace.view.auto = None
    return workspace.view.auto


def _start(workspace: Workspace) -> Project | None:
    if workspace.study is None:
        raise ChoiceError(NO_TARGET)
    choices = Search(method="auto", keep=_locks(workspace))
    run = workspace.view.auto = AutoRun(workspace.study, choices, _basis(workspace))
    in_time = run.ends_within(PATIENCE_SECONDS) and not run.result.exception()
    return _landed(workspace, run.result.result()) if in_time else None


def _recipe_at(workspace: Workspace, found: AutoSelection, step: int) -> Recipe:
    """With the errors, levels and the like that are set now, which may be newer than the search."""
    recipe = found.recipe_at(step)
    own = recipe.modelling.model_dump(include={"off", "by_hand", "each_dummy", "intercept"})
    return recipe.but(modelling=workspace.recipe.modelling.but(**own, search=recipe.modelling.search))


def _at_step(workspace: Workspace, found: AutoSelection, step: int) -> Project:
    return workspace.project.but(recipe=_recipe_at(workspace, found, step))


def _landed(workspace: Workspace, found: AutoSelection) -> Project:
    """On the switchboard, and among the named models while there is room."""
    project = _at_step(workspace, found, len(found.steps))
    with suppress(LimitError):
        return project.keep_as(NAME, project.recipe)
    return project


def _result(workspace: Workspace, run: AutoRun) -> None:
    found = run.result.result()
    steps = range(len(found.steps) + 1)
    in_use = next((step for step in steps[::-1] if _recipe_at(workspace, found, step) == workspace.recipe), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{text.for_markdown(found.summary)}**")
        if in_use is None:
            use = partial(_landed, workspace, found)
            widgets.button("Use this model", use, undo=TITLE, type="primary", key="auto_use")
        if not found.proven:
            widgets.button("Search again", partial(_start, workspace), undo=TITLE, key="auto_again")
    if found.proven:
        _validation(workspace, run)
    else:
        ui.caption(found.ending)
    for note in found.notes:
        ui.caption(note)
    if in_use is not None and found.steps:
        go_to = partial(_at_step, workspace, found)
        widgets.bound(st.slider, "Steps in the model", in_use, go_to, key="auto_step", min_value=0, max_value=steps[-1])
    _story(run, steps[-1] if in_use is None else in_use)


def _validation(workspace: Workspace, run: AutoRun) -> None:
    job = run.validation
    if not job.result.done():
        wait_for(workspace, job, "Measuring its error on new rows…")
    elif isinstance(refusal := job.result.exception(), MlrError):
        ui.caption(f"The search could not be run again inside folds. {refusal.sentence}")
    elif isinstance(refusal, Cancelled):
        ui.caption("Measuring its error on new rows was cancelled. Validate measures it too.")
    else:
        validated = job.result.result()
        ui.write(validated.sentence)
        ui.caption(validated.method)
        plain = plain_recipe(workspace.recipe, run.result.result().search.keep)
        if validated.plain_is_better and plain != workspace.recipe:
            widgets.button("Use the plain model", lambda: workspace.project.but(recipe=plain), key="auto_plain")


def _story(run: AutoRun, in_use: int) -> None:
    if not (steps := list(enumerate(run.result.result().steps, 1))):
        return
    cards = st.container()
    shown = ui.page_of(steps, _CARDS_ON_A_PAGE, "auto_story")
    for first in range(0, len(shown), _CARDS_ACROSS):
        places = cards.columns(_CARDS_ACROSS, gap="xsmall")
        for place, (number, step) in zip(places, shown[first:], strict=False):
            with place.container(border=True, gap="xsmall", height="stretch"):
                left_out = " :gray-badge[not in the model]" if number > in_use else ""
                st.markdown(f"**{number}\\.** {text.for_markdown(step.reason)}.{left_out}")
                ui.caption(f"Typical miss {text.number(step.error + step.gain)} → {text.number(step.error)}")
                ui.show_chart(finding_chart(run.effect(number)), key=f"auto_picture {number}")
    ui.caption(
        "A step's miss is over rows left out of the fit but not of the search, so it is a little optimistic, as the "
        "model's p-values are. Each picture holds the other columns at typical values."
    )
