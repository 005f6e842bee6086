"""What a change did to a model: to its fit, to its coefficients, and why a p-value crossed the significance level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.fitter import Fitter

_UNRELATED = 0.3


@dataclass(frozen=True, eq=False)
class Change:
    entered: list[str]
    left: list[str]
    crossed: list[str]
    """The terms whose p-value crossed the significance level, the one that changed by the largest factor first."""
    adj_r2: float
    bic: float
    sentence: str | None


def change_between(before: Model, after: Model) -> Change:
    """For two models over the same candidates and rows."""
    alpha = after.options.alpha
    entered = [name for name in after.asked if name not in before.asked]
    left = [name for name in before.asked if name not in after.asked]
    old, new = (dict(zip(each.terms, each.term_tests.log_p.tolist(), strict=True)) for each in (before, after))
    level = math.log(alpha)
    crossed = [
        name for name in new if name in old and (old[name] < level <= new[name] or new[name] < level <= old[name])
    ]
    crossed.sort(key=lambda name: -abs(new[name] - old[name]))
    sentence = None
    if crossed and (entered or left):
        sentence = _crossing(after.fitter, entered, left, crossed, math.exp(old[crossed[0]]), math.exp(new[crossed[0]]))
    adj_r2, bic = after.fit.adj_r2 - before.fit.adj_r2, after.fit.bic - before.fit.bic
    return Change(entered, left, crossed, adj_r2, bic, sentence)


def _crossing(fitter: Fitter, entered: list[str], left: list[str], crossed: list[str], old: float, new: float) -> str:
    term, switched = crossed[0], [name for name in (*entered, *left) if name in fitter.candidates]
    acts = [f"{verb} {text.names(names, most=3)}" for verb, names in (("adding", entered), ("removing", left)) if names]
    act = " and ".join(acts)
    outcome = "made {} significant" if new < old else "cost {} its significance"
    sentence = f"{act[0].upper()}{act[1:]} {outcome.format(text.quoted(term))}"
    sentence += f" (p from {text.p_value(old)} to {text.p_value(new)})"
    if switched:
        cause = max(switched, key=lambda name: abs(correlation(fitter, term, name)))
        r = correlation(fitter, term, cause)
        pair = "the two" if len(switched) == 1 else f"it and {text.quoted(cause)}"
        figure = f"{'r' if _width(fitter, (term, cause)) == 2 else 'multiple r'} = {text.fixed(r, 2)}"
        if abs(r) >= _UNRELATED:
            sentence += f": {pair} are correlated ({figure}), so they share what they explain"
        else:
            sentence += f": {pair} are only weakly correlated ({figure}), so look to the other terms and the noise left"
    also = f"; {text.names(crossed[1:], most=3)} crossed too" if len(crossed) > 1 else ""
    return f"{sentence}{also}."


def _width(fitter: Fitter, names: Sequence[str]) -> int:
    return sum(len(fitter.candidates[name].places) for name in names)


def correlation(fitter: Fitter, term: str, other: str | None = None) -> float:
    """Pearson's r between two terms, or a term and the target; with dummies, the largest canonical correlation."""
    places = fitter.candidates[term].places, (-1,) if other is None else fitter.candidates[other].places
    spreads = [fitter.factor.r[1:, each] for each in places]
    spreads = [
        spread[:, np.linalg.norm(spread, axis=0) > fitter.floors[list(each)]]
        for spread, each in zip(spreads, places, strict=True)
    ]
    first, second = (spread / np.linalg.norm(spread, axis=0) for spread in spreads)
    if not first.size or not second.size:
        return 0.0
    if len(places[0]) == len(places[1]) == 1:
        return float(np.clip(first[:, 0] @ second[:, 0], -1, 1))
    return math.cos(linalg.subspace_angles(first, second).min())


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
