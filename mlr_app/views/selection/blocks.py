"""Blocks: the terms that enter at each step of a hierarchical regression, and what each step adds."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_core.choices.recipe import Recipe
from mlr_core.explaining.blocks import steps_table
from mlr_core.project import model_sets
from mlr_core.questions.blocks import has_blocks


def render(workspace: Workspace) -> None:
    """Draw the tab "Blocks": a menu of terms for each block, beside the table of steps."""
    study = ui.require_study(rows=False)
    blocks = model_sets.blocks_of(workspace.opened)
    controls, result = st.columns([2, 3], gap="medium")
    with controls, st.container(gap="xsmall"):
        for place, block in enumerate([*blocks, ()]):
            others = {term for other in blocks if other is not block for term in other}
            choices = [term for term in study.terms if term not in others]
            if choices:
                widgets.multiselect(f"Block {place + 1}", choices, block, partial(_with_block, workspace, place))
    with result, ui.refusals_shown():
        model = workspace.opened.model
        if model and has_blocks(model):
            plain_table.show(workspace.cached("blocks", lambda: steps_table(model.blocks)))
        else:
            ui.caption(
                "Hierarchical regression: choose the terms that enter at each step, such as the controls first. "
                "The model then has just these terms, and the paper on the Report page tells what each step adds."
            )


def _with_block(workspace: Workspace, place: int, terms: tuple[str, ...]) -> Recipe:
    return model_sets.with_block(workspace.opened, place, terms)
