"""Can this model's p-values and intervals be trusted?"""

import streamlit as st

from mlr_app import ui
from mlr_app.components import report_card
from mlr_app.views.assumptions import controls, details, remedies

workspace = ui.page("Assumptions", "Can this model's p-values and intervals be trusted?")
model = ui.require_model()
study = ui.require_study()

controls.toolbar(study)
card = model.report_card
report_card.show(card.checks)
# Always there, so that what comes and goes in it does not rebuild the tabs.
with st.container():
    remedies.show_outcome(workspace, study)

# A click on a check's chip under Selection opens that check's tab.
if asked := workspace.view.check:
    st.session_state["assumption_tab"] = card[asked].title
    workspace.view.check = None
st.session_state.setdefault("assumption_tab", card.worst.title)
by_title = {check.title: check for check in card.checks}
with ui.open_tab(by_title, "assumption_tab") as title:
    details.render(workspace, study, by_title[title])
ui.notes([*card.notes, *model.notes], "on the model")
