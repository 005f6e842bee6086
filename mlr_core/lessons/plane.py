"""A model's own surface over two numeric predictors, the others held at typical values."""

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing import Input
from mlr_core.data.preparing.steps.blanks import filled_numbers
from mlr_core.model.printing import display
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.trace import Surface, surface

_GRID = 25
_STOPS = 100


def plane_axes(model: Model) -> list[str]:
    """The model's numeric predictors, the strongest first. Two-valued ones come last: they make a poor floor."""
    inputs, log_p = Inputs.to_explain(model), model.term_tests.log_p.fillna(0)
    numeric = [each for each in inputs.values() if each.kind == "number" and not each.date_part]
    numeric.sort(key=lambda each: (_two_valued(each), log_p[inputs.terms[each.name]].min()))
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
        self.model, self.inputs = model, Inputs.to_explain(model)
        self.x, self.y = self.inputs[x], self.inputs[y]

    def height(self, x: Floats, y: Floats, residuals: Floats | float = 0.0) -> Floats:
        fitted = self.inputs.mean({self.x.name: x, self.y.name: y}).estimate
        return self.model.target.function.invert(fitted + residuals)

    def surface(self) -> Surface:
        return surface(self.inputs, self.x.name, self.y.name, _GRID)

    def floor(self) -> tuple[Floats, Floats]:
        """Where each row in use stands."""
        rows = self.model.rows
        fills = {each.column: each.fill for each in (self.x, self.y) if each.fill is not None}
        x, y = (filled_numbers(rows.block, axis.name, fills)[rows.at] for axis in (self.x, self.y))
        return x, y

    def points(self, at: Positions) -> pd.DataFrame:
        """Some rows by number: x, y, surface, actual, and adjusted (as if the other predictors were typical)."""
        rows, (x, y) = self.model.rows, (values[at] for values in self.floor())
        heights = {"surface": self.height(x, y), "adjusted": self.height(x, y, rows.residuals[at])}
        actual = self.model.target.function.invert(rows.actual[at])
        return pd.DataFrame({"x": x, "y": y, "actual": actual, **heights}, index=rows.numbers[at])

    def prediction(self, x: float, y: float) -> str:
        found, target = self.inputs.mean({self.x.name: x, self.y.name: y}), self.model.target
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
        if held := self.inputs.held(self.x, self.y):
            words += (
                f" The other predictors are typical ({text.listing(held, most=4)}); the points are adjusted to match."
            )
        return words


def _two_valued(axis: Input) -> bool:
    return axis.high - axis.low == 1 and axis.typical in (axis.low, axis.high)


def stops(axis: Input) -> list[float]:
    """Round values across a predictor's range, its typical one included, for a slider."""
    if _two_valued(axis):
        return [axis.low, axis.high]
    spaced = map(axis.rounded, np.linspace(axis.low, axis.high, _STOPS + 1).tolist())
    return sorted({*spaced, float(axis.typical)})
