"""The chosen terms told as steps, the one that gains most first, each with a picture of what it does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.analysis.advice.features import Product
from mlr_core.analysis.advice.least_squares import Fit
from mlr_core.analysis.advice.moves import Move
from mlr_core.analysis.selection import SearchStep
from mlr_core.base import text
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.trace import trace

_POINTS = 200
_MOST_LINES = 6
_MOST_BARS = 25


@dataclass(frozen=True)
class AutoStep(SearchStep):
    """`reason` says what was found, such as '“charges” jumps at “bmi” 30'."""

    error: float
    """The RMSE on left-out rows after the step, in the target's own units. It does not allow for the search."""
    gain: float

    @property
    def sentence(self) -> str:
        change = f"{'falls' if self.gain >= 0 else 'rises'} by {text.number(abs(self.gain), 3)}"
        return f"{self.reason}: the typical miss {change} to {text.number(self.error)}."


def in_order_of_gain(found: Fit, start: Sequence[Product]) -> Iterator[tuple[Product, Fit]]:
    """Each step's term and the fit after it. An interaction comes after its parts, or brings them."""
    fit = found.with_terms(start)
    while moves := [Move.adding(term, fit.terms) for term in found.terms if term not in fit.terms]:
        gains = fit.gains([((), move.add) for move in moves])
        move = max(zip(gains, moves, strict=True), key=lambda each: each[0] / len(each[1].add))[1]
        fit = fit.with_terms(move.applied_to(fit.terms))
        yield move.subject, fit


@dataclass(frozen=True, eq=False)
class TermEffect:
    along: str
    by: str | None
    target: str
    lines: pd.DataFrame
    """Predictions: a row for each value of `along`, and a column for each of `by`. All else is typical."""


def effect_of(model: FitResult, term: str) -> TermEffect:
    """The prediction along the main input of a term, with a line for each of a few values of its second input."""
    inputs, parts = Inputs.to_explain(model), model.candidates[term].term.parts
    behind = dict.fromkeys(each for part in parts for each in inputs.behind(part))
    in_calculations = [each for part in parts if part.calculation for each in inputs.behind(part)]
    along, *others = sorted(behind, key=lambda each: (bool(each.levels), each.two_valued, each not in in_calculations))
    values = list(along.levels) or np.linspace(along.low, along.high, 2 if along.two_valued else _POINTS).tolist()
    settings = {label: {others[0].name: value} for label, value in _marks(others[0])} if others else {"": {}}
    heights = {label: trace(inputs, along.name, values, held).predicted for label, held in settings.items()}
    lines = pd.DataFrame(heights, index=values)
    if along.levels and len(lines) > _MOST_BARS:
        lines = lines.sort_values(lines.columns[0])
    return TermEffect(along.name, others[0].name if others else None, model.target.column, lines)


def _marks(predictor: Input) -> list[tuple[str, float | str]]:
    """A few levels; or a low, a typical and a high value."""
    if predictor.levels:
        step = math.ceil(len(predictor.levels) / _MOST_LINES)
        return [(level, level) for level in predictor.levels[::step]]
    ends, typical = (predictor.low, predictor.high), predictor.typical_number
    values = ends if predictor.two_valued else ((ends[0] + typical) / 2, typical, (ends[1] + typical) / 2)
    return [(predictor.words(value), value) for value in dict.fromkeys(values)]
