"""Open a model file: on its own to predict, or with data to resume or rerun its analysis."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import File, Workspace
from mlr_app.views.selection.term_table import model_of
from mlr_core import text
from mlr_core.exports.model_file import load_model
from mlr_core.exports.resuming import ONLY_OWN_TERMS, SavedStudy, rerun
from mlr_core.model import Model
from mlr_core.reading import read

_WAITING, _NEWS = "model_file", "model_file_news"


def render(workspace: Workspace, link_to_predict: bool = True) -> None:
    """With no data the model opens at once. With data, the user says what to do with it."""
    file, waiting = workspace.file, workspace.extras.get(_WAITING)
    if file and file.model:
        _opened(workspace, file.name, model_of(workspace.study) or file.model, link_to_predict)
    elif file and waiting:
        _offer(workspace, waiting, file)
    elif notes := _news(workspace):
        ui.write(" ".join(notes))
    else:
        ui.caption(
            "A model saved from the Predict or Report page, or by regress fit --save, predicts without its data."
        )
    label = "Another model file" if has_news(workspace) else "Model file"
    widgets.uploader(label, partial(_receive, workspace), key="model_file")


def _opened(workspace: Workspace, name: str, model: Model, link_to_predict: bool) -> None:
    ui.write(f"Opened {_described(name, model)}.")
    if link_to_predict:
        with st.container(key="way_out"):
            ui.link("predict", "Predict with it")
    label = "To resume its analysis, or to run it again on newer data, add the data"
    widgets.uploader(label, lambda *upload: _rerun(workspace, name, model, File(*upload)), key="model_data")


def _offer(workspace: Workspace, saved: File, data: File) -> None:
    def use_alone() -> None:
        workspace.open_model(saved.name, saved.data)

    def dismiss() -> None:
        del workspace.extras[_WAITING]

    assert saved.model is not None
    ui.write(f"{_described(saved.name, saved.model)}.")
    with st.container(horizontal=True, gap="xsmall"):
        run = partial(_rerun, workspace, saved.name, saved.model, data)
        widgets.button(f"Run its analysis on {data.name}", run, key="rerun_model", type="primary")
        widgets.button("Use it as saved, without data", use_alone)
        widgets.button("Dismiss", dismiss, key="dismiss_model", type="tertiary")


def _news(workspace: Workspace) -> tuple[str, ...]:
    """How the last rerun went, until something else changes."""
    return workspace.recall(_NEWS, (), workspace.fingerprint())


def has_news(workspace: Workspace) -> bool:
    """Whether the panel has a model to offer or an outcome to tell, and so should start unfolded."""
    return bool((workspace.file and workspace.file.model) or _WAITING in workspace.extras or _news(workspace))


def _described(name: str, model: Model) -> str:
    terms = text.listing(model.terms, most=4) or "no terms"
    data = f"{text.count(model.n, 'row')} of {model.origin.name}"
    return f"{text.quoted(name)}: {model.target.name} from {terms}, fitted on {data}"


def _receive(workspace: Workspace, name: str, data: bytes) -> None:
    # Opened or not, it waits to be offered for the next data.
    workspace.extras[_WAITING] = File(name, data, load_model(data, name=name))
    if workspace.table is None:
        workspace.open_model(name, data)


def _rerun(workspace: Workspace, name: str, model: Model, data: File) -> None:
    is_open = data is workspace.file
    overrides = workspace.recipe.reading if is_open and not workspace.recipe.reading.borrowed else None
    done = rerun(model, lambda reading: read(data.data, reading, name=data.name), overrides)
    if is_open:
        accepted = workspace.apply(done.study.recipe, f"Run {name}", done.study.table)
    else:
        accepted = workspace.load(data.name, data.data, done.study.recipe)
    if accepted:
        workspace.extras.pop(_WAITING, None)
        workspace.remember(_NEWS, done.notes, workspace.fingerprint())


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
