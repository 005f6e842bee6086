"""The covariance of the coefficients: classical from the factor, or a sandwich from the rows.

The classical covariance is σ² R⁻¹R⁻ᵀ. A sandwich is R⁻¹ M R⁻ᵀ, where the meat M sums products of the rows' scores: row
by row (White), by cluster, or over nearby rows (Newey and West). M is kept in the orthonormal basis Q, where it is well
conditioned. A covariance is stored as a square root, so that no variance can come out negative.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import linalg

from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ChoiceError, DataError, WayOut
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Errors, Modelling
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Prepared
from mlr_core.data.splitting.order import repeats_in, time_order
from mlr_core.model.fitting.clustering import clustered_meat
from mlr_core.model.fitting.logistic_rows import rows_against
from mlr_core.model.fitting.rows import FULL_LEVERAGE, FittedRows
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.support import RowsOf, unsupported_directions, unsupported_within

CLUSTERS_PER_COLUMN = 10
"""With fewer for each column that is tested, clustered errors reject a true null far too often."""
LEVERAGE_POWERS: dict[Errors, int] = {"hc0": 0, "hc1": 0, "hc2": 1, "hc3": 2}
"""White's errors divide each squared residual by (1 − leverage) to this power."""
_ZERO_MEAT_TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of a fit's k slopes, with the kind of standard errors that it gives."""

    kind: Errors
    label: str
    """For a table's heading, such as 'robust (HC3) standard errors'."""
    root: Floats
    """(k, k): root @ root.T is the covariance of the solution's `slopes`."""
    df: float
    """The degrees of freedom of t and F: a whole number, or infinite where the tests are on the normal and χ²."""
    lags: int | None = None
    """The number of lags of Newey–West errors; None for other kinds."""
    unsupported: Floats | None = None
    """(k, m): directions of the slopes that one row or cluster decides alone, so that no residual shows their error.

    They are orthonormal once multiplied by the solution's R.
    """
    repaired: bool = False
    """Whether two-way clusters gave negative variances, which were set to zero."""
    counted_clusters: int | None = None
    """The number of clusters, where `df` does not tell it."""
    separated: bool = False
    """Whether `unsupported` also holds directions along which the outcomes are separated."""

    @property
    def clusters(self) -> int:
        """The number of clusters behind clustered errors; with two columns, the smaller number."""
        return self.counted_clusters or int(self.df) + 1

    @property
    def robust(self) -> bool:
        """Whether this is a sandwich of any kind."""
        return self.kind != "classical"

    @property
    def trusted(self) -> bool:
        """Whether these errors are robust, and rest on enough clusters to allow for anything."""
        return self.robust and (self.kind != "cluster" or self.clusters >= CLUSTERS_PER_COLUMN)

    @property
    def why_unsupported(self) -> str:
        """The reason to show for an estimate that depends on an `unsupported` direction."""
        if self.separated:
            return "it rests on rows that all have the same outcome, so it has no finite estimate"
        unit = "cluster" if self.kind == "cluster" else "row"
        return f"it could not be estimated without one of the {unit}s, so robust errors cannot measure its uncertainty"


def classical(solution: Solution) -> Covariance:
    """The covariance under independent errors of equal variance."""
    root = math.sqrt(solution.dispersion) * solution.r_inverse
    undetermined = solution.undetermined
    label = "classical standard errors"
    return Covariance(
        "classical", label, root, solution.test_df, None, undetermined, separated=undetermined is not None
    )


def robust(solution: Solution, prepared: Prepared, choices: Modelling, cluster: str | None = None) -> Covariance:
    """The sandwich covariance of the kind that `choices` asks for. This goes back to the rows.

    `cluster` stands in for the recipe's cluster columns, for a table that is held in memory.
    """
    clusters = prepared.choices.clusters if cluster is None else (cluster,)
    n = solution.rows
    df = solution.test_df
    counted_clusters = None
    kind = choices.se
    lags = None
    rows_of: RowsOf = partial(rows_against, prepared.design, prepared.rules, solution)
    if prepared.design.absorbed:  # one block, whose passes can share their work
        rows_of = partial(_same_rows, rows_of(frame_for("absorbing", prepared.source)))
    if kind == "cluster":
        meat, one_way, counts = clustered_meat(solution, prepared, rows_of, clusters)
        by = " and ".join(f"{name} ({count:,} clusters)" for name, count in zip(clusters, counts, strict=True))
        label = f"standard errors clustered by {by}"
        if math.isinf(df):
            counted_clusters = min(counts)
        else:
            df = min(counts) - 1
    elif kind == "hac":
        lags = math.floor(4 * (n / 100) ** (2 / 9)) if choices.lags is None else choices.lags
        if lags >= n:
            raise ChoiceError(f"{lags:,} lags need more than the {n:,} rows in use; choose fewer lags.")
        meat = _newey_west_meat(rows_of(frame_for("newey_west", prepared.source)), prepared.choices.order, lags)
        label = f"Newey–West standard errors ({text.count(lags, 'lag')})"
    else:
        if LEVERAGE_POWERS[kind] and prepared.design.absorbed and not prepared.design.absorbed.one_way:
            raise ChoiceError(
                f"{kind.upper()} needs exact leverages, which several absorbed columns rule out; use HC1."
            )
        meat = sum(prepared.source.map(partial(_white_meat, rows_of, kind)), np.zeros_like(solution.r))
        if kind == "hc1":
            meat *= n / solution.df_residual
        label = f"robust ({kind.upper()}) standard errors"
    ways = zip(clusters, one_way, strict=True) if kind == "cluster" else [(None, meat)]
    undetermined = solution.undetermined
    directions = [] if undetermined is None else list((solution.r @ undetermined).T)
    for column, way_meat in ways:
        directions += _find_unsupported(solution, prepared, rows_of, column, way_meat)
    unsupported = None
    if directions:
        unsupported = solution.r_inverse @ linalg.orth(np.array(directions).T, _ZERO_MEAT_TOLERANCE)
    root, repaired = _sandwich_root(meat, solution)
    return Covariance(kind, label, root, df, lags, unsupported, repaired, counted_clusters, undetermined is not None)


