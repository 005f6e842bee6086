"""The prediction along each input, or over two of them, with the others held where a case has them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.fitting.saved import MaxLeverage
from mlr_core.preparing import Column, Input
from mlr_core.questions.cases import Case, CaseGrid
from mlr_core.questions.grid import Setting
from mlr_core.questions.prediction import case_bounds
from mlr_core.questions.region import Region
from mlr_core.values import Flags, Floats, dates_of

MOST_LEVELS = 30
_MANY_INPUTS = 30
_MOST_STEPS, _MOST_STEPS_OF_MANY = 60, 24


@dataclass(frozen=True, eq=False)
class Trace:
    """In the target's own units, with the interval for the mean. NaN where the data cannot give a figure."""

    input: Input
    values: list[Any]
    """Levels, or round numbers over the data's range (a date as days). The case's own is among them."""
    predicted: Floats
    low: Floats
    high: Floats
    outside: Flags
    """Beyond the data: out of a column's range, or further out than any row."""

    @property
    def table(self) -> pd.DataFrame:
        values = dates_of(np.array(self.values)) if self.input.kind == "date" else self.values
        figures = {name: getattr(self, name) for name in ("predicted", "low", "high", "outside")}
        return pd.DataFrame(figures, index=pd.Index(values, name=self.input.column))


@dataclass(frozen=True, eq=False)
class Surface:
    x: Floats
    y: Floats
    predicted: Floats
    """(y, x), as is `outside`."""
    outside: Flags


@dataclass(frozen=True, eq=False)
class Profiler:
    grid: CaseGrid
    region: Region
    reach: MaxLeverage | None

    def traces(self, case: Case) -> dict[str, Trace]:
        """By input, those that matter most first. All their cases are coded at once."""
        along = {name: self._values(self.grid.inputs[name], case[name]) for name in self.grid.by_importance}
        ends = np.cumsum([0, *map(len, along.values())]).tolist()
        stretches = {name: slice(*ends[at : at + 2]) for at, name in enumerate(along)}
        setting = {}
        for name, values in along.items():
            setting[name] = np.full(ends[-1], case[name], dtype=object if isinstance(case[name], str) else float)
            setting[name][stretches[name]] = values
        figures = self._figures(setting)
        return {
            name: Trace(self.grid.inputs[name], along[name], *(each[stretch] for each in figures))  # type: ignore[arg-type]
            for name, stretch in stretches.items()
        }

    def surface(self, case: Case, x: str, y: str, points: int = 41) -> Surface:
        across, up = self.grid.input(x), self.grid.input(y)
        if x == y or across.kind != "number" or up.kind != "number":
            raise ChoiceError(f"A contour needs two different numbers, and {text.names([x, y])} are not; choose again.")
        xs, ys = (np.linspace(each.low or 0, each.high or 0, points) for each in (across, up))
        predicted, _, _, outside = self._figures(case | {x: np.tile(xs, points), y: np.repeat(ys, points)})
        return Surface(xs, ys, predicted.reshape(points, points), outside.reshape(points, points))

    def _values(self, source: Input, own: Any) -> list[Any]:
        if not source.choices:
            most = _MOST_STEPS if len(self.grid.inputs) <= _MANY_INPUTS else _MOST_STEPS_OF_MANY
            return sorted({*_steps_over(source, most), *([own] if math.isfinite(own) else [])})
        if len(source.choices) <= MOST_LEVELS:
            return list(source.choices)
        counts = dict(self._counts(source.column))
        commonest = sorted(source.choices, key=lambda level: -counts.get(level, 0))[:MOST_LEVELS]
        return [level for level in source.choices if level == own or level in commonest]

    def _counts(self, column: str) -> Iterator[tuple[str, int]]:
        for coding in self.grid.fit.own_design.codings:
            if coding.variable.column == column:
                yield from zip(coding.levels, coding.counts, strict=False)

    def _figures(self, setting: Setting) -> tuple[Floats, Floats, Floats, Flags]:
        fit, coded = self.grid.fit, self.grid.weights(setting)
        bounds = case_bounds(fit, None, coded, 1.0, fit.options.confidence, self.grid.levels(setting))
        bounds[fit.solution.broken_aliases(coded).any(axis=1)] = np.nan
        return bounds[:, 0], bounds[:, 1], bounds[:, 2], self.outside(setting, coded)

    def outside(self, setting: Setting, coded: Floats) -> Flags:
        """The cases whose status would be an extrapolation."""
        grid, fit, cases = self.grid, self.grid.fit, len(coded)
        outside = np.array(fit.solution.broken_aliases(coded).any(axis=1)) | grid.fails_filter(setting, cases)
        for name, (low, high) in self._ranges.items():
            values = setting[name] if name in setting else np.asarray(grid.column(name, setting, cases))
            outside |= (values < low) | (values > high)
        if self.reach is not None and fit.terms:
            outside |= self.region.beyond(partial(self._coded, setting, coded), self.reach)
        return np.asarray(outside)

    @cached_property
    def _ranges(self) -> dict[str, tuple[float, float]]:
        """A date runs from its first whole day to its last, and one that gives only its month or weekday has none."""
        design, ranges = self.grid.fit.own_design, {}
        for name, each in design.input_of.items():
            codings = [coding for coding in design.codings if coding.variable.column == name]
            if each.low is not None and each.high is not None and not (codings and all(c.levels for c in codings)):
                ranges[name] = (math.floor(each.low) if each.kind == "date" else each.low, each.high)
        return ranges

    def _coded(self, setting: Setting, coded: Floats, columns: Sequence[Column], shift: Floats) -> Floats:
        """The region's columns are nearly always among the model's own, which are coded already."""
        own, own_shift = self.grid.fit.solution.encoded
        places = {column.name: place for place, column in enumerate(own)}
        if any(column.name not in places for column in columns):
            return self.grid.matrix(setting, columns, shift)
        at = [places[column.name] for column in columns]
        return np.asarray(coded[:, at] + (own_shift[at] - shift))


def _steps_over(source: Input, most: int) -> list[float]:
    """The ends of a number's range and round values between, so that a drag lands on what one would type."""
    low, high = source.low or 0.0, source.high or 0.0
    if source.kind == "date":
        low, high = float(math.floor(low)), float(math.floor(high))
    if source.two_valued or low == high:
        return [low, high]
    between = round_values(low, high, most, whole=source.whole or source.kind == "date")
    return [low, *(value for value in between if low < value < high), high]


def round_values(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """In steps of 1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10((high - low) / most))
    step = next(each * 10.0**power for each in (1, 2, 5, 10, 20) if (high - low) / (each * 10.0**power) <= most)
    step = max(step, 1.0) if whole else step
    return [round(at * step, max(0, -power)) for at in range(math.ceil(low / step), math.floor(high / step) + 1)]
