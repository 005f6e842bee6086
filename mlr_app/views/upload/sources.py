"""The ways in: a file, pasted cells or a sample."""

from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.base import text
from mlr_core.base.errors import ReadError
from mlr_core.samples import SAMPLES, Sample

FORMATS = "CSV and other text, Excel, ODS, Parquet, SPSS, Stata or SAS, as you saved it, or a saved project."
_SAMPLES_ACROSS = 3
_PASTED = "pasted_cells"


def welcome(workspace: Workspace) -> None:
    """Draw the three ways in as the whole page, for when there is no data yet."""
    left, right = st.columns([3, 2], gap="medium")
    with left:
        st.subheader("Drop a file", anchor=False)
        with st.container(key="drop_zone"):
            _uploader(workspace)
        ui.caption(f"{FORMATS} Title rows, decimal commas and currency signs are fine; you will see how each was read.")
    with right:
        st.subheader("Or paste cells", anchor=False)
        _paste_box(workspace)
    st.subheader("Or try a sample", anchor=False)
    for first in range(0, len(SAMPLES), _SAMPLES_ACROSS):
        for place, sample in zip(st.columns(_SAMPLES_ACROSS, border=True), SAMPLES[first:], strict=False):
            with place, st.container(gap="xsmall"):
                _sample_button(workspace, sample, type="primary" if sample is SAMPLES[0] else "secondary")
                ui.caption(sample.description)


def bar(workspace: Workspace) -> None:
    """Draw the three ways in as one line, for when a file is open."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="source_bar"):
        _uploader(workspace)
        with st.popover("Paste cells", icon=":material/content_paste:"), st.container(width=460):
            _paste_box(workspace)
        with st.popover("Samples", icon=":material/dataset:"), st.container(width=420, gap="xsmall"):
            for sample in SAMPLES:
                _sample_button(workspace, sample)
                ui.caption(sample.description)


def credit(workspace: Workspace) -> str | None:
    """Return the source of the open data if it is a sample, else None."""
    name = workspace.file.name if workspace.file else None
    return next((sample.credit for sample in SAMPLES if sample.title == name), None)


def _uploader(workspace: Workspace) -> None:
    widgets.uploader("Data file", workspace.load, key="data_file", label_visibility="collapsed")


def _sample_button(workspace: Workspace, sample: Sample, **options: str) -> None:
    def load() -> None:
        workspace.load(sample.title, sample.csv(), sample.recipe)

    widgets.button(sample.title, load, width="stretch", wrap=True, **options)


def _paste_box(workspace: Workspace) -> None:
    """Draw the box for pasted cells, and its button. The cells stay in the box until they have been read."""
    hint = "Copy cells in a spreadsheet, with their column names, and paste them here."
    options: dict[str, Any] = {"key": _PASTED, "placeholder": hint, "height": 124, "label_visibility": "collapsed"}
    widgets.bound(st.text_area, "Cells", workspace.view.pasted, partial(_keep_pasted, workspace), **options)
    widgets.button("Use these cells", partial(_load_pasted, workspace))


def _keep_pasted(workspace: Workspace, cells: str) -> None:
    is_open_file = workspace.file is not None and workspace.file.data == cells.encode(errors="replace")
    if not is_open_file:
        workspace.view.pasted = cells


def _load_pasted(workspace: Workspace) -> None:
    cells = st.session_state[_PASTED]
    if not cells.strip():
        raise ReadError(f"Nothing was pasted; paste cells into the box, then press {text.quoted('Use these cells')}.")
    workspace.load("Pasted cells", cells.encode(errors="replace"))
