"""The rows that advice is worked out on, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Positions, numbers_of
from mlr_core.choices import transforms
from mlr_core.choices.recipe import Recipe
from mlr_core.data import capabilities
from mlr_core.data.preparing import Design, DesignColumn, Encoder, Prepared
from mlr_core.data.preparing.bounds import open_bounds
from mlr_core.data.splitting import LeftOutGroups, Splitter
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.splits import splitter_for

MAX_ROWS = 30_000
"""More rows hardly change which terms are worth having, so beyond this a seeded sample is drawn."""
_MAX_CELLS = 6_000_000
"""A wide design gets fewer rows, so that its rows times its columns stay below this."""
_MIN_SAMPLED_ROWS = 5_000


def searched_rows(prepared: Prepared, recipe: Recipe) -> Positions:
    """The rows that advice looks at, as positions in the table."""
    in_use = prepared.rules.positions(capabilities.frame_for("advice", prepared.source))
    max_rows = min(MAX_ROWS, max(_MAX_CELLS // len(prepared.design.columns), _MIN_SAMPLED_ROWS))
    return Splitter.of(recipe).subsample(in_use, max_rows)


@dataclass(frozen=True, eq=False)
class SearchSample:
    """The rows in use, or a random part of them if they are many."""

    pool: TermPool
    prepared: Prepared
    frame: pd.DataFrame
    """The whole table."""
    positions: Positions
    """The sampled rows, as positions in the table."""

    @classmethod
    def of(cls, pool: TermPool) -> "SearchSample":
        """Draw the sample from a pool's rows, or refuse if its kind of model supports no advice."""
        capabilities.require("advice", pool)
        frame = capabilities.frame_for("advice", pool.available_source)
        prepared = pool.prepared
        assert prepared is not None
        return cls(pool, prepared, frame, searched_rows(prepared, pool.recipe))

    @property
    def design(self) -> Design:
        return self.pool.design

    @property
    def rows(self) -> int:
        return len(self.positions)

    def encoded(self, columns: Sequence[DesignColumn]) -> Floats:
        """Return the values of these design columns, with shape (columns, rows)."""
        return Encoder(self.design, self.frame, columns).matrix(self.positions).T

    @cached_property
    def target(self) -> Floats:
        """The target's values, in its own units."""
        return self.design.target_values(self.frame)[self.positions]

    @cached_property
    def root_weights(self) -> Floats:
        """The square roots of the weights, once those are scaled to a mean of 1."""
        if self.design.weights is None:
            return np.ones(self.rows)
        weights = numbers_of(self.frame[self.design.weights])[self.positions]
        return np.asarray(np.sqrt(weights / weights.mean()))

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the `root_weights` are other than ones."""
        return self.design.weights is not None

    def reweighted(self, target: Floats, root_weights: Floats) -> "SearchSample":
        """Return the same rows with the working target and weights of one step of a logistic fit."""
        sample = replace(self)
        vars(sample).update(target=target, root_weights=root_weights, is_weighted=True, _groups=self._groups)
        return sample

    @cached_property
    def scales(self) -> list[str | None]:
        """The transforms of the target that are worth trying."""
        surveyed = self.prepared.survey.columns[self.pool.target.column]
        if self.design.event is not None or surveyed.low < 0 or surveyed.ends_only:
            return [None]
        log = "log" if transforms.named("log").exists_at(surveyed.low) else "log1p"
        return [None, "sqrt", log]

    def bounds(self, capped: bool = False) -> tuple[float | None, float | None]:
        """Return the lowest and the highest prediction of the automatic model. An open end is None."""
        if self.design.event is not None:
            return (None, None) if self.pool.family.gives_probabilities else (0.0, 1.0 if capped else None)
        return open_bounds(self.prepared.survey.columns[self.pool.target.column], capped)

    @cached_property
    def _groups(self) -> LeftOutGroups:
        return splitter_for(self.design, self.pool.recipe).left_out_by_search(self.frame, self.positions)

    @property
    def copies(self) -> Positions | int:
        """For each row, the number of identical rows, itself included, that are left out together."""
        return 1 if self._groups.copies is None else self._groups.copies

    @property
    def units(self) -> Positions | None:
        """Each row's cluster, stretch of time or original among copies; None if all rows are independent."""
        return self._groups.block_of

    def sum_by_unit(self, values: Floats) -> Floats:
        """Sum one value per row within each unit."""
        if self.units is None:
            return values
        return np.asarray(np.bincount(self.units, values), dtype=float)

    @property
    def folds(self) -> list[Positions]:
        """The rows that must be left out together. The list is empty if each can be left out alone."""
        return self._groups.folds
