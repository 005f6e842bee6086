"""Models that the user kept: the way to keep one and go back to it, and all of them side by side."""

from dataclasses import replace
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import prediction_error, search_runs
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Recipe
from mlr_core.comparing import tables
from mlr_core.comparing.criteria import compare_criteria
from mlr_core.comparing.every_method import every_method
from mlr_core.comparing.validated_errors import comparable_rmse
from mlr_core.project import OpenProject, Project, building


def bar(workspace: Workspace) -> None:
    """Draw a button for each kept model. The current one is a box with its name, or the button that keeps it."""
    project = workspace.project
    current = project.model_name
    for name in (model.name for model in project.models):
        if name == current:
            box = {"key": f"name of model {name}", "icon": ":material/edit:", "label_visibility": "collapsed"}
            widgets.text_box("Name of this model", name, widgets.action(Project.rename_model, name), width=160, **box)
        else:
            use = widgets.action(Project.use_model, name)
            widgets.button(name, use, key=f"use model {name}", undo=f"Back to {name}", icon=":material/bookmark:")
    if current is None:
        keep = widgets.action(Project.keep_model)
        widgets.button("Keep this model", keep, icon=":material/bookmark_add:", disabled=workspace.opened.model is None)


def render(workspace: Workspace) -> None:
    """Draw the Compare tab: the table of kept models, and the buttons that add and remove them."""
    _show_comparison(workspace)
    with st.container(horizontal=True, gap="xsmall"):
        hint = "Run each method with the settings under Search, and keep what it chooses as a named model."
        widgets.button(
            "Add every method's model", partial(_with_every_method, workspace), help=hint, key="every_method"
        )
        for name in (model.name for model in workspace.project.models):
            remove = widgets.action(Project.remove_model, name)
            widgets.button(f"Remove {name}", remove, icon=":material/close:", type="tertiary")


def _with_every_method(workspace: Workspace) -> OpenProject:
    """Run every selection method, and return the project with each one's choice as a named model."""
    selections, notes = every_method(building.study_of(workspace.opened), search_runs.choices_of(workspace))
    project = workspace.project
    for name, selection in selections.items():
        project = project.keep_as(name, selection.recipe)
    return replace(workspace.opened.at(project), notes=tuple(notes))


def _show_comparison(workspace: Workspace) -> None:
    """Draw the criteria of the current and the kept models, and the partial F tests between them."""
    project = workspace.project
    if not project.models:
        ui.caption("Click “Keep this model” above, then change its terms, rows or target and compare the two here.")
        return
    kept = {named.name: named.recipe for named in project.models}
    current = project.model_name or "Current"
    while project.model_name is None and current in kept:
        current += " (not kept)"
    recipes = {current: project.model_recipe} | kept
    studies = {}
    for name, recipe in recipes.items():
        if study := _study(workspace, recipe):
            studies[name] = study
    if not studies:
        return
    models = {name: study.model for name, study in studies.items()}
    comparison = workspace.cached(("compared", *recipes.items()), partial(compare_criteria, models), "preparing")
    errors = prediction_error.of_models(workspace, models)
    rmse, notes = (None, [prediction_error.MEASURING]) if errors is None else comparable_rmse(models, errors)
    plain_table.show(tables.comparison_table(comparison, rmse, project.model_name), lead=True)
    for note in notes:
        ui.caption(note)
    if len(models) > 1:
        any_selected = any(model.selected for model in models.values())
        plain_table.show(tables.partial_f_table(comparison, any_selected))


def _study(workspace: Workspace, recipe: Recipe) -> Study | None:
    """Return a recipe's study, or None if its model cannot be fitted."""
    opened = workspace.cached(
        ("named", recipe), lambda: workspace.opened.at(workspace.project.but(recipe=recipe)), "preparing"
    )
    return opened.study if opened.model else None
