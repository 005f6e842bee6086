"""Download the model file, after naming what it would give away."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.rare_levels import RISK, WAY_OUT, merged, rare_levels_note, rare_names
from mlr_core.model import Model

_LONGEST_UNFOLDED = 400


def render(workspace: Workspace, name_rare_levels: bool = True) -> None:
    """`name_rare_levels` is False where the page has already named those of the model's own terms."""
    model = ui.require_model(rows=False)
    saved = model.fitter.saved
    can_cover_all = saved is None or saved.all_candidates
    everything = can_cover_all and workspace.view.all_candidates
    covered = "every candidate term" if everything else "the model's own terms"
    ui.caption(
        f"A small JSON file that predicts without the data, and resumes or reruns the analysis with it. "
        f"It holds summaries of {covered}, and no rows."
    )
    if can_cover_all:
        widgets.toggle(
            "Include all candidate terms",
            everything,
            workspace.view.setter("all_candidates"),
            help="Whoever opens the file can then toggle and select terms without the data. "
            "It also tells them the means and correlations of the terms that are off.",
        )
    if name_rare_levels or rare_levels_note(model, everything) != rare_levels_note(model):
        rare_levels(workspace, model, everything)
    build = partial(model_bytes, model, all_candidates=everything)
    ui.download("Download the model file", build, f"{model.target.column}-model.json", depends_on=everything)


def rare_levels(workspace: Workspace, model: Model, all_candidates: bool = False) -> None:
    """Name the levels with very few rows, and offer to merge them."""
    if (note := rare_levels_note(model, all_candidates)) is None:
        return
    with st.container(border=True, gap="xsmall"):
        if len(note) > _LONGEST_UNFOLDED:
            ui.write(f"{RISK}. {WAY_OUT}")
            ui.notes(rare_names(model, all_candidates), "with such levels", "term")
        else:
            ui.write(note)
        if workspace.table and (recipe := merged(model, all_candidates)) != model.recipe:
            widgets.button(
                "Merge rare levels",
                lambda: recipe,
                key=f"merge_rare_levels_{all_candidates}",
                icon=":material/merge:",
                help="Pools them into one level and fits the model again. Undo takes it back.",
            )
