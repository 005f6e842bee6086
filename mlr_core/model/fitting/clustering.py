"""The meat of errors clustered by one column or two, with fixest's factor for small samples."""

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


class Clustered(NamedTuple):
    meat: Floats
    one_way: list[Floats]
    """The meat of each column on its own."""
    counts: list[int]


def clustered_meat(solution: Solution, prepared: Prepared, rows_of: RowsOf) -> Clustered:
    """In the orthonormal basis. Two ways add up, less their intersection, with the smaller count throughout."""
    if not (columns := prepared.choices.clusters):
        raise ChoiceError(
            "Clustered errors need a column that names each row's cluster; choose one.", WayOut.of(cluster=ANY_VALUE)
        )
    parts = list(prepared.source.map(partial(_block_sums, rows_of, columns)))
    by_way = zip(*(sums for sums, _ in parts), strict=True)
    sums = [reduce(lambda total, part: total.add(part, fill_value=0), each).to_numpy() for each in by_way]
    counts = [len(each) for each in sums[: len(columns)]]
    if (fewest := min(counts)) < 2:
        column = columns[counts.index(fewest)]
        raise DataError(f"{text.quoted(column)} has only one cluster in the rows in use; choose another column.")
    meats = [each.T @ each for each in (scores @ solution.r_inverse for scores in sums)]
    meat = meats[0] if len(meats) == 1 else meats[0] + meats[1] - meats[2]
    df = solution.df_residual + parts[0][1]
    return Clustered(meat * fewest / (fewest - 1) * (solution.rows - 1) / df, meats[: len(columns)], counts)


def _block_sums(rows_of: RowsOf, columns: Sequence[str], block: pd.DataFrame) -> tuple[list[pd.DataFrame], int]:
    """The scores by cluster for each way, and the coefficients of the absorbed effects that lie within clusters."""
    rows = rows_of(block)
    ways = [codes_of(rows.column(column)) for column in columns]
    nested = _nested_df(rows, [codes for codes, _ in ways])
    if len(ways) == 2:
        (first, its_names), (second, other_names) = ways
        codes, pairs = pd.factorize(first * len(other_names) + second)
        ways.append(
            (
                codes,
                pd.MultiIndex.from_arrays(
                    [its_names[pairs // len(other_names)], other_names[pairs % len(other_names)]]
                ),
            )
        )
    sums = [np.zeros((len(rows.solution.columns), len(names))) for _, names in ways]
    for place, scores in rows.scores():
        for (codes, _), totals in zip(ways, sums, strict=True):
            for total, score in zip(totals, scores.T, strict=True):
                np.add.at(total, codes[place], score)
    present = (np.bincount(codes, minlength=len(names)) > 0 for codes, names in ways)
    return [pd.DataFrame(each.T, names)[its] for each, (_, names), its in zip(sums, ways, present, strict=True)], nested


def _nested_df(rows: FittedRows, clusters: Sequence[Positions]) -> int:
    """The coefficients, beyond the intercept, of the absorbed effects that are nested in a cluster column."""
    nested = [levels for levels in rows.levels if any(is_nested(levels, codes) for codes in clusters)]
    if not nested:
        return 0
    if len(nested) == len(rows.levels):
        return rows.solution.absorbed_df - 1
    return rank_of(nested) - 1
