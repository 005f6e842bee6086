"""Compare models: those that the user kept, as a paper's table and as a coefficient plot."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import prediction_error
from mlr_core.analysis.model import Model
from mlr_core.choices.recipe import Recipe
from mlr_core.comparing.compared import ComparedModels
from mlr_core.comparing.paper_table import ModelsTableLayout
from mlr_core.project import Project

_OPTIONS = {
    "intervals": "Intervals",
    "standardised": "Standardised",
    "apa": "APA 7",
    "same_rows": "Shared rows",
}
_MOST_BESIDE_THE_CHART = 3


def compared(workspace: Workspace) -> ComparedModels:
    """Return the kept models and the current one side by side, laid out as the project says."""
    project = workspace.project
    options = project.report
    recipes = project.compared_recipes

    def fitted() -> ComparedModels:
        models = {}
        for name, recipe in recipes.items():
            if model := _model(workspace, recipe):
                models[name] = model
        return ComparedModels(models, options.same_rows)

    comparison = workspace.cached(("side by side", options.same_rows, *recipes.items()), fitted, "preparing")
    comparison = comparison.labelled(project.column_labels)
    comparison.layout = ModelsTableLayout("interval" if options.intervals else "se", options.standardised, options.apa)
    return comparison


def _model(workspace: Workspace, recipe: Recipe) -> Model | None:
    """Return a recipe's model, or None if it cannot be fitted."""
    opening = partial(workspace.opened.at, workspace.project.but(recipe=recipe))
    return workspace.cached(("named", recipe), opening, "preparing").model


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "Compare models": the table's options, the table and the coefficient plot."""
    project = workspace.project
    if len(project.compared_recipes) < 2:
        ui.caption("Keep a model on the Selection page, then change its terms. Each model that you keep is a column.")
        ui.link("selection", "Go to Selection")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        _order_and_names_menu(project)
        for field, label in _OPTIONS.items():
            widgets.toggle(label, getattr(project.report, field), widgets.action(_with_option, field))
    comparison = compared(workspace)
    is_narrow = len(comparison.models) <= _MOST_BESIDE_THE_CHART
    table, chart = st.columns([6, 5], gap="medium") if is_narrow else (st.container(), st.container())
    with table, st.container(key="side_by_side"):
        plain_table.show(comparison.shown_with(prediction_error.of_models(workspace, comparison.measured_models)))
    with chart:
        ui.show_chart(comparison.chart, "models_chart")


def _order_and_names_menu(project: Project) -> None:
    """Draw the menu that renames the kept models and puts them in order."""
    with st.popover("Order and names"), st.container(gap="xsmall"):
        for place, name in enumerate(named.name for named in project.models):
            with st.container(horizontal=True, gap="xsmall"):
                rename = widgets.action(Project.rename_model, name)
                widgets.text_box(f"Name of {name}", name, rename, label_visibility="collapsed", width=220)
                move = widgets.action(Project.move_model_left, name)
                widgets.button("Move left", move, key=f"move {name}", undo=f"Move {name} left", disabled=place == 0)
        if project.model_name is None:
            widgets.button("Keep the current model, to name it", widgets.action(Project.keep_model))


def _with_option(project: Project, field: str, on: bool) -> Project:
    return project.but(report=project.report.but(**{field: on}))
