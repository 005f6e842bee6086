"""Mediation: how much of one input's effect runs through others."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.mediation import MOST_MEDIATORS, possible_roles
from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.exports.items import Context
from mlr_core.exports.items.mediation import MediationPaths


def applies(model: Model) -> bool:
    """Return whether the model is of a kind that can have a mediation."""
    return len(model.terms) > 1 and capabilities.supports("mediation", model)


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "Mediation": the choice of a cause and its mediators, the path diagram and the table."""
    causes, numbers = workspace.cached("roles in a mediation", lambda: possible_roles(model))
    causes = [name for name in causes if set(numbers) - {name}]
    if not causes:
        ui.caption("Mediation needs a cause and a numeric mediator, each of which enters the model in just one term.")
        return
    choose = workspace.view.setter("mediation")
    cause, through = workspace.view.mediation
    cause = cause if cause in causes else causes[0]
    mediators = {name: model.labels.name(name) for name in numbers if name != cause}
    through = tuple(name for name in through if name in mediators)
    controls, place = st.columns([2, 7], gap="medium")
    with controls:
        widgets.select(
            "Cause", {name: model.labels.name(name) for name in causes}, cause, lambda new: choose((new, through))
        )
        widgets.multiselect(
            "Mediators", mediators, through, lambda new: choose((cause, new)), max_selections=MOST_MEDIATORS
        )
    with place, ui.refusals_shown():
        if not through:
            ui.caption("Choose the mediators that the cause's effect may run through. The other terms are covariates.")
            return
        item = MediationPaths(cause=cause, through=through)
        answer = workspace.cached((item, model.labels), lambda: item.answer(Context(model, ui.require_study())))
        assert answer.chart is not None
        with controls:
            report_item.buttons(item, answer.chart)
        ui.write(answer.sentence)
        picture, figures = st.columns([6, 5])
        with picture:
            ui.show_chart(answer.chart, "mediation_chart")
        with figures:
            plain_table.show(answer.tables[0])
        ui.caption(" ".join(answer.notes))
