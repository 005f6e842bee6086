"""An orthonormal basis of some terms' columns, which grows and shrinks as a search adds and drops terms.

Matrices are stored transposed, with one row for each design column.

    X   the design columns, weighted and scaled to length 1
    Q   an orthonormal basis of their span, with X = L Q for a lower triangular L
    h   the leverages, which are the diagonal of Q'Q

New terms extend Q by block Gram-Schmidt: their columns are projected off Q, and the Cholesky factor of what is left
makes that orthonormal.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from mlr_core import progress
from mlr_core.analysis.advice.features import SearchTerm, values_of, width_of
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.base.values import Flags, Floats

ALIAS_TOLERANCE = 1e-9
"""A column is aliased if the earlier columns leave less than this share of its sum of squares."""
LEVERAGE_TOLERANCE = 1e-6
"""A row whose leverage is this close to 1 cannot be predicted from the other rows."""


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
        new_inverse = triangular_inverse(factor)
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
            return leave_one_out(residuals, self.leverage)
        left_out = residuals.copy()
        for rows in self.sample.folds:
            # Woodbury's identity gives a fold's residuals without a refit. A small ridge keeps the system solvable.
            q_fold = self.q[:, rows]
            training_gram = np.eye(len(q_fold)) * (1 + LEVERAGE_TOLERANCE) - q_fold @ q_fold.T
            left_out[rows] += np.linalg.solve(training_gram, q_fold @ residuals[rows]) @ q_fold
        return left_out


def leave_one_out(residuals: Floats, leverage: Floats) -> Floats:
    """Return each row's residual in the fit without it, or NaN where its leverage is 1."""
    divisor = 1 - leverage
    return np.where(divisor > LEVERAGE_TOLERANCE, residuals / np.maximum(divisor, LEVERAGE_TOLERANCE), np.nan)


def _common_prefix_length(first: Sequence[SearchTerm], second: Sequence[SearchTerm]) -> int:
    for index, (left, right) in enumerate(zip(first, second, strict=False)):
        if left != right:
            return index
    return min(len(first), len(second))


def _cholesky_of_independent(gram: Floats) -> tuple[Floats, Flags]:
    """Return the lower Cholesky factor of the columns that are not aliased, and flags that mark those columns."""
    independent = np.diag(gram) > ALIAS_TOLERANCE
    while independent.any():
        block = gram if independent.all() else gram[np.ix_(independent, independent)]
        factor, failed_at = lapack.dpotrf(block, lower=True)  # `failed_at` counts from 1, and is 0 on success
        factored = failed_at - 1 if failed_at else len(block)
        small_pivots = np.flatnonzero(np.diag(factor)[:factored] ** 2 < ALIAS_TOLERANCE)
        if not failed_at and not len(small_pivots):
            return factor, independent
        first_aliased = small_pivots[0] if len(small_pivots) else factored
        independent[np.flatnonzero(independent)[first_aliased]] = False
    return np.empty((0, 0)), independent


def triangular_inverse(lower: Floats) -> Floats:
    if not len(lower):
        return lower
    return np.asarray(lapack.dtrtri(lower, lower=True)[0])
