"""Resamples and shuffles that keep clusters whole and time in order. Both work on places among the units' rows."""

import math

import numpy as np

from mlr_core.analysis.selection.folds import Units
from mlr_core.base import text
from mlr_core.base.values import Floats, Positions


class Resampler:
    def __init__(self, units: Units, seed: int) -> None:
        self.units = units
        self._random = np.random.default_rng(seed)
        self._by_unit = np.argsort(units.of_row, kind="stable")
        self._sizes = np.bincount(units.of_row)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._block = math.ceil(units.count ** (1 / 3)) if units.order else 1

    def resample(self) -> tuple[Positions, Positions]:
        """Rows drawn with replacement, and for each the number of the draw that brought it.

        A time order is drawn in blocks of consecutive moments, wrapping round at the end.
        """
        count = self.units.count
        firsts = self._random.integers(count, size=math.ceil(count / self._block))
        drawn = (firsts[:, None] + np.arange(self._block)).ravel()[:count] % count
        sizes = self._sizes[drawn]
        draws = np.repeat(np.arange(count), sizes)
        within = np.arange(len(draws)) - (np.cumsum(sizes) - sizes)[draws]
        return self._by_unit[self._starts[drawn][draws] + within], draws

    @property
    def resample_label(self) -> str:
        if self.units.order:
            return f"blocks of {self._block:,} consecutive moments in {self.units.order}"
        return f"whole {text.quoted(self.units.cluster)} clusters" if self.units.cluster else "rows"

    def shuffle(self, target: Floats) -> Positions:
        """For each row, the row whose target it gets. The dependence among the targets stays as it was."""
        if self.units.cluster:
            return self._shuffle_clusters(target)
        rows = len(target)
        if not self.units.order:
            return self._random.permutation(rows)
        # A small turn would leave each value beside its own predictors.
        margin = max(1, rows // 10)
        donors = np.empty(rows, dtype=np.intp)
        donors[self._by_unit] = np.roll(self._by_unit, self._random.integers(margin, rows - margin, endpoint=True))
        return donors

    def _shuffle_clusters(self, target: Floats) -> Positions:
        """Clusters differ in size, so they swap means, and the real values are then handed out in that ranking."""
        cluster = self.units.of_row
        means = np.bincount(cluster, target) / self._sizes
        deviations = np.empty(len(target))
        deviations[self._by_unit] = (target - means[cluster])[np.lexsort((self._random.random(len(target)), cluster))]
        donors = np.empty(len(target), dtype=np.intp)
        donors[np.argsort(self._random.permutation(means)[cluster] + deviations)] = np.argsort(target)
        return donors

    @property
    def shuffle_label(self) -> str:
        if self.units.order:
            return f"moved round in {self.units.order}, which keeps its runs and trends"
        return (
            f"shuffled between and within {text.quoted(self.units.cluster)} clusters"
            if self.units.cluster
            else "shuffled"
        )
