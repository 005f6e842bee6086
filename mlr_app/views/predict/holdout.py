"""Actual against predicted, on rows that the model was not fitted on."""

from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import results
from mlr_core import text
from mlr_core.exports.scoring import Scored, Scoring
from mlr_core.model import Model
from mlr_core.preparing.ledger import HELD_OUT
from mlr_core.recipe import Recipe
from mlr_core.validation.holding_out import TEST_SHARE, resplit
from mlr_core.validation.peeking import SWITCHED_BEFORE_SPLIT


def button(workspace: Workspace, **options: Any) -> None:
    """Holds out rows and shows the outcome, from any tab."""

    def hold_out() -> Recipe:
        st.session_state["predict_tab"] = "Hold-out test"
        return resplit(ui.require_study(), TEST_SHARE, keep_hand_switches=True)

    if workspace.table and workspace.recipe.preparing.test_size is None:
        widgets.button(f"Hold out {text.percent(TEST_SHARE)} of the rows", hold_out, **options)


def render(workspace: Workspace, model: Model) -> None:
    if workspace.table is None:
        ui.write("This model was opened without its data. To test it, score a file that also holds the target.")
        return
    study = ui.require_study()
    if (share := study.recipe.preparing.test_size) is None:
        ui.write(
            "How well does the model predict rows it has not seen? This puts some rows aside, fits the model again "
            "on the rest, any search included, and compares its predictions with what happened."
        )
        button(workspace, key="hold_out", type="primary")
        return

    def score() -> tuple[Scoring, Scored]:
        scoring = Scoring(model)
        return scoring, scoring.of_rows(study.table, study.prepared.rules.fates(study.table.frame) == HELD_OUT)

    with st.container(horizontal=True, vertical_alignment="center"):
        ui.write(f"{text.percent(share)} of the rows are held out; every page now uses the model fitted on the rest.")
        widgets.button("Fit on all rows again", partial(resplit, study, None, keep_hand_switches=True))
    if study.recipe.modelling.by_hand or study.recipe.modelling.confirmed == SWITCHED_BEFORE_SPLIT:
        ui.caption("Terms were switched by hand. If these rows were in view then, the figures flatter the model.")
    results.show(*results.latest(workspace, "held out", (), score), "held-out-rows", "held out")
