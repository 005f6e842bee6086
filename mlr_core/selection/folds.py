"""Folds that follow the clusters or the time order, and their factors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import DataError
from mlr_core.fitting.factor import Factor, factor_of_block
from mlr_core.preparing import Prepared
from mlr_core.preparing.values import Positions, labels_of
from mlr_core.recipe import Recipe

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
    """The rows that were dealt out, as positions in the table."""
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

    def factors(self, prepared: Prepared) -> Iterator[tuple[Factor, Factor]]:
        """Each fold's training and held-out factors, in the columns of `prepared`, from one pass over the rows."""
        frame, rules = prepared.frame_for("Cross-validation"), replace(prepared.rules, held_out=None)
        early, *parts = (
            factor_of_block(prepared.design, rules, frame.take(self.at[self.fold_of == fold]))
            for fold in range(-1, self.count)
        )
        for fold, before in enumerate(accumulate(parts[:-1], Factor.merge, initial=early)):
            yield (before if self.units.order else reduce(Factor.merge, parts[fold + 1 :], before)), parts[fold]


def folds_of(prepared: Prepared, recipe: Recipe, count: int = FOLDS, at: Positions | None = None) -> Folds:
    """Deal the rows in use, or those at some positions, into `count` folds, or as many as there are units."""
    frame = prepared.frame_for("Cross-validation")
    at = np.arange(len(frame))[prepared.rules.used(frame)] if at is None else at
    units = Units.of(frame, at, recipe)
    later = units.count // 2 if units.order else units.count
    if (count := min(count, later)) < 2:
        noun = "cluster" if units.cluster else "distinct time" if units.order else "row"
        raise DataError(f"Cross-validation cannot make two folds of {text.count(units.count, noun)}; it needs more.")
    if units.order:
        fold_of = np.concatenate([np.full(units.count - later, -1), np.arange(later) * count // later])
    else:
        fold_of = np.random.default_rng(recipe.preparing.seed).permutation(units.count) % count
    return Folds(at, fold_of[units.of_row], count, units)
