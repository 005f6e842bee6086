"""Least squares: from coded rows to a triangular factor, and from that factor to the fit of any set of terms.

Words and symbols that this package shares:
- X holds the model's columns, y the target and W the weights. There are n rows and k columns.
- A column is *shifted* when a value near its mean is taken off it, so that large values cost no digits. The *slopes*
  are the coefficients of the shifted columns.
- √W X = QR, with Q orthonormal and R upper triangular. R is the *factor*.
- A *place* is a position: of a column among the columns, or of a piece of rows among the rows in use.
- An *alias* is a column that is left out because it is a linear combination of those before it.

The least-squares working (`Solution`, `Solver` and `Fitter`) stays inside this package. Other code takes a `TermPool`
to fit from, and reads a `FitResult` or its `FittedRows`.
"""

from mlr_core.model.fitting.factor import Factor, factor_of
from mlr_core.model.fitting.family import Family
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.rows import FittedRows

__all__ = ["Factor", "Family", "FitResult", "FittedRows", "TermPool", "factor_of"]
