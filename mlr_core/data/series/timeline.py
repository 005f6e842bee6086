"""Each row's series and period, and what follows from them: earlier rows, and sums that fade over time."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy.linalg import lapack

from mlr_core.base.values import EVERY_ROW, At, Flags, Floats, Labels, Positions, labels_of, numbers_of
from mlr_core.data.series.calendar import Calendar

NO_ROW = -1


class Timeline:
    """Where some rows lie in time. A row without a date, or without its series, has no place."""

    def __init__(self, calendar: Calendar, moments: Floats, series: Labels | None = None) -> None:
        self.calendar = calendar
        self.periods: Floats = calendar.periods_of(moments)
        """Each row's period; NaN if it has no place."""
        self.series: Positions = np.zeros(len(moments), np.intp) if series is None else series.codes.astype(np.intp)
        self.periods[self.series < 0] = np.nan
        placed = np.flatnonzero(np.isfinite(self.periods))
        self._first = self.periods[placed].min(initial=0)
        self._span = self.periods[placed].max(initial=0) - self._first + 1
        keys = self._keys(self.series[placed], self.periods[placed])
        in_order = np.argsort(keys, kind="stable")
        self.order: Positions = placed[in_order]
        """The rows that have a place: series by series, each from its earliest period."""
        self._sorted_keys = keys[in_order]

    @classmethod
    def of(cls, calendar: Calendar, series: str | None, frame: pd.DataFrame, at: At = EVERY_ROW) -> Self:
        """The timeline of a table's rows, or of those at some positions."""
        labels = None if series is None else labels_of(frame[series].iloc[at])
        return cls(calendar, numbers_of(frame[calendar.column])[at], labels)

    def __len__(self) -> int:
        return len(self.periods)

    def _keys(self, series: Positions, periods: Floats) -> Floats:
        """Numbers that sort by series, then by period."""
        return np.asarray(series * self._span + periods - self._first)

    @cached_property
    def gaps(self) -> Floats:
        """For each row of `order`, the periods since its series' row before it; infinite for the first of a series."""
        gaps = np.diff(self.periods[self.order], prepend=np.nan)
        gaps[np.diff(self.series[self.order], prepend=-1) != 0] = np.inf
        return gaps

    @property
    def repeated_rows(self) -> Positions:
        """The rows whose series and period an earlier row has too."""
        return self.order[np.flatnonzero(self.gaps == 0)]

    def rows_at(self, series: Positions, periods: Floats) -> Positions:
        """The row of each series in each period, in the shape of both; `NO_ROW` where there is none."""
        keys = self._keys(series, periods)
        if not len(self.order):
            return np.full(keys.shape, NO_ROW)
        places = np.searchsorted(self._sorted_keys, keys).clip(max=len(self.order) - 1)
        is_inside = (periods >= self._first) & (periods < self._first + self._span)
        return np.where(is_inside & (self._sorted_keys[places] == keys), self.order[places], NO_ROW)

    def only(self, kept: Flags) -> "Timeline":
        """The same rows, of which only those that are flagged have a place."""
        twin = copy.copy(self)
        is_kept = kept[self.order]
        twin.order = self.order[is_kept]
        twin._sorted_keys = self._sorted_keys[is_kept]
        vars(twin).pop("gaps", None)
        return twin

    def latest_places(self, series: Positions, periods: Floats) -> Positions:
        """The place in `order` of each series' last row up to a period; `NO_ROW` where it has none so early."""
        keys = self._keys(series, np.minimum(periods, self._first + self._span - 1))
        places = np.searchsorted(self._sorted_keys, keys, side="right") - 1
        is_own = (places >= 0) & (np.append(self.series[self.order], -1)[places] == series)
        return np.where(is_own, places, NO_ROW)

    def earlier(self, periods: int) -> Positions:
        """For each row, that of its series so many periods before; `NO_ROW` after a gap and at the start."""
        return self.rows_at(self.series, self.periods - periods)

    def carried_over(self, values: Floats, rate: float) -> Floats:
        """Each value plus `rate` times the result a period before, from 0. A blank or a missing period adds nothing."""
        ordered = values[self.order]
        is_known = np.isfinite(ordered)
        totals = running_totals(np.where(is_known, ordered, 0.0), rate**self.gaps)
        carried = np.full(len(self), np.nan)
        carried[self.order] = np.where(is_known, totals, np.nan)
        return carried


def in_some_series(series: Positions, most_rows: int) -> Flags:
    """Flag the rows of evenly spread series that have about so many rows together, given each row's series."""
    return np.isin(series, np.unique(series)[:: -(-len(series) // most_rows)])


def running_totals(values: Floats, kept: Floats) -> Floats:
    """Solve sₜ = valuesₜ + keptₜ sₜ₋₁ down each column. That is a banded triangular system, so LAPACK does it."""
    if not values.size:
        return values
    bands = np.ones((2, len(values)), order="F")
    bands[1, :-1] = -kept[1:]
    totals, _ = lapack.dtbtrs(bands, values.reshape(len(values), -1), uplo="L", diag="U")
    return np.asarray(totals).reshape(values.shape)


def taken(values: Floats | Labels, rows: npt.NDArray[Any]) -> Floats | Labels:
    """A column's values in some rows, with a blank for `NO_ROW`."""
    if not len(values):
        return np.full(rows.shape, np.nan)
    if isinstance(values, Labels):
        return Labels(np.where(rows == NO_ROW, -1, values.codes[rows]), values.names)
    return np.where(rows == NO_ROW, np.nan, values[rows])
