"""The meat of the sandwich for errors clustered by one column or two.

A row's score is its columns times its weight and residual. The meat is Σ s sᵀ over the clusters, where s is the sum of
a cluster's scores. With two columns it is the sum of their meats less the meat of their intersection (Cameron, Gelbach
and Miller). The small-sample factor is fixest's, G/(G − 1) × (n − 1)/df, where G is the smaller number of clusters.
"""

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


def clustered_meat(solution: Solution, prepared: Prepared, rows_of: RowsOf) -> ClusteredMeat:
    """The meat for the recipe's cluster columns, in the orthonormal basis Q."""
    columns = prepared.choices.clusters
    if not columns:
        raise ChoiceError(
            "ClusteredMeat errors need a column that names each row's cluster; choose one.",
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
    df = solution.df_residual + blocks[0].nested_df
    return ClusteredMeat(meat * fewest / (fewest - 1) * (solution.rows - 1) / df, meats[: len(columns)], counts)


class _BlockSums(NamedTuple):
    scores: list[pd.DataFrame]
    """For each way of clustering, the sums of the scores, with a row for each cluster."""
    nested_df: int
    """The number of coefficients of the absorbed effects that lie within clusters."""


def _block_sums(rows_of: RowsOf, columns: Sequence[str], block: pd.DataFrame) -> _BlockSums:
    """Sum one block's scores by the clusters of each column and, with two columns, of their intersection."""
    rows = rows_of(block)
    ways = [codes_of(rows.column(column)) for column in columns]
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


def _nested_df(rows: FittedRows, clusters: Sequence[Positions]) -> int:
    """The coefficients, beyond the intercept, of the absorbed effects that are nested in a cluster column."""
    nested = [levels for levels in rows.levels if any(is_nested(levels, codes) for codes in clusters)]
    if not nested:
        return 0
    if len(nested) == len(rows.levels):
        return rows.solution.absorbed_df - 1
    return rank_of(nested) - 1
