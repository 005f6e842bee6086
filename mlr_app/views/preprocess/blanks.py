"""The Blanks tab: where they are, what they cost, and what to do with each column's."""

from functools import partial
from typing import Literal

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import facts
from mlr_core.analysis.exploring import blanks
from mlr_core.base import text
from mlr_core.charts import exploring as charts
from mlr_core.choices.recipe import Missing, Recipe, editing

Action = Missing | Literal["aside"]
ACTIONS: dict[Action, str] = {
    "drop": "Drop those rows",
    "median": "Fill with the median",
    "mean": "Fill with the mean",
    "mode": "Fill with the most frequent",
    "level": "Make them a level",
    "aside": "Set the column aside",
}
COLUMNS_A_PAGE = 7
MOST_IN_MATRIX = 40


def render(workspace: Workspace) -> None:
    """Draw the Blanks tab: a choice for each column with blanks, and a picture of where they are."""
    table = workspace.opened.rows
    with_blanks = workspace.cached("blanks", lambda: blanks.blanks_by_column(workspace.prepared), "preparing")
    with_blanks = [column_blanks for column_blanks in with_blanks if column_blanks.column in table.kinds]
    if not with_blanks:
        ui.write(f"There are no blanks in any of the {text.count(len(table.kinds), 'column')}.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        _choose_default(workspace)
        ui.caption("Filled values count as if measured, which makes p-values optimistic.")
        rows = st.container(gap="xsmall")
        for column_blanks in ui.page_of(with_blanks, COLUMNS_A_PAGE, "blanks"):
            with rows:
                _show_column(workspace, column_blanks)
    with right:
        names = [column_blanks.column for column_blanks in with_blanks[:MOST_IN_MATRIX]]
        shares = workspace.cached("missingness", lambda: blanks.missingness(table.frame, names), "reading")
        ui.show_chart(charts.missingness_matrix(shares), "missingness")
        if len(names) < len(with_blanks):
            ui.caption(f"The {len(names)} emptiest of {len(with_blanks):,} columns with blanks.")


def _choose_default(workspace: Workspace) -> None:
    widgets.select(
        "Blanks in numbers, unless chosen below",
        {action: ACTIONS[action] for action in ("drop", "median", "mean")},
        workspace.recipe.preparing.missing,
        lambda action: workspace.recipe.with_preparing(missing=action, fill_apart=False),
        undo="Blanks in numbers",
    )


def _show_column(workspace: Workspace, column_blanks: blanks.ColumnBlanks) -> None:
    """Draw one column's count of blanks, what becomes of them, and the choice of what to do."""
    role = workspace.recipe.preparing.roles.get(column_blanks.column)
    actions: list[Action] = [*column_blanks.policies] if role else [*column_blanks.policies, "aside"]
    about, choice = st.columns([4, 3], vertical_alignment="center")
    share = text.percent(column_blanks.count / len(workspace.opened.rows.frame), 1)
    outcome = f"The {role} column is never filled" if role else _outcome(column_blanks)
    blank = text.for_markdown(f"{text.count(column_blanks.count, 'blank')} ({share})")
    name = text.for_markdown(column_blanks.column)
    about.markdown(f"**{name}** &nbsp; :small[{blank}]  \n:small[:gray[{text.for_markdown(outcome)}]]")
    with choice:
        widgets.select(
            f"Blanks in {column_blanks.column}",
            {action: ACTIONS[action] for action in actions},
            column_blanks.policy or "aside",
            partial(_with_action, workspace, column_blanks.column),
            label_visibility="collapsed",
            disabled=len(actions) == 1,
        )


def _outcome(column_blanks: blanks.ColumnBlanks) -> str:
    """Return what a column's blanks are filled with, or how many rows they cost."""
    if column_blanks.fill is not None:
        if isinstance(column_blanks.fill, str):
            return f"Filled with {text.quoted(column_blanks.fill)}"
        return f"Filled with {text.number(text.of_column(column_blanks.fill, column_blanks.column), 6)}"
    verb = "Costs" if column_blanks.policy else "Would cost"
    cost = f"{verb} {text.count(column_blanks.cost, 'row')}"
    return (
        cost
        if column_blanks.cost_alone == column_blanks.cost
        else f"{cost}, {column_blanks.cost_alone:,} of them lost to it alone"
    )


def _with_action(workspace: Workspace, column: str, action: Action) -> Recipe:
    """Return the recipe with this action on a column's blanks. Any action but "aside" puts the column to use."""
    if action == "aside":
        return editing.with_role(workspace.recipe, column, False)
    recipe = workspace.recipe.with_rule(column, missing=action).with_preparing(fill_apart=False)
    if facts.uses(workspace)[column].role == "set aside":
        recipe = editing.with_role(recipe, column, True)
    return recipe
