"""One column's distribution, for its card; and the Summary tab, with every column's figures."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import facts
from mlr_core.base import text
from mlr_core.charts import exploring as charts
from mlr_core.exports import tables
from mlr_core.model.printing.document import Table

_MOST_GROUPS = 30
_CHART_HEIGHT = 170


def column_chart(workspace: Workspace, column: str) -> None:
    """Draw a column's distribution, or its plot against the target, with a sentence on it."""
    description = facts.description(workspace)
    target = workspace.recipe.preparing.target
    view = workspace.view
    if description.kinds[column] == "text" or not description.summary(column)["n"]:
        return
    against = target if target != column and view.against_target else None
    draw = partial(charts.column_chart, description, column, against, _CHART_HEIGHT)
    if against and (event := workspace.prepared.design.event):
        draw = partial(charts.event_chart, description, column, event, _CHART_HEIGHT)
    chart = workspace.cached(("column chart", column, against), draw, "preparing")
    ui.show_chart(chart, "column_chart", height=_CHART_HEIGHT)
    if description.kinds[column] != "category":  # its bars are its counts
        ui.caption(description.sentence(column))
    if target not in (None, column):
        widgets.toggle(
            f"Plot against {target}", view.against_target, view.setter("against_target"), key="against_target"
        )


def target_over_time(workspace: Workspace) -> None:
    """Draw the target along time, if the rows are a series."""
    design = workspace.prepared.design
    if design.series is None or design.target is None or facts.table(workspace).kinds[design.target.column] != "number":
        return
    from mlr_core.charts.forecasts import history_chart  # only a series waits for this import

    draw = partial(history_chart, facts.description(workspace).frame, design.series, design.target.column)
    ui.show_chart(workspace.cached("over time", draw, "preparing"), "over_time")


def render(workspace: Workspace) -> None:
    """Draw the Summary tab: every column's figures, for all rows or by group, and the correlations."""
    ungrouped = facts.description(workspace)
    view = workspace.view
    groupings = [name for name, levels in ungrouped.levels.items() if 1 < len(levels) <= _MOST_GROUPS]
    groupings += [
        name
        for name, kind in ungrouped.kinds.items()
        if kind == "number" and name not in groupings and ungrouped.few_values(name)
    ]
    by = view.by if view.by in groupings else None
    description = facts.description(workspace, by)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.select(
            "By group",
            {None: "All rows together", **{name: name for name in groupings}},
            by,
            view.setter("by"),
            width=260,
        )
        ui.caption(
            f"Exact figures of {text.count(len(description.frame), 'row')}; a blank costs only its own column.",
            width="stretch",
        )
        ui.download(
            "CSV",
            lambda: tables.csv_bytes(description.long_form()),
            "summary.csv",
            by,
            type="tertiary",
            key="summary_csv",
        )
    for table in description.tables():
        _show_table(table)
    pairs = st.expander("Correlations with their n and p", key="pairs", on_change="rerun")
    if pairs.open:
        with pairs:
            _show_table(ungrouped.correlation_table())


def _show_table(table: Table) -> None:
    alignments = {
        column.heading: st.column_config.TextColumn(alignment="right" if column.numeric else "left")
        for column in table.columns
    }
    cells = pd.DataFrame({column.heading: column.texts for column in table.columns})
    config = data_grid.with_widths(cells, alignments)
    st.dataframe(
        cells, hide_index=True, column_config=config, alt=table.caption, **data_grid.grid_options(len(table), 400)
    )
