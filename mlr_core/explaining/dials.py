"""The things that can be changed one at a time, and what the model says when they are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mlr_core import text
from mlr_core.fitting.distributions import t_quantile
from mlr_core.model import Model
from mlr_core.preparing import Coding, Column
from mlr_core.preparing.values import Floats, date_of
from mlr_core.recipe import DATE_PARTS, Variable

Setting = Mapping["Dial", Any]
"""A level or a number, or an array of them, for some dials. The others stay at their typical values."""


@dataclass(frozen=True, eq=False)
class Dial:
    """A column in its own units, however many terms it enters, or one part of a date."""

    name: str
    typical: float | str
    levels: tuple[str, ...] = ()
    low: float = math.nan
    high: float = math.nan
    ranks: tuple[str, ...] = ()
    """The words for 1, 2, 3… of an ordered category."""
    date_part: str | None = None

    def words(self, value: float | str) -> str:
        if isinstance(value, str):
            return text.quoted(value)
        if self.ranks and value in range(1, len(self.ranks) + 1):
            return text.quoted(self.ranks[int(value) - 1])
        if self.date_part:
            return date_of(value).date().isoformat() if self.date_part == "days" else f"{value:.0f}"
        # A narrow range far from zero needs more digits.
        return text.number(value, 4 + int(math.log10(max(1, abs(value) / (self.high - self.low or 1)))))

    def at(self, value: float | str) -> str:
        return f"{self.name} is {self.words(value)}"

    def rounded(self, value: float) -> float:
        """A nearby value that is short to write."""
        span = self.high - self.low
        decimals = 1 - math.floor(math.log10(span or 1))
        if self.date_part or (
            span > 1 and all(each == round(each) for each in (self.low, self.high, float(self.typical)))
        ):
            decimals = min(decimals, 0)
        return min(max(round(value, decimals), self.low), self.high)


class Estimate(NamedTuple):
    """On the scale the model was fitted on, with the ends of the interval."""

    value: Floats
    low: Floats
    high: Floats


def moments(model: Model, variable: Variable) -> tuple[float, float]:
    """The mean and standard deviation of a variable or the target over the rows in use, under any weights."""
    factor = model.factor
    place = next(at for at, column in enumerate(model.design.columns) if column.parts == ((variable, None),))
    column, ones = factor.r[:, place], factor.r[0, 0]
    deviation = np.linalg.norm(column[1:]) / abs(ones) * math.sqrt(factor.rows / (factor.rows - 1))
    return float(factor.shift[place] + column[0] / ones), float(deviation)


def coded(coding: Coding, raw: Any) -> Any:
    """A dial's value as the variable's, before any power."""
    transform = coding.variable.transform
    value = np.log(raw) if transform == "log" else np.sqrt(raw) if transform == "sqrt" else raw
    return (value - coding.centre) / coding.scale


def raw_of(coding: Coding, value: float) -> float:
    """The inverse of `coded`."""
    value, transform = value * coding.scale + coding.centre, coding.variable.transform
    return math.exp(value) if transform == "log" else max(value, 0) ** 2 if transform == "sqrt" else value


class Dials:
    """A model's dials, by name."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.named: dict[str, Dial] = {}
        self._of: dict[Variable, Dial] = {}
        shared: dict[tuple[str, str | None], Dial] = {}
        for coding in model.own_design.codings:
            variable = coding.variable
            key = (variable.column, variable.transform if variable.transform in DATE_PARTS else None)
            dial = self._of[variable] = shared.setdefault(key, self._dial(coding))
            self.named[dial.name] = dial

    def _dial(self, coding: Coding) -> Dial:
        variable, source = coding.variable, self.model.design.input_of[coding.variable.column]
        part = variable.transform if variable.transform in DATE_PARTS else None
        name = variable.name if part and part != "days" else variable.column
        if coding.levels:
            return Dial(name, coding.levels[int(np.argmax(coding.counts))], coding.levels, date_part=part)
        if coding.ranks:
            return Dial(name, coding.ranks.index(str(source.typical)) + 1, (), 1, len(coding.ranks), coding.ranks)
        values = [float(source.typical), source.low or 0.0, source.high or 0.0]
        typical, low, high = [date_of(days).year for days in values] if part == "year" else values
        return Dial(name, typical, (), low, high, date_part=part)

    def of(self, variable: Variable) -> Dial:
        return self._of[variable.base]

    def coding(self, variable: Variable) -> Coding:
        return self.model.design.coding_of[variable.base]

    @cached_property
    def places(self) -> dict[Dial, list[int]]:
        """The model's columns that each dial enters."""
        places: dict[Dial, list[int]] = {dial: [] for dial in self.named.values()}
        for place, column in enumerate(self.model.columns):
            for dial in dict.fromkeys(self.of(variable) for variable, _ in column.parts):
                places[dial].append(place)
        return places

    @cached_property
    def parts(self) -> dict[Dial, list[Variable]]:
        """Every variable in the columns that a dial enters, its own included."""
        columns = self.model.columns
        return {
            dial: list(dict.fromkeys(variable for place in places for variable, _ in columns[place].parts))
            for dial, places in self.places.items()
        }

    def forms(self, dial: Dial) -> list[Variable]:
        """Such as x and I(x^2)."""
        return [variable for variable in self.parts[dial] if self.of(variable) is dial]

    def partners(self, dial: Dial) -> list[Dial]:
        """The dials that it interacts with."""
        return list(dict.fromkeys(other for other in map(self.of, self.parts[dial]) if other is not dial))

    def landmarks(self, dial: Dial) -> list[Any]:
        """Its levels, or a low, a middling and a high value: the mean, and a standard deviation to each side."""
        if dial.levels:
            return list(dial.levels)
        variable = self.forms(dial)[0].base
        mean, deviation = moments(self.model, variable)
        values = {dial.rounded(raw_of(self.coding(variable), mean + side * deviation)) for side in (-1, 0, 1)}
        return sorted(values) if len(values) == 3 and dial.high - dial.low != 1 else [dial.low, dial.high]

    def matrix(self, setting: Setting, columns: Sequence[Column]) -> Floats:
        """Shape (settings, columns)."""
        matrix = np.ones((max(map(np.size, setting.values()), default=1), len(columns)))
        for cells, column in zip(matrix.T, columns, strict=True):
            for variable, level in column.parts:
                dial = self.of(variable)
                raw = np.asarray(setting.get(dial, dial.typical))
                cells *= coded(self.coding(variable), raw) ** variable.power if level is None else raw == level
        return matrix

    def mean_at(self, setting: Setting) -> Estimate:
        solution = self.model.solution
        weights = self.matrix(setting, solution.columns) - solution.shift
        return self.estimate(weights, slice(None), solution.target_shift)

    def move(self, dial: Dial, start: float | str, end: float | str, held: Setting) -> Estimate:
        """What goes with turning one dial."""
        every, places = self.model.columns, self.places[dial]
        if dial.levels:  # the dummies of all its other levels are zero at both ends
            places = [place for place in places if any(level in (start, end) for _, level in every[place].parts)]
        columns = [every[place] for place in places]
        return self.estimate(np.diff(self.matrix({**held, dial: [start, end]}, columns), axis=0), places)

    def estimate(self, weights: Floats, places: Sequence[int] | slice, offset: float = 0.0) -> Estimate:
        """Of weighted sums of some coefficients."""
        model = self.model
        value = weights @ model.solution.slopes[places] + offset
        t = t_quantile(model.options.confidence, model.covariance.df)
        reach = np.linalg.norm(weights @ model.covariance.root[places], axis=1) * (np.nan if model.exact else t)
        return Estimate(value, value - reach, value + reach)
