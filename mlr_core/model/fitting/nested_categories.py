"""Categories that lie within others, as brands do within types, found from the factor.

The cross products of two categories' dummies count the rows in each pair of their levels.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Coding
from mlr_core.model.fitting.result import FitResult

_EMPTY_SHARE = 1e-11


class Nesting(NamedTuple):
    """A category each of whose levels occurs with only one level of another."""

    inner: Variable
    outer: Variable
    outer_level: dict[str, str]
    """By level of the inner category, the level of the outer one that holds it."""


def nestings(fit: FitResult) -> list[Nesting]:
    """Every pair of the model's categories of which one lies within the other.

    Of two that name the same groups, the later is the inner one. Absorbed effects hide the counts, so none is found.
    """
    if not fit.aliases or fit.design.absorbed:
        return []
    alone = (fit.candidates[name].term.parts for name in fit.asked)
    codings = (fit.design.coding_of[parts[0].base] for parts in dict.fromkeys(alone) if len(parts) == 1)
    categories = sorted((coding for coding in codings if len(coding.levels) > 1), key=lambda each: len(each.levels))
    dummies = {coding.variable: _all_dummies(fit, coding) for coding in categories}
    least = _EMPTY_SHARE * fit.factor.r[0, 0] ** 2
    found = []
    for outer, inner in combinations(categories, 2):
        meet = dummies[inner.variable].T @ dummies[outer.variable] > least
        if (meet.sum(axis=1) == 1).all():
            holders = (outer.levels[place] for place in meet.argmax(axis=1))
            found.append(Nesting(inner.variable, outer.variable, dict(zip(inner.levels, holders, strict=True))))
    return found


def _all_dummies(fit: FitResult, coding: Coding) -> Floats:
    """The factor's unshifted column for each level's dummy. The reference's is the ones less all the others."""
    r, shift = fit.factor.r, fit.factor.shift
    places = [fit.design.place_of[(part,)] for part in fit.design.parts_of(coding.variable)]
    others = r[:, places] + np.outer(r[:, 0], shift[places])
    return np.insert(others, coding.levels.index(str(coding.reference)), r[:, 0] - others.sum(axis=1), axis=1)
