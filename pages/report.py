"""What does it mean, and how do I hand it over?"""

import streamlit as st

from mlr_app import ui
from mlr_app.components import all_rows
from mlr_app.views.report import downloads, explain
from mlr_app.views.selection import prediction_error

workspace = ui.page("Report", "What does it mean, and how do I hand it over?")
model = ui.require_model(rows=False).labelled(workspace.project.column_labels).with_file_labels()

all_rows.banner(workspace, model)
with st.container():  # always there, so that the end of the wait for the error does not rebuild the tabs
    ui.caption(prediction_error.sentence(workspace, ui.require_model(rows=False)))
downloads.render(workspace, model)
explain.render(workspace, model)
