"""The cleaned and the dummy-coded table, as files."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from mlr_app import ui
from mlr_app.state.workspace import Workspace
from mlr_core.errors import LimitError
from mlr_core.exploring import cleaned
from mlr_core.exports import tables
from mlr_core.preparing import Prepared


def render(workspace: Workspace) -> None:
    prepared = workspace.prepared
    ui.caption("Every column in its own units, with blanks filled, rare levels merged and dropped rows left out.")
    _offer(workspace, "Cleaned", cleaned.cleaned_table, len(workspace.opened.rows.kinds))
    ui.caption("The same rows as the model sees them: dummies, transforms and added terms, then the target.")
    try:
        cleaned.check_coded_size(prepared)
    except LimitError as error:
        ui.write(str(error))
    else:
        _offer(workspace, "Dummy-coded", cleaned.coded_table, len(prepared.design.columns))


def _offer(workspace: Workspace, title: str, table_of: Callable[[Prepared], pd.DataFrame], width: int) -> None:
    def build(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(table_of(workspace.prepared))

    name = f"{PurePath(workspace.opened.rows.name).stem}-{title.lower()}"
    with st.container(horizontal=True):
        ui.download(f"{title} table (CSV)", partial(build, tables.csv_bytes), f"{name}.csv")
        excel, cells = partial(build, tables.xlsx_bytes), workspace.prepared.counts.read * width
        ui.download_workbook("Excel", excel, f"{name}.xlsx", cells, key=f"{title} workbook")
