"""The absorbed effect of a made-up case, where the effects swallow a part of an interaction.

A made-up case has no firm, so it gets the average effect. But if the firms decide who is treated, no treated case has
the average firm. It gets the average over the treated firms instead, as `emmeans` does for nested factors.

In general, each column that was left out is a combination of the kept columns and the effects. A case's `gaps` say
how far the kept columns alone miss it. The levels are then mixed in the way nearest to their share of the rows that
closes those gaps: the least-norm solution, by a pseudo-inverse.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.data.preparing import Design
from mlr_core.model.fitting.solution import NEGLIGIBLE_SHARE, Solution


class Matched(NamedTuple):
    weights: Floats
    """The cases' columns, less the effects of their mix of levels."""
    offset: Floats
    """The effect of that mix on the target."""
    leverage: Floats
    """What the mix adds to the leverage of the average effect."""


@dataclass(frozen=True, eq=False)
class Matching:
    solution: Solution
    mixes: Floats
    """(gaps, rank): from a case's gaps to its mix of levels, in an orthonormal basis."""
    effects: Floats
    """(rank, encoded columns + 1): the effect of each vector of that basis on each column, the target last."""

    @classmethod
    def of(cls, design: Design, solution: Solution) -> Self | None:
        """None unless there are absorbed effects, and a column was left out that a case could contradict."""
        if (absorbed := design.absorbed) is None or not solution.open_aliases:
            return None
        places = [absorbed.place_of[column.parts] for column in (*solution.encoded[0], design.columns[-1])]
        by_level = np.vstack([(each.table[places, :-1] * np.sqrt(each.weights)).T for each in absorbed.effects])
        sizes = absorbed.totals[places[:-1]] @ np.abs(solution.relations)
        sizes[sizes == 0] = 1
        basis, lengths, directions = np.linalg.svd(by_level[:, :-1] @ solution.relations / sizes, full_matrices=False)
        kept = lengths > NEGLIGIBLE_SHARE
        return cls(solution, directions[kept].T / lengths[kept] / sizes[:, None], basis[:, kept].T @ by_level)

    def of_cases(self, weights: Floats) -> Matched:
        """`weights` has a row for each case, over the columns that the solution has `encoded`."""
        gaps = np.where(self.solution.broken_aliases(weights), weights @ self.solution.relations, 0.0)
        mixes = gaps @ self.mixes
        effects = mixes @ self.effects
        return Matched(weights - effects[:, :-1], effects[:, -1], np.square(mixes).sum(axis=1))
