"""What does someone else need to use and check this model?"""

import streamlit as st

from mlr_app import ui
from mlr_app.panels import downloads, explain
from mlr_app.panels.predict import model_in_use

workspace = ui.page("Report", "What does someone else need to use and check this model?")
model = ui.require_model(rows=False)

model_in_use.offer_all_rows(workspace, model)
explain.render(workspace, model)
st.subheader("Hand it over", anchor=False)
downloads.render(workspace, model)
