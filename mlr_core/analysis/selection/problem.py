"""The choice of terms as plain arrays, and the criteria that trade fit against size: all that the searches work on."""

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

EXACT = RANK_TOLERANCE**2
"""A residual sum of squares below this is rounding."""
Penalised = Literal["aic", "bic", "adj-r2", "cp"]


@dataclass(frozen=True, eq=False)
class Problem:
    factor: Floats
    """Has the cross-products of [X | y] less the intercept's part, in units in which RANK_TOLERANCE is rounding."""
    groups: tuple[Positions, ...]
    """The columns of each term. Terms may share columns."""
    needs: Flags
    """`needs[a, b]`: term a can be on only when b is, directly or through others."""
    locked: Flags
    """Terms that every subset holds, and all that they need."""
    base: int = 1
    """1 with an intercept, else 0."""

    @classmethod
    def of(cls, pool: TermPool, keep: Iterable[str] = ()) -> "Problem":
        """Columns keep their places in the pool's factor, and terms the order of its candidates."""
        candidates, base = pool.candidates, int(pool.intercept)
        r = pool.fitter.working.r[base:]
        # Without an intercept, whichever category comes first keeps all its levels: so each brings the ones along.
        groups = tuple(
            np.array((0, *each.places) if not base and pool.spanning_category([name]) else each.places, np.intp)
            for name, each in candidates.items()
        )
        place_of = {name: place for place, name in enumerate(candidates)}
        needs = np.zeros((len(groups), len(groups)), dtype=bool)
        for name, each in candidates.items():
            needs[place_of[name], [place_of[part] for part in each.needs]] = True
        locked = np.isin(np.arange(len(groups)), [place_of[name] for name in candidates.with_parts(keep)])
        return cls(r[r.any(axis=1)] / units_of(pool), groups, needs, locked, base)

    @property
    def target(self) -> Floats:
        return self.factor[:, -1]

    @cached_property
    def widths(self) -> Positions:
        return np.array([len(group) for group in self.groups], dtype=np.intp)

    @cached_property
    def _all_columns(self) -> tuple[Positions, Positions]:
        return np.repeat(np.arange(len(self.groups)), self.widths), np.concatenate([self.widths[:0], *self.groups])

    def columns_of(self, on: Flags) -> tuple[Positions, Positions]:
        """For each column of these terms, its term and its place in the factor."""
        owner, columns = self._all_columns
        return owner[on[owner]], columns[on[owner]]

    def basis_of(self, columns: Positions) -> tuple[Floats, Floats, Positions]:
        """A pivoted QR, with Q cut to the rank."""
        basis, triangle, order = scipy.linalg.qr(
            self.factor[:, columns], mode="economic", pivoting=True, check_finite=False
        )
        real = np.abs(np.diag(triangle)) > RANK_TOLERANCE
        return np.asarray(basis[:, real], float), np.asarray(triangle, float), order.astype(np.intp)

    def leftover(self, on: Flags) -> tuple[Floats, int]:
        """What these terms leave unexplained of each column, one a row; and their number of coefficients."""
        basis = self.basis_of(self.columns_of(on)[1])[0]
        return self.factor.T - self.factor.T @ basis @ basis.T, self.base + basis.shape[1]

    def fit(self, on: Flags) -> tuple[float, int]:
        """The residual sum of squares of these terms, and their number of coefficients."""
        basis = self.basis_of(self.columns_of(on)[1])[0]
        return float(squares(self.target - basis @ (self.target @ basis))), self.base + basis.shape[1]

    def flags(self, terms: Sequence[int] | Positions) -> Flags:
        return np.isin(np.arange(len(self.groups)), terms)

    @cached_property
    def compound(self) -> Positions:
        """The few terms that need others."""
        return np.flatnonzero(self.needs.any(axis=1))

    def removable(self, on: Flags) -> Flags:
        return np.asarray(on & ~(self.locked | on[self.compound] @ self.needs[self.compound]))

    def addable(self, on: Flags) -> Flags:
        addable = ~on
        addable[self.compound] &= ~(self.needs[self.compound] @ ~on)
        return addable


def units_of(pool: TermPool) -> Floats:
    """What a Problem divides each column by, so that it judges rank as a fit does."""
    return np.where(pool.fitter.floors > 0, pool.fitter.floors / RANK_TOLERANCE, 1)


def squares(vectors: Floats) -> Floats:
    return np.asarray(np.vecdot(vectors, vectors))


@dataclass(frozen=True)
class Scorer:
    """A criterion as a function of the residual sum of squares and the number of coefficients."""

    criterion: Penalised
    rows: int
    variance: float = 1.0
    """The residual variance of the model with every term, which Cp measures against."""
    floor: float = 1e-300
    """A residual sum of squares below this is rounding. All exact fits then tie, and the smallest wins."""
    fixed_size: int = 0
    """Coefficients that every subset has besides its own."""

    @property
    def _penalty(self) -> float:
        return float(np.log(self.rows)) if self.criterion == "bic" else 2.0

    def score(self, rss: ArrayLike, size: ArrayLike) -> Floats:
        """Lower is better. It ranks subsets as the criterion does, and leaves out what they share."""
        rss, size = np.maximum(rss, self.floor), np.add(size, self.fixed_size)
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
        return np.asarray((fit + self.rows) * self.variance if self.criterion == "cp" else np.exp(fit / self.rows))
