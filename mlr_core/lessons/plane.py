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

_GRID_SIDE = 25
_SLIDER_STEPS = 100


def plane_axes(model: Model) -> list[str]:
    """The model's numeric predictors, the strongest first. Two-valued ones come last, as they make a poor axis."""
    inputs = Inputs.to_explain(model)
    log_p = model.term_tests.log_p.fillna(0)
    numeric = [predictor for predictor in inputs.values() if predictor.kind == "number" and not predictor.date_part]
    numeric.sort(key=lambda predictor: (_has_two_values(predictor), log_p[inputs.terms[predictor.name]].min()))
    return [predictor.name for predictor in numeric]


class Plane:
    """A model's predictions over two numeric predictors, with the others held at typical values.

    Heights are in the target's own units, so a transformed target curves the surface too.
    """

    def __init__(self, model: Model, x: str, y: str) -> None:
        axes = plane_axes(model)
        for name in (x, y):
            if name not in axes:
                raise unknown_name("numeric predictor", name, axes, "the model")
        if x == y:
            raise ChoiceError(f"The plane needs two predictors, not {text.quoted(x)} twice.")
        self.model = model
        self.inputs = Inputs.to_explain(model)
        self.x = self.inputs[x]
        self.y = self.inputs[y]

    def height(self, x: Floats, y: Floats, residuals: Floats | float = 0.0) -> Floats:
        """The predictions at these points in the target's units, after adding any residuals on the fitted scale."""
        fitted = self.inputs.mean({self.x.name: x, self.y.name: y}).estimate
        return self.model.target.function.invert(fitted + residuals)

    def surface(self) -> Surface:
        """The predictions on a grid over both predictors' ranges."""
        return surface(self.inputs, self.x.name, self.y.name, _GRID_SIDE)

    def floor(self) -> tuple[Floats, Floats]:
        """The x and the y of every row in use, with blanks filled as the model fills them."""
        rows = self.model.rows
        fills = {predictor.column: predictor.fill for predictor in (self.x, self.y) if predictor.fill is not None}
        x, y = (filled_numbers(rows.block, axis.name, fills)[rows.at] for axis in (self.x, self.y))
        return x, y

    def points(self, at: Positions) -> pd.DataFrame:
        """The rows at these positions, indexed by row number, with the columns x, y, actual, surface and adjusted.

        Adjusted is the surface plus the row's residual: its value if the other predictors were typical.
        """
        rows = self.model.rows
        x, y = (values[at] for values in self.floor())
        heights = {"surface": self.height(x, y), "adjusted": self.height(x, y, rows.residuals[at])}
        actual = self.model.target.function.invert(rows.actual[at])
        return pd.DataFrame({"x": x, "y": y, "actual": actual, **heights}, index=rows.numbers[at])

    def prediction(self, x: float, y: float) -> str:
        """A sentence that gives the prediction at one point, with its confidence interval."""
        mean = self.inputs.mean({self.x.name: x, self.y.name: y})
        target = self.model.target
        value, low, high = target.function.invert(np.concatenate([mean.estimate, mean.low, mean.high]))
        centre = display.centre(self.model)
        level = display.confidence_label(self.model)
        what = target.column if target.function.linear else f"a {centre} {target.column}"
        sentence = f"Where {self.x.at(x)} and {self.y.at(y)}, the model predicts {what} of {text.number(value)}"
        if np.isnan(low):
            return f"{sentence}."
        return f"{sentence} ({level} confidence interval: {text.number(low)} to {text.number(high)})."

    @property
    def how_to_read(self) -> str:
        words = "Drag to turn it. Each stem is a residual: how far that row lies above or below the model."
        held = self.inputs.describe_held(self.x, self.y)
        if held:
            words += (
                f" The other predictors are typical ({text.listing(held, most=4)}); the points are adjusted to match."
            )
        return words


def _has_two_values(axis: Input) -> bool:
    return axis.high - axis.low == 1 and axis.typical in (axis.low, axis.high)


def stops(axis: Input) -> list[float]:
    """Round values across a predictor's range, its typical one included, for a slider."""
    if _has_two_values(axis):
        return [axis.low, axis.high]
    spaced = map(axis.rounded, np.linspace(axis.low, axis.high, _SLIDER_STEPS + 1).tolist())
    return sorted({*spaced, float(axis.typical)})
