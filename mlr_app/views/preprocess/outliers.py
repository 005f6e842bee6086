"""The Outliers tab. Fences are tried out as a plan, and no row leaves until the plan is applied."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.views.preprocess.bench import Bench
from mlr_core import text
from mlr_core.charts import exploring as charts
from mlr_core.errors import DataError, MlrError
from mlr_core.exploring import outliers
from mlr_core.printing import display
from mlr_core.recipe import Recipe, editing

BOXES_A_PAGE = 6
MOST_CELLS_PREVIEWED_UNASKED = 3_000_000
_LIST = "flagged_rows"


@dataclass(frozen=True)
class Plan:
    columns: tuple[str, ...]
    multiplier: float
    spared: tuple[int, ...]

    def on(self, bench: Bench) -> Recipe:
        return editing.with_fences(bench.recipe, self.columns, self.multiplier, self.spared, bench.table.digest)


def render(bench: Bench) -> None:
    if not (columns := outliers.fenceable(bench.prepared)):
        ui.write("No column of numbers is in use, so there is nothing to fence.")
        return
    applied, plan = _applied(bench, columns), _plan(bench, columns)
    cached = partial(bench.workspace.cached, upto="preparing")
    fencing = cached(("fencing", plan.multiplier), lambda: outliers.Fencing(bench.prepared, plan.multiplier))
    # The boxes are drawn before the count that stands above them, which takes every ticked column.
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        _controls(bench, columns, plan)
    place = st.container()
    shown = tuple(ui.page_of(columns, BOXES_A_PAGE, "boxes"))
    key = ("boxes", shown, plan.columns, plan.multiplier)
    with place:
        ui.show_chart(cached(key, lambda: charts.box_plots([*map(fencing.box, shown)], plan.columns)), "box_plots")
    flagged = cached(("flagged", plan.columns, plan.multiplier), lambda: fencing.flagged(plan.columns))
    leaving = len(flagged.rows) - int(np.isin(plan.spared, flagged.rows).sum())
    with bar:
        _buttons(bench, plan, applied, leaving)
    if not len(flagged.rows):
        ui.write("No row lies outside the fences of the ticked columns.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        _flagged(bench, flagged, plan)
    with right:
        if leaving:
            _preview(bench, plan, leaving)


def _applied(bench: Bench, columns: list[str]) -> Plan:
    choices = bench.recipe.preparing
    fenced = tuple(name for name in columns if choices.outliers == "iqr" or choices.rule(name).fence)
    return Plan(fenced, choices.fence_multiplier, bench.prepared.rules.spared)


def _basis(bench: Bench) -> tuple[object, ...]:
    """A plan lapses when fences are applied or undone, or the columns change."""
    columns = outliers.fenceable(bench.prepared)
    return _applied(bench, columns), *columns


def _plan(bench: Bench, columns: list[str]) -> Plan:
    start = _applied(bench, columns)
    if not start.columns:
        start = replace(start, columns=tuple(name for name in columns if name != bench.recipe.preparing.target))
    return bench.recall("fences", start, _basis(bench))


def _revise(bench: Bench, plan: Plan, **changes: Any) -> None:
    bench.remember("fences", replace(plan, **changes), _basis(bench))


def _controls(bench: Bench, columns: list[str], plan: Plan) -> None:
    def tick(picked: tuple[str, ...]) -> None:
        _revise(bench, plan, columns=tuple(name for name in columns if name in picked))

    with st.popover(f"Ticked: {len(plan.columns):,} of {text.count(len(columns), 'column')}", key="ticked"):
        widgets.multiselect("Columns to fence", columns, plan.columns, tick, width=560)
        ui.caption("The target starts unticked: fencing it removes the very rows that the model should explain.")
    widgets.number(
        "Fences, in IQRs",
        plan.multiplier,
        lambda multiplier: _revise(bench, plan, multiplier=multiplier),
        min_value=min(0.1, plan.multiplier),
        step=0.5,
        format="%g",
        width=150,
        help="How far beyond the quartiles the fences stand. 1.5 is usual; 3 flags only extreme values.",
    )
    st.space("stretch")


def _buttons(bench: Bench, plan: Plan, applied: Plan, leaving: int) -> None:
    rows = text.count(leaving, "row")
    widgets.button(
        f"{rows} removed" if plan == applied and leaving else f"Remove {rows}",
        lambda: bench.checked(plan.on(bench)),
        undo=f"Remove {rows} outside the fences",
        key="remove_outliers",
        icon=":material/filter_alt:",
        disabled=plan == applied or not (leaving or applied.columns),
    )
    if applied.columns:
        widgets.button("Put them all back", lambda: replace(plan, columns=()).on(bench), undo="Keep all outliers")


def _flagged(bench: Bench, flagged: outliers.Flagged, plan: Plan) -> None:
    listed = flagged.listed

    def tick() -> None:
        kept = listed.index.delete(st.session_state[_LIST]["selection"]["rows"])
        _revise(bench, plan, spared=tuple(sorted({*plan.spared} - {*listed.index} | {*kept})))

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


def _preview(bench: Bench, plan: Plan, leaving: int) -> None:
    if (study := bench.workspace.study) is None:
        ui.caption("Choose a target to see how removing them would move the coefficients.")
        return

    def compare() -> tuple[str, pd.DataFrame]:
        before, after = (study.with_recipe(each.on(bench)).model for each in (replace(plan, columns=()), plan))
        if before.exact:
            raise DataError("The fit is exact, so no row can move a coefficient.")
        r2 = f"R² goes from {text.fixed(before.fit.r2)} to {text.fixed(after.fit.r2)}."
        return r2, outliers.coefficient_moves(before, after)

    key, large = ("fence preview", plan), bench.table.frame.size > MOST_CELLS_PREVIEWED_UNASKED
    if large and bench.workspace.peek(key) is None and not st.button("Preview how the coefficients move"):
        return
    try:
        r2, moves = bench.workspace.cached(key, compare)
    except MlrError as error:
        ui.write(f"There is no preview. {error}")
        return
    st.markdown(f"**Without {text.count(leaving, 'row')}**, {r2}")
    shown = {
        "Coefficient": moves.index,
        "With": moves.before.map(text.number),
        "Without": moves.after.map(text.number),
        "Moves": moves.moved.map(lambda moved: text.fixed(moved, 2, signed=True)),
        display.p_heading(study.model): [
            f"{text.p_value(old)} → {text.p_value(new)}" for old, new in zip(moves.p_before, moves.p_after, strict=True)
        ],
    }
    data_grid.show_figures(pd.DataFrame(shown), 305)
    ui.caption("Moves are in standard errors, the largest first. More than one is a lot.")
