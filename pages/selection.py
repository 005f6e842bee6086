"""Which terms belong in the model?"""

from importlib import import_module

import streamlit as st

from mlr_app import ui
from mlr_app.panels import open_model, switch_tools, switchboard

workspace = ui.page("Selection", "Which terms belong in the model?")
study = ui.require_study(rows=False)
open_model.require_switches(workspace)

offers = switch_tools.toolbar(workspace, study)
switchboard.show()
with offers:
    switch_tools.offers(study)

# The first tab is the one that runs on every click, so it is the cheap one. The others load when opened.
PANELS = ("search", "compare", "validate")
first, *others = st.tabs(["Notes", *map(str.title, PANELS)], key="selection_tab", on_change="rerun")
if first.open:
    with first:
        switch_tools.notes(workspace, study)
for tab, panel in zip(others, PANELS, strict=True):
    if tab.open:
        with tab:
            import_module(f"mlr_app.panels.{panel}").render(workspace)
