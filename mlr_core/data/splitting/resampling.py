"""Bootstrap resamples and permutations that keep clusters whole and time in order."""

import math
from typing import NamedTuple

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Floats, Positions
from mlr_core.data.splitting.folds import Units


class Resample(NamedTuple):
    rows: Positions
    """The rows that were drawn, with replacement."""
    draw_of: Positions
    """For each of them, the number of the draw that brought its unit."""


class Resampler:
    """A seeded stream of resamples or shuffles. Rows are named by their place among the rows of `units`."""

    def __init__(self, units: Units, seed: int, pooled: bool = False) -> None:
        self.units = units
        self._pooled = pooled
        self._random = np.random.default_rng(seed)
        self._rows_by_unit = np.argsort(units.of_row, kind="stable")
        self._unit_sizes = np.bincount(units.of_row)
        self._unit_starts = np.cumsum(self._unit_sizes) - self._unit_sizes
        self._is_row_by_row = np.array_equal(units.of_row, np.arange(units.count))
        self._block_length = math.ceil(units.count ** (1 / 3)) if units.order else 1

    def resample(self) -> Resample:
        """Draw whole units with replacement. A time order gets the circular block bootstrap."""
        count = self.units.count
        block_starts = self._random.integers(count, size=math.ceil(count / self._block_length))
        drawn_units = block_starts
        if self._block_length > 1:
            drawn_units = (block_starts[:, None] + np.arange(self._block_length)).ravel()[:count] % count
        if self._is_row_by_row:
            return Resample(drawn_units, np.arange(count))

        sizes = self._unit_sizes[drawn_units]
        draw_of = np.repeat(np.arange(count), sizes)
        draw_starts = np.cumsum(sizes) - sizes
        place_in_unit = np.arange(len(draw_of)) - draw_starts[draw_of]
        unit_starts = self._unit_starts[drawn_units]
        return Resample(self._rows_by_unit[unit_starts[draw_of] + place_in_unit], draw_of)

    def counts(self, resamples: int) -> Floats:
        """Draw several resamples as `resample` does, each as the number of times that it takes every unit."""
        count = self.units.count
        drawn = self._random.integers(count, size=(resamples, math.ceil(count / self._block_length)))
        if self._block_length > 1:
            drawn = (drawn[:, :, None] + np.arange(self._block_length)).reshape(resamples, -1)[:, :count] % count
        drawn += count * np.arange(resamples)[:, None]
        return np.bincount(drawn.ravel(), minlength=resamples * count).reshape(resamples, count).astype(float)

    @property
    def resample_label(self) -> str:
        """What is drawn, in words that follow 'resamples of'."""
        if self._pooled and self.units.order:
            return (
                f"blocks of {self._block_length:,} consecutive stretches, of {self.units.count:,} in {self.units.order}"
            )
        if self._pooled:
            return f"{self.units.count:,} random groups of {self._unit_label}"
        if self.units.order:
            return f"blocks of {self._block_length:,} consecutive moments in {self.units.order}"
        return self._unit_label

    @property
    def _unit_label(self) -> str:
        if self.units.cluster:
            return f"whole {text.quoted(self.units.cluster)} clusters"
        return "rows with their copies" if self.units.copies else "rows"

    def shuffle(self, target: Floats) -> Positions:
        """Return, for each row, the row whose target it gets. The dependence among the targets stays as it was."""
        if self.units.cluster:
            return self._shuffle_clusters(target)
        if self.units.order:
            return self._circular_shift(len(target))
        if self._is_row_by_row:
            return self._random.permutation(self.units.count)
        # Copies of a row stay copies: they all get the target of the same other row.
        first_rows = self._rows_by_unit[self._unit_starts]
        return np.asarray(first_rows[self._random.permutation(self.units.count)][self.units.of_row])

    def _circular_shift(self, rows: int) -> Positions:
        """Move the series along in time, wrapping round at the end."""
        # A small shift would leave each value beside its own predictors.
        margin = max(1, rows // 10)
        shift = self._random.integers(margin, rows - margin, endpoint=True)
        donors = np.empty(rows, dtype=np.intp)
        donors[self._rows_by_unit] = np.roll(self._rows_by_unit, shift)
        return donors

    def _shuffle_clusters(self, target: Floats) -> Positions:
        """Shuffle the clusters' means, and the deviations within each cluster.

        Clusters differ in size, so they cannot swap their values. The real values are instead handed out in the
        ranking of the shuffled mean plus the shuffled deviation.
        """
        cluster_of = self.units.of_row
        means = np.bincount(cluster_of, target) / self._unit_sizes
        deviations = target - means[cluster_of]
        random_within_cluster = np.lexsort((self._random.random(len(target)), cluster_of))
        shuffled_deviations = np.empty(len(target))
        shuffled_deviations[self._rows_by_unit] = deviations[random_within_cluster]
        shuffled = self._random.permutation(means)[cluster_of] + shuffled_deviations
        donors = np.empty(len(target), dtype=np.intp)
        donors[np.argsort(shuffled)] = np.argsort(target)
        return donors

    @property
    def shuffle_label(self) -> str:
        """What a shuffle does, in words that follow 'The target is'."""
        if self.units.order:
            return f"moved round in {self.units.order}, which keeps its runs and trends"
        if self.units.cluster:
            return f"shuffled between and within {text.quoted(self.units.cluster)} clusters"
        return "shuffled"
