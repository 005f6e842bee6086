"""Models that the user pinned, beside the current one."""

from functools import partial
from string import ascii_uppercase

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection.validate import UNASKED_SECONDS
from mlr_core import reading, text
from mlr_core.errors import MlrError
from mlr_core.recipe import Recipe
from mlr_core.selection import Comparison, compare
from mlr_core.study import Study
from mlr_core.validation import cross_validate, cross_validation_seconds

PINS = "pinned_models"
MOST_PINS = 8
CURRENT = "Current"
Pins = dict[str, Recipe]


def show(workspace: Workspace) -> None:
    pins: Pins = workspace.recall(PINS, {})
    current = _unlooked(workspace.recipe)
    pinned_as = next((name for name, recipe in pins.items() if recipe == current), None)
    with st.container(horizontal=True, gap="xsmall"):
        full = len(pins) >= MOST_PINS
        pin = partial(_pin, workspace, pins)
        hint = f"Unpin one first: {MOST_PINS} is the most." if full else None
        widgets.button(
            "Pin the current model", pin, icon=":material/keep:", disabled=full or bool(pinned_as), help=hint
        )
        for name, recipe in pins.items():
            with st.popover(name):
                widgets.button("Make it the current model", recipe.but, key=f"use {name}", undo=f"Back to {name}")
                rest = {other: each for other, each in pins.items() if other != name}
                widgets.button("Unpin", partial(workspace.remember, PINS, rest), key=f"unpin {name}")
    if not pins:
        ui.caption("Pin this model, then change its terms, rows or target and compare the two here.")
        return
    recipes = {pinned_as or CURRENT: current} | pins
    key = tuple(recipes.items())
    studies = workspace.cached(("pins", key), partial(_studies, workspace, recipes))
    if studies:
        comparison = workspace.cached(("pins compared", key), lambda: compare({n: s.model for n, s in studies.items()}))
        errors = _validated(workspace, studies)
        _tables(comparison, errors, pinned_as, any(study.model.selected for study in studies.values()))


def _pin(workspace: Workspace, pins: Pins) -> None:
    ui.require_study(rows=False).fit()  # a model that cannot be fitted is refused
    name = next(name for letter in ascii_uppercase if (name := f"Model {letter}") not in pins)
    workspace.remember(PINS, pins | {name: _unlooked(workspace.recipe)})


def _unlooked(recipe: Recipe) -> Recipe:
    """A look at the held-out rows does not make another model."""
    return recipe.with_modelling(confirmed=None)


def _studies(workspace: Workspace, recipes: Pins) -> dict[str, Study]:
    current, studies = ui.require_study(rows=False), {}
    for name, recipe in recipes.items():
        if workspace.file and recipe.reading != current.recipe.reading:
            study = Study(reading.read(workspace.file.data, recipe.reading, name=workspace.file.name), recipe=recipe)
        else:
            study = current.with_recipe(recipe)
        try:
            study.fit()
        except MlrError:  # only the current model can fail, and the table above says why
            continue
        studies[name] = study
    return studies


def _validated(workspace: Workspace, studies: dict[str, Study]) -> dict[str, float]:
    key = "pins validated", tuple(study.recipe for study in studies.values())
    try:
        if workspace.peek(key) is None and sum(map(cross_validation_seconds, studies.values())) > UNASKED_SECONDS:
            slot = st.empty()
            if not slot.button("Cross-validate these models"):
                return {}
            slot.empty()
        with st.spinner("Cross-validating…"):
            return workspace.cached(key, lambda: {name: cross_validate(each).rmse for name, each in studies.items()})
    except MlrError as error:
        ui.caption(str(error))
        return {}


def _tables(comparison: Comparison, errors: dict[str, float], pinned_as: str | None, selected: bool) -> None:
    table, tests = comparison.table, comparison.tests
    described = zip(table.index, table.target, table.terms, strict=True)
    columns = {
        "Model": [
            f"{name}{' (current)' * (name == pinned_as)}: {target} on {text.listing(terms, most=5) or 'no term'}"
            for name, target, terms in described
        ],
        "Rows": [f"{rows:,}" for rows in table.rows],
        "Adjusted R²": [text.fixed(value, 4) for value in table.adj_r2],
        "AIC": [text.fixed(value, 1) for value in table.aic],
        "BIC": [text.fixed(value, 1) for value in table.bic],
        "Validated RMSE": [text.number(errors.get(name)) for name in table.index],
    }
    plain_table.show(pd.DataFrame(columns), lead=True)
    for note in comparison.notes:
        ui.caption(note)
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
        ui.caption("A small p-value says that the larger model's extra terms matter." + caveat * selected)
    elif len(table) > 1:
        ui.caption("There is no partial F test: no model here is part of another on the same rows.")
