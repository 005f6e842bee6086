"""Averaging over categories that lie within others: equally over the outer levels, and within each over the inner."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Positions
from mlr_core.model.fitting.nested_categories import Nesting


class NestedLevels:
    """Which levels of a model's nested categories go together."""

    def __init__(self, nestings: Sequence[Nesting]) -> None:
        self.holders: dict[str, dict[str, dict[str, str]]] = {}
        """By inner category and then by each outer one, the outer level of every inner level."""
        for nesting in nestings:
            self.holders.setdefault(nesting.inner.name, {})[nesting.outer.name] = nesting.outer_level
        self.names = {*self.holders, *(outer for outers in self.holders.values() for outer in outers)}
        """The categories that lie within another, or hold one."""

    def go_together(self, levels: Mapping[str, Any]) -> bool:
        """Whether a row can have all these levels, by category. Other inputs among them are ignored."""
        return all(
            outer_level[levels[inner]] == levels[outer]
            for inner in levels
            for outer, outer_level in self.holders.get(inner, {}).items()
            if outer in levels
        )

    def spread(
        self, cells: pd.DataFrame, needed: Collection[str], levels_of: Mapping[str, Sequence[Any]]
    ) -> tuple[pd.DataFrame, Positions, Floats]:
        """Spread each cell over the levels of the `needed` categories that it leaves open.

        Returns the combinations of levels, the cell that each belongs to, and its share of that cell.
        """
        cases = cells.copy()
        for inner in cells:
            for outer, outer_level in self.holders.get(str(inner), {}).items():
                if outer not in cases:
                    cases[outer] = cases[inner].map(outer_level)
        cell = np.arange(len(cases))
        share = np.ones(len(cases))
        wanted = {*needed, *(outer for name in needed for outer in self.holders.get(name, {}))}
        outermost_first = sorted(wanted - set(cases), key=lambda name: (len(self.holders.get(name, {})), name))
        for name in outermost_first:
            levels = pd.Series(levels_of[name])
            fits = np.ones((len(cases), len(levels)), dtype=bool)
            for outer, outer_level in self.holders.get(name, {}).items():
                fits &= cases[outer].to_numpy()[:, None] == levels.map(outer_level).to_numpy()
            # Outer levels that never meet hold no inner one. Any will do then, as the case cannot be estimated.
            fits[~fits.any(axis=1), 0] = True
            case, level = np.nonzero(fits)
            cases = cases.take(case).reset_index(drop=True)
            cases[name] = levels.to_numpy()[level]
            cell, share = cell[case], (share / fits.sum(axis=1))[case]
        return cases, cell, share
