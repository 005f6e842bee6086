"""What adding or removing each term would do to a fit, for all terms at once and without refitting."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, solve_triangular

from mlr_core.analysis.selection.nodes import Nodes, first_node, is_replaceable
from mlr_core.analysis.selection.problem import EXACT, Problem, Scorer, squares
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.solution import RANK_TOLERANCE

# Past this many columns, one QR is quicker than a column at a time, and as good if none nearly repeats the others.
_WIDE_TERM, _INDEPENDENT = 16, 1e-4
_MOST_DIGITS = 1e-3


class Moves(NamedTuple):
    """For each term that may move, the fits with it and without it."""

    terms: Positions
    rss_with: Floats
    rss_without: Floats
    size_with: Positions
    df: Positions
    """The coefficients that the term brings; 0 if it only repeats the others."""

    def only(self, which: Flags) -> "Moves":
        return Moves._make(each[which] for each in self)

    def contenders(self, strongest: bool) -> "Moves":
        """Terms of one column rank alike by every classical measure, so only the extreme ones need measuring."""
        single, saved = self.df == 1, (self.rss_without - self.rss_with) * (1 if strongest else -1)
        return self.only(~single | (saved >= saved[single].max(initial=-np.inf) - 1e-6 * self.rss_without - EXACT))

    def f_tests(self, rows: int) -> tuple[Floats, Positions, Positions]:
        """Each term's classical F, with its two degrees of freedom."""
        rss, df = np.maximum(self.rss_with, EXACT), np.maximum(self.df, 1)
        df_residual = np.maximum(rows - self.size_with, 1)
        return np.maximum(self.rss_without - rss, 0) / df / (rss / df_residual), df, df_residual

    def gains(self, scorer: Scorer) -> Floats:
        """How much better the criterion is with each term than without it."""
        size = np.minimum(self.size_with, scorer.rows - scorer.fixed_size - 1)
        return scorer.score(self.rss_without, size - self.df) - scorer.score(self.rss_with, size)


class Subset:
    """The terms that are on, changed one at a time. Steps in one direction update what the last one left."""

    def __init__(self, problem: Problem, on: Flags) -> None:
        self.problem, self.on = problem, on.copy()
        self._node: Nodes | None = None
        self._leftover: tuple[Floats, int] | None = None
        self._rss_without = np.zeros(len(on))
        """Of each term of several columns, when it was last worked out. It only grows as others leave."""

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
        problem, (left, size), addable = self.problem, self.leftover, self.problem.addable(self.on)
        terms, (owner, columns) = np.flatnonzero(addable), problem.columns_of(addable)
        before, first = squares(left[-1]), columns[owner.searchsorted(terms)]
        lengths = squares(left)[first]
        df = (lengths > RANK_TOLERANCE**2).astype(np.intp)
        rss = before - (left @ left[-1])[first] ** 2 / np.where(df, lengths, np.inf)
        # That holds for a term of one column, unless it leaves so little that subtracting loses the digits.
        if (hard := (problem.widths[terms] > 1) | (rss < _MOST_DIGITS * before)).any():
            owner, columns = problem.columns_of(problem.flags(terms[hard]))
            basis, starts = _orthonormal(left[columns], RANK_TOLERANCE, owner), owner.searchsorted(terms[hard])
            rss[hard] = squares(left[-1] - np.add.reduceat(basis * (basis @ left[-1])[:, None], starts))
            df[hard] = np.add.reduceat(basis.any(axis=1), starts, dtype=np.intp)
        return Moves(terms, rss, np.full(len(terms), before), size + df, df)

    def add(self, term: int) -> None:
        (left, size), group = self.leftover, self.problem.groups[term]
        basis = _orthonormal(left[group], RANK_TOLERANCE, np.zeros_like(group))
        left = blas.dgemm(-1.0, basis.T, basis @ left.T, 1.0, left.T, overwrite_c=True).T
        self._leftover = left, size + int(basis.any(axis=1).sum())
        self.on[term], self._node, self._rss_without[:] = True, None, 0

    def removals(self) -> Moves:
        problem, node, removable = self.problem, self.node, self.problem.removable(self.on)
        owner, rows, terms = node.owner, node.rows[0], np.flatnonzero(removable)
        if node.nullity:
            rows = _irreplaceable(rows, owner, node.nullity)
        # A term of one column costs b² / |W|², and most are such.
        lengths = squares(rows[:, 1:])
        counts = lengths > 0
        costs = rows[:, 0] ** 2 / np.where(counts, lengths, np.inf)
        # For one that has most of the columns, it is quicker to fit the others.
        bulk = removable & (problem.widths > max(_WIDE_TERM, len(owner) / 2))
        if (shared := (removable & ~bulk & (problem.widths > 1))[owner]).any():
            basis = _orthonormal(rows[shared], 0.0, owner[shared], slice(1, None))
            costs[shared], counts[shared] = basis[:, 0] ** 2, basis.any(axis=1)
        rss, df = node.rss + np.bincount(owner, costs, len(bulk)), np.bincount(owner[counts], minlength=len(bulk))
        if bulk.any():
            rss[bulk], size = problem.fit(self.on & ~bulk)
            df[bulk] = node.size - size
        self._rss_without = np.where(removable & (problem.widths > 1), rss, 0)
        return Moves(terms, node.rss.repeat(len(terms)), rss[terms], node.size.repeat(len(terms)), df[terms])

    def quick_removals(self) -> Moves | None:
        """Exact for terms of one column; the others may look weaker than they are. None in a degenerate fit."""
        node, terms = self.node, self.problem.removable(self.on).nonzero()[0]
        if node.nullity or node.rss[0] <= EXACT or not len(terms):
            return None
        rows, count = node.rows[0], len(terms)
        costs = (rows[:, 0] ** 2 / squares(rows[:, 1:]))[node.owner.searchsorted(terms)]
        rss = np.maximum(node.rss + costs, self._rss_without[terms])
        return Moves(terms, node.rss.repeat(count), rss, node.size.repeat(count), self.problem.widths[terms])

    def remove(self, term: int) -> None:
        self._node = self.node.dropping(term).narrowed() if self.problem.widths[term] <= _WIDE_TERM else None
        self.on[term], self._leftover = False, None

    def drop_idle(self) -> Flags:
        """Remove the terms that only repeat others, and return them. Of two such terms the later goes."""
        before = self.on.copy()
        while self.node.nullity and (idle := (moves := self.removals()).df == 0).any():
            self.remove(moves.terms[idle][-1])
        return before & ~self.on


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
