"""The Columns tab: every column's kind and role, beside the choices for one of them."""

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import column_card, descriptives, facts, leaks, shape
from mlr_core.analysis.exploring.columns import Use
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.project import OpenProject

_OVERVIEW = "column_overview"
_INKS = {"set aside": f"color: {theme.GREY}", "target": f"color: {theme.BLUE}"}


def render(workspace: Workspace) -> None:
    names = facts.names(workspace)
    first = next((at for at, use in enumerate(facts.uses(workspace).values()) if use.terms), 0)
    view = workspace.view
    chosen = names[view.column if view.column is not None and view.column < len(names) else first]
    left, right = st.columns([8, 5], gap="medium")
    with left:
        with st.container(horizontal=True, gap="xsmall"):
            shape.buttons(workspace)
            _several(workspace)
        shape.listed(workspace)
        _overview(workspace, names, chosen)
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


def _overview(workspace: Workspace, names: list[str], chosen: str) -> None:
    def pick() -> None:
        if cells := st.session_state[_OVERVIEW]["selection"]["cells"]:
            workspace.view.column = cells[0][0]

    suggested = set(_suggested(workspace))
    uses = facts.uses(workspace)
    contents = facts.contents(workspace)
    left = facts.contents_left(workspace)
    found = facts.description(workspace)
    shapes = workspace.cached("shapes", lambda: {name: found.shape(name) for name in names}, "preparing")
    rows = [
        (
            name,
            shapes[name] or None,
            use.kind,
            use.role,
            contents[name].blanks or None,
            _details(workspace, name, use, left[name].values, name in suggested),
        )
        for name, use in uses.items()
    ]
    overview = pd.DataFrame(rows, columns=["Column", "Shape", "Kind", "Role", "Blanks", "Details"]).astype(
        {"Blanks": "Int64"}
    )
    inks = [_INKS.get(use.role, "") for use in uses.values()]
    st.session_state[_OVERVIEW] = {"selection": {"cells": [(names.index(chosen), "Column")]}}
    st.dataframe(
        overview.style.apply(lambda _: inks),
        hide_index=True,
        key=_OVERVIEW,
        on_select=pick,
        selection_mode="single-cell",
        column_config={
            "Column": st.column_config.TextColumn(width=min(165, 40 + 7 * max(map(len, names)))),
            "Shape": st.column_config.BarChartColumn(width=70, y_min=0, color=theme.BLUE),
            "Kind": st.column_config.TextColumn(width=70),
            "Role": st.column_config.TextColumn(width=75),
            "Blanks": st.column_config.NumberColumn(format="localized", width=60) if overview.Blanks.any() else None,
        },
        alt="Each column's kind and role. Click one to change it.",
        **data_grid.grid_options(len(overview), 425),
    )


def _details(workspace: Workspace, name: str, use: Use, values: str, suggested: bool) -> str:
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


def _suggested(workspace: Workspace) -> list[str]:
    predictors = (
        name for name, use in facts.uses(workspace).items() if use.role == "predictor" and use.kind == "number"
    )
    contents = facts.contents(workspace)
    return [name for name in predictors if contents[name].may_be_category]


def _several(workspace: Workspace) -> None:
    """The two choices that are tedious one column at a time."""
    popover = st.popover("Several columns", icon=":material/checklist:", key="several", on_change="rerun")
    if not popover.open:
        return
    kinds = facts.table(workspace).kinds
    uses = facts.uses(workspace)
    free = [name for name in uses if name not in workspace.recipe.preparing.roles]
    aside = [name for name in free if uses[name].role == "set aside"]
    suggested = set(_suggested(workspace))
    numbers = {name: f"{name} (suggested)" if name in suggested else name for name in free if kinds[name] == "number"}
    numbers = dict(sorted(numbers.items(), key=lambda pair: pair[0] not in suggested))
    categories = [name for name in numbers if uses[name].kind == "category"]

    def set_aside(now: tuple[str, ...]) -> Recipe:
        recipe = workspace.recipe
        for name in sorted({*aside} ^ {*now}):
            recipe = editing.with_role(recipe, name, name not in now)
        return recipe

    def as_categories(now: tuple[str, ...]) -> OpenProject:
        opened = workspace.opened
        for name in sorted({*categories} ^ {*now}):
            opened = opened.with_kind(name, "category" if name in now else "number")
        return opened

    with popover, st.container(width=520):
        widgets.multiselect("Set aside", free, aside, set_aside)
        widgets.multiselect("Numbers to use as categories", numbers, categories, as_categories)
