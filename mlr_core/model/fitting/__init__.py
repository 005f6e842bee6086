"""From coded rows to a factor, and from the factor to any fit.

The least-squares working (`Solution`, `Solver` and `Fitter`) stays inside this package. Other code takes a `TermPool`
to fit from, and reads a `FitResult` or its `FittedRows`.
"""

from mlr_core.model.fitting.factor import Factor, factor_of
from mlr_core.model.fitting.family import Family
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.rows import FittedRows

__all__ = ["Factor", "Family", "FitResult", "FittedRows", "TermPool", "factor_of"]
