"""Fits from which terms can be dropped without refitting, many at a time. They are the nodes of a search.

A node has kept some terms and dropped some, and the rest are *open*. It holds the fit of all the terms that it has not
dropped, as one row `[b | W | N]` for each open column:

    b   the coefficients
    W   a square root of their unscaled covariance, so that W W' = (X'X)⁻¹
    N   a basis of the null space of X, which has no columns unless some of X's are linearly dependent

Dropping column j raises the residual sum of squares by b_j² / |W_j|², and projects row j out of the other rows. This is
the sweep operator in square-root form, so errors grow with the condition number and not with its square. A column is
*replaceable* if N_j is not zero: other columns can stand in for it, so dropping it costs nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from mlr_core.analysis.selection.problem import SubsetProblem, squared_norms
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.solution import RANK_TOLERANCE

_MIN_PIVOT = 1e4 * RANK_TOLERANCE
"""Columns that are at least this far from the span of the others need no pivoting."""
_PER_NODE_FIELDS = ("rows", "rss", "size", "dropped", "dual")


@dataclass(frozen=True)
class Nodes:
    """A batch of nodes with the same open terms. The first axis of each array but `owner` is the node."""

    owner: Positions
    """The term of each open column, ascending."""
    rows: Floats
    """[b | W | N], with shape (nodes, open columns, width)."""
    nullity: int
    """The width of N."""
    rss: Floats
    size: Positions
    """The number of coefficients of the terms that are not dropped, without any that are aliased."""
    dropped: Flags
    """Flags with shape (nodes, terms)."""
    dual: Floats
    """The dual vector of the parent's bound, from which this node's bound starts. See `exact.bounds`."""

    def __len__(self) -> int:
        return len(self.rss)

    @property
    def covariance_root(self) -> Floats:
        return self.rows[:, :, 1 : self.rows.shape[2] - self.nullity]

    @property
    def null_space(self) -> Floats:
        return self.rows[:, :, self.rows.shape[2] - self.nullity :]

    @property
    def replaceable(self) -> Flags:
        """The open columns for which a dependent column would stand in."""
        return is_replaceable(squared_norms(self.covariance_root), squared_norms(self.null_space))

    def take(self, which: Positions | Flags) -> Self:
        """Return the batch of only these nodes."""
        return self._with_fields(lambda name: getattr(self, name)[which])

    def join(self, other: "Nodes") -> Self:
        """Return one batch with the nodes of both, which must have the same open terms."""
        return self._with_fields(lambda name: np.concatenate([getattr(self, name), getattr(other, name)]))

    def _with_fields(self, new_field: Callable[[str], Any]) -> Self:
        return replace(self, **{name: new_field(name) for name in _PER_NODE_FIELDS})

    def keeping(self, term: int) -> Self:
        """Return the nodes with a term kept, so that it is not open."""
        rest = self.owner != term
        return replace(self, owner=self.owner[rest], rows=self.rows[:, rest], dual=self.dual[:, rest])

    def dropping(self, term: int) -> Self:
        """Return the nodes refitted with a term's coefficients held at zero."""
        dropped = self.dropped.copy()
        dropped[:, term] = True
        columns = np.flatnonzero(self.owner == term)
        rows = self.rows
        rss = self.rss
        size = self.size
        null_start = self.rows.shape[2] - self.nullity
        for _ in columns:
            place = columns[0]  # each of the term's rows moves up to here once the one before it has gone
            pivot = rows[:, place]
            rows = np.concatenate([rows[:, :place], rows[:, place + 1 :]], axis=1)
            variance = squared_norms(pivot[:, 1:null_start])
            replaceable = is_replaceable(variance, squared_norms(pivot[:, null_start:]))
            variance[replaceable] = np.inf
            multipliers = np.matvec(rows[:, :, 1:null_start], pivot[:, 1:null_start] / variance[:, None])
            if replaceable.any():  # those nodes move along the null space, which leaves their fit unchanged
                null_row = pivot[replaceable, null_start:]
                null_direction = null_row / squared_norms(null_row)[:, None]
                multipliers[replaceable] = np.matvec(rows[replaceable, :, null_start:], null_direction)
            _subtract_outer(rows, multipliers, pivot)
            rss = rss + pivot[:, 0] ** 2 / variance
            size = np.where(replaceable, size, size - 1)
        rest = self.owner != term
        return type(self)(self.owner[rest], rows, self.nullity, rss, size, dropped, self.dual[:, rest])

    def compacted(self) -> Self:
        """Return the same nodes with W reduced to a square, if enough columns have closed to repay the QR."""
        root_width = self.rows.shape[2] - self.nullity - 1
        if root_width < 1.5 * len(self.owner) + 4:
            return self
        root = np.asarray(np.linalg.qr(self.covariance_root.mT, mode="r")).mT
        return replace(self, rows=np.concatenate([self.rows[:, :, :1], root, self.null_space], axis=2))


