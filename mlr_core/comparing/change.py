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
    """What differs between two models. `adj_r2` and `bic` are differences, after less before."""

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
    log_p_before = dict(zip(before.terms, before.term_tests.log_p.tolist(), strict=True))
    log_p_after = dict(zip(after.terms, after.term_tests.log_p.tolist(), strict=True))
    log_alpha = math.log(alpha)

    def has_crossed(name: str) -> bool:
        old: float = log_p_before[name]
        new: float = log_p_after[name]
        return old < log_alpha <= new or new < log_alpha <= old

    crossed = [name for name in log_p_after if name in log_p_before and has_crossed(name)]
    crossed.sort(key=lambda name: -abs(log_p_after[name] - log_p_before[name]))
    sentence = None
    if crossed and (entered or left):
        p_before = math.exp(log_p_before[crossed[0]])
        p_after = math.exp(log_p_after[crossed[0]])
        sentence = _crossing_sentence(after.pool, entered, left, crossed, p_before, p_after)
    adj_r2 = after.fit.adj_r2 - before.fit.adj_r2
    bic = after.fit.bic - before.fit.bic
    return Change(entered, left, crossed, adj_r2, bic, sentence)


def _crossing_sentence(
    pool: TermPool, entered: list[str], left: list[str], crossed: list[str], p_before: float, p_after: float
) -> str:
    """Return a sentence on why the first of the `crossed` terms gained or lost its significance."""
    term = crossed[0]
    switched = [name for name in (*entered, *left) if name in pool.candidates]
    edits = [
        f"{verb} {text.names(names, most=3)}" for verb, names in (("adding", entered), ("removing", left)) if names
    ]
    edit = " and ".join(edits)
    outcome = "made {} significant" if p_after < p_before else "cost {} its significance"
    sentence = f"{edit[0].upper()}{edit[1:]} {outcome.format(text.quoted(term))}"
    sentence += f" (p from {text.p_value(p_before)} to {text.p_value(p_after)})"
    if switched:
        cause = max(switched, key=lambda name: abs(correlation(pool, term, name)))
        r = correlation(pool, term, cause)
        pair = "the two" if len(switched) == 1 else f"it and {text.quoted(cause)}"
        symbol = "r" if _count_columns(pool, (term, cause)) == 2 else "multiple r"
        figure = f"{symbol} = {text.fixed(r, 2)}"
        if abs(r) >= _WEAK_CORRELATION:
            sentence += f": {pair} are correlated ({figure}), so they share what they explain"
        else:
            sentence += f": {pair} are only weakly correlated ({figure}), so look to the other terms and the noise left"
    also = f"; {text.names(crossed[1:], most=3)} crossed too" if len(crossed) > 1 else ""
    return f"{sentence}{also}."


def _count_columns(pool: TermPool, names: Sequence[str]) -> int:
    return sum(len(pool.candidates[name].places) for name in names)


def coefficient_changes(before: FitResult, after: FitResult) -> pd.DataFrame:
    """Return each coefficient's estimate, standard error and p-value before and after a change.

    The columns are estimate_before, estimate_after, the same for se and p, and `moved`, the change in earlier standard
    errors. Where the target's scale changed, only the two p-values compare, and only they are given.
    """
    old = before.coefficients
    new = comparable_coefficients(after, like=before)
    same_scale = before.target == after.target
    columns: dict[str, pd.Series] = {}
    figures = ("estimate", "se", "p") if same_scale else ("p",)
    for figure in figures:
        columns |= {f"{figure}_before": old[figure], f"{figure}_after": new[figure]}
    if same_scale:
        columns["moved"] = (new.estimate - old.estimate) / old.se
    return pd.DataFrame(columns, index=old.index.union(new.index, sort=False))
