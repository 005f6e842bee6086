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
_SAMPLE_ROWS = 10_000
_NO_ENDS = {math.inf, -math.inf}
_CACHE_ROWS = 65_536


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
        low, high = _extent(values)
        if not math.isfinite(high - low):
            values = values[np.isfinite(values)]
            low, high = _extent(values)
        if not len(values):
            return cls(blanks=rows)
        mean, squares = (float(values.mean()), float(values.var() * len(values))) if moments else (0.0, 0.0)
        whole = _holds_throughout(lambda some: some == np.rint(some), values)
        ends_only = _holds_throughout(lambda some: (some == low) | (some == high), values)
        return cls(
            len(values), rows - len(values), low, high, median(values), mean, squares, whole=whole, ends_only=ends_only
        )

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


def _extent(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value, or NaN if any value is. It works in pieces that stay in the cache."""
    pieces = (values[start : start + _CACHE_ROWS] for start in range(0, len(values), _CACHE_ROWS))
    ends = np.array([(piece.min(), piece.max()) for piece in pieces] or [(math.inf, -math.inf)])
    return float(ends[:, 0].min()), float(ends[:, 1].max())


def _holds_throughout(test: Callable[[Floats], Flags], values: Floats) -> bool:
    """Whether a test holds for every value. The first few are tried alone, since they nearly always settle it."""
    return bool(test(values[:64]).all() and test(values).all())


def median(values: Floats) -> float:
    """The exact median. A sample brackets it, so that only the few values in between need sorting."""
    n = len(values)
    if n < 4 * _SAMPLE_ROWS:
        return float(np.median(values))
    sample = values[:: n // _SAMPLE_ROWS]
    margin = 2 * math.isqrt(len(sample))
    ends = [len(sample) // 2 - margin, len(sample) // 2 + margin]
    low, high = np.partition(sample, ends)[ends]
    below = 0
    up_to = 0
    between = []
    for start in range(0, n, _CACHE_ROWS):
        piece = values[start : start + _CACHE_ROWS]
        under = piece < low
        within = piece <= high
        below = below + int(np.count_nonzero(under))
        up_to = up_to + int(np.count_nonzero(within))
        if low < high:
            between.append(np.compress(within ^ under, piece))
    middle = [(n - 1) // 2 - below, n // 2 - below]
    if middle[0] < 0 or n // 2 >= up_to:
        return float(np.median(values))
    return float(np.partition(np.concatenate(between), middle)[middle].mean() if between else low)


def summed(parts: Iterable[dict[K, Summary]]) -> dict[K, Summary]:
    """The summaries of several blocks, added up by key."""
    total: dict[K, Summary] = {}
    for part in parts:
        total |= {key: total[key] + summary if key in total else summary for key, summary in part.items()}
    return total


RowPicker = Callable[[pd.DataFrame], At]
