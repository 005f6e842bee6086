"""The offer to refit on all rows, when terms that are off cost some."""

from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.recipe import Recipe


def banner(workspace: Workspace, model: Model) -> None:
    """Draw the offer to refit on all rows as a banner, which stands before any prediction or export."""
    # The slot is always there, so that the offer's leaving does not rebuild what stands below it.
    slot = st.empty()
    if refit := _on_all_rows(workspace, model):
        _, rows = refit
        with slot.container(horizontal=True, vertical_alignment="center"):
            ui.banner(f"Terms that are off cost this model {text.count(rows - model.n, 'row')} that it could use.")
            button(workspace, model, type="primary")


def button(workspace: Workspace, model: Model, **options: Any) -> None:
    """Draw the button that refits on all rows, if that would win any back."""
    if refit := _on_all_rows(workspace, model):
        recipe, rows = refit
        reason = (
            f"Terms that are off cost {text.count(rows - model.n, 'row')}. "
            "This sets their columns aside; the Preprocess page or Undo brings them back."
        )
        label = f"Refit on all {rows:,} rows"
        widgets.button(label, lambda: recipe, key="refit", icon=":material/add:", help=reason, **options)


def _on_all_rows(workspace: Workspace, model: Model) -> tuple[Recipe, int] | None:
    """Return the recipe that wins back rows and how many it then uses, or None if there are none to win."""
    return workspace.cached("on all rows", lambda: ui.require_study(rows=False).on_all_rows(model))
