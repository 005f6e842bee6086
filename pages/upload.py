"""What is in the file, and what should be predicted?"""

import streamlit as st

from mlr_app import ASSETS, session, ui
from mlr_app.panels.upload import loaded, repair, sources

workspace = session.current()
if workspace.pending and workspace.refusal == workspace.pending.problem:
    workspace.refusal = None  # the repair panel says it, and keeps saying it

ui.page("Upload", "What is in the file, and what should be predicted?")
st.html(ASSETS / "upload.css")
if workspace.pending:
    sources.bar(workspace)
    repair.render(workspace, workspace.pending)
elif workspace.file and workspace.table:
    sources.bar(workspace)
    loaded.render(workspace, workspace.file, workspace.table)
else:
    sources.welcome(workspace)
