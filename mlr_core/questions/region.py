"""Where the data lies. A row can be inside every column's range and still be unlike any row that was seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.data.preparing import Design, Encoder, Prepared, RowRules
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting.saved import MaxLeverage
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.solver import Solver
from mlr_core.questions.cases import Cases

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Region:
    solutions: tuple[Solution, Solution]
    """In the order of `MaxLeverage`, each with an intercept, so that distance is from the centre of the data."""
    max_leverage: MaxLeverage | None = None
    """How far out the rows in use go, if that is known."""

    @classmethod
    def of(cls, solver: Solver, terms: Iterable[str], rows: Prepared | MaxLeverage | None) -> "Region":
        """From a pass over the `rows`, or from what a model file says of them."""
        centred, names, coding_of = solver.with_intercept(), list(terms), solver.design.coding_of
        parts_of = {name: solver.candidates[name].term.parts for name in names}
        numbers = [name for name in names if not any(coding_of[part.base].levels for part in parts_of[name])]
        whole = centred.solve(names)
        solutions = (whole, whole if numbers == names else centred.solve(numbers))
        if not isinstance(rows, Prepared):
            return cls(solutions, rows)
        by_block = rows.source.map(partial(_max_leverage, solver.design, solutions, rows.rules))
        return cls(solutions, MaxLeverage(*np.max(list(by_block), axis=0).tolist()))

    @property
    def limits(self) -> dict[Solution, float]:
        """Each measure of distance that is known, and the furthest that a row goes by it."""
        pairs = zip(self.solutions, self.max_leverage or (), strict=False)
        return {solution: bound for solution, bound in pairs if len(solution.columns) > solution.intercept}

    def beyond(self, cases: Cases) -> Iterator[tuple[Solution, Flags]]:
        """By each measure, the cases that lie further out than any row."""
        for solution, bound in self.limits.items():
            flags = np.zeros(cases.count, dtype=bool)
            for place, piece in cases.pieces(solution.columns, solution.shift):
                flags[place] = _leverage(solution, piece) > bound * (1 + _ROUNDING)
            yield solution, flags


def _max_leverage(design: Design, solutions: Sequence[Solution], rules: RowRules, block: pd.DataFrame) -> list[float]:
    used, largest = rules.used(block), {}
    for each in set(solutions):
        pieces = Encoder(design, block, each.columns, design.levels_in(block)).coded_pieces(used, each.shift)
        largest[each] = max((float(_leverage(each, piece).max()) for _, piece in pieces), default=0.0)
    return [largest[each] for each in solutions]


def _leverage(solution: Solution, coded: Floats | CodedRows) -> Floats:
    if isinstance(coded, CodedRows):
        return coded.squares(solution.norm(coded.layout))
    return np.asarray(np.square(coded @ solution.r_inverse).sum(axis=1))


def furthest_inputs(solution: Solution, cases: Cases, at: Positions) -> list[list[str]]:
    """For each of these cases, the two inputs with the largest shares of its squared Mahalanobis distance."""
    first = int(solution.intercept)
    used = [{part.column for part, _ in column.parts} for column in solution.columns[first:]]
    modelled = set().union(*used)
    inputs = [column for column in cases.fit.design.input_of if column in modelled]
    belongs = np.array([[(name in names) / len(names) for name in inputs] for names in used])
    means, whitener = solution.shift + first * solution.r[0] / solution.r[0, 0], solution.r_inverse[first:, first:]
    found: list[list[str]] = []
    for _, piece in cases.encoder(solution.columns[first:]).pieces(at, means[first:]):
        shares = (piece * (piece @ whitener @ whitener.T)) @ belongs
        found += np.array(inputs, dtype=object)[np.sort(np.argsort(-shares, axis=1)[:, :2])].tolist()
    return found
