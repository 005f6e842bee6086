"""The chosen terms told as steps, the one that gains most first, each with a picture of what it does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.analysis.advice.features import SearchTerm
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.selection import SearchStep
from mlr_core.base import text
from mlr_core.base.values import dates_of
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.trace import trace

_MAX_TERMS_FOR_FORWARD_ORDER = 50
"""Forward selection takes a time that grows with the cube of the terms, so a longer model is ordered in one pass."""
_CURVE_POINTS = 200
_MAX_LINES = 6
_MAX_UNSORTED_LEVELS = 25


@dataclass(frozen=True)
class AutoStep(SearchStep):
    """One term that the automatic search chose.

    Its `reason` says what was found, such as '“charges” jumps at “bmi” 30'.
    """

    error: float
    """The RMSE on left-out rows after the step, in the target's own units. It does not allow for the search."""
    gain: float
    """How far the step lowers that RMSE."""
    measure: str = "typical miss"
    """What `error` is. For a logistic model it is the log loss."""

    @property
    def change(self) -> str:
        """What the step does to the error, as a share, since the model's prediction error is the only figure given."""
        before = self.error + self.gain
        share = text.percent(abs(self.gain) / before if before else 0, 1)
        if share == text.percent(0, 1):
            return f"the {self.measure} hardly changes"
        return f"the {self.measure} {'falls' if self.gain >= 0 else 'rises'} by {share}"

    @property
    def sentence(self) -> str:
        return f"{self.reason}: {self.change}."


def in_order_of_gain(final: SearchFit, start: Sequence[SearchTerm]) -> list[Move]:
    """Return the moves that rebuild a fit from `start`, in the order of forward selection.

    An interaction comes after its lower-order terms, or brings them with it.
    """
    if len(final.terms) > _MAX_TERMS_FOR_FORWARD_ORDER:
        return _in_order_of_loss(final, start)
    fit = final.with_terms(start)
    ordered = []
    while moves := [Move.adding(term, fit.terms) for term in final.terms if term not in fit.terms]:
        gains = fit.gains([((), move.add) for move in moves])
        gain_per_term = {move: gain / len(move.add) for move, gain in zip(moves, gains, strict=True)}
        best = max(moves, key=gain_per_term.__getitem__)
        fit = fit.with_terms(best.applied_to(fit.terms))
        ordered.append(best)
    return ordered


def _in_order_of_loss(final: SearchFit, start: Sequence[SearchTerm]) -> list[Move]:
    """Return the moves that rebuild a fit from `start`, first the term that the whole fit would miss most."""
    gains_of_dropping = dict(zip(final.terms, final.gains([((term,), ()) for term in final.terms]), strict=True))
    present = set(start)
    ordered = []
    for term in sorted(final.terms, key=gains_of_dropping.__getitem__):
        if term not in present:
            ordered.append(Move.adding(term, present))
            present.update(ordered[-1].add)
    return ordered


@dataclass(frozen=True, eq=False)
class TermEffect:
    """The lines that picture one term: predictions along one input, for a few values of another."""

    along: str
    by: str | None
    target: str
    lines: pd.DataFrame
    """Predictions: a row for each value of `along`, and a column for each of `by`. All else is typical."""
    tick_format: str | None = None


def effect_of(model: FitResult, term: str) -> TermEffect:
    """The prediction along the main input of a term, with a line for each of a few values of its second input."""
    inputs = Inputs.to_explain(model)
    parts = model.candidates[term].term.parts
    in_term = dict.fromkeys(predictor for part in parts for predictor in inputs.behind(part))
    in_calculations = [predictor for part in parts if part.calculation for predictor in inputs.behind(part)]

    def rank_as_axis(predictor: Input) -> tuple[bool, ...]:
        """Put numbers before categories, many values before two, and the input of a threshold before any other."""
        return bool(predictor.levels), predictor.two_valued, predictor not in in_calculations

    along, *others = sorted(in_term, key=rank_as_axis)
    values = _axis_values(inputs.sustained(along.name))
    by = None
    settings: dict[str, dict[str, float | str]] = {"": {}}
    if others:
        by = others[0].name
        settings = {label: {by: value} for label, value in _line_values(others[0])}
    predictions = {label: trace(inputs, along.name, values, held).predicted for label, held in settings.items()}
    lines = pd.DataFrame(predictions, index=dates_of(np.array(values)) if along.kind == "date" else values)
    if along.levels and len(lines) > _MAX_UNSORTED_LEVELS:
        lines = lines.sort_values(lines.columns[0])
    target = model.target.column if model.event is None else naming.event(model)
    return TermEffect(along.shown, by, target, lines, quantity_of(model).tick_format)


def _axis_values(predictor: Input) -> list[Any]:
    """Return the values to predict at: every level, or evenly spaced numbers."""
    if predictor.levels:
        return list(predictor.levels)
    points = 2 if predictor.two_valued else _CURVE_POINTS
    return list(np.linspace(predictor.low, predictor.high, points).tolist())


def _line_values(predictor: Input) -> list[tuple[str, float | str]]:
    """Return the label and value of each line: a few levels, or a low, a typical and a high number."""
    if predictor.levels:
        stride = math.ceil(len(predictor.levels) / _MAX_LINES)
        return [(level, level) for level in predictor.levels[::stride]]
    typical = predictor.typical_number
    if predictor.two_valued:
        values = [predictor.low, predictor.high]
    else:
        values = [(predictor.low + typical) / 2, typical, (predictor.high + typical) / 2]
    return [(predictor.words(value), value) for value in dict.fromkeys(values)]
