"""What does the model expect for a new case?"""

import streamlit as st

from mlr_app import ui
from mlr_app.components import open_model
from mlr_app.views.predict import case, holdout, model_in_use, score_file

workspace = ui.page("Predict", "What does the model expect for a new case?")
if workspace.file is None:
    ui.banner("There is no model yet. Upload data to fit one, or open a saved model here; that needs no data.")
    with st.container(key="way_out"):
        ui.link("upload", "Go to Upload")
    open_model.render(workspace)
    st.stop()

model = ui.require_model(rows=False)
model_in_use.introduce(workspace, model)
panels = {
    "One case": case.render,
    "Score a file": score_file.render,
    "Hold-out test": holdout.render,
    "Save or open a model": model_in_use.save_or_open,
}
with ui.open_tab(panels, "predict_tab") as title:
    panels[title](workspace, model)
