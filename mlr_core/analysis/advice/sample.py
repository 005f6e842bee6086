"""The rows that advice is worked out on, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Positions, numbers_of
from mlr_core.choices import transforms
from mlr_core.data import capabilities
from mlr_core.data.preparing import Design, DesignColumn, Encoder, Prepared
from mlr_core.data.splitting import LeftOutGroups, Splitter
from mlr_core.model.fitting import TermPool

MOST_ROWS = 30_000
"""More rows hardly change which terms are worth having, so beyond this a seeded sample is drawn."""
_MOST_CELLS = 6_000_000
_FEWEST_SAMPLED_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows in use, or a random part of them if they are many."""

    pool: TermPool
    prepared: Prepared
    frame: pd.DataFrame
    """The whole table."""
    at: Positions
    """The sampled rows, as positions in the table."""

    @classmethod
    def of(cls, pool: TermPool) -> "Sample":
        capabilities.require("advice", pool)
        frame, prepared = capabilities.frame_for("advice", pool.available_source), pool.prepared
        assert prepared is not None
        most = min(MOST_ROWS, max(_MOST_CELLS // len(pool.design.columns), _FEWEST_SAMPLED_ROWS))
        at = Splitter.of(pool.recipe).subsample(prepared.rules.positions(frame), most)
        return cls(pool, prepared, frame, at)

    @property
    def design(self) -> Design:
        return self.pool.design

    @property
    def rows(self) -> int:
        return len(self.at)

    def encoded(self, columns: Sequence[DesignColumn]) -> Floats:
        """Return the values of these design columns, with shape (columns, rows)."""
        return Encoder(self.design, self.frame, columns).matrix(self.at).T

    @cached_property
    def target(self) -> Floats:
        """The target's values, in its own units."""
        return numbers_of(self.frame[self.pool.target.column])[self.at]

    @cached_property
    def root_weights(self) -> Floats:
        if self.design.weights is None:
            return np.ones(self.rows)
        weights = numbers_of(self.frame[self.design.weights])[self.at]
        return np.asarray(np.sqrt(weights / weights.mean()))

    @cached_property
    def scales(self) -> list[str | None]:
        """The transforms of the target that are worth trying."""
        seen = self.prepared.survey.columns[self.pool.target.column]
        if seen.low < 0 or seen.ends_only:
            return [None]
        return [None, "sqrt", "log" if transforms.named("log").exists_at(seen.low) else "log1p"]

    @cached_property
    def _groups(self) -> LeftOutGroups:
        return Splitter.of(self.pool.recipe).left_out_by_search(self.frame, self.at)

    @property
    def units(self) -> Positions | None:
        """Each row's cluster, stretch of time or original in a resample; None if all rows are independent."""
        return self._groups.block_of

    def by_unit(self, values: Floats) -> Floats:
        """Sum one value per row within each unit."""
        return values if self.units is None else np.asarray(np.bincount(self.units, values), dtype=float)

    @property
    def folds(self) -> list[Positions]:
        """The rows that must be left out together. The list is empty if each can be left out alone."""
        return self._groups.folds
