"""With dependent columns, several subsets are the same model. This picks the one that is shown."""

from dataclasses import replace

import numpy as np

from mlr_core.fitting.solution import RANK_TOLERANCE
from mlr_core.selection.exact.records import Record
from mlr_core.selection.moves import Subset
from mlr_core.selection.problem import Problem, squares


def earliest_equal(problem: Problem, record: Record) -> Record:
    """The same fit from the earliest terms, with none that adds nothing."""
    on = problem.flags(record.terms)
    inside = squares(problem.leftover(on)[0]) <= RANK_TOLERANCE**2
    spanned = on | np.array([inside[group].all() for group in problem.groups], dtype=bool)
    subset = Subset(problem, spanned & ~(problem.needs @ ~spanned))
    subset.drop_idle()
    return replace(record, terms=tuple(np.flatnonzero(subset.on).tolist()))
