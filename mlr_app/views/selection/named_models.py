"""Models that the user kept: the way to keep one and go back to it, and all of them side by side."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection.validate import UNASKED_SECONDS
from mlr_core import text
from mlr_core.errors import MlrError
from mlr_core.project import Project
from mlr_core.recipe import Recipe
from mlr_core.selection import Comparison, compare
from mlr_core.study import Study
from mlr_core.validation import comparable_rmse, cross_validate, cross_validation_seconds


def bar(workspace: Workspace) -> None:
    """A button for each kept model. The current one is a box with its name, or the button that keeps it."""
    project = workspace.project
    current = project.model_name
    for name in (each.name for each in project.models):
        if name == current:
            rename = partial(widgets.on_project, Project.rename_model, name)
            widgets.text_box(
                "Name of this model",
                name,
                rename,
                key=f"name of model {name}",
                icon=":material/edit:",
                label_visibility="collapsed",
                width=160,
            )
        else:
            use = partial(widgets.on_project, Project.use_model, name)
            widgets.button(name, use, key=f"use model {name}", undo=f"Back to {name}", icon=":material/bookmark:")
    if current is None:
        keep = partial(widgets.on_project, Project.keep_model)
        widgets.button("Keep this model", keep, icon=":material/bookmark_add:", disabled=workspace.opened.model is None)


def show(workspace: Workspace) -> None:
    project = workspace.project
    if not project.models:
        ui.caption("Click “Keep this model” above, then change its terms, rows or target and compare the two here.")
        return
    kept = {each.name: each.recipe for each in project.models}
    current = project.model_name or "Current"
    while project.model_name is None and current in kept:
        current += " (not kept)"
    recipes = {current: project.model_recipe} | kept
    studies = {name: study for name, recipe in recipes.items() if (study := _study(workspace, recipe))}
    if studies:
        models = {name: study.model for name, study in studies.items()}
        comparison = workspace.cached(("compared", *recipes.items()), partial(compare, models), "preparing")
        errors, notes = _validated(workspace, studies)
        _table(comparison, errors, project.model_name)
        for note in (*comparison.notes, *notes):
            ui.caption(note)
        _tests(comparison, any(model.selected for model in models.values()))
    with st.container(horizontal=True, gap="xsmall"):
        for name in kept:
            remove = partial(widgets.on_project, Project.remove_model, name)
            widgets.button(f"Remove {name}", remove, icon=":material/close:", size="small")


def _study(workspace: Workspace, recipe: Recipe) -> Study | None:
    """None for the current model while it cannot be fitted; the table above says why."""
    opened = workspace.cached(
        ("named", recipe), lambda: workspace.opened.at(workspace.project.but(recipe=recipe)), "preparing"
    )
    return opened.study if opened.model else None


def _validated(workspace: Workspace, studies: dict[str, Study]) -> tuple[dict[str, float], Sequence[str]]:
    """Each result is kept under its own Recipe, so no name or order can give it to another model."""
    keys = {name: ("validated", study.recipe) for name, study in studies.items()}
    try:
        waiting = (study for name, study in studies.items() if workspace.peek(keys[name], "preparing") is None)
        slot = st.empty()
        if sum(map(cross_validation_seconds, waiting)) > UNASKED_SECONDS and not slot.button("Cross-validate these"):
            return {}, []
        with slot, st.spinner("Cross-validating…"):
            results = {
                name: workspace.cached(keys[name], partial(cross_validate, study), "preparing")
                for name, study in studies.items()
            }
    except MlrError as error:
        return {}, [str(error)]
    return comparable_rmse(results, next(iter(results.values())).target)


def _table(comparison: Comparison, errors: dict[str, float], current: str | None) -> None:
    table = comparison.table
    names = [f"{name} (current)" if name == current else name for name in table.index]
    columns = {
        "Model": [
            f"{name}: {target} on {text.listing(terms, most=5) or 'no term'}"
            for name, target, terms in zip(names, table.target, table.terms, strict=True)
        ],
        "Rows": [f"{rows:,}" for rows in table.rows],
        "Adjusted R²": [text.fixed(value, 4) for value in table.adj_r2],
        "AIC": [text.fixed(value, 1) for value in table.aic],
        "BIC": [text.fixed(value, 1) for value in table.bic],
        "Validated RMSE": [text.number(errors.get(name)) for name in table.index],
    }
    plain_table.show(pd.DataFrame(columns), lead=True)


def _tests(comparison: Comparison, selected: bool) -> None:
    tests = comparison.tests
    if len(tests):
        pairs = zip(tests.larger, tests.smaller, strict=True)
        columns = {
            "Partial F test": [f"What {larger} adds to {smaller}" for larger, smaller in pairs],
            "Coefficients": [str(df) for df in tests.df],
            "F": [text.fixed(f, 2) for f in tests.f],
            "p-value": [text.p_value(p) for p in tests.p],
        }
        plain_table.show(pd.DataFrame(columns))
        caveat = " The terms were chosen by looking at this data, so take these p-values as a guide only."
        ui.caption(f"A small p-value says that the larger model's extra terms matter.{caveat if selected else ''}")
    elif len(comparison.table) > 1:
        ui.caption("There is no partial F test: no model here is part of another on the same rows.")
