"""The one object that decides how rows are split, chosen from how they hang together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Flags, Floats, Positions, labels_of
from mlr_core.choices.recipe import Preparing, Recipe
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.capabilities import FamilyName
from mlr_core.data.event import Event
from mlr_core.data.splitting.copies import originals_in
from mlr_core.data.splitting.folds import EARLY, FOLDS, Folds, LeftOutGroups, Units, is_training
from mlr_core.data.splitting.order import time_order
from mlr_core.data.splitting.resampling import Resampler
from mlr_core.data.splitting.rolling import RollingOrigins
from mlr_core.data.splitting.strata import ranked_by_outcome, strata_of_units

_FEW_CLUSTERS = 25
"""Up to this many clusters are each left out alone. More are dealt into `FOLDS` folds."""


@dataclass(frozen=True)
class Splitter:
    """Hands out test shares, folds, resamples and left-out groups. It holds no rows.

    Rows hang together in one of four ways. Clusters come before a time order where both are declared.

    rows are     test share   folds            resamples        a search leaves out  a model leaves out
    -----------  -----------  ---------------  ---------------  -------------------  ------------------
    independent  at random    at random        rows             each row             each row
    repeated     at random    copies together  copies together  copies together      copies together
    grouped      clusters     clusters         clusters         clusters             clusters
    in time      latest rows  forward          moving blocks    stretches of time    later rows

    Rows are repeated where they are copies, or share a row number as they do in a bootstrap resample. They are in time
    where an order is declared, or where the model has a trend. A series is tested by rolling origins instead.
    With an `event`, test shares and folds that are drawn at random keep its share, and rows leave a model in folds.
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
    within: str | None = None
    """The cluster column, if the model needs each cluster's own level, so that rows are left out within clusters."""
    computed: tuple[str, ...] = field(default=(), compare=False)
    """The computed columns, which play no part in finding copies."""
    event: Event | None = None
    """The event of a logistic model."""

    @classmethod
    def of(cls, recipe: Recipe, trends: Iterable[str] = ()) -> Self:
        """Choose the splitter for a recipe. `trends` are the date columns along which the model has a trend."""
        splitter = cls.while_preparing(recipe.preparing)
        in_file_order = recipe.modelling.se == "hac"
        order = splitter.order
        if order is None and not in_file_order:
            order = next(iter(trends), None)
        return replace(splitter, order=order, in_file_order=in_file_order)

    @classmethod
    def while_preparing(cls, choices: Preparing) -> Self:
        """Choose the splitter from the declared columns alone, so that no choice of errors moves the test share."""
        computed = tuple(column.name for column in choices.compute)
        return cls(choices.cluster, choices.order, seed=choices.seed, computed=computed)

    def keeping_share(self, family: FamilyName, event: Event | None) -> Self:
        """The splitter for models of this family. Those of a logistic one keep the share of its event in each part."""
        return self if family == "linear" else replace(self, event=event)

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

    def relaxed(self) -> Self:
        """The splitter for a model that cannot predict across these splits, as where each cluster has its own level.

        Whole clusters give way to rows within clusters, and a time order to single rows.
        """
        if self.grouped:
            return replace(self, cluster=None, within=self.cluster)
        return replace(self, order=None, in_file_order=False)

    def originals(self, frame: pd.DataFrame) -> Positions | None:
        """Return each row's own position, or that of the first row which it is a copy of. None means no copies."""
        return originals_in(frame, [*self.computed, *filter(is_inline, frame.columns)])

    def units(self, frame: pd.DataFrame, at: Positions) -> Units:
        """Find the sets of rows that must stay together."""
        order_in_words = None
        if self.cluster:
            keys = pd.Series(labels_of(frame[self.cluster]).codes[at])
        elif self.order:
            keys = frame[self.order].iloc[at]
            order_in_words = f"the order of {text.quoted(self.order)}"
        elif self.in_file_order:
            keys = pd.Series(frame.index[at])
            order_in_words = "file order"
        else:
            return self._rows_with_copies(frame, at)
        of_row, distinct = pd.factorize(keys, sort=True, use_na_sentinel=False)
        return Units(of_row, len(distinct), self.cluster, order_in_words)

    def _rows_with_copies(self, frame: pd.DataFrame, at: Positions) -> Units:
        originals = self.originals(frame)
        numbers = frame.index[at if originals is None else originals[at]]
        if numbers.is_monotonic_increasing and numbers.is_unique:
            return Units(np.arange(len(at)), len(at))
        of_row, distinct = pd.factorize(numbers, sort=True)
        return Units(of_row, len(distinct), copies=originals is not None and len(distinct) < len(at))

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

        strata = (
            None
            if self.event is None
            else strata_of_units(self.event.strata(rows[self.event.column]), unit_of, test_size)
        )
        _, test_units = train_test_split(np.arange(total), test_size=share, random_state=self.seed, stratify=strata)
        return np.isin(unit_of, test_units)

    def folds(self, frame: pd.DataFrame, at: Positions, count: int = FOLDS) -> Folds:
        """Assign the rows to `count` folds, or to as many as their units allow."""
        return self._folds_of(frame, self.units(frame, at), at, count)

    def _folds_of(self, frame: pd.DataFrame, units: Units, at: Positions, count: int) -> Folds:
        if self.in_time:
            later = units.count // 2
            count = min(count, later)
            fold_of_unit = np.full(units.count, EARLY)
            fold_of_unit[units.count - later :] = np.arange(later) * count // max(later, 1)
        else:
            count = min(count, units.count)
            ranks = np.random.default_rng(self.seed).permutation(units.count)
            if self.event is not None:
                ranks = ranked_by_outcome(ranks, self.event.strata(frame[self.event.column])[at], units.of_row)
            fold_of_unit = ranks % count
        return Folds(at, fold_of_unit[units.of_row], count, units)

    def one_split(self, frame: pd.DataFrame, training: Positions, held_out: Positions) -> Folds:
        """Folds of which the first holds these rows out, and is trained on those."""
        at = np.concatenate([held_out, training])
        return Folds(at, np.repeat([0, 1], [len(held_out), len(training)]), 2, self.units(frame, at))

    def rolling_origins(self, frame: pd.DataFrame, at: Positions, periods: Floats, horizon: int) -> RollingOrigins:
        """Cut the later half of a series into the blocks of a back-test. `periods` are those of the rows `at`."""
        return RollingOrigins.of(at, periods, self.units(frame, at), horizon)

    def is_training(self, fold_of: Positions, fold: int) -> Flags:
        """Flag the rows that train one fold, for a caller that has reduced the rows and kept their fold numbers."""
        return is_training(fold_of, fold, forward=self.in_time)

    def resampler(self, frame: pd.DataFrame, at: Positions, most_units: int | None = None) -> Resampler:
        """Start a seeded stream of bootstrap resamples, or of shuffles of the target.

        More than `most_units` units are pooled into that many: at random, or in stretches of time.
        """
        units = self.units(frame, at)
        if most_units is None or units.count <= most_units:
            return Resampler(units, self.seed)
        places = np.arange(units.count) if units.order else np.random.default_rng(self.seed).permutation(units.count)
        pool_of = places * most_units // units.count
        return Resampler(replace(units, of_row=pool_of[units.of_row], count=most_units), self.seed, pooled=True)

    def subsample(self, at: Positions, most: int) -> Positions:
        """Thin the rows to at most `most`, at random and in file order, for work that would be slow on all of them."""
        if len(at) <= most:
            return at
        return np.sort(np.random.default_rng(self.seed).choice(at, most, replace=False))

    def left_out_by_search(self, frame: pd.DataFrame, at: Positions) -> LeftOutGroups:
        """Group the rows for the errors by which the automatic search compares terms, and finds suggestions."""
        if not self.in_time:
            return replace(self, event=None).left_out_by_model(frame, at)
        units = self.units(frame, at)
        stretches = min(units.count, max(FOLDS, round(math.sqrt(units.count))))
        stretch_of = units.of_row * stretches // units.count
        return LeftOutGroups(stretch_of, stretch_of % FOLDS)

    def left_out_by_model(self, frame: pd.DataFrame, at: Positions) -> LeftOutGroups:
        """Group the rows for a fitted model's prediction error, its errors by group, standouts and calibration."""
        units = self.units(frame, at)
        if self.independent and self.event is not None and units.count > 1:
            # Leaving out one row lowers the prediction for an event and raises it otherwise, which would bias the AUC.
            return LeftOutGroups(units.of_row, self._folds_of(frame, units, at, FOLDS).fold_of)
        if self.independent and units.count < len(at):
            return LeftOutGroups(units.of_row, copies=np.bincount(units.of_row)[units.of_row])
        return self._in_folds(frame, units, at)

    def _in_folds(self, frame: pd.DataFrame, units: Units, at: Positions) -> LeftOutGroups:
        if units.count < 2 or (units.count == len(at) and not self.in_time and self.event is None):
            return LeftOutGroups()
        leaves_each_out = not self.in_time and units.count <= _FEW_CLUSTERS
        folds = self._folds_of(frame, units, at, units.count if leaves_each_out else FOLDS)
        return LeftOutGroups(units.of_row, folds.fold_of, folds.forward)

    def method(self, copies: bool, folds: int | None = None) -> str:
        """Say in a few words how rows are left out. `folds` is their number, unless each row is left out alone."""
        if self.cluster:
            return f"leaving out whole {text.quoted(self.cluster)} clusters"
        rows = "rows with their copies" if copies else "rows"
        if self.in_time:
            how = f"going forward in time by {text.quoted(self.order) if self.order else 'file order'}"
        elif self.event is not None:
            how = f"leaving out {rows} in {folds or FOLDS} folds with equal shares of events"
        elif folds is not None:
            how = f"leaving out {rows} in {folds} folds"
        else:
            how = "leaving out each row with its copies" if copies else "leaving out each row"
        return f"{how}, for {text.quoted(self.within)} clusters already seen" if self.within else how
