"""The one description of an input: a column as the user has it, however many terms it enters."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Labels, date_of
from mlr_core.choices.labels import with_unit
from mlr_core.choices.recipe import Variable
from mlr_core.choices.transforms.dates import Month
from mlr_core.data.series import Calendar


@dataclass(frozen=True)
class Input:
    """A column's kind, range or levels, and typical value in the rows in use. Dates are in days since 1970.

    Preparing learns the fields up to `two_valued`, and a model file keeps those. `Inputs` adds the rest for one model.
    """

    column: str
    kind: Literal["number", "category", "date"]
    typical: float | str
    """The median, or the most frequent level."""
    fill: float | str | None = None
    low: float = math.inf
    high: float = -math.inf
    choices: tuple[str, ...] = ()
    """A category's levels as typed in the data, before any merging."""
    mean: float | None = None
    deviation: float | None = None
    """The mean and the standard deviation are kept only where the factor does not give them."""
    whole: bool = False
    two_valued: bool = False
    levels: tuple[str, ...] = ()
    """The levels that the model tells apart, with the rare ones merged. Empty for a ranked category."""
    reference: str | None = None
    ranks: tuple[str, ...] = ()
    """The levels that count as 1, 2, 3… where the model takes an ordered category as a number."""
    date_part: str | None = None
    """'year', 'month' or 'weekday' where this input is only that part of a date column."""
    label: str = ""
    unit: str = ""
    calendar: Calendar | None = None
    """The periods that its dates fall in, if it is the order of a series."""

    @property
    def name(self) -> str:
        """What a question calls it: the column's name, or such as 'month(sold)'."""
        return self.variable.name if self.date_part else self.column

    @property
    def variable(self) -> Variable:
        """The plain variable that it enters a term as. A whole date enters as its elapsed days."""
        return Variable(column=self.column, transform="days" if self.kind == "date" else self.date_part)

    @property
    def has_range(self) -> bool:
        return self.low <= self.high

    @property
    def start(self) -> float | str | pd.Timestamp:
        """The typical value as a form holds it."""
        return date_of(float(self.typical)).normalize() if self.kind == "date" else self.typical

    @property
    def typical_number(self) -> float:
        """The typical value of a number or a date, or the rank of a ranked category's typical level."""
        return self.ranks.index(str(self.typical)) + 1.0 if self.ranks else float(self.typical)

    @property
    def shown(self) -> str:
        """Its name for a reader."""
        return self.label or self.name

    @property
    def axis(self) -> str:
        """Its name for a reader, with its unit."""
        return f"{self.shown} ({self.unit})" if self.unit else self.shown

    def words(self, value: float | str) -> str:
        """One of its values as a sentence has it."""
        if isinstance(value, str):
            return text.quoted(value)
        if self.ranks and value in range(1, len(self.ranks) + 1):
            return text.quoted(self.ranks[int(value) - 1])
        if self.calendar:
            return self.calendar.label(self.calendar.values_of(self.calendar.periods_of(np.array(value))).item())
        if self.kind == "date":
            return date_of(value).date().isoformat()
        if self.variable.function.time_term == "fourier":
            return Month.levels[int(value - 1) % 12]
        if self.date_part:
            return f"{value:.0f}"
        # A narrow range far from zero needs more digits.
        digits = 4 + int(math.log10(max(1, abs(value) / (self.high - self.low or 1))))
        return with_unit(text.number(text.of_column(value, self.column, self.low, self.high), digits), self.unit)

    @property
    def preposition(self) -> str:
        """The word before one of its values: 'in' a month or a year, 'on' a day, and 'at' any other number."""
        if self.date_part or (self.calendar and self.calendar.noun in ("month", "quarter", "year")):
            return "in"
        return "on" if self.kind == "date" else "at"

    def at(self, value: float | str) -> str:
        """A phrase such as 'age is 40'."""
        return f"{self.shown} is {self.words(value)}"

    def rounded(self, value: float) -> float:
        """A nearby value within its range that is short to write."""
        span = self.high - self.low
        decimals = 1 - math.floor(math.log10(span or 1))
        looks_whole = span > 1 and all(each == round(each) for each in (self.low, self.high, self.typical_number))
        if looks_whole or self.kind == "date" or self.date_part:
            decimals = min(decimals, 0)
        return min(max(round(value, decimals), self.low), self.high)

    def or_commonest(self, labels: Labels) -> Labels:
        """The labels, with any level that the data lacks replaced by the typical one."""
        known = set(self.choices)
        names = labels.spelt_as(self.choices).names
        return Labels(labels.codes, [each if each in known else str(self.typical) for each in names])
