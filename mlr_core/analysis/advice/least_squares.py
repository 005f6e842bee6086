"""Least squares as an orthonormal basis, which gives the error on left-out rows and the gain of any change."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from mlr_core import progress
from mlr_core.analysis.advice.features import Product, values_of, width_of
from mlr_core.analysis.advice.sample import Sample
from mlr_core.base.values import Flags, Floats
from mlr_core.choices import transforms

_DEPENDENT = 1e-9
"""A column with less than this share of its sum of squares left repeats the others."""
_NO_ROOM = 1e-6
_ROUNDING = 1e-18


@dataclass(frozen=True, eq=False)
class Basis:
    """The span of some terms. It does not depend on the target's transform."""

    sample: Sample
    intercept: bool
    terms: tuple[Product, ...]
    q: Floats
    """Shape (rank, rows): the intercept's row, then each term's."""
    inverse: Floats
    """Column j is the direction, among the rows of `q`, that is lost without the jth of the model's columns."""
    ends: tuple[int, ...]
    """Where the intercept's rows end, and each term's."""
    aliased: tuple[int, ...] = ()
    """For each term, its columns that repeat earlier ones."""

    @classmethod
    def empty(cls, sample: Sample, intercept: bool = True) -> "Basis":
        ones = sample.root_weights[None][: int(intercept)] / math.sqrt(sample.rows)
        return cls(sample, intercept, (), ones, np.eye(len(ones)), (len(ones),))

    def columns(self, terms: Iterable[Product]) -> Floats:
        """A row for each, weighted and of length 1."""
        columns = np.concatenate([self.q[:0], *(values_of(term, self.intercept) for term in terms)])
        if self.sample.design.weights:
            columns *= self.sample.root_weights
        sizes = np.sqrt(np.vecdot(columns, columns))
        columns *= 1 / np.where(sizes > 0, sizes, 1)[:, None]
        return columns

    def with_terms(self, terms: Sequence[Product]) -> "Basis":
        """The terms that it starts with are not worked out again."""
        progress.pulse()
        same = next((at for at, pair in enumerate(zip(self.terms, terms, strict=False)) if pair[0] != pair[1]), None)
        same = min(len(terms), len(self.terms)) if same is None else same
        rank = self.ends[same]
        q, inverse, new = self.q[:rank], self.inverse[:rank, :rank], self.columns(terms[same:])
        known = new @ q.T
        new -= known @ q
        lower, kept = _cholesky(new @ new.T)
        turn = _inverted(lower)
        new = new if kept.all() else new[kept]
        if len(new):
            new = blas.dtrmm(1.0, turn, new.T, side=1, lower=1, trans_a=1, overwrite_b=True).T
        inverse = np.block([[inverse, np.zeros((rank, len(turn)))], [-turn @ known[kept] @ inverse, turn]])
        widths = np.array([width_of(term) for term in terms[same:]], dtype=int)
        ranks = np.cumsum(kept)[np.cumsum(widths) - 1]
        return replace(
            self,
            terms=tuple(terms),
            q=np.concatenate([q, new]),
            inverse=inverse,
            ends=(*self.ends[: same + 1], *(rank + ranks).tolist()),
            aliased=(*self.aliased[:same], *(widths - np.diff(ranks, prepend=0)).tolist()),
        )

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", self.q, self.q))

    def directions(self, terms: Iterable[Product]) -> Floats:
        """Orthonormal rows: what is lost without these terms."""
        places = [at for place in map(self.terms.index, terms) for at in range(*self.ends[place : place + 2])]
        lost = self.inverse[:, places].T
        return lost / np.linalg.norm(lost) if len(places) == 1 else np.linalg.qr(lost.T)[0].T

    def left_out(self, residuals: Floats) -> Floats:
        """Each row's residual in the fit without it, or without its fold; NaN where only it decides its fit."""
        if not self.sample.folds:
            room = 1 - self.leverage
            return np.where(room > _NO_ROOM, residuals / np.maximum(room, _NO_ROOM), np.nan)
        errors = residuals.copy()
        for rows in self.sample.folds:
            part = self.q[:, rows]
            rest = np.eye(len(part)) * (1 + _NO_ROOM) - part @ part.T
            errors[rows] += np.linalg.solve(rest, part @ residuals[rows]) @ part
        return errors


