"""What adding or removing each term would do to a fit, for all terms at once and without refitting.

Additions are found by modified Gram-Schmidt: every column is kept as its residuals on the terms that are on. Removals
are found from the coefficients b and the root W of their covariance, which `nodes` describes.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, solve_triangular

from mlr_core.analysis.selection.nodes import Nodes, is_replaceable, root_node
from mlr_core.analysis.selection.problem import EXACT_RSS, Scorer, SubsetProblem, squared_norms
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.solution import RANK_TOLERANCE

_WIDE_TERM = 16
"""A term with more columns than this is handled by one QR, which is quicker than a column at a time."""
_MIN_PIVOT_RATIO = 1e-4
"""That QR is used only if its smallest pivot is above this share of its largest."""
_CANCELLATION_SHARE = 1e-3
"""Subtraction loses digits where a term leaves less than this share of the residual sum of squares."""
_CONTENDER_TOLERANCE = 1e-6


class TermComparisons(NamedTuple):
    """The fits with and without each term that may be added or removed."""

    terms: Positions
    rss_with: Floats
    rss_without: Floats
    size_with: Positions
    df: Positions
    """The number of coefficients that the term brings. It is 0 if the term only repeats the others."""

    def only(self, which: Flags) -> "TermComparisons":
        return TermComparisons._make(field[which] for field in self)

    def contenders(self, strongest: bool) -> "TermComparisons":
        """Return the comparisons of the terms that could be the strongest, or else the weakest.

        Every classical measure ranks one-column terms alike, so of those only the extreme ones are kept.
        """
        one_column = self.df == 1
        explained = self.rss_without - self.rss_with
        merit = explained if strongest else -explained
        cutoff = merit[one_column].max(initial=-np.inf) - _CONTENDER_TOLERANCE * self.rss_without - EXACT_RSS
        return self.only(~one_column | (merit >= cutoff))

    def f_tests(self, rows: int) -> tuple[Floats, Positions, Positions]:
        """Return each term's classical F, with its two degrees of freedom."""
        rss = np.maximum(self.rss_with, EXACT_RSS)
        df = np.maximum(self.df, 1)
        df_residual = np.maximum(rows - self.size_with, 1)
        explained = np.maximum(self.rss_without - rss, 0)
        return explained / df / (rss / df_residual), df, df_residual

    def gains(self, scorer: Scorer) -> Floats:
        """Return how much better the criterion is with each term than without it."""
        size = np.minimum(self.size_with, scorer.rows - scorer.fixed_size - 1)
        return scorer.score(self.rss_without, size - self.df) - scorer.score(self.rss_with, size)


