"""Pairs of rows that a model singles out, as a level of two rows does. Either can work out the other's values."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats
from mlr_core.model.fitting.rows import FULL_LEVERAGE, FittedRows
from mlr_core.model.fitting.support import RowsOf
from mlr_core.reading import Source

PAIR_LEVERAGE = 0.499
"""One row of such a pair has a leverage of at least a half."""


class _Row(NamedTuple):
    number: int
    weight: float
    basis: Floats
    """Its row of the orthonormal basis Q, times the root of its weight."""


def singled_out_pairs(source: Source, rows_of: RowsOf) -> dict[tuple[int, int], Floats]:
    """By their source row numbers, the pairs whose dummy is a sum of the model's columns; and that dummy in Q.

    A dummy is such a sum where projecting it on Q keeps its whole length, which is the pair's total weight.
    """
    suspects = [row for part in source.map(partial(_suspects, rows_of)) for row in part]
    if not suspects:
        return {}
    parts = source.map(partial(_pairs_with, suspects, rows_of))
    return dict(sorted({pair: dummy for part in parts for pair, dummy in part.items()}.items()))


def _weights(rows: FittedRows) -> Floats:
    return np.broadcast_to(rows.weights(), len(rows.numbers))


def _suspects(rows_of: RowsOf, block: pd.DataFrame) -> list[_Row]:
    rows = rows_of(block)
    places = np.flatnonzero(rows.own_leverage >= PAIR_LEVERAGE)
    bases = (row.copy() for _, basis in rows.basis(places) for row in basis)
    found = zip(rows.numbers[places].tolist(), _weights(rows)[places].tolist(), bases, strict=True)
    return [_Row(number, weight, basis * weight**0.5) for number, weight, basis in found]


def _pairs_with(suspects: list[_Row], rows_of: RowsOf, block: pd.DataFrame) -> dict[tuple[int, int], Floats]:
    rows, pairs = rows_of(block), {}
    their_bases = np.array([each.basis for each in suspects])
    their_weights = np.array([each.weight for each in suspects])
    their_squares = np.square(their_bases).sum(axis=1)
    for place, basis in rows.basis():
        weights = _weights(rows)[place, None]
        bases = basis * np.sqrt(weights)
        kept = np.square(bases).sum(axis=1, keepdims=True) + 2 * bases @ their_bases.T + their_squares
        total = weights + their_weights
        for row, other in np.argwhere(kept >= FULL_LEVERAGE * total).tolist():
            first, second = sorted([int(rows.numbers[place][row]), suspects[other].number])
            if first != second:
                pairs[first, second] = (bases[row] + their_bases[other]) / np.sqrt(total[row, other])
    return pairs
