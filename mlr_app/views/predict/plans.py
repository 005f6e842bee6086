"""The plan of a forecast as a table to edit, and the plans that were kept beside it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid, plain_table
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.outlook import Outlook, Planned
from mlr_core.data.preparing import Input
from mlr_core.explaining import forecasts as words
from mlr_core.project import Project

_HEIGHT = 310
_EDITS = "plan_edits"


def editor(workspace: Workspace, outlook: Outlook, series: str | None) -> None:
    """Draw the inputs of each future period, under a first row that sets an input in all of them."""
    plan = outlook.plan_of(series)
    every = plan.head(1).where(plan.nunique().eq(1).to_frame().T.set_axis(plan.index[:1]))
    table = pd.concat([every.set_axis([f"Every {outlook.calendar.noun}"]), plan]).rename_axis("Plan")
    # The editor holds its own copy of the edits, so each new plan gets a new editor.
    key = f"{_EDITS} {st.session_state.get(_EDITS, 0)} {hash((series, workspace.project.forecast))}"

    def edited() -> Project:
        st.session_state[_EDITS] = st.session_state.get(_EDITS, 0) + 1
        entries = [
            Planned(column, _as_kept(value), plan.index[row - 1] if row else None, series)
            for row, cells in sorted(st.session_state[key]["edited_rows"].items())
            for column, value in cells.items()
            if value is not None
        ]
        project = workspace.project
        return project.with_forecast(plan=project.forecast_question.with_entries(entries).plan)

    st.data_editor(
        table,
        key=key,
        on_change=partial(widgets.attempt, edited, "Edit the plan"),
        disabled=["_index"],
        column_config={name: _column(source) for name, source in outlook.future.inputs.items()},
        **data_grid.grid_options(len(table), _HEIGHT),
    )
    if assumed := words.assumptions_sentence(outlook):
        ui.caption(assumed)
    with st.container(horizontal=True, gap="xsmall"):
        widgets.button("Keep this plan", widgets.action(Project.keep_plan), icon=":material/add:")
        if workspace.project.forecast.plan:
            widgets.button("Start again", lambda: workspace.project.with_forecast(plan=()), type="tertiary")


def _as_kept(value: Any) -> float | str:
    return value if isinstance(value, str) else float(value)


def _column(source: Input) -> Any:
    if source.kind == "category":
        return st.column_config.SelectboxColumn(options=source.choices)
    return st.column_config.DateColumn() if source.kind == "date" else st.column_config.NumberColumn()


def comparison(workspace: Workspace, compared: Mapping[str, Outlook]) -> None:
    """Draw the kept plans side by side, each with the controls that rename, edit and remove it."""
    st.subheader("Plans", anchor=False)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if len(compared) == 1:
            ui.caption("Change the plan to compare it with the one that you kept.")
        else:
            ui.write(" ".join(words.plan_sentences(compared)))
            plain_table.show(words.plans_table(compared))
    with right:
        for plan in workspace.project.forecast.kept:
            _show_controls(plan.name)


def _show_controls(name: str) -> None:
    rename = widgets.action(Project.rename_plan, name)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        widgets.text_box("Name", name, rename, key=f"name of plan {name}", label_visibility="collapsed")
        widgets.button("Edit", widgets.action(Project.use_plan, name), key=f"use plan {name}", undo=f"Edit {name}")
        remove = widgets.action(Project.remove_plan, name)
        widgets.button("Remove", remove, key=f"remove plan {name}", undo=f"Remove {name}", type="tertiary")
