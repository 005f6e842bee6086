"""Where the data lies. A row can be inside every column's range and still be unlike any row that was seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.fitting.saved import MaxLeverage
from mlr_core.fitting.solution import Solution
from mlr_core.fitting.solver import Solver
from mlr_core.preparing import Column, Design, Encoder, Prepared, RowRules
from mlr_core.preparing.encoding import count_of
from mlr_core.values import At, Flags, Floats, Positions

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Region:
    design: Design
    solutions: tuple[Solution, Solution]
    """In the order of `MaxLeverage`, each with an intercept, so that distance is from the centre of the data."""

    @classmethod
    def of(cls, solver: Solver, terms: Iterable[str]) -> "Region":
        centred, names, coding_of = solver.with_intercept(), list(terms), solver.design.coding_of
        parts_of = {name: solver.candidates[name].term.parts for name in names}
        numbers = [name for name in names if not any(coding_of[part.base].levels for part in parts_of[name])]
        whole = centred.solve(names)
        return cls(solver.design, (whole, whole if numbers == names else centred.solve(numbers)))

    def reach_in(self, prepared: Prepared) -> MaxLeverage:
        """A pass over the rows."""
        return MaxLeverage(
            *np.max(list(prepared.source.map(partial(self._reach_in_block, prepared.rules))), axis=0).tolist()
        )

    def _reach_in_block(self, rules: RowRules, block: pd.DataFrame) -> list[float]:
        at = rules.used(block)
        largest = {each: self._leverage(each, block, at).max(initial=0) for each in set(self.solutions)}
        return [largest[each] for each in self.solutions]

    def outside(
        self, block: pd.DataFrame, at: Positions, reach: MaxLeverage
    ) -> Iterator[tuple[Positions, list[list[str]]]]:
        """The rows that lie beyond the reach, and for each the two inputs that do most to put it there."""
        for solution, bound in dict(zip(self.solutions, reach, strict=True)).items():
            beyond = self._leverage(solution, block, at) > bound * (1 + _ROUNDING)
            if len(solution.columns) > solution.intercept and beyond.any():
                yield at[beyond], self._culprits(solution, block, at[beyond])
                at = at[~beyond]

    def beyond(self, coded: Callable[[Sequence[Column], Floats], Floats], reach: MaxLeverage) -> Flags:
        """Which made-up cases lie beyond the reach. `coded` gives some of their columns, less a shift."""
        flags = [
            np.square(coded(solution.columns, solution.shift) @ solution.r_inverse).sum(axis=1)
            > bound * (1 + _ROUNDING)
            for solution, bound in dict(zip(self.solutions, reach, strict=True)).items()
        ]
        return np.asarray(np.any(flags, axis=0))

    def _leverage(self, solution: Solution, block: pd.DataFrame, at: At) -> Floats:
        leverage = np.empty(count_of(at, len(block)))
        encoder = Encoder(self.design, block, solution.columns, self.design.levels_in(block))
        for place, piece in encoder.coded_pieces(at, solution.shift):
            leverage[place] = piece.squares(solution.norm(encoder.layout))
        return leverage

    def _culprits(self, solution: Solution, block: pd.DataFrame, at: Positions) -> list[list[str]]:
        """Splits the squared Mahalanobis distance among the columns, and adds it up by input."""
        first = int(solution.intercept)
        used = [{part.column for part, _ in column.parts} for column in solution.columns[first:]]
        inputs = [column for column in self.design.input_of if any(column in names for names in used)]
        belongs = np.array([[(name in names) / len(names) for name in inputs] for names in used])
        means, whitener = solution.shift + first * solution.r[0] / solution.r[0, 0], solution.r_inverse[first:, first:]
        culprits: list[list[str]] = []
        for _, piece in Encoder(self.design, block, solution.columns[first:], self.design.levels_in(block)).pieces(
            at, means[first:]
        ):
            shares = (piece * (piece @ whitener @ whitener.T)) @ belongs
            culprits += np.array(inputs, dtype=object)[np.sort(np.argsort(-shares, axis=1)[:, :2])].tolist()
        return culprits
