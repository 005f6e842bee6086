"""What a model file stores of a fit besides its factor, and what that part would give away."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Flags
from mlr_core.data.preparing import Design
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.logistic import LogisticSolution, remember
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult


def file_fields(design: Design) -> dict[str, Any]:
    """The fields of the model file that hold what the design learned apart from the factor."""
    if design.absorbed is None:
        return {"absorbed": None}
    absorbed = design.absorbed.only([column.parts for column in design.columns])
    effects = [
        {
            "column": effect.column,
            "rows": effect.rows,
            "weights": effect.weights,
            "table": effect.table[:, :-1],
            "redundant": effect.redundant,
        }
        for effect in absorbed.effects
    ]
    return {"absorbed": {"effects": effects, "totals": absorbed.totals, "df": absorbed.df}}


def maximum_fields(fit: FitResult) -> dict[str, Any] | None:
    """What the model file holds of a fit that does not follow from its factor; None for one that does."""
    solution = fit.solution
    if not isinstance(solution, LogisticSolution):
        return None
    maximum = solution.maximum
    triangle = [row[at:].tolist() for at, row in enumerate(maximum.r)]
    fields: dict[str, Any] = {"slopes": maximum.slopes, "r": triangle, "deviance": maximum.deviance}
    if maximum.limit and solution.separation:
        fields["direction"] = maximum.limit.direction
        fields["undetermined"] = maximum.limit.undetermined.T.tolist()
        fields["separation"] = solution.separation.model_dump(mode="json", exclude_defaults=True)
    return fields


def _forgetting_others(design: Design, kept: Flags) -> Design:
    """The design with zeros for all that its `file_fields` hold about the columns that are not `kept`."""
    if design.absorbed is None:
        return design
    absorbed = design.absorbed.only([column.parts for column in design.columns])
    effects = tuple(replace(effect, table=effect.table * kept[:, None]) for effect in absorbed.effects)
    return design.but(absorbed=replace(absorbed, effects=effects, totals=absorbed.totals * kept))


def disclosure(design: Design, fewest_rows: int) -> str | None:
    """How the design's `file_fields` would give away a group of under `fewest_rows` rows; None if they would not."""
    if design.absorbed is None:
        return None
    for effect in design.absorbed.effects:
        small = int((effect.rows < fewest_rows).sum())
        if small:
            levels = f"{text.count(small, 'level')} of {text.quoted(effect.column)} with under {fewest_rows} rows"
            return f"The file would hold the means of {levels}, which give those rows away"
    return None


def without_other_terms(fit: FitResult) -> FitResult:
    """The same fit over a design and a factor that hold nothing of the terms that are off."""
    asked = [fit.candidates[name] for name in fit.asked]
    design = fit.design.only({candidate.term for candidate in asked})
    places = [fit.design.place_of[column.parts] for column in design.columns]
    # A dummy that is off keeps its column, but nothing of its rows.
    term_places = [place for candidate in asked for place in candidate.places]
    is_on = np.isin(places, [0, *term_places, places[-1]])
    whole = fit.factor
    factor = replace(whole, r=triangularise(whole.r[:, places] * is_on), shift=whole.shift[places] * is_on)
    pool = TermPool.of(_forgetting_others(design, is_on), factor, fit.choices)
    names = [name for name, candidate in pool.candidates.items() if is_on[candidate.places[0]]]
    if isinstance(fit.solution, LogisticSolution):
        remember(fit.solution, factor)
    refit = pool.classical_result_with(names)
    return pool.result_like(refit, fit.covariance) if fit.covariance.robust else refit
