"""Models in one table, with only the comparisons that mean something."""

import hashlib
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.data import capabilities
from mlr_core.data.preparing import ONES, Column
from mlr_core.model.fitting.inference import FTest, why_withheld

_NESTED = 1e-10


@dataclass(frozen=True, eq=False)
class Comparison:
    table: pd.DataFrame
    """By name: target, rows, terms, coefficients, adj_r2, aic, bic. NaN where it cannot be held against the first."""
    tests: pd.DataFrame
    """For each nested pair: smaller, larger, df, f, p."""
    notes: tuple[Note, ...]


def compare(models: Mapping[str, Model]) -> Comparison:
    """The first model is the reference: AIC and BIC are given only for those with its rows, weights and target."""
    data = {name: data_of(model) for name, model in models.items()}
    first, reference = next(iter(models.items()))
    rows, notes = {}, []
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
        if data[small] == data[large] and _is_inside(smaller, larger):
            test = _partial_f(smaller, larger)
            tests.append((small, large, test.df, test.f, larger.p_of(test)))
            if test.withheld:
                sentence = f"{text.quoted(large)} is not tested against {text.quoted(small)}: {test.withheld}."
                notes.append(Note(sentence, code="withheld"))
    tested = pd.DataFrame(tests, columns=["smaller", "larger", "df", "f", "p"])
    return Comparison(pd.DataFrame.from_dict(rows, orient="index"), tested, tuple(notes))


def _has_rows(model: Model) -> bool:
    return not capabilities.why_not("residuals", model.source)


def data_of(model: Model) -> dict[str, object]:
    """What must be equal for two likelihoods to be compared."""
    if not _has_rows(model):
        return {"data": id(model.factor)}
    rows = model.rows
    arrays = {"rows": rows.numbers.to_numpy(np.int64), "weights": rows.root_weights, "target values": rows.actual}
    return {what: None if each is None else hashlib.sha1(each.tobytes()).digest() for what, each in arrays.items()}


def _is_inside(smaller: Model, larger: Model) -> bool:
    """Whether the larger model can give every fit that the smaller can, whatever their terms are called."""
    if smaller.df_residual <= larger.df_residual:
        return False
    few, many = (set(each.choices.preparing.absorb) for each in (smaller, larger))
    if few != many:
        columns = _products([ONES, *larger.columns, *(alias.column for alias in larger.aliases)])
        same_meaning = set(smaller.own_design.computed) <= set(larger.design.computed)
        return few < many and same_meaning and _products(smaller.columns) <= columns
    if smaller.factor is larger.factor and set(smaller.columns) <= set(larger.columns):
        return True
    if not _has_rows(smaller):
        return False
    # One random fit of the smaller lies in the larger's span only if all do.
    direction = np.random.default_rng(0).normal(size=len(smaller.columns))
    probe = np.concatenate([basis @ direction for _, basis in smaller.rows.basis()])
    inside = np.sum([probe[place] @ basis for place, basis in larger.rows.basis()], axis=0)
    return bool(inside @ inside >= (1 - _NESTED) * (probe @ probe))


def _products(columns: Iterable[Column]) -> set[Hashable]:
    """Each column by its parts in any order, so that `x:m` is `m:x`."""
    return {frozenset(column.parts) for column in columns}


def _partial_f(smaller: Model, larger: Model) -> FTest:
    """With robust errors it is the Wald test of the extra coefficients."""
    df, covariance = smaller.df_residual - larger.df_residual, larger.covariance
    if larger.exact:
        return FTest(df, math.nan, "its fit is exact")
    if not covariance.robust:
        return FTest(df, max(smaller.rss - larger.rss, 0) / df / (larger.rss / larger.df_residual))
    if set(smaller.choices.preparing.absorb) != set(larger.choices.preparing.absorb):
        return FTest(df, math.nan, "absorbed effects have no robust test")
    shared = _products(smaller.columns)
    extra = [place for place, column in enumerate(larger.columns) if frozenset(column.parts) not in shared]
    if len(extra) != df:
        return FTest(df, math.nan, "a robust test needs the shared terms to be coded alike")
    if reason := why_withheld([larger.columns[place] for place in extra], df, covariance, larger.design):
        return FTest(df, math.nan, f"a robust test would reject too often, as {reason}")
    solution = larger.solution
    offset = solution.unshift(np.zeros(len(larger.columns)), solution.target_shift)
    return larger.wald(solution.unshift(np.eye(len(larger.columns)))[extra], offset[extra])
