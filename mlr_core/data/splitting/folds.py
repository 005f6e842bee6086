"""What a `Splitter` hands out: units, folds, and the groups for left-out predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Flags, Positions
from mlr_core.choices.recipe import Recipe

FOLDS = 10
EARLY = -1
"""The fold number of the early rows of a time order, which train every fold and are never held out."""


@dataclass(frozen=True, eq=False)
class Units:
    """The sets of rows that no split may part: a cluster, the rows of one moment, or a row with its copies."""

    of_row: Positions
    """Each row's unit, numbered from 0, in time order where there is one."""
    count: int
    cluster: str | None = None
    """The cluster column, if the units are its clusters."""
    order: str | None = None
    """The time order in words, if the units follow one."""
    copies: bool = False
    """Whether the units are rows with their copies."""


@dataclass(frozen=True, eq=False)
class Folds:
    """An assignment of rows to the folds of a cross-validation."""

    at: Positions
    """The rows that were assigned, as positions in the table."""
    fold_of: Positions
    """For each of those rows, the fold that holds it out, or `EARLY`."""
    count: int
    units: Units

    @property
    def forward(self) -> bool:
        """Whether each fold is predicted from earlier rows only, rather than from all the other folds."""
        return self.units.order is not None

    @property
    def label(self) -> str:
        """The folds in words, such as '10 folds of whole “firm” clusters'."""
        if self.forward:
            return f"{self.count} stretches of the later half in {self.units.order}, each predicted from earlier rows"
        if self.units.cluster:
            return f"{self.count} folds of whole {text.quoted(self.units.cluster)} clusters"
        if self.units.copies:
            return f"{self.count} folds that keep copies together"
        return f"{self.count} folds"

    def held_out(self, fold: int) -> Positions:
        """Return the rows of one fold, as positions in the table."""
        return self.at[np.flatnonzero(self.fold_of == fold)]

    def split(self, fold: int) -> tuple[Positions, Positions]:
        """Return the training rows and the held-out rows of one fold, as positions in the table."""
        return self.at[is_training(self.fold_of, fold, self.forward)], self.held_out(fold)


def is_training(fold_of: Positions, fold: int, forward: bool) -> Flags:
    """Flag the rows that train the model for one fold: the earlier ones if going forward, else all the others."""
    return np.asarray(fold_of < fold if forward else fold_of != fold)


@dataclass(frozen=True, eq=False)
class LeftOutGroups:
    """The rows that leave a fit together when each row is predicted by a model that has not seen it."""

    block_of: Positions | None = None
    """Each row's block, such as its cluster. Blocks count as independent. None means that every row is its own."""
    fold_of: Positions | None = None
    """The fold that leaves each row out, or `EARLY`. None means that each row leaves alone, or with its `copies`."""
    forward: bool = False
    """Whether each fold is predicted from the earlier rows only, so that the `EARLY` rows have no prediction."""
    copies: Positions | None = None
    """In place of folds: the number of identical rows, itself included, that each row leaves with."""

    @cached_property
    def folds(self) -> list[Positions]:
        """The places of the rows that leave together, in order. The list is empty if each row is left out alone."""
        if self.fold_of is None:
            return []
        return [np.flatnonzero(self.fold_of == fold) for fold in range(self.fold_of.max() + 1)]

    @property
    def early(self) -> Positions:
        """The places of the rows that are never left out, as there is too little before them to predict them from."""
        return np.flatnonzero([] if self.fold_of is None else self.fold_of == EARLY)

    def training(self, fold: int) -> Positions:
        """Return the places of the rows that one fold is predicted from."""
        assert self.fold_of is not None
        return np.flatnonzero(is_training(self.fold_of, fold, self.forward))


def without_references(recipe: Recipe) -> Recipe:
    """Drop the chosen reference levels, which a fold may lack. Predictions and tests of whole terms do not change."""
    rules = tuple(rule.but(reference=None) for rule in recipe.preparing.rules)
    return recipe.with_preparing(rules=rules)
