"""A model's own surface over two numeric predictors, the others held at typical values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.explaining.dials import Dial, Dials
from mlr_core.model import Model
from mlr_core.preparing.ledger import filled_numbers
from mlr_core.preparing.values import Floats, Positions
from mlr_core.printing import display
from mlr_core.questions.prediction import in_own_units

_GRID = 25
_STOPS = 100


class Grid(NamedTuple):
    x: Floats
    y: Floats
    z: Floats
    """Shape (y, x)."""


def plane_axes(model: Model) -> list[str]:
    """The model's numeric predictors, the strongest first. Two-valued ones come last: they make a poor floor."""
    dials, owners, log_p = Dials(model), model.solution.owners, model.term_tests.log_p.fillna(0)
    numeric = [dial for dial in dials.places if not (dial.levels or dial.ranks or dial.date_part)]

    def rank(dial: Dial) -> tuple[bool, float]:
        return _two_valued(dial), min(log_p[owners[place]] for place in dials.places[dial])

    return [dial.name for dial in sorted(numeric, key=rank)]


@dataclass(frozen=True, eq=False)
class Plane:
    """Heights are in the target's own units, so a transformed target curves the surface too."""

    dials: Dials
    x: Dial
    y: Dial

    @classmethod
    def of(cls, model: Model, x: str, y: str) -> "Plane":
        axes = plane_axes(model)
        for name in (x, y):
            if name not in axes:
                raise unknown_name("numeric predictor", name, axes, "the model")
        if x == y:
            raise ChoiceError(f"The plane needs two predictors, not {text.quoted(x)} twice.")
        dials = Dials(model)
        return cls(dials, dials.named[x], dials.named[y])

    @property
    def model(self) -> Model:
        return self.dials.model

    def height(self, x: Floats, y: Floats, residuals: Floats | float = 0.0) -> Floats:
        return in_own_units(self.model, self.dials.mean_at({self.x: x, self.y: y}).value + residuals)

    def grid(self) -> Grid:
        x, y = (np.linspace(dial.low, dial.high, _GRID) for dial in (self.x, self.y))
        across, along = np.meshgrid(x, y)
        return Grid(x, y, self.height(across.ravel(), along.ravel()).reshape(_GRID, _GRID))

    def floor(self) -> tuple[Floats, Floats]:
        """Where each row in use stands."""
        rows, inputs = self.model.rows, self.model.design.inputs
        fills = {each.column: each.fill for each in inputs if each.fill is not None}
        x, y = (filled_numbers(rows.block, dial.name, fills)[rows.at] for dial in (self.x, self.y))
        return x, y

    def points(self, at: Positions) -> pd.DataFrame:
        """Some rows by number: x, y, surface, actual, and adjusted (as if the other predictors were typical)."""
        rows, (x, y) = self.model.rows, (values[at] for values in self.floor())
        heights = {"surface": self.height(x, y), "adjusted": self.height(x, y, rows.residuals[at])}
        actual = in_own_units(self.model, rows.actual[at])
        return pd.DataFrame({"x": x, "y": y, "actual": actual, **heights}, index=rows.numbers[at])

    def prediction(self, x: float, y: float) -> str:
        model = self.model
        value, low, high = in_own_units(model, np.concatenate(self.dials.mean_at({self.x: x, self.y: y})))
        what = f"{'a median ' * bool(model.target.transform)}{model.target.column} of {text.number(value)}"
        sentence = f"Where {self.x.at(x)} and {self.y.at(y)}, the model predicts {what}"
        if np.isnan(low):
            return f"{sentence}."
        level = display.confidence_label(model)
        return f"{sentence} ({level} interval for the average: {text.number(low)} to {text.number(high)})."

    @property
    def how_to_read(self) -> str:
        words = "Drag to turn it. Each stem is a residual: how far that row lies above or below the model."
        if held := [dial.at(dial.typical) for dial in self.dials.named.values() if dial not in (self.x, self.y)]:
            words += (
                f" The other predictors are typical ({text.listing(held, most=4)}); the points are adjusted to match."
            )
        return words


def _two_valued(dial: Dial) -> bool:
    return dial.high - dial.low == 1 and dial.typical in (dial.low, dial.high)


def stops(dial: Dial) -> list[float]:
    """Round values across a predictor's range, its typical one included, for a slider."""
    if _two_valued(dial):
        return [dial.low, dial.high]
    spaced = map(dial.rounded, np.linspace(dial.low, dial.high, _STOPS + 1).tolist())
    return sorted({*spaced, float(dial.typical)})
