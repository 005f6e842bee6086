"""What a model file stores of a fit besides its factor, and what that part would give away."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Flags
from mlr_core.data.preparing import Design
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult


def file_fields(design: Design) -> dict[str, Any]:
    """The fields of the model file that hold what the design learned apart from the factor."""
    if design.absorbed is None:
        return {"absorbed": None}
    own = design.absorbed.only([column.parts for column in design.columns])
    effects = [
        {
            "column": effect.column,
            "rows": effect.rows,
            "weights": effect.weights,
            "table": effect.table[:, :-1],
            "redundant": effect.redundant,
        }
        for effect in own.effects
    ]
    return {"absorbed": {"effects": effects, "totals": own.totals, "df": own.df}}


def _forgetting_others(design: Design, kept: Flags) -> Design:
    """The design with zeros for all that those fields hold about the columns that are not `kept`."""
    if design.absorbed is None:
        return design
    own = design.absorbed.only([column.parts for column in design.columns])
    effects = tuple(replace(effect, table=effect.table * kept[:, None]) for effect in own.effects)
    return design.but(absorbed=replace(own, effects=effects, totals=own.totals * kept))


def disclosure(design: Design, fewest_rows: int) -> str | None:
    """How those fields would give away a group of under `fewest_rows` rows; None if they would not."""
    if design.absorbed is None:
        return None
    for effect in design.absorbed.effects:
        if small := int((effect.rows < fewest_rows).sum()):
            levels = f"{text.count(small, 'level')} of {text.quoted(effect.column)} with under {fewest_rows} rows"
            return f"The file would hold the means of {levels}, which give those rows away"
    return None


def without_other_terms(fit: FitResult) -> FitResult:
    """The same fit over a design and a factor that hold nothing of the terms that are off."""
    asked = [fit.candidates[name] for name in fit.asked]
    design = fit.design.only({each.term for each in asked})
    places = [fit.design.place_of[column.parts] for column in design.columns]
    # A dummy that is off keeps its column, but nothing of its rows.
    on = np.isin(places, [0, *(place for each in asked for place in each.places), places[-1]])
    whole = fit.factor
    factor = replace(whole, r=triangularise(whole.r[:, places] * on), shift=whole.shift[places] * on)
    pool = TermPool.of(_forgetting_others(design, on), factor, fit.choices)
    lean = pool.classical_result_with([name for name, each in pool.candidates.items() if on[each.places[0]]])
    return pool.result_like(lean, fit.covariance) if fit.covariance.robust else lean
