"""How much each row moves the fit, from closed formulas: nothing is refitted.

With e a row's weighted residual, h its leverage and s the residual standard deviation, the standardised residual is
r = e / (s √(1 − h)), and Cook's distance is r² h / ((1 − h) k) for k coefficients.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.base.public import Public
from mlr_core.base.values import Floats, Positions
from mlr_core.model.fitting import FittedRows


@dataclass(frozen=True, eq=False)
class Influence(Public):
    """The measures of each row's influence on a fit, from `ReportCard.influence`.

    Arrays have one entry per row in use. They are NaN for a row with leverage 1, and throughout an exact fit.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> round(float(mlr.report_card(model).influence.leverage.sum()))
    4
    """

    _public = "leverage standardized studentized cooks_d dfbetas"

    rows: FittedRows
    leverage: Floats

    @cached_property
    def _one_minus_leverage(self) -> Floats:
        return np.where((self.leverage < 1) & (not self.rows.exact), 1 - self.leverage, np.nan)

    @cached_property
    def standardized(self) -> Floats:
        """Each residual over its own standard deviation, as in R's `rstandard`."""
        variance = self.rows.rss / self.rows.df_residual
        if variance == 0:
            variance = math.nan
        return self.rows.weighted_residuals / np.sqrt(self._one_minus_leverage * variance)

    @cached_property
    def studentized(self) -> Floats:
        """Each residual against the spread of the other rows, as in R's `rstudent`; infinite if those fit exactly."""
        df = self.rows.df_residual
        df_without_row = df - 1 if df != 1 else math.nan
        rss_without_row = df - self.standardized**2  # in units of the residual variance
        rss_without_row = np.where(rss_without_row > 1e-12 * df, rss_without_row, 0)
        with np.errstate(divide="ignore"):
            return self.standardized * np.sqrt(df_without_row / rss_without_row)

    @cached_property
    def cooks_d(self) -> Floats:
        """Cook's distance: how far all the fitted values move when a row is left out."""
        coefficients = self.rows.n - self.rows.df_residual
        if coefficients == 0:
            return np.full(len(self.leverage), np.nan)
        leverage = np.maximum(self.leverage - self.rows.start_leverage, 0)
        return self.standardized**2 * leverage / self._one_minus_leverage / coefficients

    def most_influential(self, count: int) -> Positions:
        """The positions of the rows with the largest Cook's distances, the largest first."""
        known = np.flatnonzero(np.isfinite(self.cooks_d))
        if len(known) > count:
            known = np.sort(known[np.argpartition(-self.cooks_d[known], count)[:count]])
        return known[np.argsort(-self.cooks_d[known], kind="stable")]

    def table(self, positions: Positions) -> pd.DataFrame:
        """The cooks_d, leverage and studentized of the rows at these positions, by source row number."""
        columns = {"cooks_d": self.cooks_d, "leverage": self.leverage, "studentized": self.studentized}
        index = self.rows.numbers[positions].rename("row")
        return pd.DataFrame({name: values[positions] for name, values in columns.items()}, index=index)

    def dfbetas(self, positions: Positions | None = None, coefficients: list[str] | None = None) -> pd.DataFrame:
        """Say by how many standard errors each row moves each coefficient. As in R, they are of the fit without it.

        Parameters
        ----------
        positions : array of int, optional
            Places among the rows in use. By default, all.
        coefficients : list of str, optional
            By default, all.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> mlr.report_card(model).influence.dfbetas().shape
        (50, 4)
        """
        return self._changes(self.studentized, positions, coefficients)

    def moves(self, positions: Positions) -> pd.DataFrame:
        """By how many of the model's own classical standard errors each of these rows moves each coefficient."""
        return self._changes(self.standardized, positions, None)

    def _changes(self, residuals: Floats, positions: Positions | None, coefficients: list[str] | None) -> pd.DataFrame:
        space = self.rows.column_space
        names = pd.Index([column.name for column in space.columns])
        wanted = names if coefficients is None else pd.Index(coefficients)
        directions = space.coefficient_directions()[names.get_indexer(wanted)]
        at = slice(None) if positions is None else positions
        changes = self.basis_along(positions, directions / np.linalg.norm(directions, axis=1)[:, None])
        with np.errstate(invalid="ignore"):
            changes *= (residuals[at] / np.sqrt(self._one_minus_leverage[at]))[:, None]
        return pd.DataFrame(changes, index=self.rows.numbers[at].rename("row"), columns=wanted)

    def basis_along(self, positions: Positions | None, directions: Floats) -> Floats:
        """These rows of the orthonormal basis Q times each direction, as an array of (rows, directions)."""
        pieces = [basis @ directions.T for _, basis in self.rows.basis(positions)]
        return np.vstack([np.empty((0, len(directions))), *pieces])
