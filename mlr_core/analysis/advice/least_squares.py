"""Least squares through an orthonormal basis, which gives the error on left-out rows and the gain of any change.

With Q the basis, h its leverages and y the weighted target, Q y are the *effects*, as R calls them, and e = y - Q'Q y
the residuals. A row's leave-one-out residual is e / (1 - h), and PRESS is the sum of the squares of those. Where rows
hang together, each fold of them is left out whole, so that PRESS is a K-fold sum of squares.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise

import numpy as np
from scipy.linalg import lapack

from mlr_core.analysis.advice.basis import ALIAS_TOLERANCE, LEVERAGE_TOLERANCE, Basis, leave_one_out, triangular_inverse
from mlr_core.analysis.advice.features import SearchTerm, width_of
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import Floats
from mlr_core.choices import transforms

TINY = 1e-300
"""A floor that keeps a divisor, or the argument of a log, above zero."""
_EXACT_FIT_TOLERANCE = 1e-18
"""A fit is exact if its residual variance is at most this share of the target's variance."""
_SPARSE_GAIN_FACTOR = 0.35
"""Caps the gain of a term that only a few rows support, at about the number of those rows divided by this."""
_MAX_CORNER_ERROR = 0.5
"""An interaction's effect is uncertain where its standard error exceeds this many standard deviations of the target."""
_BATCH_CELLS = 1_000_000

TermChange = tuple[tuple[SearchTerm, ...], tuple[SearchTerm, ...]]
"""The terms that leave a model, and the terms that enter it."""


