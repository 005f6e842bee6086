"""The parts of a date. Scripts get them ready-made in their table, so they have no spelling in R or Python."""

import math

import numpy as np

from mlr_core.choices.transforms.base import Floats, Transform, register


def months_since_1970(days: Floats) -> Floats:
    """The number of the month that each day falls in, with January 1970 as 0."""
    known = np.isfinite(days)
    dates = np.floor(np.where(known, days, 0)).astype("datetime64[D]")
    return np.where(known, dates.astype("datetime64[M]").astype(np.int64), np.nan)


@register
class Year(Transform):
    """The calendar year, as a number."""

    name = "year"
    title = "Year"
    rank = 1
    takes = "date"
    formula = "year({x})"
    equation = "floor(months(x) / 12) + 1970"

    def apply(self, x: Floats) -> Floats:
        return months_since_1970(x) // 12 + 1970


@register
class Month(Transform):
    """The month, as a category."""

    name = "month"
    title = "Month"
    rank = 2
    takes = "date"
    formula = "month({x})"
    equation = "mod(months(x), 12)"
    levels: tuple[str, ...] = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

    def apply(self, x: Floats) -> Floats:
        return np.asarray(months_since_1970(x) % 12)


@register
class Weekday(Transform):
    """The day of the week, as a category."""

    name = "weekday"
    title = "Weekday"
    rank = 3
    takes = "date"
    formula = "weekday({x})"
    equation = "mod(floor(x) + 3, 7)"
    levels = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

    def apply(self, x: Floats) -> Floats:
        return np.asarray((np.floor(x) + 3) % 7)  # 1970 began on a Thursday


@register
class Days(Transform):
    """The days since the first day in the training rows."""

    name = "days"
    title = "Elapsed days"
    rank = 4
    takes = "date"
    formula = "days({x})"
    learns = True

    def learn(self, low: float, mean: float, deviation: float) -> tuple[float, float]:
        return math.floor(low), 1.0
