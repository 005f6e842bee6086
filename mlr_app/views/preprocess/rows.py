"""The Rows tab: the ledger of what became of every source row, and rows left out by hand."""

from pathlib import PurePath

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.views.preprocess.bench import Bench
from mlr_core import text
from mlr_core.exploring import row_numbers
from mlr_core.exports import tables
from mlr_core.recipe import Recipe, editing

STATUSES = ("used", "filled", "held out", "dropped")


def render(bench: Bench) -> None:
    ledger = bench.prepared.ledger
    counts = ledger.status.value_counts()
    views = {"all": len(ledger)} | {status: int(counts[status]) for status in STATUSES if counts.get(status)}
    view = bench.recall("rows", "all")
    view = view if view in views else "all"
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        widgets.bound(
            st.segmented_control,
            "Show",
            view,
            lambda status: bench.remember("rows", status),
            options=list(views),
            format_func=lambda status: f"{status.capitalize()} · {views[status]:,}",
            required=True,
        )
        _by_hand(bench)
        name = f"{PurePath(bench.table.name).stem}-ledger.csv"
        ui.download("Ledger (CSV)", lambda: tables.csv_bytes(ledger.reset_index()), name)
    if dropped := bench.prepared.counts.dropped:
        reasons = (f"{reason} ({rows:,})" for reason, rows in sorted(dropped.items(), key=lambda pair: -pair[1]))
        ui.write(f"Dropped: {text.listing(reasons, most=5)}.")
    shown = ledger if view == "all" else ledger[ledger.status == view]
    data_grid.show(bench.table.frame, "ledger", 425, shown.rename(columns=str.capitalize))
    ui.caption(
        "Cells are as they were read: the data is never altered. The first data row is 1; filled rows are in use."
    )


def _by_hand(bench: Bench) -> None:
    def change(typed: str) -> Recipe:
        rows = row_numbers.parse(typed, len(bench.table.frame))
        return bench.checked(editing.with_excluded(bench.recipe, rows, bench.table.digest))

    now = row_numbers.spelled(bench.prepared.rules.excluded)
    widgets.bound(st.text_input, "Rows to exclude by hand", now, change, placeholder="3, 7, 10-12", undo="Exclude rows")
