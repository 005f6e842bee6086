"""What will happen, and what would it take?"""

import streamlit as st

from mlr_app import ui
from mlr_app.components import all_rows, open_model
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import case, errors, forecast, goal_seek, score_file
from mlr_app.views.selection import prediction_error
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.model.fitting import describing
from mlr_core.model.printing import naming


def introduce(workspace: Workspace, model: Model) -> None:
    """Draw one line on the model and, before any prediction, the offer to win back rows."""
    summary = ", ".join([naming.in_a_line(model), *describing.caption_clauses(model)])
    if workspace.file and workspace.opened.saved_model:
        model_name = f"The saved model {workspace.file.name}"
    else:
        model_name = workspace.project.model_name or "The current model"
    rows = text.count(model.n, "training row" if model.recipe.preparing.test_size else "row")
    about = f"{model_name}: {summary}. Fitted on {rows} of {model.origin.name}."
    with st.container():  # always there, so that the end of the wait for the error does not rebuild the tabs
        ui.caption(f"{about} {prediction_error.sentence(workspace, model)}")
    all_rows.banner(workspace, model)


workspace = ui.page("Predict", "What will happen, and what would it take?")
if workspace.file is None:
    ui.banner("There is no model yet. Upload data to fit one, or open a saved model here; that needs no data.")
    with st.container(key="way_out"):
        ui.link("upload", "Go to Upload")
    open_model.render(workspace)
    st.stop()

model = ui.require_model(rows=False)
introduce(workspace, model)
panels = {
    "One case": case.render,
    "What would it take?": goal_seek.render,
    "Where is it wrong?": errors.render,
    "Score a file": score_file.render,
}
if model.design.series and capabilities.supports("forecast", model):
    panels = {"Forecast": forecast.render, **panels}
with ui.open_tab(panels, "predict_tab") as title:
    panels[title](workspace, model)
