"""The Rows tab: the ledger of what became of every source row, and rows left out by hand."""

from pathlib import PurePath

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import copies, data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import facts
from mlr_core.analysis.exploring import row_numbers
from mlr_core.base import text
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.exports import tables

STATUSES = ("used", "filled", "held out", "dropped")


def render(workspace: Workspace) -> None:
    """Draw the Rows tab: each source row with its status, for all rows or for those of one status."""
    ledger = workspace.prepared.ledger
    counts = ledger.status.value_counts()
    rows_by_status = {"all": len(ledger)} | {status: int(counts[status]) for status in STATUSES if counts.get(status)}
    view = workspace.view.rows if workspace.view.rows in rows_by_status else "all"
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        widgets.bound(
            st.segmented_control,
            "Show",
            view,
            workspace.view.setter("rows"),
            options=list(rows_by_status),
            format_func=lambda status: f"{status.capitalize()} · {rows_by_status[status]:,}",
            required=True,
        )
        _exclusion_box(workspace)
        copies.keep_button(workspace)
        name = f"{PurePath(workspace.opened.rows.name).stem}-ledger.csv"
        ui.download("Ledger (CSV)", lambda: tables.csv_bytes(ledger.reset_index()), name)
    if dropped := workspace.prepared.counts.dropped:
        most_first = sorted(dropped.items(), key=lambda pair: -pair[1])
        reasons = (f"{reason} ({rows:,})" for reason, rows in most_first)
        ui.write(f"Dropped: {text.listing(reasons, most=5)}.")
    shown = ledger if view == "all" else ledger[ledger.status == view]
    cells = facts.table(workspace).frame[facts.names(workspace)]
    data_grid.show(cells, "ledger", 425, shown.rename(columns=str.capitalize))
    ui.caption(
        "Cells are as they were read: the data is never altered. The first data row is 1; filled rows are in use."
    )


def _exclusion_box(workspace: Workspace) -> None:
    """Draw the box in which the user lists rows to exclude."""

    def change(typed: str) -> Recipe:
        rows = row_numbers.parse(typed, len(workspace.opened.rows.frame))
        return editing.with_excluded(workspace.recipe, rows, workspace.opened.rows.digest)

    excluded = row_numbers.as_text(workspace.prepared.rules.excluded)
    widgets.text_box("Rows to exclude by hand", excluded, change, placeholder="3, 7, 10-12", undo="Exclude rows")
