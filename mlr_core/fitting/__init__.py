"""From coded rows to a factor, and from the factor to any fit."""

from mlr_core.fitting.factor import Factor, factor_of
from mlr_core.fitting.fitter import Fitter
from mlr_core.fitting.result import FitResult
from mlr_core.fitting.rows import FittedRows
from mlr_core.fitting.solution import Solution

__all__ = ["Factor", "FitResult", "FittedRows", "Fitter", "Solution", "factor_of"]