@dataclass(frozen=True, eq=False)
class SearchFit:
    """The least squares fit of the target, on one scale, to the terms of a basis."""

    basis: Basis
    scale: str | None
    """The name of the target's transform."""
    bounds: tuple[float | None, float | None] | None = None
    """The lowest and the highest prediction, as `Design.bounds` has them."""

    @property
    def terms(self) -> tuple[SearchTerm, ...]:
        return self.basis.terms

    @property
    def sample(self) -> SearchSample:
        return self.basis.sample

    def with_terms(self, terms: Sequence[SearchTerm]) -> "SearchFit":
        return replace(self, basis=self.basis.with_terms(terms))

    @cached_property
    def target(self) -> Floats:
        """The target as it is fitted: transformed, then weighted."""
        return transforms.named(self.scale).apply(self.sample.target) * self.sample.root_weights

    @cached_property
    def effects(self) -> Floats:
        """The target's coordinates in the basis."""
        return self.basis.q @ self.target

    @cached_property
    def residuals(self) -> Floats:
        return self.target - self.effects @ self.basis.q

    @cached_property
    def variance(self) -> float:
        """The residual variance, on the fitted scale."""
        residual_df = max(self.sample.rows - len(self.effects), 1)
        return float(self.residuals @ self.residuals) / residual_df

    @property
    def is_exact(self) -> bool:
        """Whether no more than rounding is left to explain."""
        return self.variance <= _EXACT_FIT_TOLERANCE * float(self.target.var())

    @cached_property
    def left_out_residuals(self) -> Floats:
        """Each row's residual when it is left out, on the fitted scale.

        A row that the others cannot predict is taken to miss by one residual standard deviation.
        """
        residuals = self.basis.left_out_residuals(self.residuals)
        return np.where(np.isnan(residuals), math.sqrt(self.variance), residuals)

    @cached_property
    def press(self) -> float:
        """The sum of the squared left-out residuals."""
        return max(float(self.left_out_residuals @ self.left_out_residuals), TINY)

    @cached_property
    def deviance(self) -> float:
        """Twice the negative log-likelihood of the left-out rows, less a constant. Lower is better."""
        return self.sample.rows * math.log(self.press)

    def gains_by_row(self, before: "SearchFit") -> Floats:
        """Return how much less each left-out row misses in this fit than in another, as squares."""
        return before.left_out_residuals**2 - self.left_out_residuals**2

    def added_risk(self, before: "SearchFit") -> float:
        """Return what this fit risks beyond another that no left-out row shows, in residual variances."""
        return 0.0

    @property
    def optimism(self) -> float:
        """How far the choice of these terms flatters the `deviance`, beyond what each term's penalty allows for."""
        return 0.0

    def rivals_of(self, move: Move, others: Sequence[Move]) -> list[Move]:
        """Return a move, and any of the others that its estimate may have outranked wrongly."""
        return [move]

    def noise_along(self, before: "SearchFit", adds_terms: bool) -> float:
        """Return the variance that the gain of the change from another fit to this one is measured against."""
        return max(self.variance, _robust_variance(before, self)) if adds_terms else before.variance

    @property
    def wild_limits(self) -> tuple[float, float]:
        """The standard error and the reach beyond which an effect counts as wild."""
        return _MAX_CORNER_ERROR * float(self.target.std()), float(np.ptp(self.target))

    @cached_property
    def prediction_errors(self) -> Floats:
        """Each row's actual value less its prediction when it is left out, in the target's own units."""
        return self._in_own_units(self.left_out_residuals)

    def _in_own_units(self, residuals: Floats) -> Floats:
        """Return the errors in the target's own units that go with these residuals on the fitted scale."""
        with np.errstate(over="ignore"):
            on_fitted_scale = (self.target - residuals) / self.sample.root_weights
            predicted = transforms.named(self.scale).invert(on_fitted_scale)
        if self.bounds:
            low, high = self.bounds
            predicted = predicted.clip(-math.inf if low is None else low, high)
        return self.sample.target - predicted

    @cached_property
    def error(self) -> float:
        """The RMSE on left-out rows, in the target's own units."""
        with np.errstate(over="ignore"):
            return math.sqrt(np.mean(self.prediction_errors**2))

    def errors_of_leading_terms(self) -> list[float]:
        """Return the `error` of the fit of no term, of the first term, of the first two, and so on, without refits."""
        q = self.basis.q
        left_out_fits = self._left_out_parts() if self.sample.folds else None
        residuals = self.target.copy()
        left_out = self.target.copy()
        leverage = np.zeros(self.sample.rows)
        errors = []
        for start, end in pairwise((0, *self.basis.ends)):
            if left_out_fits is not None:
                left_out -= left_out_fits[start:end].sum(axis=0)
            else:
                residuals -= self.effects[start:end] @ q[start:end]
                leverage += np.square(q[start:end]).sum(axis=0) * self.sample.copies
                deviation = math.sqrt(residuals @ residuals / max(self.sample.rows - end, 1))
                left_out = np.nan_to_num(leave_one_out(residuals, leverage), nan=deviation)
            with np.errstate(over="ignore"):
                errors.append(math.sqrt(np.mean(self._in_own_units(left_out) ** 2)))
        return errors

    def _left_out_parts(self) -> Floats:
        """Return what each basis vector adds to the earlier ones' fitted values, with each row's fold left out.

        The Cholesky factor of a fold's training Gram matrix makes the basis orthonormal on the training rows, and keeps
        the order of its vectors.
        """
        q = self.basis.q
        parts = np.empty_like(q)
        for rows in self.sample.folds:
            q_fold = q[:, rows]
            training_gram = np.eye(len(q)) * (1 + LEVERAGE_TOLERANCE) - q_fold @ q_fold.T
            whitener = triangular_inverse(np.asarray(np.linalg.cholesky(training_gram), dtype=float))
            training_effects = whitener @ (self.effects - q_fold @ self.target[rows])
            parts[:, rows] = training_effects[:, None] * (whitener @ q_fold)
        return parts

    def gains(self, changes: Sequence[TermChange]) -> list[float]:
        """Return how far each change would lower the residual sum of squares, without refitting.

        By the Frisch-Waugh-Lovell theorem, the entering columns explain b' G⁻¹ b, where G is their Gram matrix and b
        their inner products with the target, once both are projected off the terms that stay.
        """
        leaving = dict.fromkeys(dropped for dropped, _ in changes if dropped)
        lost_directions = {dropped: self.basis.directions_lost_without(dropped) for dropped in leaving}
        work = partial(self._gains_of_batch, lost_directions, self.residuals)
        return list(chain.from_iterable(in_parallel(work, _batches(changes, self.sample.rows))))

    def _gains_of_batch(
        self, lost_directions: Mapping[tuple[SearchTerm, ...], Floats], residuals: Floats, changes: Sequence[TermChange]
    ) -> list[float]:
        columns = self.basis.columns(term for _, added in changes for term in added)
        all_projections = columns @ self.basis.q.T
        all_inner_products = columns @ residuals
        left = 1 - np.vecdot(all_projections, all_projections)
        each_alone = (all_inner_products**2 / np.where(left > ALIAS_TOLERANCE, left, np.inf)).tolist()
        gains = []
        end = 0
        for dropped, added in changes:
            places = slice(end, end := end + sum(map(width_of, added)))
            if not dropped and end - places.start == 1:
                gains.append(each_alone[places.start])
                continue
            new = columns[places]
            projections = all_projections[places]
            inner_products = all_inner_products[places]
            gram = new @ new.T - projections @ projections.T
            loss = 0.0
            if dropped:
                # The directions that the model loses return to the residuals, and to the entering columns.
                lost_projections = projections @ lost_directions[dropped].T
                lost_effects = lost_directions[dropped] @ self.effects
                gram = gram + lost_projections @ lost_projections.T
                inner_products = inner_products + lost_projections @ lost_effects
                loss = float(lost_effects @ lost_effects)
            gains.append(_explained_squares(gram, inner_products) - loss)
        return gains


