"""Which model the page predicts with, and the way to keep it or use another."""

import streamlit as st

from mlr_app import ui
from mlr_app.components import all_rows, open_model, save_model
from mlr_app.state.workspace import Workspace
from mlr_core import text
from mlr_core.model import Model


def introduce(workspace: Workspace, model: Model) -> None:
    """One line on the model and, before any prediction, the offer to win back rows."""
    terms = text.listing(model.terms, most=5) or "no terms"
    name = workspace.project.model_name or "The current model"
    which = f"The saved model {workspace.file.name}" if workspace.file and workspace.opened.saved_model else name
    rows = text.count(model.n, "training row" if model.recipe.preparing.test_size else "row")
    ui.caption(f"{which}: {model.target.name} from {terms}. Fitted on {rows} of {model.origin.name}.")
    all_rows.banner(workspace, model)


def save_or_open(workspace: Workspace, model: Model) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Save this model**")
        save_model.render(workspace)
    with right:
        st.markdown("**Open a saved model**")
        open_model.render(workspace, link_to_predict=False)
