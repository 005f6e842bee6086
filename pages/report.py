"""What does someone else need to use and check this model?"""

import streamlit as st

from mlr_app import ui
from mlr_app.components import all_rows
from mlr_app.views.report import downloads, explain

workspace = ui.page("Report", "What does someone else need to use and check this model?")
model = ui.require_model(rows=False)

all_rows.banner(workspace, model)
explain.render(workspace, model)
st.subheader("Hand it over", anchor=False)
downloads.render(workspace, model)
