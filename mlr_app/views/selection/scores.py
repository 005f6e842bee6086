"""The figures and verdicts above the table of terms, and the line below it, as finished text."""

import math
from typing import Any

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.comparing.change import Change
from mlr_core.model.checks import TITLES
from mlr_core.model.fitting import describing
from mlr_core.validation.review import Review

Row = dict[str, Any]
PENDING = "…"


def of_model(model: Model, change: Change | None, review: Review | str | None, tested: bool) -> list[Row]:
    """`tested` is false while the errors are still to come."""
    fit = model.fit
    uncentred = "" if model.centred else " (uncentred)"
    adj_r2, bic = (change.adj_r2, change.bic) if change else (math.nan, math.nan)
    miss = predicted = PENDING if review is None else text.NO_NUMBER
    if isinstance(review, Review):
        miss = text.number(review.typical_miss)
        predicted = text.fixed(review.predicted_r2, 4)
    left_out = "The RMSE with each row predicted by the same terms fitted without it. Validate allows for a search."
    new_rows = "on new rows, at best" if model.options.search else "on new rows"
    other_r2 = ", ".join(f"{kind}: {text.fixed(r2, 4)}" for kind, r2 in describing.other_r2(model).items())
    f, p = (text.number(fit.f), "" if math.isnan(fit.p) else text.p_statement(fit.p)) if tested else (PENDING, "")
    return [
        _score("Typical miss", miss, review if isinstance(review, str) else left_out, new_rows),
        _score("Predicted R²", predicted, "R² with each row predicted by the model fitted without it."),
        _score(
            f"R²{uncentred}", text.fixed(fit.r2, 4), "The share of the target's variation that is explained.", other_r2
        ),
        _score(
            f"Adjusted R²{uncentred}", text.fixed(fit.adj_r2, 4), "R² less a charge for each term. Higher is better."
        )
        | _movement(adj_r2, 4, better=adj_r2 > 0),
        _score("BIC", text.fixed(fit.bic, 1), "Misfit plus a charge for each term. Lower is better.")
        | _movement(bic, 1, better=bic < 0),
        _score("Overall F", f, f"The test of all the terms at once, on {fit.df_model:,} df.", p),
    ]


def terms_on(study: Study) -> Row:
    return _score("Terms on", f"{len(study.current_terms):,} of {len(study.terms):,}", "A category counts once.")


def _score(label: str, value: str, hint: str, below: str = "") -> Row:
    return {"label": label, "value": value, "hint": hint, "change": below, "verdict": ""}


def _movement(amount: float, decimals: int, better: bool) -> Row:
    if not amount or math.isnan(amount):
        return {}
    verdict = "same" if round(amount, decimals) == 0 else "better" if better else "worse"
    return {"change": f"{text.fixed(amount, decimals, signed=True)} {verdict}", "verdict": verdict}


def chips(review: Review | str | None) -> list[Row]:
    if not isinstance(review, Review):
        verdict = "pending" if review is None else "unknown"
        return [_chip(name, title, verdict, verdict, review or "") for name, title in TITLES.items()]
    return [
        _chip(each.name, each.title, "allowed" if each.allowed_for else each.verdict, each.standing, each.message)
        for each in review.checks
    ]


def _chip(name: str, title: str, tone: str, standing: str, message: str) -> Row:
    return {"name": name, "title": title, "tone": tone, "standing": standing, "message": message}


def footnote(model: Model, review: Review | str | None, tested: bool) -> str:
    errors = model.covariance.label if tested else "standard errors to come"
    sentences = [
        f"{text.count(model.n, 'row')}, {errors}; bold is below {text.number(model.options.alpha)}.",
        f"Residual std. error {text.number(model.sigma)}.",
    ]
    if isinstance(review, Review) and review.lack_of_fit:
        sentences.append(f"{review.lack_of_fit}.")
    if model.selected:
        sentences.append("The p-values are optimistic: the terms were chosen by looking at this data.")
    return " ".join(sentences)
