"""The Compare tab of the Selection page: the methods side by side, and the models that the user pinned."""

import streamlit as st

from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import compare_methods, compare_pins


def render(workspace: Workspace) -> None:
    for title, question, panel in (
        ("Methods side by side", "Do they choose the same terms?", compare_methods),
        ("Pinned models", "Is one of your own models better than another?", compare_pins),
    ):
        with st.container(border=True):
            st.markdown(f"**{title}** &ensp;:gray[{question}]")
            panel.show(workspace)
