"""Every method on the same rows, in one table."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import on_request, plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import search_runs
from mlr_core.validation import compare_methods, compare_methods_seconds


def show(workspace: Workspace) -> None:
    study, choices = ui.require_study(rows=False), search_runs.choices_of(workspace)
    key, seconds = (
        ("methods", choices, search_runs.context(workspace)),
        partial(compare_methods_seconds, study, choices),
    )
    if not (
        found := on_request.result(workspace, key, "Run all methods", seconds, partial(compare_methods, study, choices))
    ):
        return
    if found.selections:
        ui.write(found.sentence)
        plain_table.show(found.shown())
        ui.caption(found.method)
        with st.container(horizontal=True, gap="xsmall"):
            for heading, selection in found.selections.items():
                adopt = partial(search_runs.adopt, workspace, selection)
                widgets.button(f"Use {heading.lower()}", adopt, undo=selection.search.label)
    ui.notes(found.notes, "on these methods")
