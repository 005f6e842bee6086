"""The directions of the coefficients that a single row or cluster decides alone.

Along such a direction the residuals are zero by construction, so a sandwich would report no uncertainty at all. A unit
vector v is one if the whole length of Qv lies in that row or cluster, that is, if the cluster's rows of Q have a
singular value of 1.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import pandas as pd

from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import Floats, Positions, codes_of, labels_of
from mlr_core.data.preparing.demeaning import demeaned
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.rows import FULL_LEVERAGE, FittedRows
from mlr_core.reading import Source

# A cluster that decides a direction alone keeps at least half of it in a balanced panel, however few the others.
_SUSPECT_SHARE = 0.3
RowsOf = Callable[[pd.DataFrame], FittedRows]


def unsupported_directions(source: Source, rows_of: RowsOf, cluster: str | None) -> list[Floats]:
    """The directions in Q that could not be estimated if some one row, or cluster, were left out."""
    if cluster is None:
        return list(lone_rows(source, rows_of).values())
    parts = source.map(partial(_cluster_leverage, rows_of, cluster))
    leverage = reduce(lambda total, part: total.add(part, fill_value=0), parts)
    suspects = frozenset(leverage.index[leverage >= FULL_LEVERAGE])
    factors: dict[str, list[Floats]] = defaultdict(list)
    for part in source.map(partial(_cluster_factors, rows_of, cluster, suspects)):
        for name, factor in part.items():
            factors[name].append(factor)
    return [direction for stacked in factors.values() for direction in _whole_directions(np.vstack(stacked))]


def unsupported_within(rows: FittedRows, cluster: str | None) -> list[Floats]:
    """The directions in Q that one row or cluster decides alone, in a model with absorbed effects.

    Taking the effects out spreads such a direction over other rows, so they are taken out again without each suspect.
    """
    leverage = rows.own_leverage
    groups = np.arange(len(leverage)) if cluster is None else codes_of(rows.column(cluster))[0]
    heavy = np.flatnonzero(np.bincount(groups, leverage) >= _SUSPECT_SHARE)
    shares = in_parallel(lambda group: _largest_share(rows, np.flatnonzero(groups == group)), heavy.tolist())
    suspects = [group for group, share in zip(heavy, shares, strict=True) if share >= _SUSPECT_SHARE]
    if not suspects:
        return []
    root_weights = np.ones(len(leverage)) if rows.root_weights is None else rows.root_weights
    basis = np.vstack([piece.copy() for _, piece in rows.basis()]) / root_weights[:, None]
    unsupported = []
    for suspect in suspects:
        rest = groups != suspect
        # What a cluster decides alone lies in the span of its own rows, which is small even with a trend for each.
        span = np.linalg.svd(basis[~rest], full_matrices=False)[2].T
        levels = [codes[rest] for codes in rows.levels]
        remainder = demeaned((basis @ span)[rest], levels, root_weights[rest] ** 2) * root_weights[rest, None]
        left, directions = np.linalg.eigh(remainder.T @ remainder)
        unsupported += list((span @ directions).T[left <= 1 - FULL_LEVERAGE])
    return unsupported


def _largest_share(rows: FittedRows, members: Positions) -> float:
    """The largest share of any direction's sum of squares that lies in these rows."""
    return float(np.linalg.eigvalsh(reduce(np.add, (basis.T @ basis for _, basis in rows.basis(members))))[-1])


def lone_rows(source: Source, rows_of: RowsOf, least: float = FULL_LEVERAGE) -> dict[int, Floats]:
    """The rows of Q that have at least this leverage, by source row number."""
    return {row: basis for part in source.map(partial(_lone_rows, rows_of, least)) for row, basis in part.items()}


def _lone_rows(rows_of: RowsOf, least: float, block: pd.DataFrame) -> dict[int, Floats]:
    rows = rows_of(block)
    lone = np.flatnonzero(rows.leverage >= least)
    bases = (row.copy() for _, basis in rows.basis(lone) for row in basis)
    return dict(zip(rows.numbers[lone].tolist(), bases, strict=True))


def _cluster_leverage(rows_of: RowsOf, column: str, block: pd.DataFrame) -> "pd.Series[float]":
    """The total leverage of each cluster's rows in one block."""
    rows = rows_of(block)
    labels = labels_of(rows.column(column))
    named = labels.codes >= 0
    totals = np.bincount(labels.codes[named], rows.leverage[named], len(labels.names))
    return pd.Series(totals, index=list(labels.names))


def _cluster_factors(rows_of: RowsOf, column: str, wanted: frozenset[str], block: pd.DataFrame) -> dict[str, Floats]:
    """For each of these clusters, at most k rows with the same cross-products as its rows of Q."""
    rows = rows_of(block)
    labels = labels_of(rows.column(column))
    factors = {}
    for code, name in enumerate(labels.names):
        if name not in wanted:
            continue
        members = np.flatnonzero(labels.codes == code)
        if len(members):
            factors[name] = np.vstack([_at_most_square(basis) for _, basis in rows.basis(members)])
    return factors


def _at_most_square(matrix: Floats) -> Floats:
    """A matrix with the same cross-products, and no more rows than columns."""
    return triangularise(matrix) if len(matrix) > matrix.shape[1] else matrix.copy()


def _whole_directions(factor: Floats) -> Floats:
    """The directions whose whole length lies in these rows."""
    _, lengths, directions = np.linalg.svd(_at_most_square(factor), full_matrices=False)
    return np.asarray(directions[lengths**2 >= FULL_LEVERAGE])
