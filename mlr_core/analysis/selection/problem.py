"""Subset selection as plain arrays, and the criteria that trade fit against size.

The searches never read the rows. They work on R, the triangular factor of [X | y], whose few rows have the same
cross-products and so give the same fits. Throughout this package:

    on      flags that mark the terms in a subset
    rss     a subset's residual sum of squares
    size    its number of coefficients, the intercept included
    owner   the term that each column belongs to
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.solution import RANK_TOLERANCE

EXACT_RSS = RANK_TOLERANCE**2
"""A residual sum of squares below this is rounding."""
PenalisedCriterion = Literal["aic", "bic", "adj-r2", "cp"]


@dataclass(frozen=True, eq=False)
class SubsetProblem:
    """The candidate terms, their columns, and the rules on which subsets of them are allowed."""

    factor: Floats
    """R without the intercept's row, scaled so that a column shorter than RANK_TOLERANCE is only rounding."""
    groups: tuple[Positions, ...]
    """The places of each term's columns in the factor. Terms may share columns."""
    needs: Flags
    """`needs[a, b]`: term a can be on only when b is, directly or through others."""
    locked: Flags
    """Terms that every subset holds, and all that they need."""
    intercept_size: int = 1
    """1 with an intercept, else 0."""

    @classmethod
    def of(cls, pool: TermPool, keep: Iterable[str] = ()) -> "SubsetProblem":
        """Build the problem of a pool, with the terms in `keep` locked.

        Columns keep their places in the pool's factor, and terms keep the order of its candidates.
        """
        candidates = pool.candidates
        intercept_size = int(pool.intercept)
        r = pool.fitter.working.r[intercept_size:]
        groups = []
        for name, candidate in candidates.items():
            places = list(candidate.places)
            # Without an intercept, the first category in a model keeps all its levels, so each one includes the ones.
            if not pool.intercept and pool.spanning_category([name]):
                places.insert(0, 0)
            groups.append(np.array(places, np.intp))
        place_of = {name: place for place, name in enumerate(candidates)}
        needs = np.zeros((len(groups), len(groups)), dtype=bool)
        for name, candidate in candidates.items():
            needs[place_of[name], [place_of[part] for part in candidate.needs]] = True
        locked = np.isin(np.arange(len(groups)), [place_of[name] for name in candidates.with_parts(keep)])
        factor = r[r.any(axis=1)] / column_scales(pool)
        return cls(factor, tuple(groups), needs, locked, intercept_size)

    @property
    def target(self) -> Floats:
        return self.factor[:, -1]

    @cached_property
    def widths(self) -> Positions:
        """The number of columns in each term."""
        return np.array([len(group) for group in self.groups], dtype=np.intp)

    @cached_property
    def _all_columns(self) -> tuple[Positions, Positions]:
        owner = np.repeat(np.arange(len(self.groups)), self.widths)
        no_columns = np.empty(0, np.intp)  # lets a problem have no terms
        return owner, np.concatenate([no_columns, *self.groups])

    def columns_of(self, on: Flags) -> tuple[Positions, Positions]:
        """Return the owner of each column of these terms, and its place in the factor."""
        owner, columns = self._all_columns
        return owner[on[owner]], columns[on[owner]]

    def pivoted_qr(self, columns: Positions) -> tuple[Floats, Floats, Positions]:
        """Return Q, R and the column order of a pivoted QR of these columns, with Q cut to their rank."""
        basis, triangle, order = scipy.linalg.qr(
            self.factor[:, columns], mode="economic", pivoting=True, check_finite=False
        )
        independent = np.abs(np.diag(triangle)) > RANK_TOLERANCE
        return np.asarray(basis[:, independent], float), np.asarray(triangle, float), order.astype(np.intp)

    def _basis(self, on: Flags) -> Floats:
        _, columns = self.columns_of(on)
        basis, _, _ = self.pivoted_qr(columns)
        return basis

    def residualise(self, on: Flags) -> tuple[Floats, int]:
        """Return the residuals of every column on these terms, one row for each column, and the subset's size."""
        basis = self._basis(on)
        residuals = self.factor.T - self.factor.T @ basis @ basis.T
        return residuals, self.intercept_size + basis.shape[1]

    def fit(self, on: Flags) -> tuple[float, int]:
        """Return the residual sum of squares and the size of a subset."""
        basis = self._basis(on)
        residuals = self.target - basis @ (self.target @ basis)
        return float(squared_norms(residuals)), self.intercept_size + basis.shape[1]

    def flags(self, terms: Sequence[int] | Positions) -> Flags:
        """Return the flags that mark these terms as on."""
        return np.isin(np.arange(len(self.groups)), terms)

    @cached_property
    def higher_order(self) -> Positions:
        """The terms that need others, such as interactions."""
        return np.flatnonzero(self.needs.any(axis=1))

    def removable(self, on: Flags) -> Flags:
        """Flag the terms that are on, are not locked, and are needed by no other term that is on."""
        needed = on[self.higher_order] @ self.needs[self.higher_order]
        return np.asarray(on & ~(self.locked | needed))

    def addable(self, on: Flags) -> Flags:
        """Flag the terms that are off, and that need only terms that are on."""
        addable = ~on
        lacks_a_part = self.needs[self.higher_order] @ ~on
        addable[self.higher_order] &= ~lacks_a_part
        return addable


def column_scales(pool: TermPool) -> Floats:
    """Return what a SubsetProblem divides each column by, so that it judges rank as a fit does."""
    return np.where(pool.fitter.floors > 0, pool.fitter.floors / RANK_TOLERANCE, 1)


def squared_norms(vectors: Floats) -> Floats:
    """Return the sum of squares along the last axis."""
    return np.asarray(np.vecdot(vectors, vectors))


@dataclass(frozen=True)
class Scorer:
    """A criterion as a function of the residual sum of squares and the number of coefficients."""

    criterion: PenalisedCriterion
    rows: int
    variance: float = 1.0
    """The residual variance of the model with every term, which Cp measures against."""
    floor: float = 1e-300
    """A residual sum of squares below this is rounding. All exact fits then tie, and the smallest wins."""
    fixed_size: int = 0
    """The coefficients that every subset has besides its own, and that no term lists."""

    @property
    def _penalty(self) -> float:
        return float(np.log(self.rows)) if self.criterion == "bic" else 2.0

    def score(self, rss: ArrayLike, size: ArrayLike) -> Floats:
        """Return a score that ranks subsets as the criterion does, without its constant terms. Lower is better."""
        rss = np.maximum(rss, self.floor)
        size = np.add(size, self.fixed_size)
        if self.criterion == "adj-r2":
            return np.asarray(self.rows * np.log(rss / (self.rows - size)))
        fit = rss / self.variance - self.rows if self.criterion == "cp" else self.rows * np.log(rss)
        return np.asarray(fit + self._penalty * size)

    def rss_at(self, score: float, size: ArrayLike) -> Floats:
        """The residual sum of squares with which a subset of each size would reach `score`."""
        size = np.add(size, self.fixed_size)
        if self.criterion == "adj-r2":
            return np.asarray(np.exp(score / self.rows) * (self.rows - size))
        fit = score - self._penalty * size
        if self.criterion == "cp":
            return np.asarray((fit + self.rows) * self.variance)
        return np.asarray(np.exp(fit / self.rows))
