"""The downloads of scripts: of the current model, or one script for all the kept ones."""

from functools import partial

from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import side_by_side
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.exports.report import Report
from mlr_core.exports.report.saving import MakesFiles, zipped
from mlr_core.exports.scripts import why_no_script, why_no_shared_script


def render(workspace: Workspace, model: Model, buttons: DeltaGenerator) -> None:
    """Say what the scripts reproduce, and draw their downloads in the container `buttons`."""
    source: MakesFiles
    if len(workspace.project.compared_recipes) > 1:
        source = comparison = side_by_side.compared(workspace)
        refusal = why_no_shared_script(comparison.models)
        about = f"One script reproduces {text.names(comparison.models, most=4)}, as they stand side by side."
    else:
        source = Report(ui.require_study(rows=False))
        refusal = why_no_script(model)
        about = "They reproduce the coefficients."
    ui.caption(refusal or f"{about} Unlike the other files, each zip holds the rows.")
    basis = workspace.project.model_dump_json()
    with buttons:
        for language, name in (("Python", "reproduce.py"), ("R", "reproduce.R")):
            file_name = f"{model.target.column[:40]}-{language}.zip"
            ui.download(f"{language} script", partial(_zip, source, name), file_name, basis, disabled=bool(refusal))


def _zip(source: MakesFiles, name: str) -> bytes:
    return zipped(source.files(name))
