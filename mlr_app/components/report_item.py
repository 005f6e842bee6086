"""The buttons that hand over what is on the screen: into the report, or as a picture."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state import session
from mlr_core.exports.items import Item
from mlr_core.project import Project

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PICTURE_INCHES = 6.5


def buttons(
    item: Item,
    chart: "go.Figure | Callable[[], go.Figure] | None" = None,
    at_the_click: Callable[[], Item] | None = None,
) -> None:
    """Draw "Add to the report", which a second click takes back, and a button that saves the chart if there is one.

    The chart may be a function that makes it. `at_the_click` gives the item where it can change in the click's own run.
    """

    def add() -> Project:
        added = at_the_click() if at_the_click else item
        return session.current().project.add_question(added)

    with st.container(horizontal=True, gap="small", vertical_alignment="center", width="content"):
        options = {"key": f"report item {item.kind}", "type": "tertiary"}
        if item in session.current().project.report_questions:
            remove = widgets.action(Project.remove_question, item)
            undo = f"Take out {item}"
            widgets.button("In the report", remove, undo=undo, icon=":material/check:", help="Take it out", **options)
        else:
            caution = "The report will then show these rows of the data." if item.HOLDS_ROWS else None
            widgets.button("Add to the report", add, undo=f"Add {item}", icon=":material/add:", help=caution, **options)
        if chart is not None:
            basis = repr(item), session.current().project.model_dump_json(include={"labels", "scenarios"})
            name = f"{str(item)[:60]}.png"
            ui.download("Picture", partial(_picture, chart), name, basis, key=f"picture {item.kind}", type="tertiary")


def menu(
    item: Item,
    chart: "go.Figure | Callable[[], go.Figure] | None" = None,
    at_the_click: Callable[[], Item] | None = None,
) -> None:
    """Draw the `buttons` folded into a menu, for the first screen of a page."""
    with st.popover("Report or picture", type="tertiary", icon=":material/ios_share:"):
        buttons(item, chart, at_the_click)


def _picture(chart: "go.Figure | Callable[[], go.Figure]") -> bytes:
    from mlr_core.charts.png import png  # a page does not wait for Matplotlib

    return png(chart() if callable(chart) else chart, _PICTURE_INCHES)