class CurrentSubset:
    """A subset of terms that is changed one term at a time.

    A run of additions updates the residuals, and a run of removals updates the node. Each is rebuilt when it is next
    needed after a step in the other direction.
    """

    def __init__(self, problem: SubsetProblem, on: Flags) -> None:
        self.problem = problem
        self.on = on.copy()
        self._node: Nodes | None = None
        self._residuals_and_size: tuple[Floats, int] | None = None
        self._last_rss_without = np.zeros(len(on))
        """The latest `rss_without` of each term of several columns. It stays a lower bound while other terms leave."""

    @property
    def node(self) -> Nodes:
        if self._node is None:
            self._node = root_node(self.problem, self.on)
        return self._node

    @property
    def residuals_and_size(self) -> tuple[Floats, int]:
        """The residuals of every column on the subset, with the target's last, and the subset's size."""
        if self._residuals_and_size is None:
            self._residuals_and_size = self.problem.residualise(self.on)
        return self._residuals_and_size

    def additions(self) -> TermComparisons:
        """Compare the subset with each subset that has one more term."""
        problem = self.problem
        residuals, size = self.residuals_and_size
        target = residuals[-1]
        rss_before = squared_norms(target)
        addable = problem.addable(self.on)
        terms = np.flatnonzero(addable)

        # First take every term as one column x, which explains (x'y)² / x'x.
        owner, columns = problem.columns_of(addable)
        first_columns = columns[owner.searchsorted(terms)]
        column_squares = squared_norms(residuals)[first_columns]
        is_new = column_squares > RANK_TOLERANCE**2
        df = is_new.astype(np.intp)
        rss = rss_before - (residuals @ target)[first_columns] ** 2 / np.where(is_new, column_squares, np.inf)

        # Then project in full for the wider terms, and for those where that subtraction lost its digits.
        redo = (problem.widths[terms] > 1) | (rss < _CANCELLATION_SHARE * rss_before)
        if redo.any():
            owner, columns = problem.columns_of(problem.flags(terms[redo]))
            basis = _orthonormalise_by_term(residuals[columns], RANK_TOLERANCE, owner)
            starts = owner.searchsorted(terms[redo])
            fitted = np.add.reduceat(basis * (basis @ target)[:, None], starts)
            rss[redo] = squared_norms(target - fitted)
            df[redo] = np.add.reduceat(basis.any(axis=1), starts, dtype=np.intp)
        return TermComparisons(terms, rss, np.full(len(terms), rss_before), size + df, df)

    def add(self, term: int) -> None:
        residuals, size = self.residuals_and_size
        group = self.problem.groups[term]
        basis = _orthonormalise_by_term(residuals[group], RANK_TOLERANCE, np.zeros_like(group))
        # This is residuals -= residuals @ basis.T @ basis, in place.
        residuals = blas.dgemm(-1.0, basis.T, basis @ residuals.T, 1.0, residuals.T, overwrite_c=True).T
        rank = int(basis.any(axis=1).sum())
        self._residuals_and_size = residuals, size + rank
        self.on[term] = True
        self._node = None
        self._last_rss_without[:] = 0

    def removals(self) -> TermComparisons:
        """Compare the subset with each subset that has one term less."""
        problem = self.problem
        node = self.node
        owner = node.owner
        rows = node.rows[0]
        if node.nullity:
            rows = _irreplaceable_rows(rows, owner, node.nullity)
        removable = problem.removable(self.on)
        several_columns = removable & (problem.widths > 1)
        dominant = removable & (problem.widths > max(_WIDE_TERM, len(owner) / 2))

        # Dropping a term of one column costs b² / |W|².
        variances = squared_norms(rows[:, 1:])
        adds_rank = variances > 0
        costs = rows[:, 0] ** 2 / np.where(adds_rank, variances, np.inf)
        # The costs of a wider term's columns add up once its rows of W are orthonormal.
        grouped = (several_columns & ~dominant)[owner]
        if grouped.any():
            basis = _orthonormalise_by_term(rows[grouped], 0.0, owner[grouped], measured=slice(1, None))
            costs[grouped] = basis[:, 0] ** 2
            adds_rank[grouped] = basis.any(axis=1)
        rss = node.rss + np.bincount(owner, costs, len(self.on))
        df = np.bincount(owner[adds_rank], minlength=len(self.on))
        # For the one term that may have most of the columns, it is quicker to fit the other terms afresh.
        if dominant.any():
            rss[dominant], size = problem.fit(self.on & ~dominant)
            df[dominant] = node.size - size

        self._last_rss_without = np.where(several_columns, rss, 0)
        terms = np.flatnonzero(removable)
        return TermComparisons(terms, node.rss.repeat(len(terms)), rss[terms], node.size.repeat(len(terms)), df[terms])

    def quick_removals(self) -> TermComparisons | None:
        """Return `removals` cheaply: exact for terms of one column, while wider terms may look weaker than they are.

        It is None if no term may leave, or if the fit is exact or has dependent columns.
        """
        node = self.node
        terms = self.problem.removable(self.on).nonzero()[0]
        if node.nullity or node.rss[0] <= EXACT_RSS or not len(terms):
            return None
        rows = node.rows[0]
        count = len(terms)
        column_costs = rows[:, 0] ** 2 / squared_norms(rows[:, 1:])
        first_columns = node.owner.searchsorted(terms)
        rss = np.maximum(node.rss + column_costs[first_columns], self._last_rss_without[terms])
        return TermComparisons(terms, node.rss.repeat(count), rss, node.size.repeat(count), self.problem.widths[terms])

    def remove(self, term: int) -> None:
        if self.problem.widths[term] <= _WIDE_TERM:
            self._node = self.node.dropping(term).compacted()
        else:
            self._node = None
        self.on[term] = False
        self._residuals_and_size = None

    def drop_redundant(self) -> Flags:
        """Remove the terms that only repeat others, and return their flags. Of two such terms the later goes."""
        before = self.on.copy()
        while self.node.nullity:
            removals = self.removals()
            redundant = removals.terms[removals.df == 0]
            if not len(redundant):
                break
            self.remove(redundant[-1])
        return before & ~self.on


def _orthonormalise_by_term(rows: Floats, floor: float, owner: Positions, measured: slice = slice(None)) -> Floats:
    """Return the rows made orthonormal within each term, by Gram-Schmidt on all terms at once.

    A row becomes zero if what it adds is no longer than `floor`. Inner products use only the `measured` entries, and
    the other entries undergo the same row operations.
    """
    rows = rows.copy()
    place_in_term = np.arange(len(owner)) - np.searchsorted(owner, owner)
    for wide_term in owner[place_in_term == _WIDE_TERM]:
        in_term = owner == wide_term
        triangle = triangularise(rows[in_term, measured].T)
        pivots = np.abs(np.diag(triangle))
        if pivots.min() > max(floor, _MIN_PIVOT_RATIO * pivots.max()):
            rows[in_term] = solve_triangular(triangle, rows[in_term], trans="T")
            place_in_term[in_term] = -1  # done, so the loop below skips it
    for place in range(place_in_term.max(initial=-1) + 1):
        current = np.flatnonzero(place_in_term == place)
        vectors = rows[current]
        if place:
            earlier = rows[current[:, None] - np.arange(1, place + 1)]
            for _ in range(2):  # the second pass removes what rounding left of the first
                projections = np.matvec(earlier[:, :, measured], vectors[:, measured])
                vectors -= np.vecmat(projections, earlier)
        lengths = np.sqrt(squared_norms(vectors[:, measured]))
        rows[current] = vectors / np.where(lengths > floor, lengths, np.inf)[:, None]
    return rows


def _irreplaceable_rows(rows: Floats, owner: Positions, nullity: int) -> Floats:
    """Turn rows [b | W | N] into rows [b | W] that hold only what no other term could stand in for.

    Each term's rows are rotated so that its dependencies fall in as few rows as possible, and those become zero.
    """
    fit_rows = rows[:, :-nullity].copy()
    null_rows = rows[:, -nullity:]
    replaceable = is_replaceable(squared_norms(fit_rows[:, 1:]), squared_norms(null_rows))
    for term in np.unique(owner[replaceable]):
        columns = np.flatnonzero(owner == term)
        rotation = np.linalg.svd(null_rows[columns])[0].T
        rotated = rotation @ fit_rows[columns]
        dependent = is_replaceable(squared_norms(rotated[:, 1:]), squared_norms(rotation @ null_rows[columns]))
        rotated[dependent] = 0
        fit_rows[columns] = rotated
    return fit_rows
