"""The penalties that a move must outweigh, and the ranking of moves by their gain net of those penalties.

Gains and penalties are in units of the residual variance, as in Mallows's Cp. A move is judged twice:

1. `Ranking.promising` estimates its net gain from the fall in the residual sum of squares, which needs no refit.
2. `Ranking.try_move` refits, and measures its net gain from the fall in PRESS.

A term's penalty has two parts. The *selection penalty* is what it could gain by chance, as the best of many
candidates. The *complexity penalty* keeps out terms that are real but too small to be worth reading.
The constants of both are empirical: they were tuned on real and simulated tables, and follow from no theory.

A *unit* is a set of rows that are left out together, such as a cluster or the copies of a row.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.advice.features import FeatureKind, SearchTerm, width_of
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import TINY, SearchFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.shapes import FEW_ROWS, is_wild_in_a_corner, shape_penalty
from mlr_core.base.values import Floats

_MAX_LEVERAGE = 0.9
"""A move is refused if it raises a row's leverage and leaves it above this, since it then rests on that one row."""
_MAX_LEVERAGE_OF_LINE = 0.9999
"""The limit for a straight line. A skewed input gives one row a high leverage, yet the others can predict that row."""
_MIN_LEVERAGE_RISE = 0.01


class _SelectionPenalty(NamedTuple):
    constant: float
    per_log_input: float
    """The multiple of the log of the number of inputs."""


# Most columns of a real table matter a little, and most thresholds and interactions not at all, so those cost more.
_SELECTION_PENALTY: dict[FeatureKind, _SelectionPenalty] = {
    "line": _SelectionPenalty(0, 0.3),
    "log": _SelectionPenalty(0.5, 0.3),
    "curve": _SelectionPenalty(-0.5, 0.5),
    "category": _SelectionPenalty(0, 0.5),
    "group": _SelectionPenalty(1, 1),
    "step": _SelectionPenalty(5, 1),
    "bend": _SelectionPenalty(5, 1),
    "product": _SelectionPenalty(6, 2),
    "floor": _SelectionPenalty(6, 2),
    "other": _SelectionPenalty(0, 0),
}
_SELECTION_PENALTY_PER_COEFFICIENT = 0.7
_MIN_VARIANCE_SHARE = 0.002
"""A term must explain this share of the unexplained variance to be worth reading, however significant it is."""
_MIN_VARIANCE_SHARE_PER_COEFFICIENT = 0.0002
_SWAP_PENALTY = 1
"""Added for a move that both drops and adds terms, so that the search does not swap between equals."""
_CP_PENALTY_PER_COEFFICIENT = 2
"""Leaving rows out charges about this much for a coefficient, so an estimate without a refit charges it too."""
_RECHECK_THRESHOLD = 0.4
"""A move's gain is estimated again only if its last estimate reached this share of the gain that it needs."""


