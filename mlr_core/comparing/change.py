"""What a change did to a model: to its fit, to its coefficients, and why a p-value crossed the significance level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.model.fitting import FitResult, TermPool
from mlr_core.model.fitting.comparable import comparable_coefficients
from mlr_core.model.fitting.term_correlation import correlation

_WEAK_CORRELATION = 0.3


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
    """What differs between two models that have the same candidate terms and the same rows."""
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
        sentence = _crossing(after.pool, entered, left, crossed, math.exp(old[crossed[0]]), math.exp(new[crossed[0]]))
    adj_r2 = after.fit.adj_r2 - before.fit.adj_r2
    bic = after.fit.bic - before.fit.bic
    return Change(entered, left, crossed, adj_r2, bic, sentence)


def _crossing(pool: TermPool, entered: list[str], left: list[str], crossed: list[str], old: float, new: float) -> str:
    term = crossed[0]
    switched = [name for name in (*entered, *left) if name in pool.candidates]
    acts = [f"{verb} {text.names(names, most=3)}" for verb, names in (("adding", entered), ("removing", left)) if names]
    act = " and ".join(acts)
    outcome = "made {} significant" if new < old else "cost {} its significance"
    sentence = f"{act[0].upper()}{act[1:]} {outcome.format(text.quoted(term))}"
    sentence += f" (p from {text.p_value(old)} to {text.p_value(new)})"
    if switched:
        cause = max(switched, key=lambda name: abs(correlation(pool, term, name)))
        r = correlation(pool, term, cause)
        pair = "the two" if len(switched) == 1 else f"it and {text.quoted(cause)}"
        figure = f"{'r' if _width(pool, (term, cause)) == 2 else 'multiple r'} = {text.fixed(r, 2)}"
        if abs(r) >= _WEAK_CORRELATION:
            sentence += f": {pair} are correlated ({figure}), so they share what they explain"
        else:
            sentence += f": {pair} are only weakly correlated ({figure}), so look to the other terms and the noise left"
    also = f"; {text.names(crossed[1:], most=3)} crossed too" if len(crossed) > 1 else ""
    return f"{sentence}{also}."


def _width(pool: TermPool, names: Sequence[str]) -> int:
    return sum(len(pool.candidates[name].places) for name in names)


def coefficient_changes(before: FitResult, after: FitResult) -> pd.DataFrame:
    """By coefficient: estimate_before, estimate_after, the same for se and p, and `moved`, in standard errors before.

    Where the target's scale changed, only the two p-values compare, and only they are given.
    """
    old = before.coefficients
    new = comparable_coefficients(after, like=before)
    same_scale = before.target == after.target
    columns: dict[str, pd.Series] = {}
    for figure in ("estimate", "se", "p") if same_scale else ("p",):
        columns |= {f"{figure}_before": old[figure], f"{figure}_after": new[figure]}
    if same_scale:
        columns["moved"] = (new.estimate - old.estimate) / old.se
    return pd.DataFrame(columns, index=old.index.union(new.index, sort=False))
