"""What a pass over the rows learns of one column. Summaries of blocks add up."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd

from mlr_core.base.values import At, Flags, Floats, Labels

K = TypeVar("K")
_SAMPLE_ROWS = 40_000
_FEWEST_ROWS_TO_BRACKET = 40_000
_LEAST_STEP = 16
_BRACKET_DEVIATIONS = 3.3
_NO_ENDS = {math.inf, -math.inf}
_CACHE_ROWS = 262_144


@dataclass(frozen=True)
class Summary:
    """A column's counts, range and typical value, or its levels, in some rows. Summaries of blocks add up."""

    present: int = 0
    blanks: int = 0
    low: float = math.inf
    high: float = -math.inf
    typical: float = 0.0
    """The median; over several blocks, the mean of theirs."""
    mean: float = 0.0
    squares: float = 0.0
    """Σ(x − mean)². This and `mean` are filled in on request."""
    counts: Counter[str] = field(default_factory=Counter)
    ordered: tuple[str, ...] = ()
    """The levels of a category that came with an order of its own."""
    whole: bool = True
    ends_only: bool = True
    """Whether every value is the lowest or the highest."""

    @classmethod
    def of_numbers(cls, values: Floats, moments: bool = False) -> "Summary":
        """The summary of some numbers. Their mean and sum of squares are worked out only with `moments`."""
        rows = len(values)
        found = ends_and_median(values)
        if found is None:
            values = values[np.isfinite(values)]
            found = ends_and_median(values)
        if found is None:
            return cls(blanks=rows)
        low, middle, high = found
        mean, squares = 0.0, 0.0
        if moments:
            mean, squares = float(values.mean()), float(values.var() * len(values))
        whole = values.dtype.kind == "i" or _holds_throughout(lambda some: some == np.rint(some), values)
        ends_only = _holds_throughout(lambda some: (some == low) | (some == high), values)
        return cls(len(values), rows - len(values), low, high, middle, mean, squares, whole=whole, ends_only=ends_only)

    @classmethod
    def of_labels(cls, labels: Labels, at: At, ordered: bool = False) -> "Summary":
        counts = Counter(labels.counts(at))
        blanks = len(labels.codes[at]) - counts.total()
        return cls(counts.total(), blanks, counts=counts, ordered=tuple(labels.names) if ordered else ())

    def __add__(self, other: "Summary") -> "Summary":
        present = self.present + other.present
        share = other.present / max(present, 1)
        gap = other.mean - self.mean
        return Summary(
            present,
            self.blanks + other.blanks,
            min(self.low, other.low),
            max(self.high, other.high),
            self.typical + share * (other.typical - self.typical),
            self.mean + share * gap,
            self.squares + other.squares + gap * gap * self.present * share,
            self.counts + other.counts,
            tuple(dict.fromkeys(self.ordered + other.ordered)),
            self.whole and other.whole,
            self.ends_only and other.ends_only and len({self.low, self.high, other.low, other.high} - _NO_ENDS) <= 2,
        )

    @property
    def constant(self) -> bool:
        return len(self.counts) == 1 or self.low == self.high

    @property
    def deviation(self) -> float:
        return math.sqrt(self.squares / max(self.present - 1, 1))


def _holds_throughout(test: Callable[[Floats], Flags], values: Floats) -> bool:
    """Whether a test holds for every value. The first few are tried alone, since they nearly always settle it."""
    return bool(test(values[:64]).all() and test(values).all())


def ends_and_median(values: Floats) -> tuple[float, float, float] | None:
    """The lowest value, the exact median and the highest; None if there are no values, or one is not finite.

    A sample brackets the median, so that one pass, in pieces that stay in the cache, leaves few values to sort.
    """
    n = len(values)
    if n < _FEWEST_ROWS_TO_BRACKET:
        ordered = np.sort(values)
        is_finite = n and math.isfinite(ordered[0]) and math.isfinite(ordered[-1])
        middle = _halfway(ordered[(n - 1) // 2], ordered[n // 2]) if is_finite else None
        return None if middle is None else (float(ordered[0]), middle, float(ordered[-1]))
    lower, upper = _bracket(values)
    low, high = math.inf, -math.inf
    below, within = 0, 0
    between = []
    for start in range(0, n, _CACHE_ROWS):
        piece = values[start : start + _CACHE_ROWS]
        least, most = float(piece.min()), float(piece.max())
        if not (math.isfinite(least) and math.isfinite(most)):
            return None
        low, high = min(low, least), max(high, most)
        under = piece < lower
        below += int(np.count_nonzero(under))
        is_between = (piece <= upper) ^ under
        within += int(np.count_nonzero(is_between))
        if lower < upper:  # otherwise they are all one value
            between.append(piece.take(is_between.nonzero()[0]))
    places = (n - 1) // 2 - below, n // 2 - below
    if places[0] < 0 or places[1] >= within:  # the sample misled
        return low, _middle(values.copy(), (n - 1) // 2, n // 2), high
    return low, float(lower) if lower == upper else _middle(np.concatenate(between), *places), high


def _bracket(values: Floats) -> tuple[float, float]:
    """Two of the values, between which the median nearly always lies."""
    sample = np.sort(values[:: max(len(values) // _SAMPLE_ROWS, _LEAST_STEP)])
    margin = round(_BRACKET_DEVIATIONS * math.sqrt(len(sample)) / 2)
    return sample[len(sample) // 2 - margin], sample[len(sample) // 2 + margin]


def _middle(values: Floats, first: int, second: int) -> float:
    """The mean of the values at two equal or adjacent places in sorted order. The array is reordered."""
    values.partition(second)
    before = values[:second].max() if first < second else values[second]
    return _halfway(before, values[second])


def _halfway(first: float, second: float) -> float:
    return float(first) / 2 + float(second) / 2


def summed(parts: Iterable[dict[K, Summary]]) -> dict[K, Summary]:
    """The summaries of several blocks, added up by key."""
    total: dict[K, Summary] = {}
    for part in parts:
        total |= {key: total[key] + summary if key in total else summary for key, summary in part.items()}
    return total


RowPicker = Callable[[pd.DataFrame], At]
