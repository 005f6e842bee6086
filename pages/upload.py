"""What is in the file, and what should be predicted?"""

import streamlit as st

from mlr_app import browser_code, ui
from mlr_app.components import open_model
from mlr_app.views.upload import loaded, repair, sources

workspace = ui.page("Upload", "What is in the file, and what should be predicted?")
st.html(browser_code.style("upload.css"))
if workspace.file or workspace.pending:
    sources.bar(workspace)
else:
    sources.welcome(workspace)

has_saved_model = open_model.has_model(workspace)
top = st.container()
body = st.container()
# A saved model that has just been opened comes first. Otherwise the way to open one comes last.
place = top if has_saved_model else st.container()
with place, st.expander("Open a saved model", has_saved_model, icon=":material/folder_open:"):
    open_model.render(workspace)
with body:
    if workspace.pending:
        repair.render(workspace, workspace.pending)
    elif workspace.file and workspace.table:
        loaded.render(workspace, workspace.file, workspace.table)
