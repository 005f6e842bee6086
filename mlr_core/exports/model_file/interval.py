"""The parts of the model file that describe the interval for one case, and how the rows fall about a prediction."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from mlr_core.base import limits
from mlr_core.choices.recipe import Frozen
from mlr_core.exports.model_file.fields import Number, are_distinct, require
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.spread import SpreadFactor
from mlr_core.model.fitting.target_facts import Balance

Line = Annotated[tuple[Number, ...], Field(min_length=1, max_length=1000)]
LineByLevel = Annotated[tuple[Number, ...], Field(min_length=1, max_length=limits.MAX_CODED_COLUMNS + 1)]
_FAULT = "its table for the interval does not add up"


def _rises(line: tuple[float, ...]) -> bool:
    return list(line) == sorted(line)


class SavedSpreadFactor(Frozen):
    """What one of the model's variables multiplies the width of the calibrated interval by."""

    variable: str
    knots: LineByLevel
    factors: LineByLevel

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        require(len(self.knots) == len(self.factors) and min(self.factors) > 0, _FAULT)
        require(are_distinct(self.knots) and _rises(self.knots), _FAULT)
        return self


class SavedCalibration(Frozen):
    """The table from which the calibrated prediction interval is interpolated. Format 2 has only the five lines."""

    knots: Line
    centres: Line
    spreads: Line
    scores: Line
    quantiles: Line
    factors: tuple[SavedSpreadFactor, ...] = Field((), max_length=100)
    search_allowance: Number = Field(1.0, ge=1)
    stops_at_zero: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        require(len(self.knots) == len(self.centres) == len(self.spreads) and min(self.spreads) > 0, _FAULT)
        require(len(self.scores) == len(self.quantiles), _FAULT)
        require(are_distinct(self.scores) and are_distinct(self.knots), _FAULT)
        require(all(map(_rises, (self.knots, self.scores, self.quantiles))), _FAULT)
        return self

    def as_fitted(self) -> Calibration:
        """The calibration as a model holds it."""
        knots, centres, spreads = map(np.array, (self.knots, self.centres, self.spreads))
        scores, quantiles = map(np.array, (self.scores, self.quantiles))
        factors = tuple(
            SpreadFactor(factor.variable, np.array(factor.knots), np.array(factor.factors)) for factor in self.factors
        )
        return Calibration(
            knots, centres, spreads, scores, quantiles, factors, self.search_allowance, self.stops_at_zero
        )


class SavedBalance(Frozen):
    """The share of the rows that lie above their prediction, and whether that is about half throughout."""

    share_above: float = Field(ge=0, le=1)
    even: bool

    def as_fitted(self) -> Balance:
        """The balance as a model holds it."""
        return Balance(self.share_above, self.even)
