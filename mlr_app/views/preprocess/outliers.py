"""The Outliers tab. Fences are tried out as a plan, and no row leaves until the plan is applied."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid, plain_table
from mlr_app.state.view import FencePlan
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.exploring import outliers
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError
from mlr_core.charts import exploring as charts
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.comparing.change import coefficient_changes
from mlr_core.comparing.tables import changes_table
from mlr_core.data import capabilities

BOXES_A_PAGE = 6
MOST_CELLS_PREVIEWED_UNASKED = 3_000_000
_LIST = "flagged_rows"


def _with_fences(workspace: Workspace, plan: FencePlan) -> Recipe:
    return editing.with_fences(workspace.recipe, *plan, workspace.opened.rows.digest)


def render(workspace: Workspace) -> None:
    """Draw the Outliers tab: the plan's controls, the box plots, the flagged rows, and what removing them does."""
    columns = outliers.fenceable_columns(workspace.prepared)
    if not columns:
        ui.write("No column of numbers is in use, so there is nothing to fence.")
        return
    applied = _applied_plan(workspace, columns)
    plan = _current_plan(workspace, columns)
    cached = partial(workspace.cached, upto="preparing")
    fencing = cached(("fencing", plan.multiplier), lambda: outliers.OutlierFinder(workspace.prepared, plan.multiplier))
    # The boxes are drawn before the count that stands above them, which takes every ticked column.
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        _show_controls(workspace, columns, plan)
    place = st.container()
    shown = tuple(ui.page_of(columns, BOXES_A_PAGE, "boxes"))
    key = ("boxes", shown, plan.columns, plan.multiplier)
    with place:
        ui.show_chart(cached(key, lambda: charts.box_plots([*map(fencing.box, shown)], plan.columns)), "box_plots")
    flagged = cached(("flagged", plan.columns, plan.multiplier), lambda: fencing.flagged(plan.columns))
    leaving = len(flagged.rows) - int(np.isin(plan.spared, flagged.rows).sum())
    with bar:
        _show_buttons(workspace, plan, applied, leaving)
    if not len(flagged.rows):
        ui.write("No row lies outside the fences of the ticked columns.")
        return
    left, right = st.columns([5, 7], gap="medium")
    with left:
        _show_flagged(workspace, flagged, plan)
    with right:
        if leaving:
            _show_preview(workspace, plan, leaving)


def _applied_plan(workspace: Workspace, columns: list[str]) -> FencePlan:
    """Return the fences that are in force, as a plan."""
    choices = workspace.recipe.preparing
    fenced = tuple(name for name in columns if choices.outliers == "iqr" or choices.rule(name).fence)
    return FencePlan(fenced, choices.fence_multiplier, workspace.prepared.rules.spared)


def _basis(workspace: Workspace) -> tuple[object, ...]:
    """Return what a draft plan depends on. It lapses when fences are applied or undone, or the columns change."""
    columns = outliers.fenceable_columns(workspace.prepared)
    return _applied_plan(workspace, columns), *columns


def _current_plan(workspace: Workspace, columns: list[str]) -> FencePlan:
    """Return the plan to show: the user's draft, else the fences in force, else every column but the target."""
    start = _applied_plan(workspace, columns)
    if not start.columns:
        start = start._replace(columns=tuple(name for name in columns if name != workspace.recipe.preparing.target))
    return workspace.view.fences.get(_basis(workspace), start)


def _revise(workspace: Workspace, plan: FencePlan, **changes: Any) -> None:
    workspace.view.fences = {_basis(workspace): plan._replace(**changes)}


def _show_controls(workspace: Workspace, columns: list[str], plan: FencePlan) -> None:
    """Draw the choice of the columns to fence, and of how far out the fences stand."""

    def tick(picked: tuple[str, ...]) -> None:
        _revise(workspace, plan, columns=tuple(name for name in columns if name in picked))

    with st.popover(f"Ticked: {len(plan.columns):,} of {text.count(len(columns), 'column')}", key="ticked"):
        widgets.multiselect("Columns to fence", columns, plan.columns, tick, width=560)
        ui.caption("The target starts unticked: fencing it removes the very rows that the model should explain.")
    widgets.number(
        "Fences, in IQRs",
        plan.multiplier,
        lambda multiplier: _revise(workspace, plan, multiplier=multiplier),
        min_value=min(0.1, plan.multiplier),
        step=0.5,
        format="%g",
        width=150,
        help="How far beyond the quartiles the fences stand. 1.5 is usual; 3 flags only extreme values.",
    )
    st.space("stretch")


