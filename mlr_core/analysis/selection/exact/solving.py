"""What is proven in which order, within a time budget: the best first, then the runners-up, then each size."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlr_core import progress
from mlr_core.analysis.selection.exact.records import Record, Records
from mlr_core.analysis.selection.exact.tree import Tree
from mlr_core.analysis.selection.moves import Subset
from mlr_core.analysis.selection.problem import Problem, Scorer, squares
from mlr_core.choices.recipe.search import PLACES
from mlr_core.model.fitting.solution import RANK_TOLERANCE

SURVEY_SECONDS = 5.0
"""The most that the runners-up and the sizes get, of what is left of the budget once the best is proven."""
_QUICK_SECONDS = 0.5
_BEAM = 12
_GAIN = 1e-6


@dataclass(frozen=True)
class BestSubsets:
    ranking: tuple[Record, ...]
    """The best first."""
    by_size: tuple[Record, ...]
    proven_places: int
    """How many of `ranking`, from the top, are certain."""
    proven_sizes: frozenset[int]
    cancelled: bool
    nodes: int


class _Clock:
    """Runs walks until they end, their time is up or the user cancels."""

    def __init__(self, seconds: float) -> None:
        self._start = time.monotonic()
        self._end = self._start + seconds
        self.cancelled = False

    @property
    def left(self) -> float:
        return 0.0 if self.cancelled else self._end - time.monotonic()

    def restart(self, most: float) -> None:
        self._start = time.monotonic()
        self._end = min(self._end, self._start + most)

    def finishes(
        self, walk: Iterator[float], doing: str, span: tuple[float, float] = (0, 0), portion: float = 1
    ) -> bool:
        """Give `walk` a `portion` of the time left. It takes the progress across `span`, unless time does so sooner."""
        if self.left <= 0:
            return False
        end = time.monotonic() + portion * self.left
        for done in walk:
            now = time.monotonic()
            spent = (now - self._start) / (self._end - self._start)
            progress.report(min(1.0, max(spent, span[0] + done * (span[1] - span[0]))), doing)
            self.cancelled = progress.should_stop_early()
            if self.cancelled or now > end:
                return False
        return True


def solve(
    problem: Problem,
    scorer: Scorer,
    seconds: float,
    *,
    survey: bool = True,
    runners_up: bool = False,
    size: int | None = None,
) -> BestSubsets:
    """Without `survey` only the best is looked for, and the `runners_up` or the best of one `size` if asked."""
    clock = _Clock(seconds)
    runners_up, sized = survey or runners_up, survey or size is not None
    tree = Tree(problem, scorer, PLACES if runners_up else 1)
    clock.finishes(tree.eliminate(), "Finding a first good model")
    places, sizes = int(_proves_best(tree, clock, seconds)), set[int]()
    clock.restart(SURVEY_SECONDS)
    if runners_up and places:
        clock.finishes(tree.walk(PLACES, beam=_BEAM), "Ranking the runners-up", portion=0.2)
        if clock.finishes(tree.walk(PLACES), "Ranking the runners-up", (0, 0.1), portion=0.4):
            places = PLACES
    if sized and places:
        sizes = _proven_sizes(tree, clock, None if survey else size)
    ranking = tree.records.ranking
    by_size = sorted(tree.records.by_size.values(), key=lambda record: record.size) if sized else []
    sizes |= {record.size for record in ranking[:places]}
    if tree.first.nullity:
        ranking = list({each.terms: each for each in (earliest_equal(problem, record) for record in ranking)}.values())
        by_size = [earliest_equal(problem, record) if record.size in sizes else record for record in by_size]
    return BestSubsets(
        tuple(ranking), tuple(by_size), min(places, len(ranking)), frozenset(sizes), clock.cancelled, tree.visited
    )


def _proves_best(tree: Tree, clock: _Clock, seconds: float) -> bool:
    """Most proofs are over at once. One that is not pauses while a better model to beat is looked for."""
    proof, doing = tree.walk(), "Proving the best model"
    if clock.finishes(proof, doing, (0, 1), portion=min(0.05, _QUICK_SECONDS / seconds)):
        return True
    clock.finishes(local_search(tree.problem, tree.records), "Looking for a better model")
    return clock.finishes(proof, doing, (0, 1))


def _proven_sizes(tree: Tree, clock: _Clock, only: int | None) -> set[int]:
    """Sizes near the best come first. A hard size may not use up the others' time, and gets a second turn."""
    records, proven = tree.records, set[int]()
    best = records.ranking[0].size
    sizes = sorted(range(min(records.by_size), len(records.sizes)), key=lambda size: abs(size - best))
    if only is not None:
        sizes = [min(sizes, key=lambda size: abs(size - only))]
    for portion in (0.2, 1.0):
        for size in sizes:
            share = 0.1 + 0.9 * len(proven) / len(sizes)
            if size not in proven and clock.finishes(
                tree.walk(size=size), "Finding the best of each size", (share, share), portion
            ):
                proven.add(size)
    return proven


def earliest_equal(problem: Problem, record: Record) -> Record:
    """With dependent columns, several subsets are one model. This has the earliest terms, and none that is idle."""
    on = problem.flags(record.terms)
    inside = squares(problem.leftover(on)[0]) <= RANK_TOLERANCE**2
    spanned = on | np.array([inside[group].all() for group in problem.groups], dtype=bool)
    subset = Subset(problem, spanned & ~(problem.needs @ ~spanned))
    subset.drop_idle()
    return replace(record, terms=tuple(np.flatnonzero(subset.on).tolist()))


def local_search(problem: Problem, records: Records) -> Iterator[float]:
    """So that a proof that is cut short still returns a model as good as stepwise selection finds.

    Descend from no term and from every term; then from the best so far, with each of its terms left out in turn.
    """
    for start in (problem.locked, np.ones_like(problem.locked)):
        yield from _descend(Subset(problem, start), records)
    best = None
    while best is None or records.ranking[0].score < best.score - _GAIN:
        best = records.ranking[0]
        on = problem.flags(best.terms)
        for term in np.flatnonzero(problem.removable(on)).tolist():
            subset = Subset(problem, on & ~problem.flags([term]))
            _add(subset, records.scorer, barred=term)
            yield from _descend(subset, records)


def _descend(subset: Subset, records: Records) -> Iterator[float]:
    subset.drop_idle()
    while True:
        records.offer(subset.node)
        yield 0.0
        moves = subset.removals()
        if (savings := -moves.gains(records.scorer)).max(initial=0) > _GAIN:
            subset.remove(moves.terms[np.argmax(savings)])
        elif not _add(subset, records.scorer):
            return


def _add(subset: Subset, scorer: Scorer, barred: int | None = None) -> bool:
    moves = subset.additions()
    gains = np.where(moves.terms == barred, 0, moves.gains(scorer))
    if helps := bool(gains.max(initial=0) > _GAIN):
        subset.add(moves.terms[np.argmax(gains)])
    return helps
