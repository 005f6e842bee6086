"""A model's prediction error on a page. Where a search must be repeated for it, that is done in the background."""

from collections.abc import Mapping

from mlr_app import ui
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import pending
from mlr_core.analysis.model import Model
from mlr_core.model.fitting.prediction_error import PredictionError

MEASURING = "Measuring the error on new rows by repeating the search…"


def of_model(workspace: Workspace, model: Model) -> PredictionError | None:
    """Return the current model's error, or None while it is measured. The page is then drawn again once it is known."""
    if not model.error_needs_search:
        return model.prediction_error
    error = pending.prediction_error(workspace, model)
    if error is None:
        pending.redraw_when_ended(workspace, pending.ERROR)
    return error


def of_models(workspace: Workspace, models: Mapping[str, Model]) -> dict[str, PredictionError] | None:
    """Return the errors of several models by name, or None while they are measured."""

    def measure() -> dict[str, PredictionError]:
        return {name: model.prediction_error for name, model in models.items()}

    if not any(model.error_needs_search for model in models.values()):
        return measure()
    basis = workspace.fingerprint("reading"), *((name, model.recipe) for name, model in models.items())
    errors: dict[str, PredictionError] | None = pending.result_of(workspace, "errors of models", measure, basis=basis)
    if errors is None:
        pending.redraw_when_ended(workspace, "errors of models")
    return errors


def sentence(workspace: Workspace, model: Model) -> str:
    """Return the current model's error on new rows and its method, or that it is being measured."""
    error = of_model(workspace, model)
    if error is None:
        return MEASURING
    return f"{model.family.words.on_new_rows(error)} ({error.method})."


def is_ready(workspace: Workspace, model: Model) -> bool:
    """Return whether the current model's error is known. If not, say so in place of what rests on it."""
    if of_model(workspace, model) is None:
        ui.caption(MEASURING)
        return False
    return True
