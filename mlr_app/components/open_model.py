"""Open a model file: on its own to predict, or with data to resume or rerun its analysis."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.exports.model_file import load_model
from mlr_core.exports.resuming import ONLY_OWN_TERMS, SavedStudy
from mlr_core.model.printing import naming
from mlr_core.project import File, is_project_file
from mlr_core.reading import OverridableError


def render(workspace: Workspace) -> None:
    """Draw the panel that opens a model file. With no data it opens at once; with data, the user says how."""
    file = workspace.file
    saved = workspace.opened.saved_model
    if file and saved:
        _show_opened(workspace, file.name, workspace.opened.model or saved)
    elif file and workspace.offered_model:
        _offer(workspace, workspace.offered_model, file)
    else:
        ui.caption("A model saved from the Report page, or by regress fit --save, predicts without its data.")
    label = "Another model file" if has_model(workspace) else "Model file"
    widgets.uploader(label, partial(_receive, workspace), key="model_file")


def has_model(workspace: Workspace) -> bool:
    """Whether a model file is open or on offer, so that the panel should start unfolded."""
    return bool(workspace.opened.saved_model or (workspace.file and workspace.offered_model))


def _show_opened(workspace: Workspace, name: str, model: Model) -> None:
    """Describe a model that is open without its data, and offer to add the data."""

    def add(data_name: str, data: bytes) -> None:
        _rerun(workspace, model, File(name=data_name, data=data), f"Add {data_name}")

    ui.write(f"Opened {_description(name, model)}.")
    with st.container(key="way_out"):
        ui.link("predict", "Predict with it")
    widgets.uploader("To resume its analysis, or to run it again on newer data, add the data", add, key="model_data")


def _offer(workspace: Workspace, saved: File, data: File) -> None:
    """Offer the uses of a model file beside open data: to run its analysis on that, or to use it alone."""

    def use_alone() -> None:
        workspace.load(saved.name, saved.data)

    def dismiss() -> None:
        workspace.offered_model = None

    model = workspace.cached(("offered", saved.digest), lambda: load_model(saved.data, name=saved.name), "reading")
    ui.write(f"{_description(saved.name, model)}.")
    with st.container(horizontal=True, gap="xsmall"):
        run = partial(_rerun, workspace, model, data, f"Run {saved.name}")
        widgets.button(f"Run its analysis on {data.name}", run, key="rerun_model", type="primary")
        widgets.button("Use it as saved, without data", use_alone)
        widgets.button("Dismiss", dismiss, key="dismiss_model", type="tertiary")


def _description(name: str, model: Model) -> str:
    data = f"{text.count(model.n, 'row')} of {model.origin.name}"
    return f"{text.quoted(name)}: {naming.in_a_line(model, most=4)}, fitted on {data}"


def _receive(workspace: Workspace, name: str, data: bytes) -> None:
    """Take an uploaded model or project file. A model is only put on offer while data is open."""
    if not is_project_file(data):
        load_model(data, name=name)  # refuses any other file
        workspace.offered_model = File(name=name, data=data)
    if workspace.table is None or is_project_file(data):
        workspace.load(name, data)


def _rerun(workspace: Workspace, model: Model, data: File, label: str) -> None:
    """Run a saved model's analysis on this data, as one step for Undo."""
    try:
        workspace.apply(workspace.opened.with_analysis(model, data), label)
        workspace.offered_model = None
    except OverridableError:
        if data is workspace.file:
            raise
        # Only a file that is open can have its reading settled. The model stays on offer.
        workspace.offered_model = workspace.file
        workspace.load(data.name, data.data)


def require_switches(workspace: Workspace) -> None:
    """End the Selection page with the way out, if a model without data cannot have its terms changed as it is."""
    study = workspace.study
    if not isinstance(study, SavedStudy):
        return
    if not study.can_toggle:
        ui.stop_with(ONLY_OWN_TERMS, "upload", "Go to Upload")
    if study.recipe.modelling.se != "classical":
        ui.banner("Robust errors for other terms need the rows. Open the data too, or go on with classical errors.")
        widgets.button("Use classical errors", lambda: workspace.recipe.with_modelling(se="classical"), type="primary")
        st.stop()
