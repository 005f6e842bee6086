"""The search's fit of a yes/no target: logistic regression, in the form of its last weighted least-squares step.

In that form the gain that `SearchFit.gains` estimates is the score statistic, and a gain in residual variances is one
in deviance, so the same moves, penalties and guards serve both families. A row's log-odds when it is left out come from
one Newton step (Pregibon, 1981).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from mlr_core.analysis.advice.basis import Basis
from mlr_core.analysis.advice.features import SearchTerm
from mlr_core.analysis.advice.least_squares import TINY, SearchFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.base.values import Floats
from mlr_core.model.fitting.family import LEAST_PROBABILITY

_SETTLED_DEVIANCE = 0.01
_MOST_STEPS = 25
_LEAST_VARIANCE = 1e-9
_RUNAWAY_STEP = 0.5
"""Rows whose log-odds still move this far once the deviance has settled are separated."""
_SEPARATION_COST = 12
"""The deviance that a separated group is expected to cost: it is predicted with certainty, and may yet be wrong."""
_OVERFIT_FACTOR = 4
"""The multiple of k² / Σ p(1 − p) that is the `optimism` of k coefficients. It is empirical."""


class _Maximum(NamedTuple):
    """A logistic fit to the columns of a basis."""

    log_odds: Floats
    variances: Floats
    """Each row's p(1 − p)."""
    lower: Floats
    """The Cholesky factor of the information, in the basis."""
    last_step: Floats
    """The change in each row's log-odds that another step would make."""


def _maximise(plain: Basis, start: Floats) -> _Maximum:
    """Iterate weighted least squares on a basis, from any log-odds, until the deviance settles."""
    sample = plain.sample
    q = plain.q
    roots = sample.root_weights
    outcomes = sample.target
    log_odds = start
    accepted = None
    lowest = math.inf
    for count in range(_MOST_STEPS + 1):
        deviance = float(roots**2 @ _deviances(outcomes, log_odds))
        if accepted is not None and count > 1 and not deviance <= lowest + _SETTLED_DEVIANCE:
            log_odds = (log_odds + accepted.log_odds) / 2
            continue
        probabilities = special.expit(log_odds)
        variances = np.maximum(probabilities * (1 - probabilities), _LEAST_VARIANCE)
        weighted = q * np.sqrt(variances)
        lower = linalg.cholesky(weighted @ weighted.T, lower=True, check_finite=False)
        working = roots * (variances * log_odds + outcomes - probabilities)
        step = linalg.cho_solve((lower, True), q @ working, check_finite=False) @ q / roots - log_odds
        accepted = _Maximum(log_odds, variances, lower, step)
        lowest = deviance
        # The start need not lie in the basis, so the first step is always taken.
        if count and (roots**2 * variances) @ step**2 < _SETTLED_DEVIANCE:
            break
        log_odds = log_odds + step
    assert accepted is not None
    return accepted


def _deviances(outcomes: Floats, log_odds: Floats) -> Floats:
    return np.asarray(-2 * special.log_expit((2 * outcomes - 1) * log_odds))


