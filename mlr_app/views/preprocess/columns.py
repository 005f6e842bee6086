"""The Columns tab: every column's kind and role, beside the choices for one of them."""

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import column_card, descriptives, facts, leaks, shape
from mlr_core.analysis.exploring.columns import ColumnUse
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.project import OpenProject

_OVERVIEW = "column_overview"
_ROLE_COLOURS = {"set aside": "orange", "target": "blue"}
_BLANKS_PIXELS = 60
_DETAILS_PIXELS = 350
"""What the names, the blanks and the details share in a window that is 1,280 pixels wide."""
_LETTER_PIXELS = 5.2


def render(workspace: Workspace) -> None:
    """Draw the Columns tab: the overview of all columns, and the card of the chosen one."""
    names = facts.names(workspace)
    first_in_use = next((at for at, use in enumerate(facts.uses(workspace).values()) if use.terms), 0)
    view = workspace.view
    chosen = names[first_in_use]
    if view.column is not None and view.column < len(names):
        chosen = names[view.column]
    left, right = st.columns([8, 5], gap="medium")
    with left:
        with st.container(horizontal=True, gap="xsmall"):
            shape.buttons(workspace)
            _several_columns_menu(workspace)
        shape.listed(workspace)
        descriptives.target_over_time(workspace)
        _show_overview(workspace, names, chosen)
        ui.notes([*workspace.prepared.notes, *leaks.repeats(workspace)], "on what was done")
    with right, st.container(border=True, gap="xsmall"):
        widgets.select(
            "Column to change",
            names,
            chosen,
            lambda name: view.setter("column")(names.index(name)),
            label_visibility="collapsed",
        )
        descriptives.column_chart(workspace, chosen)
        column_card.render(workspace, chosen)


def _show_overview(workspace: Workspace, names: list[str], chosen: str) -> None:
    """Draw the table of every column's shape, kind, role and blanks. A click on a row chooses its column."""

    def pick() -> None:
        if cells := st.session_state[_OVERVIEW]["selection"]["cells"]:
            workspace.view.column = cells[0][0]

    suggested = set(_likely_categories(workspace))
    uses = facts.uses(workspace)
    contents = facts.contents(workspace)
    contents_left = facts.contents_left(workspace)
    description = facts.description(workspace)
    shapes = workspace.cached("shapes", lambda: {name: description.shape(name) for name in names}, "preparing")
    name_pixels = min(165, 40 + 7 * max(map(len, names)))
    room = _DETAILS_PIXELS - name_pixels - (_BLANKS_PIXELS if facts.has_blanks(workspace) else 0)
    rows = [
        (
            name,
            shapes[name] or None,
            use.kind,
            [use.role],
            contents[name].blanks or None,
            _fitted(_details(workspace, name, use, contents_left[name].values, name in suggested), room),
        )
        for name, use in uses.items()
    ]
    overview = pd.DataFrame(rows, columns=["Column", "Shape", "Kind", "Role", "Blanks", "Details"])
    overview = overview.astype({"Blanks": "Int64"})
    roles = list(dict.fromkeys(use.role for use in uses.values()))
    colours = [_ROLE_COLOURS.get(role, "gray") for role in roles]
    st.session_state[_OVERVIEW] = {"selection": {"cells": [(names.index(chosen), "Column")]}}
    st.dataframe(
        overview,
        hide_index=True,
        key=_OVERVIEW,
        on_select=pick,
        selection_mode="single-cell",
        column_config={
            "Column": st.column_config.TextColumn(width=name_pixels),
            "Shape": st.column_config.BarChartColumn(width=70, y_min=0, color=theme.BLUE),
            "Kind": st.column_config.TextColumn(width=70),
            "Role": st.column_config.MultiselectColumn(width=85, options=roles, color=colours),
            "Blanks": st.column_config.NumberColumn(format="localized", width=_BLANKS_PIXELS)
            if overview.Blanks.any()
            else None,
        },
        alt="Each column's kind and role. Click one to change it.",
        **data_grid.grid_options(len(overview), 425),
    )


def _fitted(details: str, pixels: int) -> str:
    """Return the details, ended by … where they would not fit their cell. The column's card has them whole."""
    letters = int(pixels / _LETTER_PIXELS)
    return details if len(details) <= letters else f"{details[: letters - 1].rstrip()}…"


def _details(workspace: Workspace, name: str, use: ColumnUse, values: str, suggested: bool) -> str:
    """Return a few words on a column for the overview: why it is set aside, how it is coded, or its values."""
    target = workspace.prepared.design.target
    if use.role == "set aside":
        return "by choice" if workspace.recipe.preparing.rule(name).role == "aside" else use.reason
    if use.role == "input":
        return use.reason
    if use.role == "target" and target and target.transform:
        return f"as {target.name}"
    if use.terms not in ((), (name,)):
        return f"as {text.listing(use.terms, most=2)}"
    if workspace.recipe.preparing.rule(name).ranks:
        return f"ranks: {' < '.join(workspace.recipe.preparing.rule(name).ranks)}"
    if use.kind != facts.table(workspace).kinds[name]:
        return f"codes {values}"
    return f"{values}; perhaps a category" if suggested else values


def _likely_categories(workspace: Workspace) -> list[str]:
    """Return the numeric predictors that look like categories."""
    predictors = (
        name for name, use in facts.uses(workspace).items() if use.role == "predictor" and use.kind == "number"
    )
    contents = facts.contents(workspace)
    return [name for name in predictors if contents[name].may_be_category]


def _several_columns_menu(workspace: Workspace) -> None:
    """Draw the menu that sets aside several columns, or makes several numbers categories, at once."""
    popover = st.popover("Several columns", icon=":material/checklist:", key="several", on_change="rerun")
    if not popover.open:
        return
    kinds = facts.table(workspace).kinds
    uses = facts.uses(workspace)
    without_role = [name for name in uses if name not in workspace.recipe.preparing.roles]
    aside = [name for name in without_role if uses[name].role == "set aside"]
    suggested = set(_likely_categories(workspace))
    numbers = {
        name: f"{name} (suggested)" if name in suggested else name for name in without_role if kinds[name] == "number"
    }
    numbers = dict(sorted(numbers.items(), key=lambda pair: pair[0] not in suggested))
    categories = [name for name in numbers if uses[name].kind == "category"]

    def set_aside(picked: tuple[str, ...]) -> Recipe:
        recipe = workspace.recipe
        for name in sorted({*aside} ^ {*picked}):
            recipe = editing.with_role(recipe, name, name not in picked)
        return recipe

    def as_categories(picked: tuple[str, ...]) -> OpenProject:
        opened = workspace.opened
        for name in sorted({*categories} ^ {*picked}):
            opened = opened.with_kind(name, "category" if name in picked else "number")
        return opened

    with popover, st.container(width=520):
        widgets.multiselect("Set aside", without_role, aside, set_aside)
        widgets.multiselect("Numbers to use as categories", numbers, categories, as_categories)
