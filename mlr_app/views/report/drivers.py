"""Drivers: the inputs ranked by their effects, with a sentence and a small chart for each."""

import html

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.charts.drivers import driver_chart, ranking_chart
from mlr_core.explaining import ASSOCIATION
from mlr_core.explaining.drivers import drivers_table, leader_sentence
from mlr_core.exports.items.drivers import Ranking
from mlr_core.model.fitting import describing
from mlr_core.questions.drivers import Driver, Drivers, drivers
from mlr_core.questions.drivers.sentences import leading_name, sentence

NO_TERMS = "The model has no terms, so there is nothing to draw. Switch some on at the Selection page."
_AT_A_TIME = 6
_MOST_BARS = 8
_SMALL_HEIGHT = 95
_LETTERS_ACROSS = 36
_MOST_NAMED_LEVELS = 5


def drivers_of(workspace: Workspace, model: Model) -> Drivers:
    """Return the model's drivers, worked out once."""
    return workspace.cached(("drivers", model.labels), lambda: drivers(model, model.coverage))


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "Drivers"."""
    found = drivers_of(workspace, model)
    if not found.ranked:
        ui.caption(NO_TERMS)
        return
    rows, overview = st.columns([3, 2], gap="medium")
    with overview:
        chart = ranking_chart(found, _MOST_BARS)
        ui.show_chart(chart, "ranking_chart")
        report_item.menu(Ranking(), chart)
        ui.caption(ASSOCIATION)
    with rows:
        if leader := leader_sentence(found):
            st.markdown(f"**{text.for_markdown(leader)}**")
        listed = st.container(gap="xsmall")
        on_view = _on_view(workspace, found)
        with listed:
            for driver in on_view:
                _show_driver(found, driver)
    figures = st.expander(
        f"Effects with their intervals, and shares of {describing.shared_r2_name(model)}",
        key="driver_figures",
        on_change="rerun",
        type="compact",
    )
    if figures.open:
        with figures:
            plain_table.show(drivers_table(found))


def _on_view(workspace: Workspace, found: Drivers) -> list[Driver]:
    """Return the drivers to draw. Where there are many, draw the control that chooses among them."""
    count = len(found.ranked)
    if count <= _AT_A_TIME + 2:
        return found.ranked
    starts = range(0, count, _AT_A_TIME)
    start = workspace.view.first_driver if workspace.view.first_driver in starts else 0
    pages = {}
    for first in starts:
        names = (driver.input.shown for driver in found.ranked[first : first + _AT_A_TIME])
        pages[first] = f"{first + 1} to {min(first + _AT_A_TIME, count)} of {count:,}: {', '.join(names)}"
    widgets.select("Inputs", pages, start, workspace.view.setter("first_driver"), label_visibility="collapsed")
    return found.ranked[start : start + _AT_A_TIME]


def _show_driver(found: Drivers, driver: Driver) -> None:
    """Draw one input's sentence beside its small chart."""
    name = leading_name(driver.input)
    words, picture = st.columns([5, 4], vertical_alignment="center")
    rest = sentence(driver).removeprefix(name)
    words.markdown(f"**{text.for_markdown(name)}** {text.for_markdown(rest)}")
    if chart := driver_chart(found, driver):
        legend = {"font": {"size": 10}, "y": 1, "x": 0, "xanchor": "left"}
        margin = {"t": 22 if driver.story else 4, "b": 4}
        chart.update_layout(
            title_text="", height=_SMALL_HEIGHT + margin["t"], margin=margin, legend=legend, font_size=10
        )
        chart.update_xaxes(title_text="").update_yaxes(title_text="", nticks=4)
        levels = chart.layout.xaxis.ticktext or ()
        if len(levels) > _MOST_NAMED_LEVELS:
            chart.update_xaxes(showticklabels=False)
        elif len(levels) > 2:
            longest = max(_LETTERS_ACROSS // len(levels), 3)
            chart.update_xaxes(ticktext=[theme.label(html.unescape(level), longest) for level in levels], tickangle=0)
        with picture:
            ui.show_chart(chart, f"driver_chart {driver.input.name}")
