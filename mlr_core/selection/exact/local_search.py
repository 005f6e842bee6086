"""Local search, so that a proof that is cut short still returns a model as good as stepwise selection finds."""

from collections.abc import Iterator

import numpy as np

from mlr_core.selection.exact.records import Records
from mlr_core.selection.moves import Subset
from mlr_core.selection.problem import Problem, Scorer
from mlr_core.values import Flags

_GAIN = 1e-6


def local_search(problem: Problem, records: Records) -> Iterator[float]:
    """Descend from no term and from every term; then from the best so far, with each of its terms left out in turn."""
    for start in (problem.locked, np.ones_like(problem.locked)):
        yield from _descend(Subset(problem, start), records)
    best = None
    while best is None or records.ranking[0].score < best.score - _GAIN:
        best = records.ranking[0]
        on = problem.flags(best.terms)
        for term in np.flatnonzero(problem.removable(on)).tolist():
            subset = Subset(problem, on & ~problem.flags([term]))
            _add(subset, records.scorer, barred=problem.flags([term]))
            yield from _descend(subset, records)


def _descend(subset: Subset, records: Records) -> Iterator[float]:
    nothing = np.zeros_like(subset.on)
    subset.drop_idle()
    while True:
        records.offer(subset.node)
        yield 0.0
        if not (_remove(subset, records.scorer) or _add(subset, records.scorer, nothing)):
            return


def _remove(subset: Subset, scorer: Scorer) -> bool:
    moves = subset.removals()
    if helps := bool((gains := -moves.gains(scorer)).max(initial=0) > _GAIN):
        subset.remove(moves.terms[np.argmax(gains)])
    return helps


def _add(subset: Subset, scorer: Scorer, barred: Flags) -> bool:
    moves = subset.additions()
    gains = np.where(barred[moves.terms], 0, moves.gains(scorer))
    if helps := bool(gains.max(initial=0) > _GAIN):
        subset.add(moves.terms[np.argmax(gains)])
    return helps
