"""Above the tabs: what is in use, the downloads, and any warning about the columns."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import copies
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import facts, leaks
from mlr_core.analysis.exploring import cleaned
from mlr_core.base import text
from mlr_core.base.errors import LimitError
from mlr_core.choices.recipe import Term
from mlr_core.data.preparing import Prepared
from mlr_core.exports import tables
from mlr_core.reading import Table


def render(workspace: Workspace, prepared: Prepared) -> None:
    """Draw the counts of rows and columns in use, the menu of downloads, and any warning of a leak."""
    counts = prepared.counts
    uses = facts.uses(workspace).values()
    predictors = sum(bool(use.terms) for use in uses)
    aside = sum(use.role == "set aside" for use in uses)
    figures = [
        f"**{counts.used:,}** of {text.count(counts.read, 'row')} in use",
        f"**{counts.test:,}** held out" if counts.test else "",
        f"**{predictors:,}** {'predictor' if predictors == 1 else 'predictors'}",
        f"**{aside:,}** set aside" if aside else "",
        "" if facts.has_blanks(workspace) else "no blanks",
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(" · ".join(filter(None, figures)), width="stretch")
        copies.drop_button(workspace)
        if workspace.study is None:
            ui.link("upload", "Choose the target")
        with st.popover("Download", icon=":material/download:"):
            _downloads(workspace)
    # The slot is always there, so that a warning that comes or goes does not rebuild the tabs.
    with st.container():
        leaks.warn(workspace)


def _downloads(workspace: Workspace) -> None:
    """Draw the downloads of the cleaned table and of the dummy-coded one."""
    prepared = workspace.prepared
    ui.caption("Every column in its own units, with blanks filled, rare levels merged and dropped rows left out.")
    _offer(workspace, "Cleaned", cleaned.cleaned_table, len(workspace.opened.rows.kinds))
    ui.caption("The same rows as the model sees them: dummies, transforms and added terms, then the target.")
    try:
        cleaned.check_coded_size(prepared)
    except LimitError as error:
        ui.write(error.sentence)
    else:
        _offer(workspace, "Dummy-coded", cleaned.coded_table, len(prepared.design.columns))


def _offer(workspace: Workspace, title: str, table_of: Callable[[Prepared], pd.DataFrame], width: int) -> None:
    """Draw the CSV and Excel downloads of one table, which has `width` columns."""

    def build(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(table_of(workspace.prepared))

    name = f"{PurePath(workspace.opened.rows.name).stem}-{title.lower()}"
    with st.container(horizontal=True):
        ui.download(f"{title} table (CSV)", partial(build, tables.csv_bytes), f"{name}.csv")
        excel = partial(build, tables.xlsx_bytes)
        cells = workspace.prepared.counts.read * width
        ui.download_workbook("Excel", excel, f"{name}.xlsx", cells, key=f"{title} workbook")


def choose_fewer_columns(workspace: Workspace, table: Table) -> None:
    """Let the user pick the columns to use, when they cannot all be prepared, as when they are too many."""
    with st.form("fewer_columns", border=False):
        picked = st.multiselect("Columns to use", list(table.kinds), key="columns_to_use")
        if st.form_submit_button("Use only these", type="primary") and picked:
            recipe = workspace.recipe.with_preparing(terms=tuple(map(Term.over, picked)), extra_terms=())
            widgets.attempt(lambda: recipe, f"Use only {text.listing(picked, most=3)}")
            st.rerun()
