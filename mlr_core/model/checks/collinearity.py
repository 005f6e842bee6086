"""Multicollinearity: how much does each predictor repeat the others? It needs no rows."""

import math

import pandas as pd

from mlr_core.base import text
from mlr_core.model.checks.result import Check, Test, Verdict
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.overlap import Overlap
from mlr_core.model.fitting.solution import Alias

# The limits are on GVIF^(1/df), which for one column is the VIF.
WARN = 5.0
FAIL = 10.0
VIF_METHOD = (
    "VIF is among the predictors, without the powers and interactions that overlap their parts by design; "
    "for a category it is GVIF^(1/df)."
)


def vif_by_term(model: FitResult) -> "pd.Series[float]":
    """The figure that the check on multicollinearity judges. NaN for a power or an interaction."""
    overlap = model.overlap
    figures = {term: vif for name, vif in overlap.inflation().items() for term in overlap.terms[str(name)]}
    return pd.Series(figures, index=model.terms, dtype=float)


def check(model: FitResult) -> Check:
    """Judge the largest variance inflation. A term that repeats others exactly, and so has no estimate, fails."""
    overlap = model.overlap
    inflation = overlap.inflation()
    worst = float(inflation.iloc[0]) if len(inflation) else math.nan
    tests = (
        Test("largest_vif", "Largest inflation", "GVIF^(1/df)", worst),
        Test("condition_number", "Condition number", "κ", model.column_space.condition_number()),
    )
    repeats = [alias for alias in overlap.dependencies.aliases if overlap.dependencies.terms_behind(alias)]
    of_lost_terms = [alias for alias in repeats if alias.term not in model.places]
    if of_lost_terms:
        terms = tuple(dict.fromkeys(alias.term for alias in of_lost_terms))
        return Check("collinearity", "fail", _repeat_message(of_lost_terms[0], overlap), tests, terms)
    if worst >= WARN:
        name = str(inflation.index[0])
        partners = overlap.partners(name)
        verdict: Verdict = "fail" if worst >= FAIL else "warn"
        involved = [name, *(other for other in partners if inflation[other] >= WARN / 2)]
        terms = tuple(term for predictor in involved for term in overlap.terms[predictor])
        return Check("collinearity", verdict, _overlap_message(name, partners, inflation, overlap), tests, terms)
    if repeats:
        return Check("collinearity", "warn", _repeat_message(repeats[0], overlap), tests, (repeats[0].term,))
    simple_terms = sum(not model.candidates[name].needs for name in model.terms)
    if len(inflation) < 2 and simple_terms > 1:
        past = " and the target's own past" if model.own_design.target_lags else ""
        sources = text.names(overlap.terms) + past if overlap.terms else "the target's own past"
        message = f"All terms are made from {sources}, so any overlap is by design"
    elif len(inflation) < 2:
        message = f"With {'one predictor' if len(inflation) else 'no predictors'} there is nothing to overlap"
    else:
        message = f"Each predictor brings enough of its own (largest VIF {text.fixed(worst, 1)})"
    if any(model.candidates[name].needs for name in model.terms):
        message += "; powers and interactions overlap their parts by design, which does no harm"
    return Check("collinearity", "ok", f"{message}.", tests)


def _repeat_message(alias: Alias, overlap: Overlap) -> str:
    sources = overlap.dependencies.terms_behind(alias)
    return (
        f"{text.quoted(alias.column.name)} follows exactly from {text.names(sources, most=3)}, so it was left out: "
        "its effect cannot be told apart and is mixed into the other coefficients."
    )


def _overlap_message(name: str, partners: list[str], inflation: "pd.Series[float]", overlap: Overlap) -> str:
    vif = inflation[name]
    others = int((inflation >= WARN).sum()) - 1
    detail = f"{'VIF' if overlap.centred else 'uncentred VIF'} {text.number(vif, 3)}"
    if others > len(partners):
        detail += f"; {others} more are above {WARN:g}"
    return (
        f"{text.quoted(name)} overlaps {text.names(partners)} ({detail}), which makes its standard error "
        f"{text.number(math.sqrt(vif), 2)} times as large: predictions hold, but their separate effects are uncertain."
    )
