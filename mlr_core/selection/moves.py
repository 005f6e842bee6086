"""What adding or removing each term would do to a fit, for all terms at once and without refitting."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from mlr_core.fitting.factor import triangularise
from mlr_core.fitting.solution import RANK_TOLERANCE
from mlr_core.selection.criteria import Scorer
from mlr_core.selection.nodes import Nodes, first_node, is_replaceable
from mlr_core.selection.problem import EXACT, Problem, squares
from mlr_core.values import Flags, Floats, Positions

# Past this many columns, one QR is quicker than a column at a time, and as good if none nearly repeats the others.
_WIDE_TERM, _INDEPENDENT = 16, 1e-4


@dataclass(frozen=True)
class Moves:
    """For each term that may move, the fits with it and without it."""

    terms: Positions
    rss_with: Floats
    rss_without: Floats
    size_with: Positions
    df: Positions
    """The coefficients that the term brings; 0 if it only repeats the others."""

    def f_tests(self, rows: int) -> tuple[Floats, Positions, Positions]:
        """Each term's classical F, with its two degrees of freedom."""
        rss, df = np.maximum(self.rss_with, EXACT), np.maximum(self.df, 1)
        df_residual = np.maximum(rows - self.size_with, 1)
        return np.maximum(self.rss_without - rss, 0) / df / (rss / df_residual), df, df_residual

    def gains(self, scorer: Scorer) -> Floats:
        """How much better the criterion is with each term than without it."""
        size = np.minimum(self.size_with, scorer.rows - scorer.absorbed - 1)
        return scorer.score(self.rss_without, size - self.df) - scorer.score(self.rss_with, size)


class Subset:
    """The terms that are on, changed one at a time. Steps in one direction update what the last one left."""

    def __init__(self, problem: Problem, on: Flags) -> None:
        self.problem, self.on = problem, on.copy()
        self._node: Nodes | None = None
        self._leftover: tuple[Floats, int] | None = None

    @property
    def node(self) -> Nodes:
        if self._node is None:
            self._node = first_node(self.problem, self.on)
        return self._node

    @property
    def leftover(self) -> tuple[Floats, int]:
        if self._leftover is None:
            self._leftover = self.problem.leftover(self.on)
        return self._leftover

    def additions(self) -> Moves:
        (left, size), addable = self.leftover, self.problem.addable(self.on)
        terms, (owner, columns) = np.flatnonzero(addable), self.problem.columns_of(addable)
        basis = _orthonormal(left[columns], RANK_TOLERANCE, owner)
        explained = _by_term(basis * (basis @ left[-1])[:, None], owner)
        df = _by_term(basis.any(axis=1).astype(float), owner).astype(np.intp)
        return Moves(terms, squares(left[-1] - explained), np.full(len(terms), squares(left[-1])), size + df, df)

    def add(self, term: int) -> None:
        (left, size), group = self.leftover, self.problem.groups[term]
        basis = _orthonormal(left[group], RANK_TOLERANCE, np.zeros_like(group))
        self._leftover = left - left @ basis.T @ basis, size + int(basis.any(axis=1).sum())
        self.on[term], self._node = True, None

    def removals(self) -> Moves:
        node, removable = self.node, self.problem.removable(self.on)
        terms, columns = np.flatnonzero(removable), removable[node.owner]
        owner, rows = node.owner[columns], node.rows[0, columns, : 1 + node.root.shape[2]]
        if node.nullity:
            rows = _irreplaceable(node.rows[0, columns], owner, node.nullity)
        # A term of one column costs b² / |W|², and most are such.
        lengths = squares(rows[:, 1:])
        costs, counts = rows[:, 0] ** 2 / np.where(lengths > 0, lengths, np.inf), lengths > 0
        if (shared := np.bincount(owner)[owner] > 1).any():
            basis = _orthonormal(rows[shared], 0.0, owner[shared], slice(1, None))
            costs[shared], counts[shared] = basis[:, 0] ** 2, basis.any(axis=1)
        cost, df = _by_term(costs, owner), _by_term(counts.astype(float), owner)
        same = np.zeros(len(terms), dtype=np.intp)
        return Moves(terms, node.rss + same, node.rss + cost, node.size + same, df.astype(np.intp))

    def remove(self, term: int) -> None:
        self._node = self.node.dropping(term).narrowed() if self.problem.widths[term] <= _WIDE_TERM else None
        self.on[term], self._leftover = False, None

    def drop_idle(self) -> Flags:
        """Remove the terms that only repeat others, and return them. Of two such terms the later goes."""
        before = self.on.copy()
        while self.node.nullity and (idle := (moves := self.removals()).df == 0).any():
            self.remove(moves.terms[idle][-1])
        return before & ~self.on


def _by_term(values: Floats, owner: Positions) -> Floats:
    follows = owner[1:] == owner[:-1]
    return np.add.reduceat(values, np.flatnonzero(np.append(True, ~follows))) if follows.any() else values


def _orthonormal(rows: Floats, floor: float, owner: Positions, measured: slice = slice(None)) -> Floats:
    """Gram–Schmidt within each term, all terms together. A row that adds no more than `floor` becomes zero."""
    rows = rows.copy()
    depth = np.arange(len(owner)) - np.searchsorted(owner, owner)
    for term in owner[depth == _WIDE_TERM]:
        own = owner == term
        triangle = triangularise(rows[own, measured].T)
        lengths = np.abs(np.diag(triangle))
        if lengths.min() > max(floor, _INDEPENDENT * lengths.max()):
            rows[own], depth[own] = solve_triangular(triangle, rows[own], trans="T"), -1
    for level in range(depth.max(initial=-1) + 1):
        at = np.flatnonzero(depth == level)
        vectors = rows[at]
        if level:
            earlier = rows[at[:, None] - np.arange(1, level + 1)]
            for _ in range(2):
                vectors -= np.vecmat(np.matvec(earlier[:, :, measured], vectors[:, measured]), earlier)
        lengths = np.sqrt(squares(vectors[:, measured]))
        rows[at] = vectors / np.where(lengths > floor, lengths, np.inf)[:, None]
    return rows


def _irreplaceable(rows: Floats, owner: Positions, nullity: int) -> Floats:
    """Rows [b | W | N] as rows [b | W] of what no other term could stand in for; the rest are zero."""
    own, null = rows[:, :-nullity].copy(), rows[:, -nullity:]
    tied = is_replaceable(squares(own[:, 1:]), squares(null))
    for term in np.unique(owner[tied]):
        at = np.flatnonzero(owner == term)
        rotation = np.linalg.svd(null[at])[0].T
        turned = rotation @ own[at]
        own[at] = turned * ~is_replaceable(squares(turned[:, 1:]), squares(rotation @ null[at]))[:, None]
    return own
