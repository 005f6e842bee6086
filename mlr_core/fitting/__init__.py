"""From coded rows to a factor, and from the factor to any model."""

from mlr_core.fitting.change import Change, change_between
from mlr_core.fitting.entering import entering_tests
from mlr_core.fitting.factor import Factor, factor_of
from mlr_core.fitting.fitter import Fitter
from mlr_core.fitting.model import Model
from mlr_core.fitting.prediction import Accuracy, accuracy_on
from mlr_core.fitting.rows import FittedRows
from mlr_core.fitting.solution import Solution

__all__ = [
    "Accuracy",
    "Change",
    "Factor",
    "FittedRows",
    "Fitter",
    "Model",
    "Solution",
    "accuracy_on",
    "change_between",
    "entering_tests",
    "factor_of",
]
