"""A model's own surface over two numeric predictors, the others held at typical values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.explaining.predictors import TermGrid
from mlr_core.model import Model
from mlr_core.preparing.steps.blanks import filled_numbers
from mlr_core.printing import display
from mlr_core.questions.grid import Predictor
from mlr_core.values import Floats, Positions

_GRID = 25
_STOPS = 100


class Surface(NamedTuple):
    x: Floats
    y: Floats
    z: Floats
    """Shape (y, x)."""


def plane_axes(model: Model) -> list[str]:
    """The model's numeric predictors, the strongest first. Two-valued ones come last: they make a poor floor."""
    grid, log_p = TermGrid.by_inputs(model), model.term_tests.log_p.fillna(0)
    numeric = [each for each in grid.predictors.values() if not (each.levels or each.ranks or each.date_part)]
    numeric.sort(key=lambda each: (_two_valued(each), log_p[grid.terms[each.name]].min()))
    return [each.name for each in numeric]


class Plane:
    """Heights are in the target's own units, so a transformed target curves the surface too."""

    def __init__(self, model: Model, x: str, y: str) -> None:
        axes = plane_axes(model)
        for name in (x, y):
            if name not in axes:
                raise unknown_name("numeric predictor", name, axes, "the model")
        if x == y:
            raise ChoiceError(f"The plane needs two predictors, not {text.quoted(x)} twice.")
        self.model, self.grid = model, TermGrid.by_inputs(model)
        self.x, self.y = self.grid.predictors[x], self.grid.predictors[y]

    def height(self, x: Floats, y: Floats, residuals: Floats | float = 0.0) -> Floats:
        return self.model.target.function.invert(self.grid.mean({self.x.name: x, self.y.name: y}).estimate + residuals)

    def surface(self) -> Surface:
        x, y = (np.linspace(axis.low, axis.high, _GRID) for axis in (self.x, self.y))
        across, along = np.meshgrid(x, y)
        return Surface(x, y, self.height(across.ravel(), along.ravel()).reshape(_GRID, _GRID))

    def floor(self) -> tuple[Floats, Floats]:
        """Where each row in use stands."""
        rows, inputs = self.model.rows, self.model.design.input_of.values()
        fills = {each.column: each.fill for each in inputs if each.fill is not None}
        x, y = (filled_numbers(rows.block, axis.name, fills)[rows.at] for axis in (self.x, self.y))
        return x, y

    def points(self, at: Positions) -> pd.DataFrame:
        """Some rows by number: x, y, surface, actual, and adjusted (as if the other predictors were typical)."""
        rows, (x, y) = self.model.rows, (values[at] for values in self.floor())
        heights = {"surface": self.height(x, y), "adjusted": self.height(x, y, rows.residuals[at])}
        actual = self.model.target.function.invert(rows.actual[at])
        return pd.DataFrame({"x": x, "y": y, "actual": actual, **heights}, index=rows.numbers[at])

    def prediction(self, x: float, y: float) -> str:
        found, target = self.grid.mean({self.x.name: x, self.y.name: y}), self.model.target
        value, low, high = target.function.invert(np.concatenate([found.estimate, found.low, found.high]))
        centre, level = display.centre(self.model), display.confidence_label(self.model)
        what = f"a median {target.column}" if centre == "median" else target.column
        sentence = f"Where {self.x.at(x)} and {self.y.at(y)}, the model predicts {what} of {text.number(value)}"
        if np.isnan(low):
            return f"{sentence}."
        return f"{sentence} ({level} interval for the {centre}: {text.number(low)} to {text.number(high)})."

    @property
    def how_to_read(self) -> str:
        words = "Drag to turn it. Each stem is a residual: how far that row lies above or below the model."
        if held := self.grid.held(self.x, self.y):
            words += (
                f" The other predictors are typical ({text.listing(held, most=4)}); the points are adjusted to match."
            )
        return words


def _two_valued(axis: Predictor) -> bool:
    return axis.high - axis.low == 1 and axis.typical in (axis.low, axis.high)


def stops(axis: Predictor) -> list[float]:
    """Round values across a predictor's range, its typical one included, for a slider."""
    if _two_valued(axis):
        return [axis.low, axis.high]
    spaced = map(axis.rounded, np.linspace(axis.low, axis.high, _STOPS + 1).tolist())
    return sorted({*spaced, float(axis.typical)})
