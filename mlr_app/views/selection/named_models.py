"""Models that the user kept: the way to keep one and go back to it, and all of them side by side."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import models_table, prediction_error, search_runs
from mlr_core.analysis.study import Study
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Recipe
from mlr_core.comparing import tables
from mlr_core.comparing.criteria import compare_criteria
from mlr_core.comparing.every_method import every_method
from mlr_core.comparing.lost_rows import lost_rows, notes_on_lost_rows
from mlr_core.comparing.validated_errors import comparable_errors
from mlr_core.project import OpenProject, Project, building, model_sets

_CRITERIA = "Criteria"
_TABLE = "Regression table"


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
    """Draw the Compare tab: the kept models' criteria or their regression table, and the buttons that change them."""
    project = workspace.project
    view = _CRITERIA
    if len(project.compared_recipes) > 1:
        view = workspace.view.comparison
        with st.container(horizontal=True, gap="small", vertical_alignment="center"):
            options: dict[str, Any] = {
                "options": [_CRITERIA, _TABLE],
                "required": True,
                "label_visibility": "collapsed",
            }
            widgets.bound(st.segmented_control, "Show", view, workspace.view.setter("comparison"), **options)
            if view == _TABLE:
                models_table.menus(project)
            _offers(workspace)
    if view == _TABLE:
        models_table.render(workspace)
    else:
        _show_comparison(workspace)
    with st.container(horizontal=True, gap="xsmall"):
        hint = "Run each method with the settings under Search, and keep what it chooses as a named model."
        widgets.button(
            "Add every method's model", partial(_with_every_method, workspace), help=hint, key="every_method"
        )
        for name in (model.name for model in workspace.project.models):
            remove = widgets.action(Project.remove_model, name)
            widgets.button(f"Remove {name}", remove, icon=":material/close:", type="tertiary")


def _offers(workspace: Workspace) -> None:
    """Draw the buttons that mend all the models at once, where they apply."""
    project = workspace.project
    if _lost_rows(workspace):
        about = "This sets aside, for each model, the columns that it does not use."
        widen = partial(model_sets.all_on_their_rows, workspace.opened)
        widgets.button("Win back the rows", widen, type="tertiary", icon=":material/add:", help=about)
    if model_sets.chosen_by_hand(project):
        about = "Say so if you settled these models before you saw the results. Otherwise p-values are optimistic."
        widgets.button(
            "All were planned in advance", widgets.action(model_sets.all_planned), type="tertiary", help=about
        )


def _lost_rows(workspace: Workspace) -> list[Note]:
    """Return the notes on the rows that columns which are switched off cost the compared models."""
    recipes = workspace.project.compared_recipes

    def find() -> list[Note]:
        models = {name: study.model for name, recipe in recipes.items() if (study := _study(workspace, recipe))}
        lost = {name: loss for name, model in models.items() if (loss := lost_rows(model))}
        return notes_on_lost_rows(models, lost)

    return workspace.cached(("lost rows", *recipes.items()), find, "preparing")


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
    family = next(iter(models.values())).family
    shown, notes = (None, [prediction_error.MEASURING]) if errors is None else comparable_errors(models, errors)
    plain_table.show(tables.comparison_table(comparison, shown, project.model_name, family), lead=True)
    for note in (*notes, *_lost_rows(workspace)):
        ui.caption(note)
    if len(models) > 1:
        any_selected = any(model.selected for model in models.values())
        plain_table.show(tables.partial_f_table(comparison, any_selected, family))


def _study(workspace: Workspace, recipe: Recipe) -> Study | None:
    """Return a recipe's study, or None if its model cannot be fitted."""
    opened = workspace.cached(
        ("named", recipe), lambda: workspace.opened.at(workspace.project.but(recipe=recipe)), "preparing"
    )
    return opened.study if opened.model else None
