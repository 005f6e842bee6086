"""The event of a yes/no target, with the ways to change it and to fit a line instead."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.exploring import targets
from mlr_core.analysis.exploring.columns import level_counts
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.data.event import Event
from mlr_core.model.fitting.separation import happening

_LINEAR_HINT = (
    "A linear probability model: its coefficients are changes in probability, but it can predict below 0 or above 1."
)


def choose(workspace: Workspace, study: Study, key: str) -> None:
    """Draw what a yes/no target's model predicts, and its controls. For any other target, draw nothing."""
    event = study.design.event
    if event is None and not _is_line_through_zeros_and_ones(workspace, study):
        return
    choices = study.recipe.preparing
    predicted = event or Event(column=study.target.column, level="1", other="0")
    ui.write(f"{study.family.title} of the probability that {happening(predicted)}.")
    if choices.absorb:
        ui.caption("With fixed effects the model stays linear, so a prediction can fall outside 0 to 1.")
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        _choose_event(workspace, study, predicted, key)
        if not choices.absorb:
            is_linear = not study.family.gives_probabilities
            change = widgets.edit(editing.with_linear_family)
            widgets.toggle("Fit a line", is_linear, change, key=f"{key}_linear", help=_LINEAR_HINT)


def _is_line_through_zeros_and_ones(workspace: Workspace, study: Study) -> bool:
    choices = study.recipe.preparing
    if not (choices.family == "linear" or choices.absorb) or choices.target_transform:
        return False
    column = study.target.column
    return workspace.cached("zeros and ones", lambda: targets.holds_zeros_and_ones(study.table, column), "preparing")


def _choose_event(workspace: Workspace, study: Study, event: Event, key: str) -> None:
    """Draw the button that swaps two levels, or the menu of many."""

    def with_event(level: str | None) -> Recipe:
        return workspace.recipe.with_preparing(event=level)

    if event.other is not None:
        label = f"Predict {text.quoted(event.other)} instead"
        options = {"key": f"{key}_swap", "icon": ":material/swap_horiz:"}
        widgets.button(label, lambda: with_event(event.other), undo=f"Event: {event.other}", **options)
        return
    counts = workspace.cached("target levels", lambda: level_counts(study.table.frame[event.column]), "preparing")
    levels = {level: f"{level} ({text.count(rows, 'row')})" for level, rows in counts.items()}
    widgets.select(
        "Event", levels, event.level, with_event, key=f"{key}_event", label_visibility="collapsed", width=210
    )
