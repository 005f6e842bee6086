"""Local search, so that a proof that is cut short still returns a model as good as stepwise selection finds."""

from collections.abc import Iterator

import numpy as np

from mlr_core.preparing.values import Flags
from mlr_core.selection.criteria import Scorer
from mlr_core.selection.exact.records import Records
from mlr_core.selection.moves import Walker
from mlr_core.selection.problem import Problem

_GAIN = 1e-6


def local_search(problem: Problem, records: Records) -> Iterator[float]:
    """Descend from no term and from every term; then from the best so far, with each of its terms left out in turn."""
    for start in (problem.locked, np.ones_like(problem.locked)):
        yield from _descend(Walker(problem, start), records)
    best = None
    while best is None or records.ranking[0].score < best.score - _GAIN:
        best = records.ranking[0]
        on = problem.flags(best.terms)
        for term in np.flatnonzero(problem.removable(on)).tolist():
            walker = Walker(problem, on & ~problem.flags([term]))
            _add(walker, records.scorer, barred=problem.flags([term]))
            yield from _descend(walker, records)


def _descend(walker: Walker, records: Records) -> Iterator[float]:
    nothing = np.zeros_like(walker.on)
    walker.drop_idle()
    while True:
        records.offer(walker.node)
        yield 0.0
        if not (_remove(walker, records.scorer) or _add(walker, records.scorer, nothing)):
            return


def _remove(walker: Walker, scorer: Scorer) -> bool:
    moves = walker.removals()
    if helps := bool((gains := -moves.gains(scorer)).max(initial=0) > _GAIN):
        walker.remove(moves.terms[np.argmax(gains)])
    return helps


def _add(walker: Walker, scorer: Scorer, barred: Flags) -> bool:
    moves = walker.additions()
    if helps := bool((gains := moves.gains(scorer) * ~barred[moves.terms]).max(initial=0) > _GAIN):
        walker.add(moves.terms[np.argmax(gains)])
    return helps