@dataclass(eq=False)
class Ranking:
    """Penalises, ranks and tests the moves of one search."""

    inputs: Mapping[str, InputForms]
    """The inputs to choose from. The more there are, the better the best looks by chance."""
    rows: int
    last_gains: dict[Move, float] = field(default_factory=dict)
    """The latest estimate of each move's gain, as a sum of squares. It spares estimating hopeless moves again."""
    _required_gains: dict[Move, float] = field(default_factory=dict)
    _term_penalties: dict[SearchTerm, float] = field(default_factory=dict)

    def forget(self, inputs: Collection[str]) -> None:
        """Discard the estimated gains of the moves that concern these inputs."""
        self.last_gains = {move: gain for move, gain in self.last_gains.items() if move.inputs.isdisjoint(inputs)}

    @cached_property
    def parsimony(self) -> float:
        """What the complexity penalty is multiplied by for the inputs' family."""
        return min((forms.sample.pool.family.parsimony for forms in self.inputs.values()), default=1.0)

    @property
    def _log_inputs(self) -> float:
        return math.log(max(len(self.inputs), 1))

    def selection_penalty(self, term: SearchTerm) -> float:
        """Return what a term could gain by chance, beyond what leaving rows out already charges for it."""
        if len(term) > 1:
            penalty = _SELECTION_PENALTY["product"]
            for_alternatives = 0.0
        else:
            penalty = _SELECTION_PENALTY[term[0].kind]
            for_alternatives = math.log(term[0].alternatives)
        for_kind = penalty.constant + penalty.per_log_input * self._log_inputs
        return for_kind + _SELECTION_PENALTY_PER_COEFFICIENT * width_of(term) + for_alternatives

    def total_selection_penalty(self, terms: Iterable[SearchTerm]) -> float:
        return sum(map(self.selection_penalty, terms))

    def critical_gain(self, terms: Collection[SearchTerm]) -> float:
        """Return the gain that a whole search reaches with these terms on pure noise, about one time in thirty."""
        return self.total_selection_penalty(terms) + 5.5 + (1.5 + len(terms) / 2) * self._log_inputs

    def _term_penalty(self, term: SearchTerm) -> float:
        if term not in self._term_penalties:
            min_share = _MIN_VARIANCE_SHARE + _MIN_VARIANCE_SHARE_PER_COEFFICIENT * width_of(term)
            complexity_penalty = self.rows * min_share * self.parsimony
            self._term_penalties[term] = self.selection_penalty(term) + complexity_penalty
        return self._term_penalties[term]

    def penalised_deviance(self, fit: SearchFit) -> float:
        """Return a score for a whole fit that compares it with others on the same scale. The lower is the better."""
        return fit.deviance + sum(map(self._term_penalty, fit.terms))

    def _move_penalty(self, move: Move) -> float:
        """Return the penalties of the terms that a move adds, less those of the terms that it drops."""
        penalty = sum(map(self._term_penalty, move.add)) - sum(map(self._term_penalty, move.drop))
        if move.add and move.drop:
            penalty += _SWAP_PENALTY
        return penalty

    def required_gain(self, move: Move) -> float:
        """Return the fall in the residual sum of squares, in residual variances, at which a move breaks even."""
        gain = self._required_gains.get(move)
        if gain is None:  # most moves come up again in every round
            gain = self._move_penalty(move) + _CP_PENALTY_PER_COEFFICIENT * move.extra_width
            self._required_gains[move] = gain
        return gain

    def _is_worth_estimating(self, move: Move, required_gain: float, variance: float) -> bool:
        if not move.add:
            return True
        last_gain = self.last_gains.get(move, math.inf) / variance
        # The required gain is negative where a move simplifies the model. The limit lies below it in either case.
        return last_gain > min(required_gain * _RECHECK_THRESHOLD, required_gain / _RECHECK_THRESHOLD)

    def promising(self, fit: SearchFit, moves: Iterable[Move]) -> list[tuple[float, Move]]:
        """Return the moves whose estimated net gain is positive, each after that estimate, with the best first."""
        required = {move: self.required_gain(move) for move in moves}
        candidates = [move for move, gain in required.items() if self._is_worth_estimating(move, gain, fit.variance)]
        gains = fit.gains([(move.drop, move.add) for move in candidates])
        promising = []
        for move, gain in zip(candidates, gains, strict=True):
            self.last_gains[move] = gain
            net_gain = gain / fit.variance - required[move]
            if net_gain > 0:
                promising.append((net_gain, move))
        return sorted(promising, key=lambda pair: -pair[0])

    def best_estimated(self, fit: SearchFit, moves: Sequence[Move], min_net_gain: float) -> list[Move]:
        """Return the moves whose estimated net gain exceeds a limit, with the best first."""
        gains = fit.gains([(move.drop, move.add) for move in moves])
        estimates = {
            move: gain / fit.variance - self.required_gain(move) for move, gain in zip(moves, gains, strict=True)
        }
        return sorted((move for move in moves if estimates[move] > min_net_gain), key=lambda move: -estimates[move])

    def try_move(self, fit: SearchFit, move: Move) -> tuple[float, SearchFit]:
        """Return a move's net gain on left-out rows, and the fit after it.

        The net gain is minus infinity if the move rests on one row, adds an aliased column, or could predict wildly.
        """
        after = fit.with_terms(move.applied_to(fit.terms))
        leverage = after.basis.leverage
        is_straight = all(len(term) == 1 and term[0].kind in ("line", "log") for term in move.add)
        max_leverage = _MAX_LEVERAGE_OF_LINE if is_straight else _MAX_LEVERAGE
        rests_on_one_row = np.any((leverage > max_leverage) & (leverage > fit.basis.leverage + _MIN_LEVERAGE_RISE))
        if rests_on_one_row or sum(after.basis.aliased) > sum(fit.basis.aliased):
            return -math.inf, after
        if any(is_wild_in_a_corner(after, term) for term in move.add):
            return -math.inf, after
        variance = after.noise_along(fit, adds_terms=bool(move.add))
        gain = _supported_gain(move, after.gains_by_row(fit)) / max(variance, TINY) - after.added_risk(fit)
        return gain - self._move_penalty(move) - self._added_shape_penalty(move, fit, after), after

    def _added_shape_penalty(self, move: Move, before: SearchFit, after: SearchFit) -> float:
        """Return how far a move that reshapes one input raises the penalty for its shape."""
        if len(move.inputs) > 1:
            return 0.0
        forms = self.inputs.get(move.subject[0].inputs[0])
        if forms is None:
            return 0.0
        return shape_penalty(after, forms) - shape_penalty(before, forms)


def _supported_gain(move: Move, row_gains: Floats) -> float:
    """Return the sum of the rows' gains, where a few rows alone cannot speak for a curve or a bend.

    The rows that gain most from the more flexible of the two fits count only as much as the next one.
    """
    features = (feature for term in (*move.add, *move.drop) for feature in term)
    changes_a_shape = move.extra_width != 0 and any(feature.kind in ("curve", "bend") for feature in features)
    if not changes_a_shape or len(row_gains) <= 2 * FEW_ROWS:
        return float(row_gains.sum())
    sign = math.copysign(1, move.extra_width)
    gains_of_flexible = sign * row_gains
    cap = np.partition(gains_of_flexible, -FEW_ROWS - 1)[-FEW_ROWS - 1]
    return sign * float(np.minimum(gains_of_flexible, max(cap, 0)).sum())


def advantage(fit: SearchFit, over: SearchFit) -> float:
    """Return by how many standard errors `fit` predicts better than `over`.

    This is the paired z statistic of their squared errors on left-out rows, in the target's own units.
    """
    differences = over.prediction_errors**2 - fit.prediction_errors**2
    deviations = differences - differences.mean()
    standard_error = float(np.linalg.norm(fit.sample.sum_by_unit(deviations)))
    return float(differences.sum()) / max(standard_error, TINY)
