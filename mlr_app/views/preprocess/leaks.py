"""Warnings of columns that give the target away or repeat others."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.exploring.leaks import Leak, dependencies, target_leaks
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Recipe, editing

_LONGEST_LABEL = 40


def found_in(workspace: Workspace) -> list[Leak]:
    """Return the sets of columns that give the target away."""
    study = workspace.study
    return workspace.cached("leaks", lambda: target_leaks(study)) if study else []


def repeats(workspace: Workspace) -> list[Note]:
    """Return a note on each column that repeats others."""
    study = workspace.study
    return workspace.cached("dependencies", lambda: dependencies(study)) if study else []


def warn(workspace: Workspace) -> None:
    """Draw the first leak as the page's banner, with a button that sets its columns aside."""
    leaks = found_in(workspace)
    if not leaks:
        return
    columns = leaks[0].columns

    def set_aside() -> Recipe:
        recipe = workspace.recipe
        for column in columns:
            recipe = editing.with_role(recipe, column, False)
        return recipe

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        ui.banner(leaks[0].sentence, "warning")
        names = text.names(columns)
        what = names if len(names) < _LONGEST_LABEL else text.count(len(columns), "column")
        widgets.button(f"Set aside {what}", set_aside)
