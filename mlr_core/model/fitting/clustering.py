"""The meat of the sandwich for errors clustered by one column or two.

A row's score is its columns times its weight and residual. The meat is Σ s sᵀ over the clusters, where s is the sum of
a cluster's scores. With two columns it is the sum of their meats less the meat of their intersection (Cameron, Gelbach
and Miller). The small-sample factor is fixest's, G/(G − 1) × (n − 1)/df, where G is the smaller number of clusters.
For a logistic model it is G/(G − 1) alone.
"""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ChoiceError, DataError, WayOut
from mlr_core.base.values import Floats, Positions, codes_of
from mlr_core.data.preparing import Prepared
from mlr_core.data.preparing.demeaning import is_nested, rank_of
from mlr_core.model.fitting.rows import FittedRows
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.support import RowsOf


class ClusteredMeat(NamedTuple):
    """The meat of clustered errors, with the parts that it was made from."""

    meat: Floats
    one_way: list[Floats]
    """The meat of each column on its own."""
    counts: list[int]
    """The number of clusters in each column."""


def clustered_meat(solution: Solution, prepared: Prepared, rows_of: RowsOf, columns: Sequence[str]) -> ClusteredMeat:
    """The meat for these cluster columns, in the orthonormal basis Q."""
    if not columns:
        raise ChoiceError(
            "Clustered errors need a column that names each row's cluster; choose one.",
            WayOut.of(cluster=ANY_VALUE),
        )
    blocks = list(prepared.source.map(partial(_block_sums, rows_of, columns)))
    by_way = zip(*(block.scores for block in blocks), strict=True)
    sums = [reduce(lambda total, part: total.add(part, fill_value=0), parts).to_numpy() for parts in by_way]
    counts = [len(scores) for scores in sums[: len(columns)]]
    fewest = min(counts)
    if fewest < 2:
        column = columns[counts.index(fewest)]
        raise DataError(f"{text.quoted(column)} has only one cluster in the rows in use; choose another column.")
    orthonormal_sums = (scores @ solution.r_inverse for scores in sums)
    meats = [scores.T @ scores for scores in orthonormal_sums]
    meat = meats[0] if len(meats) == 1 else meats[0] + meats[1] - meats[2]
    # Where the dispersion is not estimated, the coefficients cost nothing.
    df = solution.df_residual + blocks[0].nested_df if math.isfinite(solution.test_df) else solution.rows - 1
    return ClusteredMeat(meat * fewest / (fewest - 1) * (solution.rows - 1) / df, meats[: len(columns)], counts)


class _BlockSums(NamedTuple):
    scores: list[pd.DataFrame]
    """For each way of clustering, the sums of the scores, with a row for each cluster."""
    nested_df: int
    """The number of coefficients of the absorbed effects that lie within clusters."""


def _block_sums(rows_of: RowsOf, columns: Sequence[str], block: pd.DataFrame) -> _BlockSums:
    """Sum one block's scores by the clusters of each column and, with two columns, of their intersection."""
    rows = rows_of(block)
    ways = [_clusters_in(rows.column(column)) for column in columns]
    nested_df = _nested_df(rows, [codes for codes, _ in ways])
    if len(ways) == 2:
        (first_codes, first_names), (second_codes, second_names) = ways
        pair_codes, pairs = pd.factorize(first_codes * len(second_names) + second_codes)
        first, second = np.divmod(pairs, len(second_names))
        ways.append((pair_codes, pd.MultiIndex.from_arrays([first_names[first], second_names[second]])))
    sums = [np.zeros((len(rows.solution.columns), len(names))) for _, names in ways]
    for place, scores in rows.scores():
        for (codes, _), totals in zip(ways, sums, strict=True):
            for total, score in zip(totals, scores.T, strict=True):
                np.add.at(total, codes[place], score)
    tables = []
    for (codes, names), totals in zip(ways, sums, strict=True):
        has_rows = np.bincount(codes, minlength=len(names)) > 0
        tables.append(pd.DataFrame(totals.T, names)[has_rows])
    return _BlockSums(tables, nested_df)


def _clusters_in(cells: pd.Series) -> tuple[Positions, pd.Index]:
    """Each row's cluster, and the clusters' names.

    Only a column that the recipe does not declare can have blanks. Each of those rows is a cluster of its own.
    """
    codes, names = codes_of(cells)
    blank = codes < 0
    if not blank.any():
        return codes, names
    return np.where(blank, len(names) - 1 + np.cumsum(blank), codes), pd.RangeIndex(len(names) + int(blank.sum()))


def _nested_df(rows: FittedRows, clusters: Sequence[Positions]) -> int:
    """The coefficients, beyond the intercept, of the absorbed effects that are nested in a cluster column."""
    nested = [levels for levels in rows.levels if any(is_nested(levels, codes) for codes in clusters)]
    if not nested:
        return 0
    if len(nested) == len(rows.levels):
        return rows.solution.absorbed_df - 1
    return rank_of(nested) - 1


def group_exposure(rows: FittedRows, groups: Positions) -> Floats:
    """For each coefficient, how far a correlation ρ within these groups raises its variance: by 1 + ρ × exposure.

    A coefficient is a weighted sum of the rows' targets. Its exposure is the sum, over all pairs of rows in one group,
    of the product of their weights, over the sum of the squared weights. It is the group size less 1 for an input that
    is constant within groups, and near 0 for one that varies freely.
    """
    solution = rows.solution
    directions = rows.column_space.coefficient_directions()
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    to_weights = solution.r_inverse @ directions.T
    order = np.argsort(groups, kind="stable")
    is_first = np.diff(groups[order], prepend=-1) != 0
    in_block = order if isinstance(rows.at, slice) else rows.at[order]
    squares = np.zeros(len(solution.columns))
    # The sums of the last group seen, which may go on in the next piece.
    unfinished = np.zeros(len(solution.columns))
    for place, piece in rows.encoder.pieces(in_block, solution.shift):
        if rows.root_weights is not None:
            piece *= rows.root_weights[order[place], None]
        starts = np.union1d(0, np.flatnonzero(is_first[place]))
        sums = np.add.reduceat(piece, starts) @ to_weights
        if is_first[place][0]:
            squares += unfinished**2
        else:
            sums[0] += unfinished
        squares += np.square(sums[:-1]).sum(axis=0)
        unfinished = sums[-1]
    return np.asarray(squares + unfinished**2 - 1)
