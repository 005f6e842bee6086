"""Can this model's p-values and intervals be trusted?"""

import streamlit as st

from mlr_app import ui
from mlr_app.panels import plane, report_card
from mlr_app.panels.assumptions import controls, details, remedies
from mlr_core import checks

workspace = ui.page("Assumptions", "Can this model's p-values and intervals be trusted?")
model = ui.require_model()
study = ui.require_study()

controls.toolbar(study)
card = checks.report_card(model)
report_card.show(card.checks)
# Always there, so that what comes and goes in it does not rebuild the tabs.
with st.container():
    remedies.show_outcome(workspace, study)

st.session_state.setdefault("assumption_tab", card.worst.title)
titles = [*(check.title for check in card.checks), "Regression plane"]
*tabs, last = st.tabs(titles, key="assumption_tab", on_change="rerun")
for tab, check in zip(tabs, card.checks, strict=True):
    if tab.open:
        with tab:
            details.render(workspace, study, check)
if last.open:
    with last:
        plane.render(workspace)
ui.notes([*card.notes, *model.notes], "on the model")