def _same_rows(rows: FittedRows, block: pd.DataFrame) -> FittedRows:
    return rows


def _find_unsupported(
    solution: Solution, prepared: Prepared, rows_of: RowsOf, cluster: str | None, meat: Floats
) -> list[Floats]:
    """The directions in Q that one row decides alone or, given a `cluster` column, one cluster."""
    if not solution.columns:
        return []
    if prepared.design.absorbed:
        return unsupported_within(rows_of(frame_for("absorbing", prepared.source)), cluster)
    # Such a direction gets nothing from any score, so a meat of full rank has none.
    floor = _ZERO_MEAT_TOLERANCE * solution.rss / solution.rows
    _, failed = linalg.lapack.dpotrf(meat - floor * np.eye(len(meat)))
    if not failed:
        return []
    return unsupported_directions(prepared.source, rows_of, cluster)


def _sandwich_root(meat: Floats, solution: Solution) -> tuple[Floats, bool]:
    """A square root of the sandwich, and whether negative variances were set to zero, as two-way clusters can need."""
    lower, failed = linalg.lapack.dpotrf(meat, lower=True)
    if not failed:
        return solution.r_inverse @ lower, False
    variances, directions = np.linalg.eigh(meat)
    rounding = _ZERO_MEAT_TOLERANCE * max(variances.max(initial=0), solution.rss / solution.rows)
    if variances.min(initial=0) >= -rounding:
        return solution.r_inverse @ (directions * np.sqrt(variances.clip(min=0))), False
    # The repair is made on standardised columns, so that it does not depend on their units.
    standardised = solution.r.copy()
    if solution.intercept:
        standardised[0, 1:] = 0
    standardised /= np.linalg.norm(standardised, axis=0)
    inverse = np.linalg.inv(standardised)
    variances, directions = np.linalg.eigh(inverse @ meat @ inverse.T)
    return solution.r_inverse @ standardised @ (directions * np.sqrt(variances.clip(min=0))), True


def _white_meat(rows_of: RowsOf, kind: Errors, block: pd.DataFrame) -> Floats:
    """One block's part of the meat of HC0 to HC3 errors."""
    rows = rows_of(block)
    solution = rows.solution
    power = LEVERAGE_POWERS[kind]

    def weights(residuals: Floats, leverage: Floats | float) -> Floats:
        """Each row's weight in the meat. A row with leverage 1 has no residual to learn from, so it gets none."""
        return np.asarray(residuals**2 / np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.inf) ** power)

    meat = np.zeros_like(solution.r)
    if not solution.well_conditioned:
        for place, basis in rows.basis():
            leverage = rows.leverage[place] if power else 0.0
            basis *= np.sqrt(weights(rows.weighted_residuals[place], leverage))[:, None]
            meat += basis.T @ basis
        return meat
    for place, piece in rows.pieces():
        leverage = rows.leverage_of(piece, place) + rows.effects_leverage[place] if power else 0.0
        meat += piece.gram(weights(rows.residuals_of(piece, place) * rows.weights(place), leverage))
    return solution.r_inverse.T @ meat @ solution.r_inverse


def _newey_west_meat(rows: FittedRows, order_column: str | None, lags: int) -> Floats:
    """The meat with Bartlett's weights, which amount to summing the scores over every window of lags + 1 rows."""
    repeats = repeats_in(rows.column(order_column)) if order_column else None
    if order_column and repeats:
        raise DataError(
            f"Newey–West errors need one series, but {text.quoted(order_column)} repeats ({repeats}); "
            "for a panel, cluster by the unit or by the period.",
            WayOut.of(cluster=ANY_VALUE),
        )
    order = time_order(rows.column(order_column)) if order_column else None
    residuals = rows.weighted_residuals if order is None else rows.weighted_residuals[order]
    meat = np.zeros_like(rows.solution.r)
    # A window's sum is the difference of two running totals. Each column's totals lie side by side in memory, for
    # speed.
    totals = np.zeros((len(meat), lags + 1))
    for place, basis in rows.basis(order):
        basis *= residuals[place, None]
        basis[0] += totals[:, -1]
        totals = np.hstack([totals, np.cumsum(basis.T, axis=1)])
        windows = totals[:, lags + 1 :] - totals[:, : -lags - 1]
        meat += windows @ windows.T
        totals = totals[:, -lags - 1 :]
    last_windows = totals[:, -1:] - totals[:, :-1]
    return np.asarray((meat + last_windows @ last_windows.T) / (lags + 1))
