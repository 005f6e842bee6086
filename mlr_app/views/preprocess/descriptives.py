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
    found = facts.description(workspace)
    target = workspace.recipe.preparing.target
    view = workspace.view
    if found.kinds[column] == "text" or not found.summary(column)["n"]:
        return
    against = target if target != column and view.against_target else None
    ui.show_chart(
        workspace.cached(
            ("column chart", column, against),
            partial(charts.column_chart, found, column, against, _CHART_HEIGHT),
            "preparing",
        ),
        "column_chart",
        height=_CHART_HEIGHT,
    )
    ui.caption(found.sentence(column))
    if target not in (None, column):
        widgets.toggle(
            f"Plot against {target}", view.against_target, view.setter("against_target"), key="against_target"
        )


def render(workspace: Workspace) -> None:
    whole = facts.description(workspace)
    view = workspace.view
    groupings = [name for name, levels in whole.levels.items() if 1 < len(levels) <= _MOST_GROUPS]
    groupings += [
        name
        for name, kind in whole.kinds.items()
        if kind == "number" and name not in groupings and whole.few_values(name)
    ]
    by = view.by if view.by in groupings else None
    found = facts.description(workspace, by)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.select(
            "By group",
            {None: "All rows together", **{name: name for name in groupings}},
            by,
            view.setter("by"),
            width=260,
        )
        ui.caption(
            f"Exact figures of {text.count(len(found.frame), 'row')}; a blank costs only its own column.",
            width="stretch",
        )
        ui.download(
            "CSV", lambda: tables.csv_bytes(found.long_form()), "summary.csv", by, type="tertiary", key="summary_csv"
        )
    for table in found.tables():
        _show(table)
    pairs = st.expander("Correlations with their n and p", key="pairs", on_change="rerun")
    if pairs.open:
        with pairs:
            _show(whole.correlation_table())


def _show(table: Table) -> None:
    sides = {
        each.heading: st.column_config.TextColumn(alignment="right" if each.numeric else "left")
        for each in table.columns
    }
    cells = pd.DataFrame({each.heading: each.texts for each in table.columns})
    config = data_grid.with_widths(cells, sides)
    st.dataframe(
        cells, hide_index=True, column_config=config, alt=table.caption, **data_grid.grid_options(len(table), 400)
    )
