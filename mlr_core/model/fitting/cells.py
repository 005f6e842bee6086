"""The combinations of levels that no row has, found from the factor."""

from itertools import product

import numpy as np

from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Design
from mlr_core.model.fitting.factor import Factor
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.terms import Candidates

Cell = frozenset[tuple[Variable, str | None]]
_EMPTY_SHARE = 1e-11


def empty_cells(design: Design, factor: Factor, candidates: Candidates, solution: Solution) -> dict[str, list[Cell]]:
    """By term, for the interactions that lost a column because some of their levels never meet."""
    found = {}
    for name in dict.fromkeys(alias.term for alias in solution.aliases):
        categories = [part for part in candidates[name].term.parts if design.coding_of[part.base].levels]
        if len(categories) > 1 and (cells := _empty(categories, design, factor)):
            found[name] = cells
    return found


def _empty(categories: list[Variable], design: Design, factor: Factor) -> list[Cell]:
    """The dummies' sums count the rows of each cell, with a reference level standing for "any level"."""
    codings = [design.coding_of[each] for each in categories]
    sums = factor.r[0, 0] * (factor.r[0] + factor.r[0, 0] * factor.shift)
    sum_of = dict(zip((frozenset(column.parts) for column in design.columns), sums.tolist(), strict=True))
    cells = [frozenset(zip(categories, levels, strict=True)) for levels in product(*(each.levels for each in codings))]
    references = {(each.variable, each.reference) for each in codings}
    counts = np.reshape([sum_of.get(cell - references, np.nan) for cell in cells], [len(c.levels) for c in codings])
    for axis, coding in enumerate(codings):
        by_level = np.moveaxis(counts, axis, 0)
        at = coding.levels.index(str(coding.reference))
        by_level[at] -= by_level.sum(axis=0) - by_level[at]
    return [cells[at] for at in np.flatnonzero(np.abs(counts) <= _EMPTY_SHARE * sums[0])]
