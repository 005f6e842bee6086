"""Which coefficients of one fit mean the same as those of the same name in another."""

import numpy as np
import pandas as pd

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
        changed |= [not each.parts or any(part in recoded for part, _ in each.parts) for each in model.columns]
    for alias in model.aliases:
        if alias.column in like.columns:
            changed[np.flatnonzero(alias.weights)] = True
    if not changed.any():
        return model.coefficients
    table = model.coefficients.copy()
    table[changed & table.index.isin(like.coefficients.index)] = np.nan
    return table
