"""The figures and verdicts above the table of terms, and the line below it, as finished text."""

import math
from typing import Any

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.comparing.change import Change
from mlr_core.model.checks import titles_for
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.family import Family
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.printing import display, naming
from mlr_core.validation.review import Review

Row = dict[str, Any]
PENDING = "…"


def of_model(model: Model, change: Change | None, error: PredictionError | str | None, tested: bool) -> list[Row]:
    """Return the model's figures of fit, with their last changes. `tested` is false while errors are to come."""
    fit = model.fit
    family = model.family
    adj_r2_change, bic_change = (change.adj_r2, change.bic) if change else (math.nan, math.nan)
    statistic = text.number(family.joint_statistic(fit.f, fit.df_model)) if tested else PENDING
    p_value = text.p_statement(fit.p) if tested and not math.isnan(fit.p) else ""
    bic_hint = "Misfit plus a charge for each term. Lower is better."
    test_hint = f"The test of all the terms at once, on {fit.df_model:,} df."
    return [
        *(_of_probabilities(model, error) if family.gives_probabilities else _of_amounts(model, error, adj_r2_change)),
        _score("BIC", text.fixed(fit.bic, 1), bic_hint) | _movement(bic_change, 1, better=bic_change < 0),
        _score(f"Overall {family.joint_symbol}", statistic, test_hint, p_value),
    ]


def _of_probabilities(model: Model, error: PredictionError | str | None) -> list[Row]:
    """Return the event with its share of the rows, and the AUC and the log loss on new rows."""
    share = text.percent(model.moments(model.target)[0], 1)
    event = _score("Event", share, f"The share of the rows where {naming.happening(model)}.", naming.event(model))
    below = "being measured" if error is None and model.error_needs_search else "on new rows"
    auc = log_loss = PENDING if error is None else text.NO_NUMBER
    if isinstance(error, PredictionError):
        auc, log_loss = text.fixed(error.auc), text.fixed(error.log_loss, 4)
    return [
        _score("AUC", auc, display.AUC_MEANING, below),
        _score("Log loss", log_loss, display.LOG_LOSS_MEANING, below),
        event,
    ]


def _of_amounts(model: Model, error: PredictionError | str | None, adj_r2_change: float) -> list[Row]:
    """Return the typical miss, and R² in its three forms."""
    fit = model.fit
    uncentred = "" if model.centred else " (uncentred)"
    other_r2 = ", ".join(f"{kind}: {text.fixed(r2, 4)}" for kind, r2 in describing.other_r2(model).items())
    r2_hint = "The share of the target's variation that is explained."
    adj_r2_hint = "R² less a charge for each term. Higher is better."
    adj_r2_movement = _movement(adj_r2_change, 4, better=adj_r2_change > 0)
    return [
        *_on_new_rows(model, error),
        _score(f"R²{uncentred}", text.fixed(fit.r2, 4), r2_hint, other_r2),
        _score(f"Adjusted R²{uncentred}", text.fixed(fit.adj_r2, 4), adj_r2_hint) | adj_r2_movement,
    ]


def _on_new_rows(model: Model, error: PredictionError | str | None) -> list[Row]:
    """Return the typical miss and predicted R². `error` is None while it is measured, or says why there is none."""
    r2_hint = "R² of the same predictions of rows that were left out."
    if isinstance(error, PredictionError):
        hint = f"The RMSE on new rows, in the target's units: {error.method}."
        miss = _score("Typical miss", text.number(error.rmse), hint, "on new rows" if error.measured else "σ, at best")
        return [miss, _score("Predicted R²", text.fixed(error.r2, 4), r2_hint)]
    value = PENDING if error is None else text.NO_NUMBER
    below = "being measured" if error is None and model.error_needs_search else "on new rows"
    hint = error or "The RMSE on new rows, in the target's units."
    return [_score("Typical miss", value, hint, below), _score("Predicted R²", value, r2_hint)]


def terms_on(study: Study) -> Row:
    """Return the figure that counts the terms switched on."""
    return _score("Terms on", f"{len(study.current_terms):,} of {len(study.terms):,}", "A category counts once.")


def _score(label: str, value: str, hint: str, below: str = "") -> Row:
    return {"label": label, "value": value, "hint": hint, "change": below, "verdict": ""}


def _movement(amount: float, decimals: int, better: bool) -> Row:
    """Return a figure's change with its verdict, or nothing if it did not move."""
    if not amount or math.isnan(amount):
        return {}
    direction = "better" if better else "worse"
    verdict = "same" if round(amount, decimals) == 0 else direction
    return {"change": f"{text.fixed(amount, decimals, signed=True)} {verdict}", "verdict": verdict}


def chips(review: Review | str | None, family: Family) -> list[Row]:
    """Return a chip with the verdict of each assumption check, or placeholders while there is no review."""
    if not isinstance(review, Review):
        verdict = "pending" if review is None else "unknown"
        return [_chip(name, title, verdict, verdict, review or "") for name, title in titles_for(family).items()]
    return [
        _chip(check.name, check.title, "allowed" if check.allowed_for else check.verdict, check.standing, check.message)
        for check in review.checks
    ]


def _chip(name: str, title: str, tone: str, standing: str, message: str) -> Row:
    return {"name": name, "title": title, "tone": tone, "standing": standing, "message": message}


def footnote(model: Model, review: Review | str | None, error: PredictionError | str | None, tested: bool) -> str:
    """Return the line under the table: the rows, the kind of standard errors, and any cautions."""
    errors = model.covariance.label if tested else "standard errors to come"
    if model.design.serial:
        errors = f"{model.design.serial.in_words}, {errors}"
    sentences = [
        f"{text.count(model.n, 'row')}, {errors}; bold is below {text.number(model.options.alpha)}.",
    ]
    if model.family.gives_probabilities:
        sentences.append(f"Deviance {text.fixed(model.fit.deviance, 1)}.")
    else:
        sentences.append(f"Residual std. error {text.number(model.sigma)}.")
    if isinstance(error, PredictionError):
        sentences.append(f"{model.family.measure.capitalize()}: {error.method}.")
    if isinstance(review, Review) and review.lack_of_fit:
        sentences.append(f"{review.lack_of_fit}.")
    if model.selected:
        sentences.append("The p-values are optimistic: the terms were chosen by looking at this data.")
    return " ".join(sentences)
