"""The best subsets met so far: overall, and of each size."""

from dataclasses import dataclass

import numpy as np

from mlr_core.analysis.selection.nodes import Nodes
from mlr_core.analysis.selection.problem import Scorer
from mlr_core.base.values import Floats

TIE = 1e-11
"""Residual sums of squares this close, relatively, are equal."""


@dataclass(frozen=True)
class Record:
    terms: tuple[int, ...]
    size: int
    """Coefficients, the intercept included."""
    rss: float
    score: float

    def ties(self, other: "Record") -> bool:
        return self.size == other.size and abs(self.rss - other.rss) <= TIE * self.rss

    @property
    def precedence(self) -> tuple[int, tuple[int, ...]]:
        """Among equals, fewer terms and then earlier ones."""
        return len(self.terms), self.terms


class Records:
    """Subsets that fit equally well at the same size, as dependent columns make them, are held once."""

    def __init__(self, scorer: Scorer, largest: int, places: int) -> None:
        self.scorer, self.places = scorer, places
        self.sizes = np.arange(largest + 1)
        self.ranking: list[Record] = []
        self.by_size: dict[int, Record] = {}
        self._size_rss = np.full(largest + 1, np.inf)

    def offer(self, nodes: Nodes) -> None:
        """Consider, for each node, the subset of all that it has not dropped."""
        rss, size = np.maximum(nodes.rss, self.scorer.floor), nodes.size
        score = self.scorer.score(rss, size)
        for index in np.argsort(score):
            places = len(self.ranking) < self.places or score[index] <= self.ranking[-1].score
            if places or rss[index] <= self._size_rss[size[index]]:
                terms = tuple(np.flatnonzero(~nodes.dropped[index]).tolist())
                self._enter(Record(terms, int(size[index]), float(rss[index]), float(score[index])))

    def _enter(self, new: Record) -> None:
        equals = [new, *(old for old in self.ranking if old.ties(new) or old.terms == new.terms)]
        first = min(equals, key=lambda record: record.precedence)
        others = [old for old in self.ranking if old not in equals]
        self.ranking = sorted([first, *others], key=lambda record: record.score)[: self.places]
        held = self.by_size.get(new.size)
        if held is None or (first.precedence < held.precedence if new.ties(held) else new.rss < held.rss):
            self.by_size[new.size], self._size_rss[new.size] = first, first.rss

    def limits_for_place(self, place: int) -> Floats:
        """For each size, the residual sum of squares under which a subset would take one of the first places."""
        if len(self.ranking) < place:
            return np.full(len(self.sizes), np.finfo(float).max)
        return self._strict(self.scorer.rss_at(self.ranking[place - 1].score, self.sizes))

    def limits_for_size(self, size: int) -> Floats:
        return self._strict(np.where(self.sizes == size, np.minimum(self._size_rss, np.finfo(float).max), -np.inf))

    def _strict(self, limits: Floats) -> Floats:
        limits = limits * (1 - TIE)
        return np.where(limits > self.scorer.floor, limits, -np.inf)

    def price(self, size: int | None) -> float:
        """About what one more coefficient must save to pay its way, or saves at `size`."""
        if size is not None:
            below = max((known for known in self.by_size if known < size), default=size)
            above = min((known for known in self.by_size if known > size), default=size)
            if below in self.by_size and above in self.by_size and self._size_rss[below] > self._size_rss[above]:
                return float(self._size_rss[below] - self._size_rss[above]) / (above - below)
        best = self.ranking[0]
        return float(self.scorer.rss_at(best.score, best.size - 1)) - best.rss
