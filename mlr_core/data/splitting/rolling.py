"""The blocks of a back-test: the later half of a series, cut into runs of periods that are forecast together."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlr_core.base.errors import DataError
from mlr_core.base.values import Floats, Positions
from mlr_core.data.splitting.folds import EARLY, FOLDS, Folds, Units


@dataclass(frozen=True, eq=False)
class RollingOrigins:
    """Blocks of `horizon` periods. Where they outnumber the folds, the blocks of a fold share one fitted model."""

    at: Positions
    periods: Floats
    """The period of each of the rows `at`."""
    units: Units
    first_origin: float
    """The last period of the early half."""
    horizon: int
    blocks: int
    most_folds: int = FOLDS

    @classmethod
    def of(cls, at: Positions, periods: Floats, units: Units, horizon: int) -> "RollingOrigins":
        """Cut the later half into blocks. A horizon that is longer than that half is cut down to it."""
        later = int(np.ptp(periods) + 1) // 2
        if later < 2:
            raise DataError("A back-test needs at least four periods.")
        horizon = min(horizon, later)
        return cls(at, periods, units, periods.max() - later, horizon, math.ceil(later / horizon))

    def _block_of(self, periods: Floats) -> Floats:
        return np.asarray((periods - self.first_origin - 1) // self.horizon)

    def origin_of(self, periods: Floats) -> Floats:
        """For each of the later periods, the last period that its forecast may know."""
        return self.first_origin + self._block_of(periods) * self.horizon

    def fold_of(self, periods: Floats) -> Positions:
        """The fold of each period, or `EARLY`."""
        blocks = self._block_of(periods).astype(np.intp)
        return np.where(blocks < 0, EARLY, blocks * min(self.most_folds, self.blocks) // self.blocks)

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.at, self.fold_of(self.periods), min(self.most_folds, self.blocks), self.units)
