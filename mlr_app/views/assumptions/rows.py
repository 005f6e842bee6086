"""The outlier check's tab: pick rows in a chart, see the coefficients without them, and exclude them."""

import hashlib
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid, plain_table, report_card
from mlr_app.state.workspace import Workspace
from mlr_app.views.assumptions import remedies
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts import checks as charts
from mlr_core.choices.recipe import editing
from mlr_core.comparing.change import coefficient_changes
from mlr_core.comparing.tables import changes_table
from mlr_core.model.checks import outliers
from mlr_core.model.printing.document import Figure
from mlr_core.validation.remedies import Remedy, excluding, exclusion_label

_MOST_INFLUENTIAL = 10
_MOST_LISTED = 200
_TOOLS = {"pan": "Pick rows by click", "lasso": "Pick rows by lasso"}


def show_charts(workspace: Workspace, study: Study) -> list[int]:
    """Draw the leverage and influence charts, and return the rows that are picked in either."""
    model = study.model
    # A selection belongs to one model's points.
    stamp = hashlib.sha256(repr(workspace.fingerprint()).encode()).hexdigest()[:8]
    left, right = st.columns(2)
    first = left.container()
    second = right.container()
    # Streamlit ignores clicks while the lasso is in hand.
    tool = left.radio(
        "Pick rows by", list(_TOOLS), format_func=_TOOLS.__getitem__, horizontal=True, label_visibility="collapsed"
    )
    names = {None: "Cook's distance"} | {name: f"DFBETAS of {name}" for name in model.coefficients.index}
    name = right.selectbox("Influence on", list(names), format_func=names.__getitem__, label_visibility="collapsed")
    with first:
        picked = _show_pickable(charts.leverage_plot(model), f"leverage_{stamp}", tool)
    with second:
        figure = charts.cooks_distances(model) if name is None else charts.dfbetas(model, name)
        picked |= _show_pickable(figure, f"influence_{stamp}_{list(names).index(name)}", tool)
    return sorted(picked)


def _show_pickable(figure: Figure, key: str, tool: str) -> set[int]:
    """Draw a chart whose points can be picked, and return the rows of those that are."""
    figure.chart.update_layout(dragmode=tool)
    state = report_card.show_figure(figure, f"{key}_{tool}", on_select="rerun")
    return {_row_of(point) for point in state.selection.points if "customdata" in point}


def _row_of(point: dict[str, Any]) -> int:
    row = point["customdata"]
    return int(row[0] if isinstance(row, list) else row)


def show_picked(workspace: Workspace, study: Study, picked: list[int]) -> None:
    """Draw the coefficients with and without the picked rows, and the button that excludes them."""
    if not picked:
        ui.caption("Pick points in either chart to see the coefficients without those rows. Shift adds more.")
        return
    remedy = Remedy(exclusion_label(picked), "", excluding(study, picked))
    with st.container(border=True, gap="xsmall", key="picked_rows"):
        left, right = st.columns([3, 1], vertical_alignment="center")
        left.markdown(f"**With and without the {text.count(len(picked), 'picked row')}**")
        try:
            table = workspace.cached(
                ("without", *picked), lambda: coefficient_changes(study.model, workspace.opened.trial(remedy.recipe))
            )
        except MlrError as error:
            ui.write(error.sentence)
            return
        with right:
            remedies.button(workspace, study, remedy, "outliers", key="exclude_picked", primary=True)
        plain_table.show(changes_table(table, study.model, ("With", "Without")))


def show_table(study: Study, picked: list[int]) -> None:
    """Draw the picked rows, or else the flagged and the most influential ones, with their values."""
    model, card = study.model, study.model.report_card
    if (influence := card.influence) is None:
        return
    row_numbers = influence.rows.numbers
    most_influential = row_numbers[influence.most_influential(_MOST_INFLUENTIAL)]
    wanted = picked or card.influential.index.union(most_influential)
    table = influence.table(row_numbers.get_indexer(pd.Index(wanted)))
    table = table.sort_values("cooks_d", ascending=False, kind="stable").head(_MOST_LISTED)
    if not len(table):
        return
    dfbetas = influence.dfbetas(row_numbers.get_indexer(table.index))
    largest = [_largest_dfbetas(row.dropna()) for _, row in dfbetas.iterrows()]
    shown = outliers.shown(table).assign(**{"Largest DFBETAS": largest})
    st.markdown("**The picked rows**" if picked else "**The flagged and the most influential rows**")
    values = study.table.frame[[model.target.column, *model.own_design.input_of]]
    data_grid.show(values, "influential", 335, shown)


def _largest_dfbetas(dfbetas: "pd.Series[float]") -> str:
    """Return a row's largest DFBETAS, with the name of the coefficient that it moves."""
    if not len(dfbetas):
        return text.NO_NUMBER
    name = str(dfbetas.abs().idxmax())
    return f"{text.fixed(dfbetas[name], 2, signed=True)} on {name}"


def show_excluded(study: Study) -> None:
    """Name the rows that were excluded by hand, and offer to bring them back."""
    if rows := study.prepared.rules.excluded:
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.caption(f"Excluded by hand: {outliers.named_rows(rows)}.", width="content")
            back = partial(editing.with_excluded, study.recipe, (), study.source.digest)
            widgets.button("Bring them back", back, undo="Bring the excluded rows back")
