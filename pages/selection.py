"""Which terms belong in the model?"""

from importlib import import_module

import streamlit as st

from mlr_app import ui
from mlr_app.components import open_model
from mlr_app.views.selection import auto, switch_tools, switchboard

workspace = ui.page("Selection", "Which terms belong in the model?")
study = ui.require_study(rows=False)
open_model.require_switches(workspace)

offers = switch_tools.toolbar(workspace, study)
switchboard.show()
with offers:
    switch_tools.offers(workspace, study)

# Always there, so that what comes and goes in it does not rebuild the tabs.
with st.container(gap="xxsmall"):
    switch_tools.notes(workspace, study)

# The first tab is the one that runs on every click, so it is the cheap one. The others load when opened.
tabs = {"Search": "search", "Blocks": "blocks", "Compare": "named_models", "Validate": "validate"}
with ui.open_tab(["Automatic", *tabs], "selection_tab") as title:
    if title in tabs:
        import_module(f"mlr_app.views.selection.{tabs[title]}").render(workspace)
    else:
        auto.show(workspace)
