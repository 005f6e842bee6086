"""Every method on the same rows, in one table."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import search_runs
from mlr_app.views.selection.validate import UNASKED_SECONDS
from mlr_core import text
from mlr_core.validation import compare_methods, compare_methods_seconds
from mlr_core.validation.suite import about


def show(workspace: Workspace) -> None:
    study, choices = ui.require_study(rows=False), search_runs.choices_of(workspace)
    key, slot = ("methods", choices, search_runs.context(workspace)), st.empty()
    if workspace.peek(key, "preparing") is None:
        seconds = workspace.cached((*key, "cost"), partial(compare_methods_seconds, study, choices), "preparing")
        if seconds > UNASKED_SECONDS and not slot.button("Run all methods"):
            ui.caption(f"With cross-validation this takes {about(seconds)}.")
            return

    def report(share: float, doing: str) -> None:
        slot.progress(share, text.for_markdown(f"{doing}…"))

    found = workspace.cached(key, partial(compare_methods, study, choices, report), "preparing")
    slot.empty()
    if found.selections:
        ui.write(found.sentence)
        plain_table.show(found.shown())
        ui.caption(found.method)
        with st.container(horizontal=True, gap="xsmall"):
            for heading, selection in found.selections.items():
                adopt = partial(search_runs.adopt, workspace, selection)
                widgets.button(f"Use {heading.lower()}", adopt, undo=selection.search.label)
    ui.notes(found.notes, "on these methods")
