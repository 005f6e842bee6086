"""The combinations of levels that no row has, found from the factor.

A column's sum is in the factor's first row, and the sum of a product of dummies counts the rows of a cell. A reference
level has no dummy, so its count is that of all levels together less those of the others.
"""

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
    """The empty cells of each interaction that lost a column because some of its levels never meet."""
    by_term = {}
    for name in dict.fromkeys(alias.term for alias in solution.aliases):
        categories = [part for part in candidates[name].term.parts if design.coding_of[part.base].levels]
        if len(categories) < 2:
            continue
        cells = _cells_without_rows(categories, design, factor)
        if cells:
            by_term[name] = cells
    return by_term


def _cells_without_rows(categories: list[Variable], design: Design, factor: Factor) -> list[Cell]:
    """The combinations of these categories' levels that no row has."""
    codings = [design.coding_of[category] for category in categories]
    sums = factor.r[0, 0] * (factor.r[0] + factor.r[0, 0] * factor.shift)
    sum_of = {frozenset(column.parts): total for column, total in zip(design.columns, sums.tolist(), strict=True)}
    combinations = product(*(coding.levels for coding in codings))
    cells = [frozenset(zip(categories, levels, strict=True)) for levels in combinations]
    references = {(coding.variable, coding.reference) for coding in codings}
    shape = [len(coding.levels) for coding in codings]
    # At first a reference level stands for "any level". The other levels are then taken off it, axis by axis.
    counts = np.reshape([sum_of.get(cell - references, np.nan) for cell in cells], shape)
    for axis, coding in enumerate(codings):
        by_level = np.moveaxis(counts, axis, 0)
        reference = coding.levels.index(str(coding.reference))
        by_level[reference] -= by_level.sum(axis=0) - by_level[reference]
    return [cells[place] for place in np.flatnonzero(np.abs(counts) <= _EMPTY_SHARE * sums[0])]
