"""Nodes of the search tree, many at a time.

A node has kept some terms and dropped some; the rest are open. It holds the fit of all that it has not dropped, as one
row `[b | W | N]` per open column: the coefficient, a square root of its covariance, and its share in exact dependencies.
Dropping a column is a projection of these rows, so errors grow with the design's condition number, not its square.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from mlr_core.selection.criteria import Floats

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
DEPENDENT = 1e-10


@dataclass(frozen=True)
class Problem:
    factor: Floats
    """Any matrix with the cross-products of `[X | y]`, after what every model holds was projected out."""
    groups: tuple[Indices, ...]
    """The columns of each term. Terms may share columns."""
    needs: Flags
    """`needs[a, b]`: term a can be on only when b is, directly or through others."""
    locked: Flags
    """Terms that every subset holds, and all that they need."""
    base: int = 1
    """The coefficients that were projected out: 1 for an intercept."""


@dataclass(frozen=True)
class Nodes:
    """A batch of nodes with the same open terms. The first axis of each array but `owner` is the node."""

    owner: Indices
    """The term of each open column, ascending."""
    rows: Floats
    nullity: int
    """The width of N."""
    rss: Floats
    size: Indices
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

    def take(self, which: Indices | Flags) -> Self:
        fields = ("rows", "rss", "size", "dropped", "dual")
        return replace(self, **{name: getattr(self, name)[which] for name in fields})

    def join(self, other: "Nodes") -> Self:
        fields = ("rows", "rss", "size", "dropped", "dual")
        return replace(self, **{name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in fields})

    def keeping(self, term: int) -> Self:
        rest = self.owner != term
        return replace(self, owner=self.owner[rest], rows=self.rows[:, rest], dual=self.dual[:, rest])

    def dropping(self, term: int) -> Self:
        dropped = self.dropped.copy()
        dropped[:, term] = True
        nodes = replace(self, dropped=dropped)
        for column in np.flatnonzero(self.owner == term):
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
        root = np.linalg.qr(self.root.mT, mode="r").mT
        return replace(self, rows=np.concatenate([self.rows[:, :, :1], root, self.null], axis=2))


def squares(vectors: Floats) -> Floats:
    return np.asarray(np.vecdot(vectors, vectors))


def unit_columns(matrix: Floats) -> Floats:
    lengths = np.linalg.norm(matrix, axis=0)
    return np.asarray(matrix / np.where(lengths > 0, lengths, 1))


def is_replaceable(root_squares: Floats, null_squares: Floats) -> Flags:
    """|N| / |W| is how far from the others a dependent column would lie once this one has gone."""
    return null_squares > DEPENDENT**2 * root_squares


def first_node(problem: Problem) -> Nodes:
    """The node in which every term is open."""
    owner = np.repeat(np.arange(len(problem.groups)), [len(group) for group in problem.groups])
    design, target = problem.factor[:, np.concatenate(problem.groups)], problem.factor[:, -1]
    basis, triangle, order = scipy.linalg.qr(unit_columns(design), pivoting=True)
    rank, width = int(np.sum(np.abs(np.diag(triangle)) > DEPENDENT)), len(owner)
    target = basis.T @ target
    sides = np.column_stack([target[:rank], np.eye(rank), -triangle[:rank, rank:]])
    rows = np.zeros((width, 1 + width))
    rows[order[:rank]] = scipy.linalg.solve_triangular(triangle[:rank, :rank], sides)
    rows[order[rank:], 1 + rank :] = np.eye(width - rank)
    for term, group in enumerate(problem.groups):
        if len(group) > 1:
            rows[owner == term] = _recoded(rows[owner == term], rank)
    return Nodes(
        owner=owner,
        rows=rows[None],
        nullity=width - rank,
        rss=squares(target[None, rank:]),
        size=np.array([problem.base + rank]),
        dropped=np.zeros((1, len(problem.groups)), dtype=bool),
        dual=np.zeros((1, width)),
    )


def _recoded(rows: Floats, rank: int) -> Floats:
    """One term's rows in the coding that bounds best: dependencies in the fewest columns, the others uncorrelated."""
    tied = 0
    if rows.shape[1] > 1 + rank:
        rotation, strengths, _ = np.linalg.svd(rows[:, 1 + rank :])
        rows = rotation.T @ rows
        tied = int(np.sum(strengths > DEPENDENT * np.linalg.norm(rows[:, 1 : 1 + rank])))
    if tied < len(rows):
        rotation = np.linalg.svd(rows[tied:, 1 : 1 + rank], full_matrices=False)[0]
        rows[tied:] = rotation.T @ rows[tied:]
    return rows
