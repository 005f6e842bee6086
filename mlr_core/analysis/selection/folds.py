"""Assign rows to folds that follow the clusters or the time order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Positions, labels_of
from mlr_core.choices.recipe import Recipe

FOLDS = 10


@dataclass(frozen=True, eq=False)
class Units:
    """What must stay together: a cluster, the rows of one moment, or a row and its copies in a resample."""

    of_row: Positions
    """Each row's unit, numbered from 0; in time order where there is one."""
    count: int
    cluster: str | None = None
    order: str | None = None
    """The time order in words, if the units follow one."""

    @classmethod
    def of(cls, frame: pd.DataFrame, at: Positions, recipe: Recipe) -> "Units":
        """Clusters come before an order, as in the test share. Newey–West errors declare the file's order."""
        cluster, column = recipe.preparing.cluster, recipe.preparing.order
        order = "file order" if recipe.modelling.se == "hac" else None
        if cluster:
            keys, order = pd.Series(labels_of(frame[cluster]).codes[at]), None
        elif column:
            keys, order = frame[column].iloc[at], f"the order of {text.quoted(column)}"
        else:
            keys = pd.Series(frame.index[at])
        of_row, distinct = pd.factorize(keys, sort=True, use_na_sentinel=False)
        return cls(of_row, len(distinct), cluster, order)


@dataclass(frozen=True, eq=False)
class Folds:
    at: Positions
    """The rows that were assigned, as positions in the table."""
    fold_of: Positions
    """For each of them, the fold that holds it out; −1 for the early rows of a time order, which only train."""
    count: int
    units: Units

    @property
    def label(self) -> str:
        if self.units.order:
            return f"{self.count} stretches of the later half in {self.units.order}, each predicted from earlier rows"
        whole = f" of whole {text.quoted(self.units.cluster)} clusters" if self.units.cluster else ""
        return f"{self.count} folds{whole}"

    def split(self, fold: int) -> tuple[Positions, Positions]:
        """The training rows and the held-out rows, as positions in the table."""
        training = self.fold_of < fold if self.units.order else self.fold_of != fold
        return self.at[training], self.at[self.fold_of == fold]


def assign_folds(frame: pd.DataFrame, at: Positions, recipe: Recipe, count: int = FOLDS) -> Folds:
    """Assign the rows at some positions to `count` folds, or into as many as they allow."""
    units = Units.of(frame, at, recipe)
    later = units.count // 2 if units.order else units.count
    count = min(count, later)
    if units.order:
        fold_of = np.concatenate([np.full(units.count - later, -1), np.arange(later) * count // max(later, 1)])
    else:
        fold_of = np.random.default_rng(recipe.preparing.seed).permutation(units.count) % count
    return Folds(at, fold_of[units.of_row], count, units)


def without_references(recipe: Recipe) -> Recipe:
    """For fits on some of the rows, which may lack a chosen reference level. Whole terms do not depend on it."""
    return recipe.with_preparing(rules=tuple(rule.but(reference=None) for rule in recipe.preparing.rules))
