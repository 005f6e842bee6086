"""What can be compared between two fits: which coefficients mean the same, and whether one fit contains the other."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from mlr_core.data.preparing import ONES, DesignColumn
from mlr_core.model.fitting.result import FitResult


def comparable_coefficients(model: FitResult, like: FitResult) -> pd.DataFrame:
    """The model's coefficients, with NaN for each that has the name of one in `like` but means something else.

    That is so against another reference level, and where it stands in for a column that these rows cannot estimate.
    """
    references = {coding.variable: coding.reference for coding in model.design.codings}
    recoded = {
        coding.variable
        for coding in like.own_design.codings
        if references.get(coding.variable, coding.reference) != coding.reference
    }
    changed = np.zeros(len(model.columns), dtype=bool)
    if recoded:
        for place, column in enumerate(model.columns):
            is_intercept = not column.parts
            changed[place] = is_intercept or any(part in recoded for part, _ in column.parts)
    for alias in model.aliases:
        if alias.column in like.columns:
            changed[np.flatnonzero(alias.weights)] = True
    if not changed.any():
        return model.coefficients
    table = model.coefficients.copy()
    table[changed & table.index.isin(like.coefficients.index)] = np.nan
    return table


def products(columns: Iterable[DesignColumn]) -> set[Hashable]:
    """The set of these columns, each known by its parts in any order, so that `x:m` equals `m:x`."""
    return {frozenset(column.parts) for column in columns}


def nested_by_design(smaller: FitResult, larger: FitResult) -> bool | None:
    """Whether one fit is nested in the other, where their columns cannot show it; None where they can.

    Columns with different effects taken out of them do not compare, so such fits go by the terms that they name.
    """
    absorbed_by_smaller = _absorbed_columns(smaller)
    absorbed_by_larger = _absorbed_columns(larger)
    if absorbed_by_smaller == absorbed_by_larger:
        return None
    columns = products([ONES, *larger.columns, *(alias.column for alias in larger.aliases)])
    same_meaning = set(smaller.own_design.computed) <= set(larger.design.computed)
    return absorbed_by_smaller < absorbed_by_larger and same_meaning and products(smaller.columns) <= columns


def why_no_wald_test(smaller: FitResult, larger: FitResult) -> str:
    """Why what the larger fit adds is more than coefficients that can be tested; '' if it is just those."""
    return "" if _absorbed_columns(smaller) == _absorbed_columns(larger) else "absorbed effects have no robust test"


def _absorbed_columns(fit: FitResult) -> set[str]:
    return set(fit.choices.preparing.absorb)
