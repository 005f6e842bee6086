"""How much each row moves the fit, from closed formulas: nothing is refitted."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Positions
from mlr_core.model.fitting import FittedRows


@dataclass(frozen=True, eq=False)
class Influence:
    """Arrays have one entry per row in use: NaN for a row with leverage 1, and throughout an exact fit."""

    rows: FittedRows
    leverage: Floats

    @cached_property
    def _room(self) -> Floats:
        return np.where((self.leverage < 1) & (not self.rows.exact), 1 - self.leverage, np.nan)

    @cached_property
    def standardized(self) -> Floats:
        """As R's `rstandard`."""
        variance = self.rows.rss / self.rows.df_residual or math.nan
        return self.rows.weighted_residuals / np.sqrt(self._room * variance)

    @cached_property
    def studentized(self) -> Floats:
        """As R's `rstudent`: against the spread of the other rows, so infinite if those fit exactly."""
        df = self.rows.df_residual
        others = df - self.standardized**2
        with np.errstate(divide="ignore"):
            return self.standardized * np.sqrt((df - 1 or math.nan) / np.where(others > 1e-12 * df, others, 0))

    @cached_property
    def cooks_d(self) -> Floats:
        """As R's `cooks.distance`."""
        coefficients = self.rows.n - self.rows.df_residual or math.nan
        return self.standardized**2 * self.leverage / self._room / coefficients

    def most_influential(self, count: int) -> Positions:
        """By Cook's distance, the largest first."""
        known = np.flatnonzero(np.isfinite(self.cooks_d))
        if len(known) > count:
            known = np.sort(known[np.argpartition(-self.cooks_d[known], count)[:count]])
        return known[np.argsort(-self.cooks_d[known], kind="stable")]

    def table(self, positions: Positions) -> pd.DataFrame:
        """By source row number: cooks_d, leverage, studentized."""
        columns = {"cooks_d": self.cooks_d, "leverage": self.leverage, "studentized": self.studentized}
        index = self.rows.numbers[positions].rename("row")
        return pd.DataFrame({name: values[positions] for name, values in columns.items()}, index=index)

    def dfbetas(self, positions: Positions | None = None, coefficients: list[str] | None = None) -> pd.DataFrame:
        """As R's: by how many standard errors each of these rows moves each of these coefficients. By default, all.

        Those errors are of the fit without the row; `moves` has those of the fit with it.
        """
        return self._changes(self.studentized, positions, coefficients)

    def moves(self, positions: Positions) -> pd.DataFrame:
        return self._changes(self.standardized, positions, None)

    def _changes(self, residuals: Floats, positions: Positions | None, coefficients: list[str] | None) -> pd.DataFrame:
        space = self.rows.column_space
        names = pd.Index([column.name for column in space.columns])
        wanted = names if coefficients is None else pd.Index(coefficients)
        directions = space.coefficient_directions()[names.get_indexer(wanted)]
        at = slice(None) if positions is None else positions
        pulls = self.pulls(positions, directions / np.linalg.norm(directions, axis=1)[:, None])
        with np.errstate(invalid="ignore"):
            pulls *= (residuals[at] / np.sqrt(self._room[at]))[:, None]
        return pd.DataFrame(pulls, index=self.rows.numbers[at].rename("row"), columns=wanted)

    def pulls(self, positions: Positions | None, directions: Floats) -> Floats:
        """(rows, directions): these rows of the orthonormal basis, along each of the directions."""
        pieces = [basis @ directions.T for _, basis in self.rows.basis(positions)]
        return np.vstack([np.empty((0, len(directions))), *pieces])
