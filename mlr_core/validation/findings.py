"""What a model says of each term, in a form that can be set beside another model's."""

import numpy as np
import pandas as pd

from mlr_core.fitting.distributions import f_log_p
from mlr_core.model import Model
from mlr_core.preparing import Column


def significant_terms(model: Model) -> list[str]:
    tests = [model.term_test(name) for name in model.terms]
    log_p = f_log_p([test.f for test in tests], [test.df for test in tests], model.covariance.df)
    return [name for name, p in zip(model.terms, np.exp(log_p), strict=True) if p < model.options.alpha]


def findings(model: Model, like: Model | None = None) -> pd.DataFrame:
    """By name: term, whole, estimate, low, high, p. The rows are those of the model `like`, by default its own.

    A term of several columns has a row for its test, then one for each coefficient; `whole` marks the rows that speak
    for a whole term. A coefficient that does not mean what it means in `like` is NaN.
    """
    like = like or model
    numbers = dict(zip(model.columns, model.coefficients[["estimate", "low", "high", "p"]].values, strict=True))
    for column in _changed_meaning(model, like):
        del numbers[column]
    rows = {}
    for term, places in like.places.items():
        if len(places) > 1:
            rows[term] = [term, True, np.nan, np.nan, np.nan, model.term_tests.p.get(term, np.nan)]
        for column in (like.columns[place] for place in places):
            rows[column.name] = [term, len(places) == 1, *numbers.get(column, [np.nan] * 4)]
    columns = ["term", "whole", "estimate", "low", "high", "p"]
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="name", dtype=str), columns=columns)
    return table.astype({"whole": bool} | dict.fromkeys(columns[2:], float))


def _changed_meaning(model: Model, like: Model) -> set[Column]:
    """Columns that have another reference level, or that stand in for a column which these rows cannot estimate."""
    columns, codings = model.columns, like.design.coding_of
    moved = {each.variable for each in model.design.codings if each.reference != codings[each.variable].reference}
    changed = {column for column in columns if any(variable in moved for variable, _ in column.parts)}
    for alias in model.solution.aliases:
        if alias.column in like.columns:
            changed |= {columns[place] for place in np.flatnonzero(alias.weights)}
    return changed
