"""Adjusted R², AIC, BIC and partial F tests of several models, given only where the models can be compared."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.comparing.nesting import data_of, is_nested, partial_f
from mlr_core.model.printing import naming


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several models' criteria, the tests between them, and notes on what could not be compared."""

    table: pd.DataFrame
    """Each model's target, rows, terms, coefficients, adj_r2, aic and bic; NaN where it cannot be compared."""
    tests: pd.DataFrame
    """The partial F test of each nested pair, with the columns smaller, larger, df, f and p.

    Of logistic models it is the likelihood-ratio test, whose χ² is f times df.
    """
    notes: tuple[Note, ...]


def compare_criteria(models: Mapping[str, Model]) -> Comparison:
    """Return the models' criteria, and a partial F test for each nested pair.

    The first model is the reference: AIC and BIC are given only for those with its rows, weights and target.
    """
    data = {name: data_of(model) for name, model in models.items()}
    reference_name, reference = next(iter(models.items()))
    rows = {}
    notes = []
    for name, model in models.items():
        differences = [what for what, value in data[name].items() if value != data[reference_name].get(what)]
        if model.target != reference.target:
            differences = ["target or its scale"]
        same_r2 = model.target == reference.target and model.centred == reference.centred
        rows[name] = {
            "target": model.target.name if model.event is None else naming.event(model),
            "rows": model.n,
            "terms": tuple(model.terms),
            "coefficients": len(model.columns),
            "adj_r2": model.fit.adj_r2 if same_r2 else math.nan,
            "aic": math.nan if differences else model.fit.aic,
            "bic": math.nan if differences else model.fit.bic,
        }
        versus = f"{text.quoted(name)} differs from {text.quoted(reference_name)} in its"
        if differences:
            figures = "AIC and BIC" if same_r2 or math.isnan(model.fit.adj_r2) else "adjusted R², AIC and BIC"
            sentence = f"{versus} {differences[0]}, so its {figures} cannot be compared."
            notes.append(Note(sentence, code="not_comparable"))
        elif not same_r2 and not math.isnan(model.fit.adj_r2):
            sentence = f"{versus} intercept, so its adjusted R² cannot be compared."
            notes.append(Note(sentence, code="not_comparable"))
    tests = []
    for (smaller_name, smaller), (larger_name, larger) in permutations(models.items(), 2):
        if data[smaller_name] == data[larger_name] and is_nested(smaller, larger):
            test = partial_f(smaller, larger)
            tests.append((smaller_name, larger_name, test.df, test.f, larger.p_of(test)))
            if test.withheld:
                sentence = (
                    f"{text.quoted(larger_name)} is not tested against {text.quoted(smaller_name)}: {test.withheld}."
                )
                notes.append(Note(sentence, code="withheld"))
    test_table = pd.DataFrame(tests, columns=["smaller", "larger", "df", "f", "p"])
    return Comparison(pd.DataFrame.from_dict(rows, orient="index"), test_table, tuple(notes))
