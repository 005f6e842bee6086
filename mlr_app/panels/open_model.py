"""Open a model file: on its own to predict, or with data to resume or rerun its analysis."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.workspace import File, Workspace
from mlr_core import text
from mlr_core.exports.model_file import load_model
from mlr_core.exports.resuming import ONLY_OWN_TERMS, SavedStudy, rerun
from mlr_core.fitting import Model
from mlr_core.reading import read
from mlr_core.recipe import Reading

_WAITING, _NEWS = "model_file", "model_file_news"


def render(workspace: Workspace) -> None:
    """With no data the model opens at once. With data, the user says what to do with it."""
    widgets.uploader("Model file", partial(_receive, workspace), key="model_file")
    file, waiting = workspace.file, workspace.extras.get(_WAITING)
    if file and file.model:
        ui.write(f"Opened {describe(file.name, file.model)}.")
        with st.container(horizontal=True, key="way_out"):
            ui.link("predict", "Predict with it")
        label = "To resume its analysis, or run it again on newer data, add the data"
        widgets.uploader(label, lambda name, data: _rerun(workspace, file, File(name, data)), key="model_data")
    elif file and waiting:
        ui.write(f"{describe(waiting.name, waiting.model)}.")
        with st.container(horizontal=True):
            label = f"Run its analysis on {file.name}"
            widgets.button(label, partial(_rerun, workspace, waiting, file), key="rerun_model", type="primary")
            widgets.button("Use it as saved, without data", partial(_use_alone, workspace, waiting))
    else:
        ui.caption(
            "A model saved from the Predict or Report page, or by regress fit --save. It needs no data to predict."
        )
        fingerprint, notes = workspace.extras.get(_NEWS, (None, ()))
        for note in notes if fingerprint == workspace.fingerprint() else ():
            ui.write(note)


def has_news(workspace: Workspace) -> bool:
    """Whether the panel has a model to offer or an outcome to tell, and so should start unfolded."""
    is_open = bool(workspace.file and workspace.file.model)
    return is_open or _WAITING in workspace.extras or workspace.extras.get(_NEWS, [None])[0] == workspace.fingerprint()


def describe(name: str, model: Model) -> str:
    terms = text.listing(model.terms, most=4) or "no terms"
    data = f"{text.count(model.n, 'row')} of {model.fitter.origin.name}"
    return f"{text.quoted(name)}: {model.target.name} from {terms}, fitted on {data}"


def _receive(workspace: Workspace, name: str, data: bytes) -> None:
    file = File(name, data, load_model(data, name=name))
    # It also waits for any data that is opened next.
    workspace.extras[_WAITING] = file
    if workspace.table is None:
        _use_alone(workspace, file)


def _use_alone(workspace: Workspace, file: File) -> None:
    workspace.open_model(file.name, file.data)


def _rerun(workspace: Workspace, saved: File, data: File) -> None:
    assert saved.model is not None
    here = data is workspace.file
    overrides = workspace.recipe.reading if here and not workspace.recipe.reading.borrowed else Reading()
    done = rerun(saved.model, lambda reading: read(data.data, reading, name=data.name), overrides)
    recipe = done.study.recipe
    if (
        workspace.apply(recipe, f"Run {saved.name}", done.study.table)
        if here
        else workspace.load(data.name, data.data, recipe)
    ):
        workspace.extras.pop(_WAITING, None)
        workspace.extras[_NEWS] = (workspace.fingerprint(), done.notes)


def require_switches(workspace: Workspace) -> None:
    """End the Selection page with the way out, if a model without data cannot have its terms changed as it is."""
    if not isinstance(study := workspace.study, SavedStudy):
        return
    if not study.can_toggle:
        ui.stop_with(ONLY_OWN_TERMS, "upload", "Go to Upload")
    if study.recipe.modelling.se != "classical":
        ui.banner("Robust errors for other terms need the rows. Open the data too, or go on with classical errors.")
        widgets.button("Use classical errors", lambda: workspace.recipe.with_modelling(se="classical"), type="primary")
        st.stop()