def _batches(changes: Sequence[TermChange], rows: int) -> list[list[TermChange]]:
    """Split the changes into runs whose entering columns fit into the processor's cache."""
    batches: list[list[TermChange]] = []
    cells = math.inf
    for change in changes:
        own_cells = rows * sum(map(width_of, change[1]))
        if cells + own_cells > _BATCH_CELLS:
            batches.append([])
            cells = 0
        batches[-1].append(change)
        cells += own_cells
    return batches


def _explained_squares(gram: Floats, inner_products: Floats) -> float:
    """Return b' G⁻¹ b, the sum of squares that some columns explain. A small ridge is added to `gram` in place."""
    if len(gram) == 0:
        return 0.0
    if len(gram) == 1:
        return float(inner_products[0] ** 2 / gram[0, 0]) if gram[0, 0] > ALIAS_TOLERANCE else 0.0
    gram.flat[:: len(gram) + 1] += ALIAS_TOLERANCE
    _, coefficients, failed = lapack.dposv(gram, inner_products)
    return 0.0 if failed else float(coefficients @ inner_products)


def _robust_variance(before: SearchFit, after: SearchFit) -> float:
    """Return a sandwich estimate of the error variance along the change from one fit to the next.

    Chance alone gains more where the rows whose fit changes scatter more than the rest, or are correlated.
    """
    sample = after.sample
    direction = before.residuals - after.residuals
    direction /= max(float(np.linalg.norm(direction)), TINY)
    old_residuals = before.left_out_residuals
    sandwich = float(np.sum(sample.sum_by_unit(direction * after.left_out_residuals) ** 2))
    # If a term fits its few rows closely, their new residuals understate the noise, so their old ones set a floor.
    sparse_floor = _SPARSE_GAIN_FACTOR * float(np.sum((direction * old_residuals) ** 2))
    variance = max(sandwich, sparse_floor)
    if sample.units is None:
        return variance

    # The sandwich is unreliable if few clusters change, so the covariance typical of all clusters sets a floor too.
    pairs_within = np.sum(sample.sum_by_unit(np.ones(sample.rows)) ** 2) - sample.rows
    covariance_within = (np.sum(sample.sum_by_unit(old_residuals) ** 2) - before.press) / max(pairs_within, 1)
    cluster_floor = after.variance + covariance_within * (np.sum(sample.sum_by_unit(direction) ** 2) - 1)
    return max(variance, float(cluster_floor))
