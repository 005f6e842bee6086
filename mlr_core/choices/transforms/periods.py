"""Trend, season and yearly waves: the time terms that follow from a date alone.

What each means depends on the step of the series, so a formula's `trend(date)` is replaced by the form for that step
when the rows are prepared. All forms of one term print alike.
"""

from typing import ClassVar, Literal

import numpy as np

from mlr_core.choices.transforms.base import Floats, Transform, register
from mlr_core.choices.transforms.dates import Month, Weekday, months_since_1970

DAYS_A_YEAR = 365.25
_FIRST_MONDAY = 4
"""In days since 1970, which began on a Thursday."""


def weekdays_since_1970(days: Floats) -> Floats:
    """A count that skips weekends, which take the number of the Friday before."""
    weeks, weekday = np.divmod(np.floor(days) - _FIRST_MONDAY, 7)
    return np.asarray(5 * weeks + np.minimum(weekday, 4))


def days_of_weekdays(weekdays: Floats) -> Floats:
    """The inverse of `weekdays_since_1970`."""
    weeks, weekday = np.divmod(weekdays, 5)
    return np.asarray(7 * weeks + weekday + _FIRST_MONDAY)


def days_of_months(months: Floats) -> Floats:
    """The first day of each month since 1970, in days since 1970."""
    return np.floor(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(float)


@register
class Trend(Transform):
    """Time as a straight line. Its coding's centre and scale turn it into a count of periods from 1."""

    name = "trend"
    title = "Trend"
    takes: ClassVar[Literal["number", "date"]] = "date"
    time_term = "trend"
    formula = "trend({x})"


@register
class TrendInMonths(Trend):
    name = "trend_months"
    equation = "months(x)"

    def apply(self, x: Floats) -> Floats:
        return months_since_1970(x)

    def invert(self, y: Floats) -> Floats:
        return days_of_months(y)


@register
class TrendInWeekdays(Trend):
    name = "trend_weekdays"
    equation = f"5 * floor((floor(x) - {_FIRST_MONDAY}) / 7) + min(mod(floor(x) - {_FIRST_MONDAY}, 7), 4)"

    def apply(self, x: Floats) -> Floats:
        return weekdays_since_1970(x)

    def invert(self, y: Floats) -> Floats:
        return days_of_weekdays(y)


@register
class TrendOfNumbers(Trend):
    """The trend along whole numbers, such as years."""

    name = "trend_numbers"
    takes = "number"


@register
class Season(Month):
    """The place in the cycle, as a category. This form is the month."""

    name = "season"
    title = "Season"
    time_term = "season"
    formula = "season({x})"


@register
class SeasonOfQuarters(Season):
    name = "season_quarters"
    equation = "floor(mod(months(x), 12) / 3)"
    levels = ("Q1", "Q2", "Q3", "Q4")

    def apply(self, x: Floats) -> Floats:
        return super().apply(x) // 3


@register
class SeasonOfWeekdays(Weekday):
    name = "season_weekdays"
    title = "Season"
    time_term = "season"
    formula = "season({x})"


@register
class SeasonOfHours(Season):
    name = "season_hours"
    equation = "mod(floor(nearest(x * 86400) / 3600), 24)"
    levels = tuple(f"{hour:02}:00" for hour in range(24))

    def apply(self, x: Floats) -> Floats:
        return np.asarray(np.round(x * 86_400) // 3_600 % 24)


@register
class TimeOfYear(Transform):
    """The time of year in months, from 1 at the start of January. `waves` makes columns of it."""

    name = "fourier"
    title = "Yearly waves"
    takes = "date"
    time_term = "fourier"
    formula = "fourier({x})"
    equation = f"mod(x, {DAYS_A_YEAR}) / {DAYS_A_YEAR} * 12 + 1"

    def apply(self, x: Floats) -> Floats:
        return np.asarray(x % DAYS_A_YEAR / DAYS_A_YEAR * 12 + 1)


@register
class TimeOfYearInMonths(TimeOfYear):
    """The time of year where each row is a month or a quarter, so that all months are equally long."""

    name = "fourier_months"
    equation = "mod(months(x), 12) + 1"

    def apply(self, x: Floats) -> Floats:
        return np.asarray(months_since_1970(x) % 12 + 1)


def waves(time_of_year: Floats, count: int) -> Floats:
    """The first `count` of sin, cos, sin at twice the speed, cos at twice the speed…, with the shape (count, rows)."""
    speeds = np.arange(count // 2) + 1
    angles = np.multiply.outer(speeds, (time_of_year - 1) * np.pi / 6)
    pairs = np.stack([np.sin(angles), np.cos(angles)], axis=1)
    # A wave that is zero in every period must be exactly zero, or its rounding would be fitted.
    return np.asarray(pairs.reshape(count, -1).round(13))
