"""How much each predictor of a model repeats the others: variance inflation and partial correlations."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlr_core.choices.expressions import Call
from mlr_core.model.fitting.dependencies import Dependencies
from mlr_core.model.fitting.inflation import vif_per_column
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.solver import Solver

_MIN_PARTIAL_CORRELATION = 0.25
_MOST_PARTNERS = 3


@dataclass(frozen=True, eq=False)
class Overlap:
    """The model's predictors without their powers and interactions, which overlap their parts by design.

    Terms made from one column of the data, such as x and log(x), count as one predictor.
    """

    _solution: Solution
    """Least squares with the predictors as its terms."""
    terms: dict[str, list[str]]
    """Each predictor's terms."""
    dependencies: Dependencies
    """The columns that follow exactly from other predictors."""

    @classmethod
    def of(cls, solver: Solver, asked: Iterable[str]) -> "Overlap":
        """The overlap among those of the `asked` terms that are neither powers nor interactions."""
        simple = [name for name in asked if not solver.candidates[name].needs]
        simple = [name for name in simple if not _is_written_out_product(solver, name, simple)]
        # The target's past holds all that the other terms explain of it, so it too overlaps them by design.
        own_past = set(solver.design.target_lags)
        simple = [name for name in simple if own_past.isdisjoint(solver.candidates[name].term.columns)]
        if not solver.intercept and solver.spanning_category(simple):
            # The dummies add up to an intercept, and distance from zero is no overlap.
            solver = solver.with_intercept()
        solution = solver.solve(simple)
        by_column: dict[str, list[str]] = {}
        for name in solution.places:
            by_column.setdefault(solver.candidates[name].term.columns[0], []).append(name)
        terms = {names[0] if len(names) == 1 else column: names for column, names in by_column.items()}
        predictor = {name: label for label, names in terms.items() for name in names}
        solution = replace(solution, owners=tuple(predictor.get(name, "") for name in solution.owners))
        return cls(solution, terms, Dependencies(solution, solver.design, solver.factor, solver.candidates))

    @property
    def centred(self) -> bool:
        """Whether the inflation is measured about the columns' means, as is usual, or about zero."""
        return self._solution.centred

    def inflation(self) -> "pd.Series[float]":
        """GVIF^(1/df) by predictor, the largest first."""
        values = {name: vif_per_column(name, self._solution) for name in self._solution.places}
        return pd.Series(values, dtype=float).sort_values(ascending=False, kind="stable")

    def partners(self, name: str) -> list[str]:
        """The predictors that this one overlaps, by partial correlation, the closest first."""
        places = self._solution.places
        inverse = self._solution.r_inverse
        directions = inverse / np.linalg.norm(inverse, axis=1)[:, None]
        partial = np.abs(directions[places[name]] @ directions.T).max(axis=0)
        closeness = {other: partial[other_places].max() for other, other_places in places.items() if other != name}
        ranked = sorted(closeness, key=lambda other: -closeness[other])[:_MOST_PARTNERS]
        return ranked[:1] + [other for other in ranked[1:] if closeness[other] >= _MIN_PARTIAL_CORRELATION]


def _is_written_out_product(solver: Solver, name: str, terms: Iterable[str]) -> bool:
    """Whether a term such as I(a * b) is an interaction in all but name, as its columns have terms of their own."""
    variable, *others = solver.candidates[name].term.parts
    if others or not (isinstance(variable.calculation, Call) and variable.calculation.function == "*"):
        return False
    columns = set(solver.design.raw_columns(variable.column))
    alone = {solver.candidates[other].term.columns[0] for other in terms}
    return len(columns) > 1 and columns <= alone
