"""One case: the form, and beside it the prediction and how that moves with each input."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import beside, form, profiler, results, scenarios
from mlr_core.model import Model
from mlr_core.project import Project, cases


def render(workspace: Workspace, model: Model) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        form.render(workspace, model)
        with st.container(horizontal=True, gap="xsmall"):
            scenarios.keep_button(workspace, model)
            widgets.button("Typical values", widgets.action(Project.with_case, {}), icon=":material/restart_alt:")
    with right:
        with st.spinner("Going through the rows once…"):
            notes, _ = model.prediction_notes, model.profiler
        profiler.show()
        if draw := beside.views_of(model).get(workspace.view.case_view):
            with ui.refusals_shown():
                draw(workspace, model, cases.in_the_form(workspace.project, model))
        results.caution(model)
        ui.notes(notes, "on these predictions")
    scenarios.render(workspace, model)