def _subtract_outer(rows: Floats, left: Floats, right: Floats) -> None:
    """Subtract each node's outer product of `left` and `right` from its rows, in place."""
    if len(rows) == 1 and rows.size and rows.flags.c_contiguous:  # a stepwise search, where this is most of the work
        blas.dger(-1.0, right[0], left[0], a=rows[0].T, overwrite_a=True)
    else:
        rows -= left[:, :, None] * right[:, None, :]


def is_replaceable(root_squares: Floats, null_squares: Floats) -> Flags:
    """Flag the columns that others can stand in for, given |W_j|² and |N_j|².

    |N_j| / |W_j| is how far a dependent column would lie from the rest once column j has gone.
    """
    return null_squares > RANK_TOLERANCE**2 * root_squares


def root_node(problem: SubsetProblem, on: Flags | None = None) -> Nodes:
    """Return the node in which the terms that are `on` are open. By default that is every term."""
    if on is None:
        on = np.ones_like(problem.locked)
    owner, columns = problem.columns_of(on)
    solved = _solve_without_pivoting(problem, columns)
    if solved is None:
        solved = _solve_with_pivoting(problem, columns)
    rows, rank, rss = solved
    return Nodes(
        owner=owner,
        rows=rows[None],
        nullity=len(owner) - rank,
        rss=np.array([rss]),
        size=np.array([problem.intercept_size + rank]),
        dropped=~on[None],
        dual=np.zeros((1, len(owner))),
    )


def _solve_without_pivoting(problem: SubsetProblem, columns: Positions) -> tuple[Floats, int, float] | None:
    """Return the rows [b | W], the rank and the residual sum of squares, or None if the columns are near dependence."""
    r = problem.factor[:, np.append(columns, -1)]
    if len(r) != r.shape[1] or np.tril(r, -1).any():  # with every term on, it is triangular already
        r = triangularise(r)
    if not len(columns) or np.abs(np.diag(r)[:-1]).min() < _MIN_PIVOT:
        return None
    covariance_root = lapack.dtrtri(r[:-1, :-1])[0]
    if not np.abs(covariance_root).max() * _MIN_PIVOT < 1:  # written so that NaN fails too
        return None
    coefficients = covariance_root @ r[:-1, -1]
    rows = np.ascontiguousarray(np.column_stack([coefficients, covariance_root]))
    return rows, len(columns), r[-1, -1] ** 2


def _solve_with_pivoting(problem: SubsetProblem, columns: Positions) -> tuple[Floats, int, float]:
    """Return the rows [b | W | N], the rank and the residual sum of squares of columns that may be dependent."""
    basis, triangle, order = problem.pivoted_qr(columns)
    rank = basis.shape[1]
    width = len(columns)
    effects = basis.T @ problem.target
    right_sides = np.column_stack([effects, np.eye(rank), -triangle[:rank, rank:]])
    rows = np.zeros((width, 1 + width))
    rows[order[:rank]] = solve_triangular(triangle[:rank, :rank], right_sides)
    rows[order[rank:], 1 + rank :] = np.eye(width - rank)
    return rows, rank, float(squared_norms(problem.target - basis @ effects))