def _show_buttons(workspace: Workspace, plan: FencePlan, applied: FencePlan, leaving: int) -> None:
    """Draw the buttons that apply the plan, which removes `leaving` rows, and that put all rows back."""
    rows = text.count(leaving, "row")
    widgets.button(
        f"{rows} removed" if plan == applied and leaving else f"Remove {rows}",
        partial(_with_fences, workspace, plan),
        undo=f"Remove {rows} outside the fences",
        key="remove_outliers",
        icon=":material/filter_alt:",
        disabled=plan == applied or not (leaving or applied.columns),
    )
    if applied.columns:
        widgets.button(
            "Put them all back", partial(_with_fences, workspace, plan._replace(columns=())), undo="Keep all outliers"
        )


def _show_flagged(workspace: Workspace, flagged: outliers.FlaggedRows, plan: FencePlan) -> None:
    """Draw the list of flagged rows, in which the user unticks those that should stay."""
    listed = flagged.listed

    def tick() -> None:
        unticked = listed.index.delete(st.session_state[_LIST]["selection"]["rows"])
        spared_unlisted = set(plan.spared) - set(listed.index)
        _revise(workspace, plan, spared=tuple(sorted(spared_unlisted | set(unticked))))

    share = text.percent(flagged.share, 1)
    st.markdown(f"**{text.count(len(flagged.rows), 'row')} flagged** ({share}). Untick any that should stay.")
    st.session_state[_LIST] = {"selection": {"rows": np.flatnonzero(~listed.index.isin(plan.spared)).tolist()}}
    st.dataframe(
        listed.reset_index().set_axis(["Row", "IQRs out", "Why"], axis="columns"),
        hide_index=True,
        key=_LIST,
        on_select=tick,
        selection_mode="multi-row",
        column_config={"IQRs out": st.column_config.NumberColumn(format="%.2f", help="Beyond the fence")},
        alt="The flagged rows, the farthest first",
        **data_grid.grid_options(len(listed), 305),
    )
    if len(listed) < len(flagged.rows):
        ui.caption(f"The {len(listed):,} farthest are listed; the rest go too. Widen the fences to flag fewer.")
    ui.caption("An unusual value is not an error. Remove a row for a reason that you can state.")


def _show_preview(workspace: Workspace, plan: FencePlan, leaving: int) -> None:
    """Draw R² and the coefficients with and without the rows that the plan removes."""
    if (study := workspace.study) is None:
        ui.caption("Choose a target to see how removing them would move the coefficients.")
        return

    def compare() -> tuple[str, pd.DataFrame]:
        before = workspace.opened.trial(_with_fences(workspace, plan._replace(columns=())))
        after = workspace.opened.trial(_with_fences(workspace, plan))
        if before.exact:
            raise DataError("The fit is exact, so no row can move a coefficient.")
        r2 = f"R² goes from {text.fixed(before.fit.r2)} to {text.fixed(after.fit.r2)}."
        if not capabilities.supports("sums_of_squares", before):
            r2 = f"the AUC goes from {text.fixed(before.auc)} to {text.fixed(after.auc)}."
        return r2, coefficient_changes(before, after)

    key = ("fence preview", plan)
    large = workspace.opened.rows.frame.size > MOST_CELLS_PREVIEWED_UNASKED
    if large and workspace.peek(key) is None and not st.button("Preview how the coefficients move"):
        return
    try:
        r2, moves = workspace.cached(key, compare)
    except MlrError as error:
        ui.write(f"There is no preview. {error.sentence}")
        return
    st.markdown(f"**Without {text.count(leaving, 'row')}**, {r2}")
    plain_table.show(changes_table(moves, study.model, ("With", "Without")))
