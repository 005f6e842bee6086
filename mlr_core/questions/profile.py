"""The prediction along each input, or over two of them, with the others held where a case has them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.preparing import Input
from mlr_core.questions import status
from mlr_core.questions.cases import Cases
from mlr_core.questions.inputs import Case, Inputs
from mlr_core.questions.prediction import intervals
from mlr_core.questions.region import Region
from mlr_core.values import Flags, Floats, Labels, dates_of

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
    inputs: Inputs
    region: Region

    def traces(self, case: Case) -> dict[str, Trace]:
        """By input, those that matter most first. All their cases are coded at once."""
        along = {name: self._values(self.inputs[name], case[name]) for name in self.inputs.by_importance}
        ends = np.cumsum([0, *map(len, along.values())]).tolist()
        stretches, setting = dict(zip(along, map(slice, ends, ends[1:]), strict=True)), dict(case)
        for name, values in along.items():
            picks = np.full(ends[-1], len(values))  # the case's own value, but in this input's stretch
            picks[stretches[name]], options = range(len(values)), [*values, case[name]]
            setting[name] = Labels(picks, options) if self.inputs[name].choices else np.array(options)[picks]
        predicted, low, high, outside = self._figures(Cases(self.inputs.fit, setting, ends[-1]))
        return {
            name: Trace(self.inputs[name], along[name], predicted[at], low[at], high[at], outside[at])
            for name, at in stretches.items()
        }

    def surface(self, case: Case, x: str, y: str, points: int = 41) -> Surface:
        across, up = self.inputs[x], self.inputs[y]
        if x == y or across.kind != "number" or up.kind != "number":
            raise ChoiceError(f"A contour needs two different numbers, and {text.names([x, y])} are not; choose again.")
        xs, ys = (np.linspace(each.low or 0, each.high or 0, points) for each in (across, up))
        setting = case | {x: np.tile(xs, points), y: np.repeat(ys, points)}
        predicted, _, _, outside = self._figures(Cases(self.inputs.fit, setting, points**2))
        return Surface(xs, ys, predicted.reshape(points, points), outside.reshape(points, points))

    def _values(self, source: Input, own: Any) -> list[Any]:
        if not source.choices:
            most = _MOST_STEPS if len(self.inputs) <= _MANY_INPUTS else _MOST_STEPS_OF_MANY
            return sorted({*_steps_over(source, most), *([own] if math.isfinite(own) else [])})
        if len(source.choices) <= MOST_LEVELS:
            return list(source.choices)
        codings = (each for each in self.inputs.fit.own_design.codings if each.variable.column == source.column)
        counts = {level: count for each in codings for level, count in zip(each.levels, each.counts, strict=False)}
        shown = {own, *sorted(source.choices, key=lambda level: -counts.get(level, 0))[:MOST_LEVELS]}
        return [level for level in source.choices if level in shown]

    def _figures(self, cases: Cases) -> tuple[Floats, Floats, Floats, Flags]:
        bounds = intervals(cases, None, cases.fit.options.confidence)
        outside = status.outside(cases, bounds[:, 0], self.region)
        bounds[cases.broken_aliases.any(axis=1)] = np.nan
        return bounds[:, 0], bounds[:, 1], bounds[:, 2], outside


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
