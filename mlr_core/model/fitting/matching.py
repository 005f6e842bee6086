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


class MatchedCases(NamedTuple):
    """Made-up cases, each set at the mix of absorbed levels that goes with its inputs."""

    weights: Floats
    """The cases' columns, less the effects of their mix of levels."""
    offset: Floats
    """The effect of that mix on the target."""
    leverage: Floats
    """What the mix adds to the leverage of the average effect."""


@dataclass(frozen=True, eq=False)
class Matching:
    """The linear map from a made-up case to the mix of absorbed levels that goes with it."""

    solution: Solution
    mixes: Floats
    """(gaps, rank): from a case's gaps to its mix of levels, in an orthonormal basis."""
    effects: Floats
    """(rank, encoded columns + 1): the effect of each vector of that basis on each column, the target last."""

    @classmethod
    def of(cls, design: Design, solution: Solution) -> Self | None:
        """The matching for a fit; None unless it has absorbed effects and left out a column that a case could
        contradict.
        """
        absorbed = design.absorbed
        if absorbed is None or not solution.breakable_aliases:
            return None
        encoded_columns, _ = solution.encoded
        places = [absorbed.place_of[column.parts] for column in (*encoded_columns, design.columns[-1])]
        by_level = np.vstack([(effect.table[places, :-1] * np.sqrt(effect.weights)).T for effect in absorbed.effects])
        sizes = absorbed.totals[places[:-1]] @ np.abs(solution.relations)
        sizes[sizes == 0] = 1
        basis, singular_values, directions = np.linalg.svd(
            by_level[:, :-1] @ solution.relations / sizes, full_matrices=False
        )
        kept = singular_values > NEGLIGIBLE_SHARE
        mixes = directions[kept].T / singular_values[kept] / sizes[:, None]
        return cls(solution, mixes, effects=basis[:, kept].T @ by_level)

    def of_cases(self, weights: Floats) -> MatchedCases:
        """Match the cases in `weights`, which has a row for each over the columns that the solution has `encoded`."""
        gaps = np.where(self.solution.broken_aliases(weights), weights @ self.solution.relations, 0.0)
        mixes = gaps @ self.mixes
        effects = mixes @ self.effects
        return MatchedCases(weights - effects[:, :-1], effects[:, -1], np.square(mixes).sum(axis=1))
