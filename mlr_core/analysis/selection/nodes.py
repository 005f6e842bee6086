"""Fits from which terms can be dropped cheaply, many at a time: the nodes of a search.

A node has kept some terms and dropped some; the rest are open. It holds the fit of all that it has not dropped, as one
row `[b | W | N]` per open column: the coefficient, a square root of its covariance, and its part in dependencies.
Dropping a column projects these rows, so errors grow with the condition number and not with its square.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from mlr_core.analysis.selection.problem import Problem, squares
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.solution import RANK_TOLERANCE

_APART = 1e4 * RANK_TOLERANCE


@dataclass(frozen=True)
class Nodes:
    """A batch of nodes with the same open terms. The first axis of each array but `owner` is the node."""

    owner: Positions
    """The term of each open column, ascending."""
    rows: Floats
    nullity: int
    """The width of N."""
    rss: Floats
    size: Positions
    """The rank of all that is not dropped."""
    dropped: Flags
    dual: Floats
    """Where the parent's bound ended, for the child's to start from."""

    def __len__(self) -> int:
        return len(self.rss)

    @property
    def root(self) -> Floats:
        return self.rows[:, :, 1 : self.rows.shape[2] - self.nullity]

    @property
    def null(self) -> Floats:
        return self.rows[:, :, self.rows.shape[2] - self.nullity :]

    @property
    def replaceable(self) -> Flags:
        """The open columns for which a dependent column would stand in."""
        return is_replaceable(squares(self.root), squares(self.null))

    def take(self, which: Positions | Flags) -> Self:
        return self._with_each(lambda name: getattr(self, name)[which])

    def join(self, other: "Nodes") -> Self:
        return self._with_each(lambda name: np.concatenate([getattr(self, name), getattr(other, name)]))

    def _with_each(self, array: Callable[[str], Any]) -> Self:
        return replace(self, **{name: array(name) for name in ("rows", "rss", "size", "dropped", "dual")})

    def keeping(self, term: int) -> Self:
        rest = self.owner != term
        return replace(self, owner=self.owner[rest], rows=self.rows[:, rest], dual=self.dual[:, rest])

    def dropping(self, term: int) -> Self:
        """Refit with the term's coefficients held at zero. That is free where a dependent column can stand in."""
        dropped, own = self.dropped.copy(), np.flatnonzero(self.owner == term)
        dropped[:, term] = True
        rows, rss, size, end = self.rows, self.rss, self.size, self.rows.shape[2] - self.nullity
        for _ in own:
            pivot, rows = rows[:, own[0]], np.concatenate([rows[:, : own[0]], rows[:, own[0] + 1 :]], axis=1)
            length = squares(pivot[:, 1:end])
            replaced = is_replaceable(length, squares(pivot[:, end:]))
            length[replaced] = np.inf
            share = np.matvec(rows[:, :, 1:end], pivot[:, 1:end] / length[:, None])
            if replaced.any():
                null = pivot[replaced, end:]
                share[replaced] = np.matvec(rows[replaced, :, end:], null / squares(null)[:, None])
            _subtract_outer(rows, share, pivot)
            rss, size = rss + pivot[:, 0] ** 2 / length, size - ~replaced
        rest = self.owner != term
        return type(self)(self.owner[rest], rows, self.nullity, rss, size, dropped, self.dual[:, rest])

    def narrowed(self) -> Self:
        """The same nodes with W square again, once enough columns have closed to pay for it."""
        if self.rows.shape[2] - self.nullity - 1 < 1.5 * len(self.owner) + 4:
            return self
        root = np.asarray(np.linalg.qr(self.root.mT, mode="r")).mT
        return replace(self, rows=np.concatenate([self.rows[:, :, :1], root, self.null], axis=2))


def _subtract_outer(rows: Floats, left: Floats, right: Floats) -> None:
    if len(rows) == 1 and rows.size and rows.flags.c_contiguous:  # a stepwise search, where this is most of the work
        blas.dger(-1.0, right[0], left[0], a=rows[0].T, overwrite_a=True)
    else:
        rows -= left[:, :, None] * right[:, None, :]


def is_replaceable(root_squares: Floats, null_squares: Floats) -> Flags:
    """|N| / |W| is how far from the others a dependent column would lie once this one has gone."""
    return null_squares > RANK_TOLERANCE**2 * root_squares


def first_node(problem: Problem, on: Flags | None = None) -> Nodes:
    """The node in which every term is open, or those that are `on`."""
    on = np.ones_like(problem.locked) if on is None else on
    owner, columns = problem.columns_of(on)
    rows, rank, rss = _independent_rows(problem, columns) or _pivoted_rows(problem, columns)
    size, dual = np.array([problem.base + rank]), np.zeros((1, len(owner)))
    return Nodes(owner, rows[None], len(owner) - rank, np.array([rss]), size, ~on[None], dual)


def _independent_rows(problem: Problem, columns: Positions) -> tuple[Floats, int, float] | None:
    """With their rank and residual sum of squares; None unless each column is clearly apart from all the others."""
    r = problem.factor[:, np.append(columns, -1)]
    if len(r) != r.shape[1] or np.tril(r, -1).any():  # with every term on, it is triangular already
        r = triangularise(r)
    if not len(columns) or np.abs(np.diag(r)[:-1]).min() < _APART:
        return None
    root = lapack.dtrtri(r[:-1, :-1])[0]
    if not np.abs(root).max() * _APART < 1:
        return None
    return np.ascontiguousarray(np.column_stack([root @ r[:-1, -1], root])), len(columns), r[-1, -1] ** 2


def _pivoted_rows(problem: Problem, columns: Positions) -> tuple[Floats, int, float]:
    basis, triangle, order = problem.basis_of(columns)
    rank, width, explained = basis.shape[1], len(columns), basis.T @ problem.target
    sides = np.column_stack([explained, np.eye(rank), -triangle[:rank, rank:]])
    rows = np.zeros((width, 1 + width))
    rows[order[:rank]] = solve_triangular(triangle[:rank, :rank], sides)
    rows[order[rank:], 1 + rank :] = np.eye(width - rank)
    return rows, rank, float(squares(problem.target - basis @ explained))
