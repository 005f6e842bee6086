"""Which terms belong in the model?"""

from importlib import import_module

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

# The first tab is the one that runs on every click, so it is the cheap one. The others load when opened.
with ui.open_tab(["Notes", auto.TITLE, "Search", "Compare", "Validate"], "selection_tab") as title:
    if title == "Notes":
        switch_tools.notes(workspace, study)
    elif title == auto.TITLE:
        auto.show(workspace)
    else:
        import_module(f"mlr_app.views.selection.{title.lower()}").render(workspace)
