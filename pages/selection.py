"""Which terms belong in the model?"""

import streamlit as st

from mlr_app import ui
from mlr_app.panels import compare, open_model, search, switch_tools, switchboard, validate

workspace = ui.page("Selection", "Which terms belong in the model?")
study = ui.require_study(rows=False)
open_model.require_switches(workspace)

offers = switch_tools.toolbar(workspace, study)
switchboard.show()
with offers:
    switch_tools.offers(study)

# The first tab is the one that runs on every click, so it is the cheap one.
first, *others = st.tabs(["Notes", "Search", "Compare", "Validate"], key="selection_tab", on_change="rerun")
if first.open:
    with first:
        switch_tools.notes(workspace, study)
for tab, panel in zip(others, (search, compare, validate), strict=True):
    if tab.open:
        with tab:
            panel.render(workspace)
