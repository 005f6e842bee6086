"""What will happen, and what would it take?"""

import streamlit as st

from mlr_app import ui
from mlr_app.components import open_model
from mlr_app.views.predict import case, misses, model_in_use, score_file, seek

workspace = ui.page("Predict", "What will happen, and what would it take?")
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
    "What would it take?": seek.render,
    "Where is it wrong?": misses.render,
    "Score a file": score_file.render,
    "Save or open a model": model_in_use.save_or_open,
}
with ui.open_tab(panels, "predict_tab") as title:
    panels[title](workspace, model)
