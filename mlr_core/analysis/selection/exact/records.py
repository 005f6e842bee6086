"""The best subsets met so far: overall, and of each size."""

from dataclasses import dataclass

import numpy as np

from mlr_core.analysis.selection.nodes import Nodes
from mlr_core.analysis.selection.problem import Scorer
from mlr_core.base.values import Floats

TIE_TOLERANCE = 1e-11
"""Residual sums of squares count as equal within this relative difference."""


@dataclass(frozen=True)
class Record:
    """One subset of terms, with its fit."""

    terms: tuple[int, ...]
    size: int
    """The number of coefficients, the intercept included."""
    rss: float
    score: float

    def ties(self, other: "Record") -> bool:
        return self.size == other.size and abs(self.rss - other.rss) <= TIE_TOLERANCE * self.rss

    @property
    def precedence(self) -> tuple[int, tuple[int, ...]]:
        """The sort key that decides among equal subsets: fewer terms first, then earlier terms."""
        return len(self.terms), self.terms


class Records:
    """The ranking of the best subsets so far, and the best subset of each size.

    Dependent columns let several subsets of one size fit equally well. Only one of those is held.
    """

    def __init__(self, scorer: Scorer, largest_size: int, places: int) -> None:
        self.scorer = scorer
        self.places = places
        """The length of the ranking."""
        self.sizes = np.arange(largest_size + 1)
        self.ranking: list[Record] = []
        self.by_size: dict[int, Record] = {}
        self._best_rss_by_size = np.full(largest_size + 1, np.inf)

    def offer(self, nodes: Nodes) -> None:
        """Consider each node's subset, of all the terms that it has not dropped, for the records."""
        rss = np.maximum(nodes.rss, self.scorer.floor)
        size = nodes.size
        score = self.scorer.score(rss, size)
        for index in np.argsort(score):
            makes_ranking = len(self.ranking) < self.places or score[index] <= self.ranking[-1].score
            if makes_ranking or rss[index] <= self._best_rss_by_size[size[index]]:
                terms = tuple(np.flatnonzero(~nodes.dropped[index]).tolist())
                self._enter(Record(terms, int(size[index]), float(rss[index]), float(score[index])))

    def _enter(self, new: Record) -> None:
        """Put a subset in the ranking and among the best of each size, wherever it earns a place."""
        equals = [new, *(old for old in self.ranking if old.ties(new) or old.terms == new.terms)]
        preferred = min(equals, key=lambda record: record.precedence)
        others = [old for old in self.ranking if old not in equals]
        self.ranking = sorted([preferred, *others], key=lambda record: record.score)[: self.places]

        holder = self.by_size.get(new.size)
        if holder is None:
            is_best_of_size = True
        elif new.ties(holder):
            is_best_of_size = preferred.precedence < holder.precedence
        else:
            is_best_of_size = new.rss < holder.rss
        if is_best_of_size:
            self.by_size[new.size] = preferred
            self._best_rss_by_size[new.size] = preferred.rss

    def limits_for_place(self, place: int) -> Floats:
        """Return, for each size, the residual sum of squares under which a subset would reach this place."""
        if len(self.ranking) < place:
            return np.full(len(self.sizes), np.finfo(float).max)
        return self._strict_limits(self.scorer.rss_at(self.ranking[place - 1].score, self.sizes))

    def limits_for_size(self, size: int) -> Floats:
        """Return limits that only a subset of this size can get under, by beating the best of that size."""
        best_rss = np.minimum(self._best_rss_by_size, np.finfo(float).max)
        return self._strict_limits(np.where(self.sizes == size, best_rss, -np.inf))

    def _strict_limits(self, limits: Floats) -> Floats:
        """Lower the limits so that neither a tie nor another exact fit can get under them."""
        limits = limits * (1 - TIE_TOLERANCE)
        return np.where(limits > self.scorer.floor, limits, -np.inf)

    def penalty_per_coefficient(self, size: int | None) -> float:
        """Return about how much of the residual sum of squares a coefficient must save to be worth having.

        With a `size`, that is what a coefficient saves among the records on either side of that size.
        """
        if size is not None:
            below = max((known for known in self.by_size if known < size), default=size)
            above = min((known for known in self.by_size if known > size), default=size)
            if below in self.by_size and above in self.by_size:
                saving = float(self._best_rss_by_size[below] - self._best_rss_by_size[above])
                if saving > 0:
                    return saving / (above - below)
        best = self.ranking[0]
        return float(self.scorer.rss_at(best.score, best.size - 1)) - best.rss
