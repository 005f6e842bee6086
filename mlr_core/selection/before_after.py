"""Coefficients before and after a change to the rows, the terms or the errors."""

import numpy as np
import pandas as pd

from mlr_core.fitting import FitResult


def coefficient_changes(before: FitResult, after: FitResult) -> pd.DataFrame:
    """By coefficient: estimate_before, estimate_after, the same for se and p, and `moved`, in standard errors before.

    Where the target's scale changed, only the two p-values compare, and only they are given.
    """
    old, new = before.coefficients, comparable_coefficients(after, like=before)
    same_scale = before.target == after.target
    columns: dict[str, pd.Series] = {}
    for figure in ("estimate", "se", "p") if same_scale else ("p",):
        columns |= {f"{figure}_before": old[figure], f"{figure}_after": new[figure]}
    if same_scale:
        columns["moved"] = (new.estimate - old.estimate) / old.se
    return pd.DataFrame(columns, index=old.index.union(new.index, sort=False))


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
