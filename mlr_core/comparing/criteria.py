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


@dataclass(frozen=True, eq=False)
class Comparison:
    table: pd.DataFrame
    """By name: target, rows, terms, coefficients, adj_r2, aic, bic. NaN where it cannot be held against the first."""
    tests: pd.DataFrame
    """For each nested pair: smaller, larger, df, f, p."""
    notes: tuple[Note, ...]


def compare_criteria(models: Mapping[str, Model]) -> Comparison:
    """The first model is the reference: AIC and BIC are given only for those with its rows, weights and target."""
    data = {name: data_of(model) for name, model in models.items()}
    first, reference = next(iter(models.items()))
    rows = {}
    notes = []
    for name, model in models.items():
        differences = [what for what, value in data[name].items() if value != data[first].get(what)]
        if model.target != reference.target:
            differences = ["target or its scale"]
        same_r2 = model.target == reference.target and model.centred == reference.centred
        rows[name] = {
            "target": model.target.name,
            "rows": model.n,
            "terms": tuple(model.terms),
            "coefficients": len(model.columns),
            "adj_r2": model.fit.adj_r2 if same_r2 else math.nan,
            "aic": math.nan if differences else model.fit.aic,
            "bic": math.nan if differences else model.fit.bic,
        }
        versus = f"{text.quoted(name)} differs from {text.quoted(first)} in its"
        if differences:
            figures = "AIC and BIC" if same_r2 else "adjusted R², AIC and BIC"
            sentence = f"{versus} {differences[0]}, so its {figures} cannot be compared."
            notes.append(Note(sentence, code="not_comparable"))
        elif not same_r2:
            sentence = f"{versus} intercept, so its adjusted R² cannot be compared."
            notes.append(Note(sentence, code="not_comparable"))
    tests = []
    for (small, smaller), (large, larger) in permutations(models.items(), 2):
        if data[small] == data[large] and is_nested(smaller, larger):
            test = partial_f(smaller, larger)
            tests.append((small, large, test.df, test.f, larger.p_of(test)))
            if test.withheld:
                sentence = f"{text.quoted(large)} is not tested against {text.quoted(small)}: {test.withheld}."
                notes.append(Note(sentence, code="withheld"))
    tested = pd.DataFrame(tests, columns=["smaller", "larger", "df", "f", "p"])
    return Comparison(pd.DataFrame.from_dict(rows, orient="index"), tested, tuple(notes))
