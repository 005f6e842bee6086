"""The Compare tab of the Selection page: the models that the user kept, and the methods, side by side."""

import streamlit as st

from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import compare_methods, named_models


def render(workspace: Workspace) -> None:
    for title, question, panel in (
        ("Your models", "Is one better than another?", named_models),
        ("Methods side by side", "Do they choose the same terms?", compare_methods),
    ):
        with st.container(border=True):
            st.markdown(f"**{title}** &ensp;:gray[{question}]")
            panel.show(workspace)
