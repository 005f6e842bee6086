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
    table = workspace.opened.rows
    found = workspace.cached("blanks", lambda: blanks.blanks_by_column(workspace.prepared), "preparing")
    if not (found := [each for each in found if each.column in table.kinds]):
        ui.write(f"There are no blanks in any of the {text.count(len(table.kinds), 'column')}.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        _default(workspace)
        ui.caption("Filled values count as if measured, which makes p-values optimistic.")
        rows = st.container(gap="xsmall")
        for each in ui.page_of(found, COLUMNS_A_PAGE, "blanks"):
            with rows:
                _column(workspace, each)
    with right:
        names = [each.column for each in found[:MOST_IN_MATRIX]]
        shares = workspace.cached("missingness", lambda: blanks.missingness(table.frame, names), "reading")
        ui.show_chart(charts.missingness_matrix(shares), "missingness")
        if len(names) < len(found):
            ui.caption(f"The {len(names)} emptiest of {len(found):,} columns with blanks.")


def _default(workspace: Workspace) -> None:
    widgets.select(
        "Blanks in numbers, unless chosen below",
        {action: ACTIONS[action] for action in ("drop", "median", "mean")},
        workspace.recipe.preparing.missing,
        lambda action: workspace.recipe.with_preparing(missing=action, fill_apart=False),
        undo="Blanks in numbers",
    )


def _column(workspace: Workspace, each: blanks.Blanks) -> None:
    role = workspace.recipe.preparing.roles.get(each.column)
    actions: list[Action] = [*each.policies] if role else [*each.policies, "aside"]
    about, choice = st.columns([4, 3], vertical_alignment="center")
    share = text.percent(each.count / len(workspace.opened.rows.frame), 1)
    outcome = f"The {role} column is never filled" if role else _outcome(each)
    blank = text.for_markdown(f"{text.count(each.count, 'blank')} ({share})")
    about.markdown(
        f"**{text.for_markdown(each.column)}** &nbsp; :small[{blank}]  \n:small[:gray[{text.for_markdown(outcome)}]]"
    )
    with choice:
        widgets.select(
            f"Blanks in {each.column}",
            {action: ACTIONS[action] for action in actions},
            each.policy or "aside",
            partial(_change, workspace, each.column),
            label_visibility="collapsed",
            disabled=len(actions) == 1,
        )


def _outcome(each: blanks.Blanks) -> str:
    if each.fill is not None:
        if isinstance(each.fill, str):
            return f"Filled with {text.quoted(each.fill)}"
        return f"Filled with {text.number(text.of_column(each.fill, each.column), 6)}"
    cost = f"{'Costs' if each.policy else 'Would cost'} {text.count(each.cost, 'row')}"
    return cost if each.cost_alone == each.cost else f"{cost}, {each.cost_alone:,} of them lost to it alone"


def _change(workspace: Workspace, column: str, action: Action) -> Recipe:
    if action == "aside":
        return editing.with_role(workspace.recipe, column, False)
    recipe = workspace.recipe.with_rule(column, missing=action).with_preparing(fill_apart=False)
    if facts.uses(workspace)[column].role == "set aside":
        recipe = editing.with_role(recipe, column, True)
    return recipe
