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


class _SuspectRow(NamedTuple):
    """A row whose leverage is high enough for it to be one of such a pair."""

    number: int
    weight: float
    basis: Floats
    """Its row of the orthonormal basis Q, times the square root of its weight."""


def singled_out_pairs(source: Source, rows_of: RowsOf) -> dict[tuple[int, int], Floats]:
    """The pairs of rows whose dummy is a linear combination of the model's columns, with that dummy in the basis Q.

    Pairs are keyed by source row numbers. A dummy is such a combination if projecting it on Q keeps its whole squared
    length, which is the pair's total weight.
    """
    suspects = [row for part in source.map(partial(_suspects, rows_of)) for row in part]
    if not suspects:
        return {}
    parts = source.map(partial(_pairs_with, suspects, rows_of))
    return dict(sorted({pair: dummy for part in parts for pair, dummy in part.items()}.items()))


def _weights(rows: FittedRows) -> Floats:
    return np.broadcast_to(rows.weights(), len(rows.numbers))


def _suspects(rows_of: RowsOf, block: pd.DataFrame) -> list[_SuspectRow]:
    rows = rows_of(block)
    places = np.flatnonzero(rows.own_leverage >= PAIR_LEVERAGE)
    bases = (row.copy() for _, basis in rows.basis(places) for row in basis)
    high_leverage = zip(rows.numbers[places].tolist(), _weights(rows)[places].tolist(), bases, strict=True)
    return [_SuspectRow(number, weight, basis * weight**0.5) for number, weight, basis in high_leverage]


def _pairs_with(suspects: list[_SuspectRow], rows_of: RowsOf, block: pd.DataFrame) -> dict[tuple[int, int], Floats]:
    """The singled-out pairs that a suspect forms with any row of this block."""
    rows = rows_of(block)
    pairs = {}
    suspect_bases = np.array([suspect.basis for suspect in suspects])
    suspect_weights = np.array([suspect.weight for suspect in suspects])
    suspect_squares = np.square(suspect_bases).sum(axis=1)
    for place, basis in rows.basis():
        weights = _weights(rows)[place, None]
        bases = basis * np.sqrt(weights)
        # The squared length of each pair's dummy after projection on Q.
        projected = np.square(bases).sum(axis=1, keepdims=True) + 2 * bases @ suspect_bases.T + suspect_squares
        pair_weights = weights + suspect_weights
        for row, other in np.argwhere(projected >= FULL_LEVERAGE * pair_weights).tolist():
            first, second = sorted([int(rows.numbers[place][row]), suspects[other].number])
            if first != second:
                pairs[first, second] = (bases[row] + suspect_bases[other]) / np.sqrt(pair_weights[row, other])
    return pairs
