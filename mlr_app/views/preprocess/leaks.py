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
    study = workspace.study
    return workspace.cached("leaks", lambda: target_leaks(study)) if study else []


def repeats(workspace: Workspace) -> list[Note]:
    study = workspace.study
    return workspace.cached("dependencies", lambda: dependencies(study)) if study else []


def warn(workspace: Workspace) -> None:
    """The first one as the page's banner, with the way out beside it."""
    if not (found := found_in(workspace)):
        return
    columns = found[0].columns

    def set_aside() -> Recipe:
        recipe = workspace.recipe
        for column in columns:
            recipe = editing.with_role(recipe, column, False)
        return recipe

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        ui.banner(found[0].sentence, "warning")
        names = text.names(columns)
        widgets.button(
            f"Set aside {names if len(names) < _LONGEST_LABEL else text.count(len(columns), 'column')}", set_aside
        )
