"""Multicollinearity: how much does each predictor repeat the others? It needs no rows."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.model.checks.result import Check, Test, Verdict
from mlr_core.model.fitting import FitResult, Solution
from mlr_core.model.fitting.inference import vif_per_column
from mlr_core.model.fitting.solution import Alias

WARN, FAIL = 5.0, 10.0
"""Of GVIF^(1/df), which for one column is the VIF."""
VIF_METHOD = (
    "VIF is among the predictors, without the powers and interactions that overlap their parts by design; "
    "for a category it is GVIF^(1/df)."
)
_PARTNER = 0.25
_MOST_PARTNERS = 3


@dataclass(frozen=True, eq=False)
class Overlap:
    """The model's predictors without their powers and interactions, which overlap their parts by design.

    Terms made from one column of the data, such as x and log(x), count as one predictor.
    """

    solution: Solution
    """With the predictors as its terms."""
    terms: dict[str, list[str]]
    """Each predictor's terms."""

    @classmethod
    def of(cls, model: FitResult) -> "Overlap":
        solver = model.solver
        simple = [name for name in model.asked if not solver.candidates[name].needs]
        if not solver.intercept and solver.spanning_category(simple):
            # The dummies add up to an intercept, and distance from zero is no overlap.
            solver = solver.with_intercept()
        solution = solver.solve(simple)
        by_column: dict[str, list[str]] = {}
        for name in solution.places:
            by_column.setdefault(solver.candidates[name].term.columns[0], []).append(name)
        terms = {names[0] if len(names) == 1 else column: names for column, names in by_column.items()}
        predictor = {name: label for label, names in terms.items() for name in names}
        return cls(replace(solution, owners=tuple(predictor.get(name, "") for name in solution.owners)), terms)

    def inflation(self) -> "pd.Series[float]":
        """GVIF^(1/df) by predictor, the largest first."""
        places = self.solution.places
        values = {name: vif_per_column(name, self.solution) for name in places}
        return pd.Series(values, dtype=float).sort_values(ascending=False, kind="stable")

    def partners(self, name: str) -> list[str]:
        """The predictors that this one overlaps, by partial correlation, the closest first."""
        places, inverse = self.solution.places, self.solution.r_inverse
        directions = inverse / np.linalg.norm(inverse, axis=1)[:, None]
        partial = np.abs(directions[places[name]] @ directions.T).max(axis=0)
        closeness = {other: partial[its].max() for other, its in places.items() if other != name}
        ranked = sorted(closeness, key=lambda other: -closeness[other])[:_MOST_PARTNERS]
        return ranked[:1] + [other for other in ranked[1:] if closeness[other] >= _PARTNER]


def vif_by_term(model: FitResult) -> "pd.Series[float]":
    """The figure that the check on multicollinearity judges. NaN for a power or an interaction."""
    overlap = Overlap.of(model)
    figures = {term: vif for name, vif in overlap.inflation().items() for term in overlap.terms[str(name)]}
    return pd.Series(figures, index=model.terms, dtype=float)


def condition_number(solution: Solution) -> float:
    """Of the model's columns scaled to one length, and centred if there is an intercept."""
    columns = solution.r[solution.intercept :, solution.intercept :]
    return float(np.linalg.cond(columns / np.linalg.norm(columns, axis=0))) if columns.size else math.nan


def check(model: FitResult) -> Check:
    overlap = Overlap.of(model)
    inflation = overlap.inflation()
    worst = float(inflation.iloc[0]) if len(inflation) else math.nan
    tests = (
        Test("largest_vif", "Largest inflation", "GVIF^(1/df)", worst),
        Test("condition_number", "Condition number", "κ", condition_number(model.solution)),
    )
    repeats = [alias for alias in overlap.solution.aliases if alias.weights[overlap.solution.intercept :].any()]
    if whole := [alias for alias in repeats if alias.term not in model.places]:
        terms = tuple(dict.fromkeys(alias.term for alias in whole))
        return Check("collinearity", "fail", _repeated(whole[0], overlap.solution), tests, terms)
    if worst >= WARN:
        name = str(inflation.index[0])
        partners = overlap.partners(name)
        verdict: Verdict = "fail" if worst >= FAIL else "warn"
        involved = [name, *(other for other in partners if inflation[other] >= WARN / 2)]
        terms = tuple(term for each in involved for term in overlap.terms[each])
        return Check("collinearity", verdict, _overlapping(name, partners, inflation, overlap.solution), tests, terms)
    if repeats:
        return Check("collinearity", "warn", _repeated(repeats[0], overlap.solution), tests, (repeats[0].term,))
    if len(inflation) < 2:
        message = f"With {'one predictor' if len(inflation) else 'no predictors'} there is nothing to overlap"
    else:
        message = f"Each predictor brings enough of its own (largest VIF {text.fixed(worst, 1)})"
    if any(model.candidates[name].needs for name in model.terms):
        message += "; powers and interactions overlap their parts by design, which does no harm"
    return Check("collinearity", "ok", f"{message}.", tests)


def _repeated(alias: Alias, solution: Solution) -> str:
    sources = dict.fromkeys(filter(None, (solution.owners[place] for place in np.flatnonzero(alias.weights))))
    return (
        f"{text.quoted(alias.column.name)} follows exactly from {text.names(sources, most=3)}, so it was left out: "
        "its effect cannot be told apart and is mixed into the other coefficients."
    )


def _overlapping(name: str, partners: list[str], inflation: "pd.Series[float]", solution: Solution) -> str:
    vif, others = inflation[name], int((inflation >= WARN).sum()) - 1
    detail = f"{'VIF' if solution.centred else 'uncentred VIF'} {text.number(vif, 3)}"
    if others > len(partners):
        detail += f"; {others} more are above {WARN:g}"
    return (
        f"{text.quoted(name)} overlaps {text.names(partners)} ({detail}), which makes its standard error "
        f"{text.number(math.sqrt(vif), 2)} times as large: predictions hold, but their separate effects are uncertain."
    )