def _cholesky(gram: Floats) -> tuple[Floats, Flags]:
    """The lower factor of the columns that do not repeat earlier ones, and which those are."""
    kept = np.diag(gram) > _DEPENDENT
    while kept.any():
        lower, failed_at = lapack.dpotrf(gram if kept.all() else gram[np.ix_(kept, kept)], lower=True)
        small = np.flatnonzero(np.diag(lower)[: failed_at - 1 if failed_at else None] ** 2 < _DEPENDENT)
        if not failed_at and not len(small):
            return lower, kept
        kept[np.flatnonzero(kept)[small[0] if len(small) else failed_at - 1]] = False
    return np.empty((0, 0)), kept


def _inverted(lower: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(lower, lower=True)[0]) if len(lower) else lower


@dataclass(frozen=True, eq=False)
class Fit:
    basis: Basis
    scale: str | None
    """The target's transform."""
    bounded: bool = False
    """Whether predictions are held to the range of the target."""

    @property
    def terms(self) -> tuple[Product, ...]:
        return self.basis.terms

    @property
    def sample(self) -> Sample:
        return self.basis.sample

    def with_terms(self, terms: Sequence[Product]) -> "Fit":
        return replace(self, basis=self.basis.with_terms(terms))

    @cached_property
    def target(self) -> Floats:
        return transforms.named(self.scale).apply(self.sample.target) * self.sample.root_weights

    @cached_property
    def effects(self) -> Floats:
        return self.basis.q @ self.target

    @cached_property
    def residuals(self) -> Floats:
        return self.target - self.effects @ self.basis.q

    @cached_property
    def variance(self) -> float:
        return float(self.residuals @ self.residuals) / max(self.sample.rows - len(self.effects), 1)

    @property
    def exact(self) -> bool:
        """Whether no more than rounding is left to explain."""
        return self.variance <= _ROUNDING * float(self.target.var())

    @cached_property
    def left_out(self) -> Floats:
        """On the scale that was fitted. A row that nothing else can predict is taken to miss like any other."""
        errors = self.basis.left_out(self.residuals)
        return np.where(np.isnan(errors), math.sqrt(self.variance), errors)

    @cached_property
    def press(self) -> float:
        return max(float(self.left_out @ self.left_out), 1e-300)

    @cached_property
    def misses(self) -> Floats:
        """Of each row when it is left out, in the target's own units."""
        actual = self.sample.target
        with np.errstate(over="ignore"):
            predicted = transforms.named(self.scale).invert((self.target - self.left_out) / self.sample.root_weights)
        return actual - (predicted.clip(actual.min(), actual.max()) if self.bounded else predicted)

    @cached_property
    def error(self) -> float:
        """The RMSE on new rows, in the target's own units."""
        with np.errstate(over="ignore"):
            return math.sqrt(np.mean(self.misses**2))

    def gains(self, changes: Sequence[tuple[tuple[Product, ...], tuple[Product, ...]]]) -> list[float]:
        """How far the residual sum of squares falls as some terms leave and others enter, for each such change."""
        basis, entering = self.basis, list(dict.fromkeys(term for _, added in changes for term in added))
        columns = basis.columns(entering)
        ends = np.cumsum([0, *(width_of(term) for term in entering)]).tolist()
        places = {term: range(*ends[at : at + 2]) for at, term in enumerate(entering)}
        known, pull = columns @ basis.q.T, columns @ self.residuals
        lost = {dropped: basis.directions(dropped) for dropped in dict.fromkeys(each for each, _ in changes) if dropped}
        gains = []
        for dropped, added in changes:
            at = places[added[0]] if len(added) == 1 else [place for term in added for place in places[term]]
            rows = slice(at.start, at.stop) if isinstance(at, range) else at
            new, old, towards, loss = columns[rows], known[rows], pull[rows], 0.0
            gram = new @ new.T - old @ old.T
            if dropped:
                freed, effects = old @ lost[dropped].T, lost[dropped] @ self.effects
                gram, towards, loss = gram + freed @ freed.T, towards + freed @ effects, float(effects @ effects)
            gains.append(_explained(gram, towards) - loss)
        return gains


def _explained(gram: Floats, towards: Floats) -> float:
    if len(gram) < 2:
        return float(towards[0] ** 2 / gram[0, 0]) if len(gram) and gram[0, 0] > _DEPENDENT else 0.0
    gram.flat[:: len(gram) + 1] += _DEPENDENT
    _, solved, failed = lapack.dposv(gram, towards)
    return 0.0 if failed else float(solved @ towards)
