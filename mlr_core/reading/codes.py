"""Numbers that stand for "no value": conventional, repeated and far outside the rest of their column."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from mlr_core.reading.findings import Floats

_NEGATIVE_NINES = (-99, -999, -9999, -99999, -999999, -9999999, -99.9, -99.99, -999.9, -999.99, -9999.9, -9999.99)
_OTHER_NEGATIVE = (-200, -9, -77, -88, -98, -777, -888, -997, -998, -7777, -8888, -9998)
_POSITIVE = (99, 999, 9999, 99999, 999999, 9999999, 99999999, 999.9, 999.99, 9999.9, 9999.99, 998, 9998)
CODES = frozenset(map(float, (*_NEGATIVE_NINES, *_OTHER_NEGATIVE, *_POSITIVE)))


@dataclass(frozen=True)
class Candidate:
    code: float
    count: int
    low: float
    high: float
    """The range of the column's other values."""
    far: bool
    """Too far from them to be a measurement."""

    def is_code(self, elsewhere: Collection[float]) -> bool:
        """`elsewhere` holds the codes that the file's other columns leave no doubt about."""
        if self.code in elsewhere and self.code < 0:
            return self.far or self.low >= 0 or self.low - self.code > self.high - self.low
        return self.far and (self.count > 1 or self.code in elsewhere)


def candidates(values: Floats) -> list[Candidate]:
    """The conventional codes that lie outside a column's other values."""
    if not len(values):
        return []
    ends = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if ends[0] == -1:
        return _minus_one(values)
    if CODES.isdisjoint(ends):
        return []
    coded = np.isin(values, list(CODES))
    others = values[~coded & ~np.isnan(values)]
    if not len(others):
        return []
    low, high = float(others.min()), float(others.max())
    return [
        Candidate(float(code), int(count), low, high, _far(code, others, low, high))
        for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True)
        if not low <= code <= high
    ]


def _minus_one(values: Floats) -> list[Candidate]:
    """-1 is too often real to be taken for a code, but under a column of positive values it is worth a word."""
    others, count = values[values > -1], int(np.count_nonzero(values == -1))
    if count < 3 or len(np.unique(others[:1000])) < 5 or others.min() < 0 or np.median(others) < 10:
        return []
    return [Candidate(-1, count, float(others.min()), float(others.max()), far=False)]


def _far(code: float, others: Floats, low: float, high: float) -> bool:
    span, gap = high - low, max(low - code, code - high)
    if code in _NEGATIVE_NINES:
        return (low >= 0 and (code != -99 or gap > span / 2 or _stands_apart(gap, others))) or gap > 2 * span > 0
    if code < 0:
        return span > 0 and (gap > 3 * span or (low >= 0 and code != -9 and _stands_apart(gap, others)))
    if np.mean(np.floor(others) % 10 == 9) > 0.5:  # prices
        return False
    if code == 99:
        return span > 0 and high <= 12 and bool((others == np.round(others)).all())
    return span > 0 and gap > 3 * span and code > 4 * high


def _stands_apart(gap: float, others: Floats) -> bool:
    """Values crowd against their lower end, and then there is nothing until the code."""
    different = np.unique(others)
    if len(different) < 20:
        return False
    return bool(gap > 3 * (np.quantile(others, 0.1) - different[0]) and gap > 20 * np.median(np.diff(different)))