@dataclass(frozen=True, eq=False, kw_only=True)
class LikelihoodFit(SearchFit):
    """A logistic fit. Its `basis` and `sample` have the working weights and the working target."""

    plain: Basis
    """The basis of the same terms under the rows' own weights, which does not change from step to step."""
    maximum: _Maximum

    @classmethod
    def of(cls, plain: Basis, start: Floats | None = None) -> "LikelihoodFit":
        """Fit the terms of a basis, starting from some log-odds or else from the share of events."""
        sample = plain.sample
        if start is None:
            start = np.full(sample.rows, special.logit(np.average(sample.target, weights=sample.root_weights**2)))
        maximum = _maximise(plain, start)
        information = sample.root_weights**2 * maximum.variances
        working_target = maximum.log_odds + (sample.target - special.expit(maximum.log_odds)) / maximum.variances
        working = sample.reweighted(working_target, np.sqrt(information / information.mean()))
        whitener = linalg.solve_triangular(maximum.lower, np.eye(len(plain.q)), lower=True, check_finite=False)
        q = (whitener @ plain.q) * np.sqrt(maximum.variances)
        # Each column is scaled to length 1 again, now under the working weights.
        factor = linalg.solve_triangular(plain.inverse_factor, maximum.lower, lower=True, check_finite=False)
        inverse_factor = whitener @ plain.inverse_factor * np.linalg.norm(factor, axis=1)
        basis = Basis(working, plain.intercept, plain.terms, q, inverse_factor, plain.ends, plain.aliased)
        return cls(basis, None, plain=plain, maximum=maximum)

    def with_terms(self, terms: Sequence[SearchTerm]) -> "LikelihoodFit":
        # A separated group's log-odds would start a fit without its term far from the maximum.
        return LikelihoodFit.of(self.plain.with_terms(terms), self.maximum.log_odds.clip(-7, 7))

    @cached_property
    def variance(self) -> float:
        """The variance of the working residuals, which the probabilities fix."""
        return 1 / float(np.mean(self.plain.sample.root_weights**2 * self.maximum.variances))

    @property
    def is_exact(self) -> bool:
        return False

    @property
    def is_fully_separated(self) -> bool:
        """Whether every row is on its own side of even odds, so that a model of these terms would be refused."""
        return bool(((2 * self.plain.sample.target - 1) * self.maximum.log_odds > 0).all())

    @cached_property
    def _left_out_deviances(self) -> Floats:
        """Each row's deviance when it is left out. A row that the others cannot predict gets even odds."""
        working_errors = self.basis.left_out_residuals(self.residuals) / self.sample.root_weights
        log_odds = np.nan_to_num(self.sample.target - working_errors)
        return np.minimum(_deviances(self.plain.sample.target, log_odds), -2 * math.log(LEAST_PROBABILITY))

    @cached_property
    def left_out_residuals(self) -> Floats:
        """Each row's deviance residual when it is left out, on the scale of the working residuals."""
        sample = self.plain.sample
        return np.asarray(self.prediction_errors * sample.root_weights * math.sqrt(self.variance))

    @cached_property
    def prediction_errors(self) -> Floats:
        """Each row's deviance residual when it is left out."""
        return np.asarray((2 * self.plain.sample.target - 1) * np.sqrt(self._left_out_deviances))

    @cached_property
    def error(self) -> float:
        """The log loss on left-out rows."""
        return float(self._left_out_deviances.mean()) / 2

    @cached_property
    def deviance(self) -> float:
        return self.press / self.variance + self._separation_cost

    @cached_property
    def _separation_cost(self) -> float:
        if self.is_fully_separated:
            return math.inf
        runs_away = (np.abs(self.maximum.last_step) > _RUNAWAY_STEP) & (self.maximum.variances < _SETTLED_DEVIANCE)
        # The leverages of each group add up to 1.
        return _SEPARATION_COST * float((self.basis.leverage / self.sample.copies)[runs_away].sum())

    def errors_of_leading_terms(self) -> list[float]:
        fits = [self.with_terms(())]
        for count in range(len(self.terms)):
            fits.append(fits[-1].with_terms(self.terms[: count + 1]))
        return [fit.error for fit in fits]

    def gains_by_row(self, before: SearchFit) -> Floats:
        own, earlier = (fit.left_out_residuals**2 / fit.variance for fit in (self, before))
        return np.asarray((earlier - own) * self.variance)

    def added_risk(self, before: SearchFit) -> float:
        assert isinstance(before, LikelihoodFit)
        if self.is_fully_separated:
            return math.inf
        return self._separation_cost + self.optimism - before._separation_cost - before.optimism

    @property
    def optimism(self) -> float:
        """The deviance that left-out rows hide where the coefficients are many for the information, Σ p(1 − p).

        Chosen terms that come close to separating the rows make a fit surer than new rows bear out.
        """
        information = self.sample.rows / self.variance
        return _OVERFIT_FACTOR * len(self.basis.q) ** 2 / information

    def rivals_of(self, move: Move, others: Sequence[Move]) -> list[Move]:
        # The score statistic flatters a piece of a strong interaction, where the present fit is surest and wrong.
        simplest = min((other for other in others if other.inputs == move.inputs), key=lambda other: len(other.add))
        return [move, simplest] if len(simplest.add) < len(move.add) else [move]

    def noise_along(self, before: SearchFit, adds_terms: bool) -> float:
        assert isinstance(before, LikelihoodFit)
        sample = self.plain.sample
        if not adds_terms or (sample.units is None and sample.design.weights is None):
            return self.variance
        # Rows that hang together, or weigh unequally, gain more by chance: by the sandwich over the model's variance.
        change = self.maximum.log_odds - before.maximum.log_odds
        weights = sample.root_weights**2
        scores = weights * change * (sample.target - special.expit(self.maximum.log_odds))
        expected = float((weights * self.maximum.variances) @ change**2)
        return self.variance * max(1.0, float(np.sum(sample.sum_by_unit(scores) ** 2)) / max(expected, TINY))

    @property
    def wild_limits(self) -> tuple[float, float]:
        # However far log-odds swing, a probability stays between 0 and 1.
        return math.inf, math.inf


def search_fit(basis: Basis, scale: str | None, bounds: tuple[float | None, float | None] | None) -> SearchFit:
    """Fit the terms of a basis in the family of its sample."""
    sample: SearchSample = basis.sample
    return LikelihoodFit.of(basis) if sample.pool.family.gives_probabilities else SearchFit(basis, scale, bounds)
