"""Where along a column of numbers something changes: a jump, or the slope."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlr_core.analysis.advice.features import Singles
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS

_ROWS_BESIDE_A_STEP = 0.4
"""Times the root of the rows: the fewest on either side."""
_BINS = (4, 12)
_MOST_VALUES_AS_BINS = 100
_KNOT_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_KNOT_PLAY = 0.02
_FEWEST_BEYOND_A_KNOT = 8


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`.

    >>> roundest(29.925, 30.02), roundest(2, 3), roundest(-0.26, -0.21)
    (30.0, 3.0, -0.25)
    """
    middle = (low + high) / 2
    for digits in range(-math.ceil(math.log10(max(abs(low), abs(high)) or 1)), 17):
        for value in (round(middle, digits), round(high, digits), round(2 * middle, digits) / 2):
            if low < value <= high:
                return float(value) + 0.0
    return high


def _step_gains(values: Floats, pull: Floats) -> Floats:
    """By the number of rows below it, from none to all. The values are sorted."""
    rows, line = len(values), values - values.mean()
    line /= np.linalg.norm(line) or 1
    below, size = np.cumsum(pull - pull.mean() - line * (line @ pull)), np.arange(1, rows + 1)
    spread = size * (1 - size / rows) - np.cumsum(line) ** 2
    return np.append(0, below**2 / np.maximum(spread, 0.5))


@dataclass(frozen=True, eq=False)
class Axis:
    """A column's values, sorted once. `pull` is the residuals times the roots of any weights."""

    values: Floats

    @cached_property
    def order(self) -> Positions:
        return np.argsort(self.values, kind="stable")

    @cached_property
    def sorted(self) -> Floats:
        return self.values[self.order]

    @cached_property
    def cuts(self) -> Positions:
        """The places among the sorted values where a new one starts."""
        return np.flatnonzero(np.diff(self.sorted)) + 1

    @cached_property
    def _inner_cuts(self) -> Positions:
        rows = len(self.values)
        fewest = max(FEWEST_LEVEL_ROWS, round(_ROWS_BESIDE_A_STEP * math.sqrt(rows)))
        return self.cuts[(self.cuts >= fewest) & (self.cuts <= rows - fewest)]

    def _between(self, first_cut: int, last_cut: int) -> float:
        return roundest(float(self.sorted[first_cut - 1]), float(self.sorted[last_cut]))

    @cached_property
    def _bins(self) -> list[tuple[Positions, Positions]]:
        """Their starts and sizes: coarse, fine and, where the values are few, one bin for each."""
        rows = len(self.values)
        starts = [np.unique(np.searchsorted(self.sorted, self.sorted[np.arange(n) * rows // n])) for n in _BINS]
        if len(self.cuts) < _MOST_VALUES_AS_BINS:
            starts.append(np.append(0, self.cuts))
        return [(each, np.diff(each, append=rows)) for each in starts]

    def unevenness(self, pull: Floats, variance: float) -> float:
        """How much the mean residual varies along it, beyond what chance gives."""
        pull = pull[self.order]
        sums = ((np.add.reduceat(pull, starts), sizes) for starts, sizes in self._bins)
        return max(float(each @ (each / sizes)) / variance - 2 * len(sizes) for each, sizes in sums)

    def jump(self, pull: Floats, variance: float, gate: Flags | None = None) -> tuple[float, float] | None:
        """What the best step explains beyond a line, and where it lies. Each side of a gate gets a step of its own."""
        if not len(cuts := self._inner_cuts):
            return None
        pull = pull[self.order]
        if gate is None:
            gains = _step_gains(self.sorted, pull)[cuts]
        else:
            sides = gate[self.order], ~gate[self.order]
            gains = sum((_step_gains(self.sorted[s], pull[s])[np.cumsum(s)[cuts - 1]] for s in sides), np.zeros(1))
        # Cuts that the data cannot tell from the best are as good, and a round one reads better.
        best = int(gains.argmax())
        worse = np.flatnonzero(gains < gains[best] - variance)
        first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(cuts)) - 1
        return float(gains[best]), self._between(cuts[first], cuts[last])

    def near(self, at: float) -> list[float]:
        """Thresholds a few rows to either side."""
        cuts = self._inner_cuts
        place = int(np.searchsorted(cuts, np.searchsorted(self.sorted, at)))
        places = (place + side * far for far in (1, 3, 9) for side in (-1, 1))
        return [self._between(cuts[each], cuts[each]) for each in places if 0 <= each < len(cuts)]

    @cached_property
    def _hinges(self) -> tuple[list[float], Singles]:
        """Round knots, and for each what a change of slope there adds to a straight line, at length 1."""
        rows, values = len(self.values), self.values
        spans = self.sorted[(np.add.outer(_KNOT_SHARES, [-_KNOT_PLAY, _KNOT_PLAY]) * rows).astype(int)]
        knots = list(dict.fromkeys(roundest(low, high) for low, high in spans.tolist()))
        knots = [at for at in knots if min(np.sum(values < at), np.sum(values > at)) >= _FEWEST_BEYOND_A_KNOT]
        line, hinges = values - values.mean(), np.maximum(values, np.array(knots)[:, None])
        hinges -= hinges.mean(axis=1, keepdims=True)
        hinges -= np.outer(hinges @ line, line / (line @ line))
        return knots, (hinges / np.linalg.norm(hinges, axis=1, keepdims=True)).astype(np.float32)

    def bend(self, pull: Floats) -> float | None:
        """Where a change of slope explains most."""
        knots, hinges = self._hinges
        return knots[int(np.abs(hinges @ (pull / np.abs(pull).max()).astype(np.float32)).argmax())] if knots else None
