"""Fits from which terms can be dropped cheaply, many at a time: the nodes of a search.

A node has kept some terms and dropped some; the rest are open. It holds the fit of all that it has not dropped, as one
row `[b | W | N]` per open column: the coefficient, a square root of its covariance, and its part in dependencies.
Dropping a column projects these rows, so errors grow with the condition number and not with its square.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.linalg

from mlr_core.fitting.solution import RANK_TOLERANCE
from mlr_core.selection.problem import Problem, squares
from mlr_core.values import Flags, Floats, Positions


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
        dropped = self.dropped.copy()
        dropped[:, term] = True
        nodes = replace(self, dropped=dropped)
        for column in np.flatnonzero(self.owner == term).tolist():
            nodes = nodes._with_zero(column)
        return nodes.keeping(term)

    def _with_zero(self, column: int) -> Self:
        """Refit with one coefficient held at zero. That is free where a dependent column can stand in for it."""
        root, null = self.root, self.null
        length = squares(root[:, column])
        replaced = is_replaceable(length, squares(null[:, column]))
        length[replaced] = np.inf
        share = np.matvec(root, root[:, column] / length[:, None])
        if replaced.any():
            pivot = null[replaced, column]
            share[replaced] = np.matvec(null[replaced], pivot / squares(pivot)[:, None])
        pivot = self.rows[:, column]
        rows = self.rows - share[:, :, None] * pivot[:, None, :]
        return replace(self, rows=rows, rss=self.rss + pivot[:, 0] ** 2 / length, size=self.size - ~replaced)

    def narrowed(self) -> Self:
        """The same nodes with W square again, once enough columns have closed to pay for it."""
        if self.root.shape[2] < 1.5 * len(self.owner) + 4:
            return self
        root = np.asarray(np.linalg.qr(self.root.mT, mode="r")).mT
        return replace(self, rows=np.concatenate([self.rows[:, :, :1], root, self.null], axis=2))


def is_replaceable(root_squares: Floats, null_squares: Floats) -> Flags:
    """|N| / |W| is how far from the others a dependent column would lie once this one has gone."""
    return null_squares > RANK_TOLERANCE**2 * root_squares


def first_node(problem: Problem, on: Flags | None = None) -> Nodes:
    """The node in which every term is open, or those that are `on`."""
    on = np.ones_like(problem.locked) if on is None else on
    owner, columns = problem.columns_of(on)
    basis, triangle, order = problem.basis_of(columns)
    rank, width = basis.shape[1], len(owner)
    explained = basis.T @ problem.target
    sides = np.column_stack([explained, np.eye(rank), -triangle[:rank, rank:]])
    rows = np.zeros((width, 1 + width))
    rows[order[:rank]] = scipy.linalg.solve_triangular(triangle[:rank, :rank], sides)
    rows[order[rank:], 1 + rank :] = np.eye(width - rank)
    return Nodes(
        owner=owner,
        rows=rows[None],
        nullity=width - rank,
        rss=squares(problem.target - basis @ explained)[None],
        size=np.array([problem.base + rank]),
        dropped=~on[None],
        dual=np.zeros((1, width)),
    )
