"""What a single row or cluster decides alone. Its residuals are then zero by construction, and say nothing."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Positions, codes_of, labels_of
from mlr_core.data.preparing.demeaning import demeaned
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.rows import FULL_LEVERAGE, FittedRows
from mlr_core.reading import Source

# A cluster that decides a direction alone keeps at least half of it in a balanced panel, however few the others.
_SUSPECT_SHARE = 0.3
RowsOf = Callable[[pd.DataFrame], FittedRows]


def unsupported_directions(source: Source, rows_of: RowsOf, cluster: str | None) -> list[Floats]:
    """Vectors in the orthonormal basis Q: what could not be estimated if some one row, or cluster, were left out."""
    if cluster is None:
        return list(lone_rows(source, rows_of).values())
    parts = source.map(partial(_cluster_leverage, rows_of, cluster))
    leverage = reduce(lambda total, part: total.add(part, fill_value=0), parts)
    suspects = frozenset(leverage.index[leverage >= FULL_LEVERAGE])
    factors: dict[str, list[Floats]] = defaultdict(list)
    for part in source.map(partial(_cluster_factors, rows_of, cluster, suspects)):
        for name, factor in part.items():
            factors[name].append(factor)
    return [each for stacked in factors.values() for each in _whole_directions(np.vstack(stacked))]


def unsupported_within(rows: FittedRows, cluster: str | None) -> list[Floats]:
    """The same under absorbed effects, which spread a cluster's direction, and so are learned without it."""
    own = rows.own_leverage
    groups = np.arange(len(own)) if cluster is None else codes_of(rows.column(cluster))[0]
    heavy = np.flatnonzero(np.bincount(groups, own) >= _SUSPECT_SHARE)
    suspects = [each for each in heavy if _largest_share(rows, np.flatnonzero(groups == each)) >= _SUSPECT_SHARE]
    if not suspects:
        return []
    roots = np.ones(len(own)) if rows.root_weights is None else rows.root_weights
    basis = np.vstack([piece.copy() for _, piece in rows.basis()]) / roots[:, None]
    found = []
    for suspect in suspects:
        rest = groups != suspect
        # What a cluster decides alone lies in the span of its own rows, which is small even with a trend for each.
        span = np.linalg.svd(basis[~rest], full_matrices=False)[2].T
        levels = [each[rest] for each in rows.levels]
        left = demeaned((basis @ span)[rest], levels, roots[rest] ** 2) * roots[rest, None]
        shares, directions = np.linalg.eigh(left.T @ left)
        found += list((span @ directions).T[shares <= 1 - FULL_LEVERAGE])
    return found


def _largest_share(rows: FittedRows, members: Positions) -> float:
    return float(np.linalg.norm(np.vstack([_shortened(basis) for _, basis in rows.basis(members)]), 2) ** 2)


def lone_rows(source: Source, rows_of: RowsOf, least: float = FULL_LEVERAGE) -> dict[int, Floats]:
    """By source row number, the row of Q of each row with at least this leverage."""
    return {row: basis for part in source.map(partial(_lone_rows, rows_of, least)) for row, basis in part.items()}


def _lone_rows(rows_of: RowsOf, least: float, block: pd.DataFrame) -> dict[int, Floats]:
    rows = rows_of(block)
    lone = np.flatnonzero(rows.leverage >= least)
    bases = (row.copy() for _, basis in rows.basis(lone) for row in basis)
    return dict(zip(rows.numbers[lone].tolist(), bases, strict=True))


def _cluster_leverage(rows_of: RowsOf, column: str, block: pd.DataFrame) -> "pd.Series[float]":
    rows = rows_of(block)
    labels = labels_of(rows.column(column))
    return pd.Series(np.bincount(labels.codes, rows.leverage, len(labels.names)), index=list(labels.names))


def _cluster_factors(rows_of: RowsOf, column: str, wanted: frozenset[str], block: pd.DataFrame) -> dict[str, Floats]:
    """For each of these clusters, at most k rows with the same cross-products as its rows of Q."""
    rows = rows_of(block)
    labels = labels_of(rows.column(column))
    factors = {}
    for code, name in enumerate(labels.names):
        if name in wanted and len(members := np.flatnonzero(labels.codes == code)):
            factors[name] = np.vstack([_shortened(basis) for _, basis in rows.basis(members)])
    return factors


def _shortened(matrix: Floats) -> Floats:
    return triangularise(matrix) if len(matrix) > matrix.shape[1] else matrix.copy()


def _whole_directions(factor: Floats) -> Floats:
    """The directions whose whole length lies in these rows."""
    _, lengths, directions = np.linalg.svd(_shortened(factor), full_matrices=False)
    return np.asarray(directions[lengths**2 >= FULL_LEVERAGE])
