"""The prediction along one input or over two, with the others held. Every picture of a model is drawn from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base.values import Flags, Floats, Labels, dates_of
from mlr_core.data.preparing import Input
from mlr_core.questions import status
from mlr_core.questions.cases import Cases, Setting
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.prediction import in_own_units
from mlr_core.questions.region import Region


@dataclass(frozen=True, eq=False)
class Trace:
    """Predictions along an input in the target's own units, with the interval for the mean. NaN where there is none."""

    input: Input
    values: list[Any]
    """Levels or numbers, with a date as days since 1970."""
    predicted: Floats
    low: Floats
    high: Floats
    outside: Flags
    """Beyond the data: out of a column's range, or further out than any row. All False if no region was given."""

    @property
    def table(self) -> pd.DataFrame:
        values = dates_of(np.array(self.values)) if self.input.kind == "date" else self.values
        figures = {name: getattr(self, name) for name in ("predicted", "low", "high", "outside")}
        return pd.DataFrame(figures, index=pd.Index(values, name=self.input.name))


@dataclass(frozen=True, eq=False)
class Surface:
    """Predictions over two inputs in the target's own units. `predicted` and `outside` have the shape (y, x)."""

    x: Floats
    y: Floats
    predicted: Floats
    outside: Flags


def trace(inputs: Inputs, name: str, values: Sequence[Any], held: Setting | None = None) -> Trace:
    """The prediction at each of these values of one input. The others are as `held`, or else typical."""
    return traces(inputs, {name: values}, held)[name]


def traces(
    inputs: Inputs, along: Mapping[str, Sequence[Any]], held: Setting | None = None, region: Region | None = None
) -> dict[str, Trace]:
    """A trace for each input in `along`. All their cases are coded at once, one stretch of cases for each input."""
    setting = inputs.case() | dict(held or {})
    ends = np.cumsum([0, *map(len, along.values())]).tolist()
    stretches = {name: slice(start, end) for name, start, end in zip(along, ends, ends[1:], strict=False)}
    for name, values in along.items():
        # Outside its own stretch an input keeps its held value, which comes last among the options.
        options = list(values) if len(along) == 1 else [*values, setting[name]]
        picks = np.full(ends[-1], len(options) - 1)
        picks[stretches[name]] = range(len(values))
        setting[name] = Labels(picks, options) if isinstance(options[0], str) else np.array(options, float)[picks]
    predicted, low, high, outside = _figures(inputs.cases(setting), region)
    return {
        name: Trace(inputs[name], list(along[name]), predicted[at], low[at], high[at], outside[at])
        for name, at in stretches.items()
    }


def surface(
    inputs: Inputs,
    x: str,
    y: str,
    points: int,
    held: Setting | None = None,
    region: Region | None = None,
    ends: Mapping[str, tuple[float, float]] | None = None,
) -> Surface:
    """The prediction on a square grid over the ranges of two numbers, or between their given `ends`."""
    ranges = {name: (inputs[name].low, inputs[name].high) for name in (x, y)} | dict(ends or {})
    xs, ys = (np.linspace(*ranges[name], points) for name in (x, y))
    setting = {**(held or {}), x: np.tile(xs, points), y: np.repeat(ys, points)}
    predicted, _, _, outside = _figures(inputs.cases(setting), region)
    return Surface(xs, ys, predicted.reshape(points, points), outside.reshape(points, points))


def _figures(cases: Cases, region: Region | None) -> tuple[Floats, Floats, Floats, Flags]:
    """Each case's prediction, the two ends of its interval for the mean, and whether it is beyond the data."""
    mean = cases.mean()
    bounds = in_own_units(cases.fit, np.column_stack([mean.estimate, mean.low, mean.high]))
    outside = status.outside(cases, bounds[:, 0], region) if region else np.zeros(cases.count, dtype=bool)
    bounds[~mean.estimable] = np.nan
    return bounds[:, 0], bounds[:, 1], bounds[:, 2], outside
