"""Least squares through an orthonormal basis, which gives the error on left-out rows and the gain of any change.

Matrices are stored transposed, with one row for each design column.

    X   the design columns, weighted and scaled to length 1
    Q   an orthonormal basis of their span, with X = L Q for a lower triangular L
    y   the weighted target; Q y are its *effects*, as R calls them, and e = y - Q'Q y its residuals
    h   the leverages, which are the diagonal of Q'Q

New terms extend Q by block Gram-Schmidt: their columns are projected off Q, and the Cholesky factor of what is left
makes that orthonormal. A row's leave-one-out residual is e / (1 - h), and PRESS is the sum of the squares of those.
Where rows hang together, each fold of them is left out whole, so that PRESS is a K-fold sum of squares.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise

import numpy as np
from scipy.linalg import blas, lapack

from mlr_core import progress
from mlr_core.analysis.advice.features import SearchTerm, values_of, width_of
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import Flags, Floats
from mlr_core.choices import transforms

TINY = 1e-300
"""A floor that keeps a divisor, or the argument of a log, above zero."""
_ALIAS_TOLERANCE = 1e-9
"""A column is aliased if the earlier columns leave less than this share of its sum of squares."""
_LEVERAGE_TOLERANCE = 1e-6
"""A row whose leverage is this close to 1 cannot be predicted from the other rows."""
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
class Basis:
    """An orthonormal basis of the span of some terms. It does not depend on the target's transform."""

    sample: SearchSample
    intercept: bool
    terms: tuple[SearchTerm, ...]
    q: Floats
    """Q, with shape (rank, rows): the intercept's vector, then each term's vectors."""
    inverse_factor: Floats
    """The inverse of L. Its column j is the direction, in Q's coordinates, that is lost without design column j."""
    ends: tuple[int, ...]
    """The place in Q at which the intercept's vector ends, then the place at which each term's vectors end."""
    aliased: tuple[int, ...] = ()
    """For each term, the number of its columns that are combinations of earlier columns."""

    @classmethod
    def empty(cls, sample: SearchSample, intercept: bool = True) -> "Basis":
        """Return the basis of a model without terms."""
        q = sample.root_weights[None] / math.sqrt(sample.rows) if intercept else np.empty((0, sample.rows))
        return cls(sample, intercept, terms=(), q=q, inverse_factor=np.eye(len(q)), ends=(len(q),))

    def columns(self, terms: Iterable[SearchTerm]) -> Floats:
        """Return X for these terms: their design columns, weighted and of length 1."""
        no_columns = self.q[:0]  # gives the shape when there are no terms
        columns = np.concatenate([no_columns, *(values_of(term, centred=self.intercept) for term in terms)])
        if self.sample.is_weighted:
            columns *= self.sample.root_weights
        lengths = np.sqrt(np.vecdot(columns, columns))
        columns *= 1 / np.where(lengths > 0, lengths, 1)[:, None]
        return columns

    def with_terms(self, terms: Sequence[SearchTerm]) -> "Basis":
        """Return the basis of exactly these terms. The leading terms that it shares with this one are reused."""
        progress.pulse()
        shared = _common_prefix_length(self.terms, terms)
        rank = self.ends[shared]
        q = self.q[:rank]
        old_inverse = self.inverse_factor[:rank, :rank]

        new = self.columns(terms[shared:])
        projections = new @ q.T
        if new.size and rank:  # new -= projections @ q, in place
            new = blas.dgemm(-1.0, q.T, projections.T, 1.0, new.T, overwrite_c=True).T
        factor, independent = _cholesky_of_independent(new @ new.T)
        new_inverse = _triangular_inverse(factor)
        if not independent.all():
            new = new[independent]
        if len(new):  # new_inverse @ new, in place
            new = blas.dtrmm(1.0, new_inverse, new.T, side=1, lower=1, trans_a=1, overwrite_b=True).T

        upper_right = np.zeros((rank, len(new_inverse)))
        lower_left = -new_inverse @ projections[independent] @ old_inverse
        widths = np.array([width_of(term) for term in terms[shared:]], dtype=int)
        cumulative_ranks = np.cumsum(independent)[np.cumsum(widths) - 1]
        aliased = widths - np.diff(cumulative_ranks, prepend=0)
        return replace(
            self,
            terms=tuple(terms),
            q=np.concatenate([q, new]),
            inverse_factor=np.block([[old_inverse, upper_right], [lower_left, new_inverse]]),
            ends=(*self.ends[: shared + 1], *(rank + cumulative_ranks).tolist()),
            aliased=(*self.aliased[:shared], *aliased.tolist()),
        )

    @cached_property
    def leverage(self) -> Floats:
        """Each row's leverage, with that of its copies."""
        return np.asarray(np.einsum("ij,ij->j", self.q, self.q) * self.sample.copies)

    def directions_lost_without(self, terms: Iterable[SearchTerm]) -> Floats:
        """Return orthonormal rows, in Q's coordinates, that span what the model loses without these terms."""
        places: list[int] = []
        for term in terms:
            index = self.terms.index(term)
            places += range(self.ends[index], self.ends[index + 1])
        directions = self.inverse_factor[:, places].T
        if len(places) == 1:
            return directions / np.linalg.norm(directions)
        return np.linalg.qr(directions.T)[0].T

    def coefficient_map(self, term: SearchTerm) -> Floats:
        """Return the matrix that turns a fit's effects into a term's coefficients; zeros if the term is aliased."""
        index = self.terms.index(term)
        if self.aliased[index]:
            return np.zeros((width_of(term), len(self.q)))
        weighted = values_of(term, centred=self.intercept)
        if self.sample.is_weighted:
            weighted = weighted * self.sample.root_weights
        of_unit_columns = self.inverse_factor[:, self.ends[index] : self.ends[index + 1]]
        return np.asarray(of_unit_columns / np.sqrt(np.vecdot(weighted, weighted))).T

    def left_out_residuals(self, residuals: Floats) -> Floats:
        """Return each row's residual in the fit without it, or without its fold. It is NaN where the leverage is 1."""
        if not self.sample.folds:
            return _leave_one_out(residuals, self.leverage)
        left_out = residuals.copy()
        for rows in self.sample.folds:
            # Woodbury's identity gives a fold's residuals without a refit. A small ridge keeps the system solvable.
            q_fold = self.q[:, rows]
            training_gram = np.eye(len(q_fold)) * (1 + _LEVERAGE_TOLERANCE) - q_fold @ q_fold.T
            left_out[rows] += np.linalg.solve(training_gram, q_fold @ residuals[rows]) @ q_fold
        return left_out


