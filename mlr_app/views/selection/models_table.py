"""The kept models as a paper's regression table, with its options and its coefficient plot."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import prediction_error
from mlr_app.views.selection.side_by_side import compared
from mlr_core.base import text
from mlr_core.project import Project

_SWITCHES = {
    "intervals": "Intervals",
    "standardised": "Standardised",
    "apa": "APA 7",
    "same_rows": "Shared rows",
}
_STARS: dict[tuple[float, ...], str] = {
    (0.05, 0.01, 0.001): "0.05, 0.01, 0.001",
    (0.1, 0.05, 0.01): "0.10, 0.05, 0.01",
    (0.05, 0.01): "0.05, 0.01",
    (0.05,): "0.05",
    (): "None",
}
_DECIMALS: dict[int | None, str] = {None: "Automatic", **{places: str(places) for places in range(7)}}
_MOST_BESIDE_THE_CHART = 3


def menus(project: Project) -> None:
    """Draw the menus that name and order the table's columns, and set its layout."""
    _order_and_names_menu(project)
    options = project.report
    with st.popover("Layout", type="tertiary"), st.container(gap="xsmall"):
        for field, label in _SWITCHES.items():
            widgets.toggle(label, getattr(options, field), widgets.action(_with_option, field))
        widgets.select("Stars", _STARS, options.stars, widgets.action(_with_option, "stars"))
        widgets.select("Decimals", _DECIMALS, options.decimals, widgets.action(_with_option, "decimals"))


def render(workspace: Workspace) -> None:
    """Draw the regression table beside the coefficient plot."""
    comparison = compared(workspace, titled=True)
    is_narrow = len(comparison.models) <= _MOST_BESIDE_THE_CHART
    place, chart = st.columns([6, 5], gap="medium") if is_narrow else (st.container(), st.container())
    errors = prediction_error.of_models(workspace, comparison.measured_models)
    table = comparison.shown_with(errors)
    with place:
        st.markdown(f"**{text.for_markdown(table.caption)}**")
        with st.container(key="side_by_side"):
            plain_table.show(table)
        ui.notes(comparison.explanations_with(errors), "on this table")
    with chart:
        ui.show_chart(comparison.chart, "models_chart")
        ui.link("report", "Hand it over on Report, as “Models side by side” or “Scripts”")


def _order_and_names_menu(project: Project) -> None:
    """Draw the menu that renames the kept models and puts them in order."""
    with st.popover("Order and names", type="tertiary"), st.container(gap="xsmall"):
        for place, name in enumerate(named.name for named in project.models):
            with st.container(horizontal=True, gap="xsmall"):
                rename = widgets.action(Project.rename_model, name)
                widgets.text_box(f"Name of {name}", name, rename, label_visibility="collapsed", width=220)
                move = widgets.action(Project.move_model_left, name)
                widgets.button("Move left", move, key=f"move {name}", undo=f"Move {name} left", disabled=place == 0)
        if project.model_name is None:
            widgets.button("Keep the current model, to name it", widgets.action(Project.keep_model))


def _with_option(project: Project, field: str, value: object) -> Project:
    return project.but(report=project.report.but(**{field: value}))
