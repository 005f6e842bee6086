"""Screening: each term is judged by its own correlation with the target, whatever the others say."""

import math

import numpy as np

from mlr_core import text
from mlr_core.notes import Note
from mlr_core.selection.change import correlation
from mlr_core.selection.result import SearchStep, Selection
from mlr_core.selection.space import SearchSpace

_ONE_AT_A_TIME = Note(
    "Screening looks at one term at a time: it keeps terms that repeat each other, "
    "and drops those that matter only beside another.",
    code="screening",
)


def screen(space: SearchSpace) -> Selection:
    problem, threshold = space.problem, space.search.threshold
    strength = np.array([abs(correlation(space.fitter, name)) for name in space.names])
    on, steps = space.everything.copy(), []
    while (weak := np.flatnonzero(problem.removable(on) & (strength < threshold))).size:
        term = weak[np.argmin(strength[weak])]
        on[term] = False
        symbol = "|r|" if len(space.fitter.candidates[space.names[term]].places) == 1 else "multiple r"
        reason = f"{symbol} = {text.fixed(strength[term])} < {text.number(threshold)}"
        steps.append(SearchStep("remove", space.names[term], math.nan, reason, space.named(on)))
    ending = f"Stopped: no term that may leave is correlated less than {text.number(threshold)} with the target."
    return Selection(space.search, space.fitter, tuple(space.names), tuple(steps), ending, (_ONE_AT_A_TIME,))