def _leave_one_out(residuals: Floats, leverage: Floats) -> Floats:
    """Return each row's residual in the fit without it, or NaN where its leverage is 1."""
    divisor = 1 - leverage
    return np.where(divisor > _LEVERAGE_TOLERANCE, residuals / np.maximum(divisor, _LEVERAGE_TOLERANCE), np.nan)


def _common_prefix_length(first: Sequence[SearchTerm], second: Sequence[SearchTerm]) -> int:
    for index, (left, right) in enumerate(zip(first, second, strict=False)):
        if left != right:
            return index
    return min(len(first), len(second))


def _cholesky_of_independent(gram: Floats) -> tuple[Floats, Flags]:
    """Return the lower Cholesky factor of the columns that are not aliased, and flags that mark those columns."""
    independent = np.diag(gram) > _ALIAS_TOLERANCE
    while independent.any():
        block = gram if independent.all() else gram[np.ix_(independent, independent)]
        factor, failed_at = lapack.dpotrf(block, lower=True)  # `failed_at` counts from 1, and is 0 on success
        factored = failed_at - 1 if failed_at else len(block)
        small_pivots = np.flatnonzero(np.diag(factor)[:factored] ** 2 < _ALIAS_TOLERANCE)
        if not failed_at and not len(small_pivots):
            return factor, independent
        first_aliased = small_pivots[0] if len(small_pivots) else factored
        independent[np.flatnonzero(independent)[first_aliased]] = False
    return np.empty((0, 0)), independent


def _triangular_inverse(lower: Floats) -> Floats:
    if not len(lower):
        return lower
    return np.asarray(lapack.dtrtri(lower, lower=True)[0])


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
                left_out = np.nan_to_num(_leave_one_out(residuals, leverage), nan=deviation)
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
            training_gram = np.eye(len(q)) * (1 + _LEVERAGE_TOLERANCE) - q_fold @ q_fold.T
            whitener = _triangular_inverse(np.asarray(np.linalg.cholesky(training_gram), dtype=float))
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
        each_alone = (all_inner_products**2 / np.where(left > _ALIAS_TOLERANCE, left, np.inf)).tolist()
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
        return float(inner_products[0] ** 2 / gram[0, 0]) if gram[0, 0] > _ALIAS_TOLERANCE else 0.0
    gram.flat[:: len(gram) + 1] += _ALIAS_TOLERANCE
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
