"""The title, the columns' labels and units, and the sections of a report."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.exports.report import SECTIONS, Style
from mlr_core.model import Model
from mlr_core.project import Project

_COLUMNS_ON_A_PAGE = 8
_LONGEST = 120


def sections(workspace: Workspace, style: Style) -> None:
    with st.popover("Sections", type="tertiary"), st.container(gap="xxsmall"):
        for name, title in SECTIONS[style].items():
            ticked = name not in workspace.project.report.left_out
            widgets.bound(st.checkbox, title, ticked, widgets.action(Project.with_section, name), key=f"section {name}")


def labels(workspace: Workspace, model: Model) -> None:
    project, design = workspace.project, model.own_design
    columns = list(dict.fromkeys([model.target.column, *design.modelled, *design.input_of]))
    with st.popover("Title and labels", type="tertiary"), st.container(width=520, gap="xsmall"):
        widgets.text_box("Title", project.title, widgets.action(Project.with_title), max_chars=_LONGEST)
        ui.caption("Sentences, axes and tables use each column's label, and its unit, such as $ or kg.")
        for column in ui.page_of(columns, _COLUMNS_ON_A_PAGE, "labels"):
            own = project.label_of(column)
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.text(column, width=150)
                for field, value, width in (("label", own.label, 240), ("unit", own.unit, 100)):
                    widgets.text_box(
                        f"{field.title()} of {column}",
                        value,
                        widgets.action(_with_field, column, field),
                        key=f"{field} of column {columns.index(column)}",
                        placeholder=field.title(),
                        label_visibility="collapsed",
                        width=width,
                    )


def _with_field(project: Project, column: str, field: str, typed: str) -> Project:
    own = project.label_of(column).but(**{field: typed[:_LONGEST]})
    return project.with_label(column, own.label, own.unit)
