"""The regular step at which a column's dates or whole numbers follow one another."""

from typing import Literal

import numpy as np
from pydantic import Field

from mlr_core.base import text
from mlr_core.base.values import Floats, date_of, dates_of
from mlr_core.choices.recipe import Frozen
from mlr_core.choices.transforms.dates import months_since_1970
from mlr_core.choices.transforms.periods import days_of_months, days_of_weekdays, weekdays_since_1970

Unit = Literal["months", "days", "weekdays", "numbers"]
_SECONDS_A_DAY = 86_400
_LAST_DAY = 31
_DAYS_NEAR_AN_END = 6
"""The first or the last working day of a month lies this near to its end."""
_FEWEST_WEEKDAYS = 10
_NAMED_STEPS = {
    ("months", 1): "month",
    ("months", 3): "quarter",
    ("months", 6): "half-year",
    ("months", 12): "year",
    ("seconds", 1): "second",
    ("seconds", 60): "minute",
    ("seconds", 3_600): "hour",
    ("seconds", _SECONDS_A_DAY): "day",
    ("seconds", 7 * _SECONDS_A_DAY): "week",
    ("seconds", 14 * _SECONDS_A_DAY): "fortnight",
    ("weekdays", 1): "working day",
}


class Calendar(Frozen):
    """How the values of one column fall into periods, which are numbered from 0. Dates are in days since 1970."""

    column: str
    unit: Unit
    step: float = Field(gt=1e-6, lt=1e15)
    """The length of a period in that unit."""
    origin: float = Field(gt=-1e15, lt=1e15)
    """Where period 0 lies, in that unit."""
    day: int = Field(1, ge=1, le=_LAST_DAY)
    """The day on which a month's row is dated. The highest stands for the last day of any month."""

    def periods_of(self, values: Floats) -> Floats:
        """The period of each value; NaN for a blank."""
        return np.asarray(np.round((_in_units(values, self.unit) - self.origin) / self.step))

    def values_of(self, periods: Floats) -> Floats:
        """The date or the number that each period has."""
        in_units = self.origin + periods * self.step
        if self.unit == "weekdays":
            return days_of_weekdays(in_units)
        if self.unit == "months":
            return np.minimum(days_of_months(in_units) + self.day, days_of_months(in_units + 1)) - 1
        return np.asarray(in_units)

    def cells_of(self, values: Floats) -> np.ndarray:
        """Values as a table holds them: dates, or whole numbers."""
        return values.astype(np.int64) if self.unit == "numbers" else dates_of(values)

    @property
    def _seconds(self) -> int:
        """The length of a period whose unit is days."""
        return round(self.step * _SECONDS_A_DAY)

    @property
    def cycle(self) -> int | None:
        """The number of periods after which the season comes round; None if there is no season."""
        if self.unit == "weekdays":
            return 5
        if self.unit == "months":
            return int(12 // self.step) if self.step < 12 and 12 % self.step == 0 else None
        if self.unit == "numbers":
            return None
        if self.step < 1:
            return _SECONDS_A_DAY // self._seconds if _SECONDS_A_DAY % self._seconds == 0 else None
        return {1.0: 7, 7.0: 52, 14.0: 26, 28.0: 13}.get(self.step)

    @property
    def cycle_name(self) -> str:
        """The length of the cycle in a word: a day, a week or a year."""
        if self.unit == "months" or self.step > 1:
            return "year"
        return "week" if self.step == 1 else "day"

    @property
    def periods_a_year(self) -> float:
        """About how many periods make a year; 0 where the column holds numbers."""
        return {"months": 12, "days": 365.25, "weekdays": 261, "numbers": 0}[self.unit] / self.step

    @property
    def noun(self) -> str:
        """What one period is called, such as 'month'."""
        if self.unit == "numbers":
            return "year" if self.step == 1 and text.holds_years(self.column) else "period"
        key = ("seconds", self._seconds) if self.unit == "days" else (self.unit, int(self.step))
        return _NAMED_STEPS.get(key, "period")

    @property
    def pace(self) -> str:
        """How often a row comes, such as 'a month' or 'every 15 minutes'."""
        if self.noun != "period":
            return "an hour" if self.noun == "hour" else f"a {self.noun}"
        if self.unit == "numbers":
            return f"for each {text.quoted(self.column)}"
        if self.unit == "months":
            return f"every {self.step:.0f} months"
        lengths = {"day": _SECONDS_A_DAY, "hour": 3_600, "minute": 60, "second": 1}
        name, seconds = next(pair for pair in lengths.items() if self._seconds % pair[1] == 0)
        return f"every {text.count(self._seconds // seconds, name)}"

    def label(self, value: float) -> str:
        """A period for a reader, such as 'Mar 2024', '2024 Q1' or '2024-03-04'."""
        if self.unit == "numbers":
            return f"{value:.0f}"
        moment = date_of(value)
        if self.noun in ("month", "quarter", "year"):
            spellings = {"month": f"{moment:%b} {moment.year}", "quarter": f"{moment.year} Q{moment.quarter}"}
            return spellings.get(self.noun, str(moment.year))
        return str(moment).removesuffix(":00") if self.step < 1 else moment.date().isoformat()

    def form_of(self, time_term: str) -> str | None:
        """The name of the transform that `trend`, `season` or `fourier` is at this step; None if it has no meaning."""
        if time_term == "trend":
            return "trend" if self.unit == "days" else f"trend_{self.unit}"
        if time_term == "fourier":
            if self.periods_a_year < 2:
                return None
            return "fourier_months" if self.unit == "months" else "fourier"
        if self.cycle is None:
            return None
        if self.unit == "months":
            return "season" if self.step % 3 else "season_quarters"
        return {"year": "season", "week": "season_weekdays", "day": "season_hours"}[self.cycle_name]


def calendar_of(column: str, distinct: Floats, is_date: bool) -> Calendar | None:
    """The calendar that some sorted, distinct values follow; None if they keep to no regular step."""
    if len(distinct) < 2:
        return None
    if not is_date:
        is_whole = bool((distinct % 1 == 0).all()) and np.abs(distinct).max() < 1e14
        return _on_a_grid(column, "numbers", distinct) if is_whole else None
    seconds = np.round(distinct * _SECONDS_A_DAY)
    by_days = _on_a_grid(column, "days", seconds, _SECONDS_A_DAY)
    if np.diff(distinct).min() > 20:
        day = _day_in_month(distinct)
        by_months = _on_a_grid(column, "months", months_since_1970(distinct))
        if day and by_months and not (by_days and by_days.step % 7 == 0):
            return by_months.but(day=day)
    if by_days and by_days.step == 1 and len(distinct) >= _FEWEST_WEEKDAYS:
        weekdays = weekdays_since_1970(distinct)
        if (days_of_weekdays(weekdays) == distinct).all():
            return _on_a_grid(column, "weekdays", weekdays)
    return by_days or _roughly_weekly(column, distinct)


def _in_units(values: Floats, unit: Unit) -> Floats:
    if unit == "months":
        return months_since_1970(values)
    return weekdays_since_1970(values) if unit == "weekdays" else values


def _on_a_grid(column: str, unit: Unit, whole: Floats, per_unit: int = 1) -> Calendar | None:
    """The calendar whose step is the smallest gap between some whole numbers, if all gaps are multiples of that."""
    gaps = np.diff(whole)
    step = gaps.min()
    if step == 0 or (gaps % step).any():
        return None
    return Calendar(column=column, unit=unit, step=float(step / per_unit), origin=float(whole[0] / per_unit))


def _day_in_month(days: Floats) -> int | None:
    """The day of the month that some dates share, or lie near if it is the first or the last; None if there is none."""
    months = months_since_1970(days)
    from_start = np.floor(days) - days_of_months(months)
    to_end = days_of_months(months + 1) - 1 - np.floor(days)
    if to_end.max() == 0:
        return _LAST_DAY
    if (from_start == from_start.max())[to_end > 0].all():  # the 30th is the 28th in February
        return int(from_start.max()) + 1
    if from_start.max() < _DAYS_NEAR_AN_END:
        return 1
    return _LAST_DAY if to_end.max() < _DAYS_NEAR_AN_END else None


def _roughly_weekly(column: str, days: Floats) -> Calendar | None:
    """A weekly calendar for dates of which a few are a day early or late, as around a holiday."""
    weekdays = (np.floor(days) % 7).astype(np.intp)
    usual = int(np.bincount(weekdays).argmax())
    off_by = (weekdays - usual + 3) % 7 - 3
    if np.abs(off_by).max() > 1 or np.mean(off_by != 0) > 0.2:
        return None
    calendar = _on_a_grid(column, "days", np.floor(days) - off_by)
    return calendar if calendar and calendar.step == 7 else None
