"""The charts and answers that were added to the report: their order, and a way to take each out."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import other_models
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.base.errors import MlrError
from mlr_core.exports.items import Context, Item
from mlr_core.exports.items.optimum import Optimum
from mlr_core.project import Project, cases


def context_of(workspace: Workspace, model: Model) -> Context:
    """Return what the project's items are answered from."""
    scenarios = {name: cases.completed(model, inputs) for name, inputs in workspace.project.scenario_inputs.items()}
    targets = [
        target for item in workspace.project.report_questions if isinstance(item, Optimum) for target in item.targets
    ]
    return Context(model, ui.require_study(rows=False), scenarios, other_models.fitted(workspace, targets))


def menu(workspace: Workspace, model: Model) -> None:
    """Draw the menu that lists the report's items in order, if it has any."""
    items = workspace.project.report_questions
    if not items:
        return
    popover = st.popover(f"Added ({len(items)})", type="tertiary", key="report_items", on_change="rerun")
    if not popover.open:
        return
    context = context_of(workspace, model)
    kept = workspace.project.scenarios, workspace.project.models
    with popover, st.container(width=560, gap="xxsmall"):
        for place, item in enumerate(items):
            _show_row(item, place, len(items))
            if reason := workspace.cached(("unanswered", item, kept), partial(_why_unanswered, item, context)):
                ui.caption(f"This model cannot answer it, so it waits. {reason}")


def _show_row(item: Item, place: int, count: int) -> None:
    """Draw an item's name, with the buttons that move it and take it out."""
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        st.text(str(item), width=380)
        for label, step in (("Up", -1), ("Down", 1)):
            move = widgets.action(Project.move_question, item, step)
            at_end = not 0 <= place + step < count
            undo = f"Move {item} {label.lower()}"
            widgets.button(label, move, key=f"{label} item {place}", undo=undo, type="tertiary", disabled=at_end)
        remove = widgets.action(Project.remove_question, item)
        widgets.button("Remove", remove, key=f"Remove item {place}", undo=f"Take out {item}", type="tertiary")


def _why_unanswered(item: Item, context: Context) -> str:
    """Return the reason why the model cannot answer an item, or '' if it can."""
    try:
        item.answer(context)
    except MlrError as error:
        return error.sentence
    return ""
