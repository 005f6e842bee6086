"""The covariance of the coefficients: classical from the factor, or a sandwich from the rows."""

import math
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd
from scipy import sparse

from mlr_core import text
from mlr_core.capabilities import frame_for
from mlr_core.errors import ChoiceError, DataError
from mlr_core.fitting.rows import FULL_LEVERAGE, FittedRows
from mlr_core.fitting.solution import Solution
from mlr_core.fitting.support import RowsOf, unsupported_directions
from mlr_core.preparing import Prepared
from mlr_core.preparing.split import repeats_in, time_order
from mlr_core.preparing.values import Floats, labels_of
from mlr_core.recipe import Errors, Modelling

CLUSTERS_PER_COLUMN = 10
"""With fewer for each column that is tested, clustered errors reject a true null far too often."""
_EMPTY_MEAT = 1e-9


@dataclass(frozen=True, eq=False)
class Covariance:
    kind: Errors
    label: str
    """For a table's heading, such as 'robust (HC3) standard errors'."""
    root: Floats
    """(k, k): root @ root.T is the covariance of the solution's `slopes`."""
    df: int
    """The degrees of freedom of t and F."""
    lags: int | None = None
    """Of Newey–West."""
    unsupported: Floats | None = None
    """(k, m): directions of the slopes that one row or cluster decides alone, so that no residual shows their error.

    They are orthonormal once multiplied by the solution's R.
    """

    @property
    def robust(self) -> bool:
        return self.kind != "classical"

    @property
    def trusted(self) -> bool:
        """Whether these errors are robust, and rest on enough clusters to allow for anything."""
        return self.robust and (self.kind != "cluster" or self.df + 1 >= CLUSTERS_PER_COLUMN)

    @property
    def why_unsupported(self) -> str:
        unit = "cluster" if self.kind == "cluster" else "row"
        return f"it could not be estimated without one of the {unit}s, so robust errors cannot measure its uncertainty"


def classical(solution: Solution) -> Covariance:
    sigma = math.sqrt(solution.rss / solution.df_residual)
    return Covariance("classical", "classical standard errors", sigma * solution.r_inverse, solution.df_residual)


def robust(solution: Solution, prepared: Prepared, choices: Modelling) -> Covariance:
    """The meat is summed in the orthonormal basis, where it is well conditioned."""
    n, df, kind, lags = solution.rows, solution.df_residual, choices.se, None
    rows_of = partial(FittedRows, prepared.design, prepared.rules, solution)
    if kind == "cluster":
        meat, clusters = _clustered_meat(prepared, rows_of)
        meat *= clusters / (clusters - 1) * (n - 1) / df
        label, df = f"standard errors clustered by {prepared.choices.cluster} ({clusters:,} clusters)", clusters - 1
    elif kind == "hac":
        lags = math.floor(4 * (n / 100) ** (2 / 9)) if choices.lags is None else choices.lags
        if lags >= n:
            raise ChoiceError(f"{lags:,} lags need more than the {n:,} rows in use; choose fewer lags.")
        meat = _newey_west_meat(rows_of(frame_for("newey_west", prepared.source)), prepared.choices.order, lags)
        label = f"Newey–West standard errors ({text.count(lags, 'lag')})"
    else:
        meat = sum(prepared.source.map(partial(_white_meat, rows_of, kind)), np.zeros_like(solution.r))
        meat *= n / df if kind == "hc1" else 1
        label = f"robust ({kind.upper()}) standard errors"
    variances, directions = np.linalg.eigh(meat)
    root, unsupported = solution.r_inverse @ (directions * np.sqrt(variances.clip(min=0))), None
    # Such a direction gets nothing from any score, so a meat of full rank has none.
    if len(variances) and variances[0] <= _EMPTY_MEAT * solution.rss / n:
        cluster = prepared.choices.cluster if kind == "cluster" else None
        if found := unsupported_directions(prepared.source, rows_of, cluster):
            unsupported = solution.r_inverse @ np.array(found).T
    return Covariance(kind, label, root, df, lags, unsupported)


def _white_meat(rows_of: RowsOf, kind: Errors, block: pd.DataFrame) -> Floats:
    rows = rows_of(block)
    meat, residuals = np.zeros_like(rows.solution.r), rows.weighted_residuals
    for place, basis in rows.basis():
        scale = residuals[place]
        if kind in ("hc2", "hc3"):
            leverage = np.einsum("ij,ij->i", basis, basis)
            # A row with leverage 1 has no residual to learn from, so it adds nothing.
            scale = scale / np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.inf) ** (0.5 if kind == "hc2" else 1)
        basis *= scale[:, None]
        meat += basis.T @ basis
    return meat


def _clustered_meat(prepared: Prepared, rows_of: RowsOf) -> tuple[Floats, int]:
    if (column := prepared.choices.cluster) is None:
        raise ChoiceError("Clustered errors need a column that names each row's cluster; choose one (--cluster).")
    parts = prepared.source.map(partial(_cluster_sums, rows_of, column))
    sums = reduce(lambda total, part: total.add(part, fill_value=0), parts).to_numpy()
    if len(sums) < 2:
        raise DataError(f"{text.quoted(column)} has only one cluster in the rows in use; choose another column.")
    return sums.T @ sums, len(sums)


def _cluster_sums(rows_of: RowsOf, column: str, block: pd.DataFrame) -> pd.DataFrame:
    rows = rows_of(block)
    labels, residuals = labels_of(rows.column(column)), rows.weighted_residuals
    sums = np.zeros((len(labels.names), len(rows.solution.columns)))
    for place, basis in rows.basis():
        present, codes = np.unique(labels.codes[place], return_inverse=True)
        sums[present] += sparse.csr_array((residuals[place], (codes, np.arange(len(codes))))) @ basis
    return pd.DataFrame(sums, index=list(labels.names)).iloc[np.unique(labels.codes)]


def _newey_west_meat(rows: FittedRows, order_column: str | None, lags: int) -> Floats:
    """Bartlett's weights amount to summing the scores over every window of lags + 1 rows."""
    if order_column and (repeats := repeats_in(rows.column(order_column))):
        raise DataError(
            f"Newey–West errors need one series, but {text.quoted(order_column)} repeats ({repeats}); "
            "for a panel, cluster by the unit or by the period (--cluster)."
        )
    order = time_order(rows.column(order_column)) if order_column else None
    residuals = rows.weighted_residuals if order is None else rows.weighted_residuals[order]
    meat = np.zeros_like(rows.solution.r)
    totals = np.zeros((lags + 1, len(meat)))
    for place, basis in rows.basis(order):
        totals = np.vstack([totals, totals[-1] + np.cumsum(basis * residuals[place, None], axis=0)])
        windows = totals[lags + 1 :] - totals[: -lags - 1]
        meat += windows.T @ windows
        totals = totals[-lags - 1 :]
    closing = totals[-1] - totals[:-1]
    return np.asarray((meat + closing.T @ closing) / (lags + 1))
