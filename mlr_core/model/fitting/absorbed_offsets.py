"""What absorbed effects add to the expected target of a case, and to its leverage."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.absorbed import Absorbed
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting.matching import Matching
from mlr_core.model.fitting.solution import Solution


class OffsetCases(NamedTuple):
    """Coded cases with the part of their expected target that absorbed effects decide."""

    coded: Floats | CodedRows
    offset: Floats | float
    leverage: Floats | float
    """The variance of the offset over σ²; NaN where it is not known."""


class AbsorbedOffsets:
    """The offsets of cases under one fit's absorbed effects."""

    def __init__(self, absorbed: Absorbed, design: Design, solution: Solution) -> None:
        self._absorbed = absorbed
        self._design = design
        self._solution = solution

    @cached_property
    def matching(self) -> Matching | None:
        """How a made-up case gets its mix of levels; None if every case can have the average of them all."""
        return Matching.of(self._design, self._solution)

    def leverage(self, levels: Sequence[Positions]) -> Floats | float:
        """What the effects add to the leverage of cases at these levels or, without any, at the average effect."""
        return self._absorbed.leverage(levels) if levels else 1 / self._absorbed.total_weight

    def of_cases(self, coded: Floats | CodedRows, levels: Sequence[Positions]) -> OffsetCases:
        """The offsets at these `levels` or, without any, at the average of the levels that each case can have.

        With several absorbed columns, the leverage is known only for the average of all their levels.
        """
        absorbed = self._absorbed
        leverage = self.leverage(levels)
        if levels:
            offset = absorbed.of_column(self._design.columns[-1].parts, levels)
            return OffsetCases(coded, offset, leverage if absorbed.one_way else np.nan)
        if self.matching is None or isinstance(coded, CodedRows):
            return OffsetCases(coded, 0.0, leverage)
        matched = self.matching.of_cases(coded)
        added = matched.leverage if absorbed.one_way else np.where(matched.leverage > 0, np.nan, 0.0)
        return OffsetCases(matched.weights, matched.offset, leverage + added)

    def confounded(self, weights: Floats) -> Flags:
        """For each combination of the `encoded` columns, whether only the absorbed effects keep it from a test."""
        if self.matching is None:
            return np.zeros(len(weights), dtype=bool)
        matched = self.matching.of_cases(weights)
        broken_as_given = self._solution.broken_aliases(weights).any(axis=1)
        broken_once_matched = self._solution.broken_aliases(matched.weights).any(axis=1)
        return np.asarray(broken_as_given & ~broken_once_matched)
