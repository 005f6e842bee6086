"""The one object that decides how rows are split, chosen from how they hang together."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Flags, Positions, labels_of
from mlr_core.choices.recipe import Preparing, Recipe
from mlr_core.data.splitting.folds import EARLY, FOLDS, Folds, LeftOutGroups, Units, is_training
from mlr_core.data.splitting.order import time_order
from mlr_core.data.splitting.resampling import Resampler


@dataclass(frozen=True)
class Splitter:
    """Hands out test shares, folds, resamples and left-out groups. It holds no rows.

    Rows hang together in one of four ways. Clusters come before a time order where both are declared.

    rows are     test share   folds            resamples        a search leaves out  a model leaves out
    -----------  -----------  ---------------  ---------------  -------------------  ------------------
    independent  at random    at random        rows             each row             each row
    repeated     at random    copies together  copies together  copies together      each row
    grouped      clusters     clusters         clusters         clusters             each row
    in time      latest rows  forward          moving blocks    stretches of time    each row

    Rows are repeated where they share a row number, as they do in a bootstrap resample.
    Throughout, `frame` is the whole table and `at` holds the positions of the rows to split.

    >>> frame = pd.DataFrame({"day": [4, 3, 2, 1]})
    >>> Splitter(order="day").folds(frame, np.arange(4)).split(0)
    (array([2, 3]), array([1]))
    """

    cluster: str | None = None
    order: str | None = None
    in_file_order: bool = False
    """Whether the file's own order is a time order, which Newey–West errors declare."""
    seed: int = 0

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        """Choose the splitter for a study's recipe."""
        splitter = cls.while_preparing(recipe.preparing)
        return replace(splitter, in_file_order=recipe.modelling.se == "hac")

    @classmethod
    def while_preparing(cls, choices: Preparing) -> Self:
        """Choose the splitter from the declared columns alone, so that no choice of errors moves the test share."""
        return cls(choices.cluster, choices.order, seed=choices.seed)

    @property
    def grouped(self) -> bool:
        """Whether splits keep clusters whole."""
        return bool(self.cluster)

    @property
    def in_time(self) -> bool:
        """Whether splits follow a time order."""
        return not self.grouped and (bool(self.order) or self.in_file_order)

    @property
    def independent(self) -> bool:
        """Whether neither clusters nor a time order are declared."""
        return not self.grouped and not self.in_time

    def units(self, frame: pd.DataFrame, at: Positions) -> Units:
        """Find the sets of rows that must stay together."""
        order_in_words = None
        if self.cluster:
            keys = pd.Series(labels_of(frame[self.cluster]).codes[at])
        elif self.order:
            keys = frame[self.order].iloc[at]
            order_in_words = f"the order of {text.quoted(self.order)}"
        else:
            keys = pd.Series(frame.index[at])
            order_in_words = "file order" if self.in_file_order else None
        of_row, distinct = pd.factorize(keys, sort=True, use_na_sentinel=False)
        return Units(of_row, len(distinct), self.cluster, order_in_words)

    def test_rows(self, rows: pd.DataFrame, share: float) -> Flags:
        """Flag the test share of these rows. Independent rows are split as by scikit-learn's `train_test_split`."""
        if self.cluster:
            _, unit_of = np.unique(labels_of(rows[self.cluster]).codes, return_inverse=True)
        else:
            unit_of = np.arange(len(rows))
        total = int(unit_of.max()) + 1
        test_size = math.ceil(share * total)
        if test_size >= total:
            units = text.count(total, "cluster" if self.grouped else "row")
            raise DataError(f"Holding out {text.percent(share)} of {units} leaves nothing to fit; hold out less.")
        if self.in_time and self.order:
            moments = rows[self.order]
            dated = time_order(moments)[: moments.count()]
            return np.isin(unit_of, dated[-test_size:])
        from sklearn.model_selection import train_test_split  # it takes a second to import

        _, test_units = train_test_split(np.arange(total), test_size=share, random_state=self.seed)
        return np.isin(unit_of, test_units)

    def folds(self, frame: pd.DataFrame, at: Positions, count: int = FOLDS) -> Folds:
        """Assign the rows to `count` folds, or to as many as their units allow."""
        units = self.units(frame, at)
        if self.in_time:
            later = units.count // 2
            count = min(count, later)
            fold_of_unit = np.full(units.count, EARLY)
            fold_of_unit[units.count - later :] = np.arange(later) * count // max(later, 1)
        else:
            count = min(count, units.count)
            fold_of_unit = np.random.default_rng(self.seed).permutation(units.count) % count
        return Folds(at, fold_of_unit[units.of_row], count, units)

    def is_training(self, fold_of: Positions, fold: int) -> Flags:
        """Flag the rows that train one fold, for a caller that has reduced the rows and kept their fold numbers."""
        return is_training(fold_of, fold, forward=self.in_time)

    def resampler(self, frame: pd.DataFrame, at: Positions) -> Resampler:
        """Start a seeded stream of bootstrap resamples, or of shuffles of the target."""
        return Resampler(self.units(frame, at), self.seed)

    def subsample(self, at: Positions, most: int) -> Positions:
        """Thin the rows to at most `most`, at random and in file order, for work that would be slow on all of them."""
        if len(at) <= most:
            return at
        return np.sort(np.random.default_rng(self.seed).choice(at, most, replace=False))

    def left_out_by_search(self, frame: pd.DataFrame, at: Positions) -> LeftOutGroups:
        """Group the rows for the errors by which suggestions and the automatic search compare terms."""
        units = self.units(frame, at)
        if self.in_time:
            stretches = min(units.count, max(FOLDS, round(math.sqrt(units.count))))
            return LeftOutGroups(units.of_row * stretches // units.count)
        if 1 < units.count < len(at):
            return LeftOutGroups(units.of_row)
        return LeftOutGroups()

    def left_out_by_model(self, frame: pd.DataFrame, at: Positions) -> LeftOutGroups:
        """Group the rows for a fitted model's leave-one-out error, predicted R², standouts and calibration.

        Each row is left out alone, even among clusters or in time, where the error is therefore optimistic.
        """
        return LeftOutGroups()
