"""What a model says of each term, in a form that can be set beside another model's."""

from itertools import compress

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.selection.tables import tests_its_coefficient
from mlr_core.base.values import Floats
from mlr_core.model.fitting.comparable import comparable_coefficients
from mlr_core.model.fitting.distributions import f_log_p
from mlr_core.model.fitting.inference import FTest


def term_log_p(model: Model) -> Floats:
    """Return the log p-value of each term, in order. It is quicker than `term_tests`, which also computes VIFs."""
    t = model.coefficients.t.to_numpy()
    tests = [
        FTest(1, t[places[0]] ** 2) if tests_its_coefficient(model, name) else model.term_test(name)
        for name, places in model.places.items()
    ]
    return f_log_p([test.f for test in tests], [test.df for test in tests], model.covariance.df)


def significant_terms(model: Model) -> list[str]:
    """Return the terms whose p-value is below the model's significance level."""
    return list(compress(model.terms, np.exp(term_log_p(model)) < model.options.alpha))


def term_estimates(model: Model, like: Model | None = None) -> pd.DataFrame:
    """Tabulate a model's estimates, with the columns term, whole, estimate, low, high and p.

    The rows are those of the model `like`, by default this one, and a coefficient that means something else there is
    NaN. `whole` marks the rows that speak for a whole term. No single coefficient does so for a term of several
    columns or for a part of an interaction, so such a term starts with an extra row for its Type II test.
    """
    like = like or model
    coefficients = comparable_coefficients(model, like)[["estimate", "low", "high", "p"]]
    numbers = dict(zip(model.columns, coefficients.to_numpy(), strict=True))
    interacting = like.interacting
    rows = {}
    for term, places in like.places.items():
        one_coefficient = tests_its_coefficient(like, term)
        if not one_coefficient:
            rows[term] = [term, True, np.nan, np.nan, np.nan, model.term_tests.p.get(term, np.nan)]
        for column in (like.columns[place] for place in places):
            name = column.name
            if term in interacting:
                name += f" ({like.conditions.get(name, 'its coefficient')})"
            rows[name] = [term, one_coefficient, *numbers.get(column, [np.nan] * 4)]
    columns = ["term", "whole", "estimate", "low", "high", "p"]
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="name", dtype=str), columns=columns)
    return table.astype({"whole": bool} | dict.fromkeys(columns[2:], float))
