"""Runs the exact search within a time budget. It proves the best subset, then the runners-up, then each size's best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlr_core import progress
from mlr_core.analysis.selection.exact.records import Record, Records
from mlr_core.analysis.selection.exact.tree import SubsetTree
from mlr_core.analysis.selection.moves import CurrentSubset
from mlr_core.analysis.selection.problem import Scorer, SubsetProblem, squared_norms
from mlr_core.choices.recipe.search import PLACES
from mlr_core.model.fitting.solution import RANK_TOLERANCE

SURVEY_SECONDS = 5.0
"""The longest that the runners-up and the sizes may take once the best is proven, if the budget leaves that much."""
_FIRST_ATTEMPT_SECONDS = 0.5
"""A proof that takes longer than this is paused for a local search."""
_BEAM_WIDTH = 12
_MIN_SCORE_GAIN = 1e-6


@dataclass(frozen=True)
class BestSubsets:
    """What the exact search found, and how much of that it proved."""

    ranking: tuple[Record, ...]
    """The best subset, then the runners-up."""
    by_size: tuple[Record, ...]
    proven_places: int
    """How many of `ranking`, from the top, are certain."""
    proven_sizes: frozenset[int]
    cancelled: bool
    nodes: int
    """The number of nodes that were visited."""


class _TimeBudget:
    """Runs searches until they end, their time is up or the user cancels."""

    def __init__(self, seconds: float) -> None:
        self._start = progress.clock()
        self._end = self._start + seconds
        self.cancelled = False

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.cancelled else self._end - progress.clock()

    def restart(self, max_seconds: float) -> None:
        """Begin a new phase, with its own progress bar and at most this much of the time left."""
        self._start = progress.clock()
        self._end = min(self._end, self._start + max_seconds)

    def run(
        self, search: Iterator[float], label: str, progress_span: tuple[float, float] = (0, 0), time_share: float = 1
    ) -> bool:
        """Run a search for at most a share of the time left, and return whether it finished.

        The progress bar moves across `progress_span` as the search does, but never lags behind the time spent.
        """
        if self.seconds_left <= 0:
            return False
        deadline = progress.clock() + time_share * self.seconds_left
        low, high = progress_span
        for share_done in search:
            now = progress.clock()
            by_time = (now - self._start) / (self._end - self._start)
            by_work = low + share_done * (high - low)
            progress.report(min(1.0, max(by_time, by_work)), label)
            self.cancelled = progress.should_stop_early()
            if self.cancelled or now > deadline:
                return False
        return True


def solve(
    problem: SubsetProblem,
    scorer: Scorer,
    seconds: float,
    *,
    survey: bool = True,
    runners_up: bool = False,
    size: int | None = None,
) -> BestSubsets:
    """Find the best subset, the runners-up and the best of each size, and prove as much as `seconds` allows.

    Without `survey`, only the best is looked for, with the `runners_up` or the best of one `size` if asked.
    """
    budget = _TimeBudget(seconds)
    wants_runners_up = survey or runners_up
    wants_sizes = survey or size is not None
    tree = SubsetTree(problem, scorer, PLACES if wants_runners_up else 1)
    budget.run(tree.eliminate(), "Finding a first good model")
    proven_places = 0
    proven_sizes = set[int]()
    if _prove_best(tree, budget, seconds):
        proven_places = 1
        budget.restart(SURVEY_SECONDS)
        if wants_runners_up and _prove_runners_up(tree, budget):
            proven_places = PLACES
        if wants_sizes:
            proven_sizes = _prove_sizes(tree, budget, None if survey else size)

    ranking = tree.records.ranking
    by_size = sorted(tree.records.by_size.values(), key=lambda record: record.size) if wants_sizes else []
    proven_sizes |= {record.size for record in ranking[:proven_places]}
    if tree.root.nullity:
        canonical = [_canonical_record(problem, record) for record in ranking]
        ranking = list({record.terms: record for record in canonical}.values())
        by_size = [_canonical_record(problem, record) if record.size in proven_sizes else record for record in by_size]
    return BestSubsets(
        ranking=tuple(ranking),
        by_size=tuple(by_size),
        proven_places=min(proven_places, len(ranking)),
        proven_sizes=frozenset(proven_sizes),
        cancelled=budget.cancelled,
        nodes=tree.visited,
    )


def _prove_best(tree: SubsetTree, budget: _TimeBudget, seconds: float) -> bool:
    """Return whether the best subset was proven in time.

    Most proofs end at once. A longer one is paused for a local search, since a better record prunes more of the tree.
    """
    proof = tree.walk()
    label = "Proving the best model"
    if budget.run(proof, label, (0, 1), time_share=min(0.05, _FIRST_ATTEMPT_SECONDS / seconds)):
        return True
    budget.run(local_search(tree.problem, tree.records), "Looking for a better model")
    return budget.run(proof, label, (0, 1))


def _prove_runners_up(tree: SubsetTree, budget: _TimeBudget) -> bool:
    """Return whether the whole ranking was proven in time. A beam search first fills it with good records."""
    label = "Ranking the runners-up"
    budget.run(tree.walk(PLACES, beam=_BEAM_WIDTH), label, time_share=0.2)
    return budget.run(tree.walk(PLACES), label, (0, 0.1), time_share=0.4)


def _prove_sizes(tree: SubsetTree, budget: _TimeBudget, only: int | None) -> set[int]:
    """Prove the best subset of each size, or of the size nearest to `only`, and return the sizes proven in time."""
    records = tree.records
    best_size = records.ranking[0].size
    sizes = sorted(range(min(records.by_size), len(records.sizes)), key=lambda size: abs(size - best_size))
    if only is not None:
        sizes = [min(sizes, key=lambda size: abs(size - only))]
    proven = set[int]()
    for time_share in (0.2, 1.0):  # a hard size may not use up the others' time, but gets a second turn
        for size in sizes:
            if size in proven:
                continue
            done = 0.1 + 0.9 * len(proven) / len(sizes)
            if budget.run(tree.walk(size=size), "Finding the best of each size", (done, done), time_share):
                proven.add(size)
    return proven


def _canonical_record(problem: SubsetProblem, record: Record) -> Record:
    """Return the record with the earliest terms that give the same model, and with none that is redundant.

    With dependent columns, several subsets span the same space.
    """
    on = problem.flags(record.terms)
    residuals, _ = problem.residualise(on)
    spanned_columns = squared_norms(residuals) <= RANK_TOLERANCE**2
    spanned_terms = on | np.array([spanned_columns[group].all() for group in problem.groups], dtype=bool)
    lacks_a_part = problem.needs @ ~spanned_terms
    subset = CurrentSubset(problem, spanned_terms & ~lacks_a_part)
    subset.drop_redundant()
    return replace(record, terms=tuple(np.flatnonzero(subset.on).tolist()))


def local_search(problem: SubsetProblem, records: Records) -> Iterator[float]:
    """Improve the records by stepwise searches, so that a proof that is cut short still returns a good model.

    The searches start from no term and from every term, then from the best so far with each term swapped out in turn.
    """
    for start in (problem.locked, np.ones_like(problem.locked)):
        yield from _descend(CurrentSubset(problem, start), records)
    best = None
    while best is None or records.ranking[0].score < best.score - _MIN_SCORE_GAIN:
        best = records.ranking[0]
        on = problem.flags(best.terms)
        for term in np.flatnonzero(problem.removable(on)).tolist():
            subset = CurrentSubset(problem, on & ~problem.flags([term]))
            _add_best_term(subset, records.scorer, barred=term)
            yield from _descend(subset, records)


def _descend(subset: CurrentSubset, records: Records) -> Iterator[float]:
    """Remove or add one term at a time while the score improves, and offer each subset to the records."""
    subset.drop_redundant()
    while True:
        records.offer(subset.node)
        yield 0.0
        removals = subset.removals()
        gains = -removals.gains(records.scorer)
        if gains.max(initial=0) > _MIN_SCORE_GAIN:
            subset.remove(removals.terms[np.argmax(gains)])
        elif not _add_best_term(subset, records.scorer):
            return


def _add_best_term(subset: CurrentSubset, scorer: Scorer, barred: int | None = None) -> bool:
    """Add the term that improves the score most, other than `barred`, and return whether there was one."""
    additions = subset.additions()
    gains = np.where(additions.terms == barred, 0, additions.gains(scorer))
    if gains.max(initial=0) > _MIN_SCORE_GAIN:
        subset.add(additions.terms[np.argmax(gains)])
        return True
    return False
