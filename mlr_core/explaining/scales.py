"""Accuracy on the scale that a model was fitted on, so that it can stand beside the fit's own figures."""

import numpy as np

from mlr_core.fitting import FitResult
from mlr_core.questions.accuracy import Accuracy


def on_fitted_scale(accuracy: Accuracy, model: FitResult) -> Accuracy:
    with np.errstate(all="ignore"):
        return Accuracy.of(accuracy.predictions[["actual", "predicted"]].apply(model.target.function.apply))
