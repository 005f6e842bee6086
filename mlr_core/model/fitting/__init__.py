"""From coded rows to a factor, and from the factor to any fit."""

from mlr_core.model.fitting.factor import Factor, factor_of
from mlr_core.model.fitting.family import Family
from mlr_core.model.fitting.fitter import Fitter
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.rows import FittedRows
from mlr_core.model.fitting.solution import Solution

__all__ = ["Factor", "Family", "FitResult", "FittedRows", "Fitter", "Solution", "TermPool", "factor_of"]
