"""The figures and verdicts above the table of terms, and the line below it, as finished text."""

import math
from typing import Any

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.comparing.change import Change
from mlr_core.data import capabilities
from mlr_core.model.checks import titles_for
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.family import Family
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.printing import display, naming
from mlr_core.validation.review import Review

Row = dict[str, Any]
PENDING = "…"
_TYPICAL_MISS = "typical miss"


def of_model(model: Model, change: Change | None, error: PredictionError | str | None) -> list[Row]:
    """Return the model's four main figures of fit, with their last changes."""
    adj_r2_change, bic_change = (change.adj_r2, change.bic) if change else (math.nan, math.nan)
    has_odds = model.family.gives_probabilities
    figures = _of_probabilities(model, error) if has_odds else _of_amounts(model, error, adj_r2_change)
    bic = _score("BIC", text.fixed(model.fit.bic, 1), "Misfit plus a charge for each term.", "lower is better")
    return [*figures, bic | _movement(bic_change, 1, better=bic_change < 0)]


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
    """Return the RMSE on new rows, R² and adjusted R²."""
    fit = model.fit
    uncentred = "" if model.centred else " (uncentred)"
    other_r2 = ", ".join(f"{kind}: {text.fixed(r2, 4)}" for kind, r2 in describing.other_r2(model).items())
    r2_hint = "The share of the target's variation that is explained."
    adj_r2_hint = "R² less a charge for each term."
    adj_r2_movement = _movement(adj_r2_change, 4, better=adj_r2_change > 0)
    return [
        _rmse(model, error),
        _score(f"R²{uncentred}", text.fixed(fit.r2, 4), r2_hint, other_r2 or "share explained"),
        _score(f"Adjusted R²{uncentred}", text.fixed(fit.adj_r2, 4), adj_r2_hint, "higher is better") | adj_r2_movement,
    ]


def _rmse(model: Model, error: PredictionError | str | None) -> Row:
    """Return the RMSE on new rows. `error` is None while it is measured, or says why there is none."""
    meaning = "The typical miss on new rows, in the target's units"
    if isinstance(error, PredictionError):
        below = _TYPICAL_MISS if error.measured else "σ, at best"
        return _score("RMSE", text.number(error.rmse), f"{meaning}: {error.method}.", below)
    below = "being measured" if error is None and model.error_needs_search else _TYPICAL_MISS
    return _score("RMSE", PENDING if error is None else text.NO_NUMBER, error or f"{meaning}.", below)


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
    """Return a chip for each assumption that needs a look, or else one chip that stands for them all."""
    first = next(iter(titles_for(family)))
    if review is None:
        return [_chip(first, "Assumptions", "pending", "being checked", "")]
    if isinstance(review, str):
        return [_chip(first, "Assumptions", "unknown", "not checked", review)]
    flagged = [check for check in review.checks if check.flagged and not check.allowed_for]
    if not flagged:
        return [_chip(first, "No assumption is flagged", "ok", "open the checks", "Click to see each check.")]
    return [_chip(check.name, check.title, check.verdict, check.standing, check.message) for check in flagged]


def _chip(name: str, title: str, tone: str, standing: str, message: str) -> Row:
    return {"name": name, "title": title, "tone": tone, "standing": standing, "message": message}


def footnote(model: Model, review: Review | str | None, error: PredictionError | str | None, tested: bool) -> str:
    """Return the line under the table: the terms and rows, the kind of errors, the lesser figures and any cautions."""
    errors = model.covariance.label if tested else "standard errors to come"
    if model.design.serial:
        errors = f"{model.design.serial.in_words}, {errors}"
    fit, family = model.fit, model.family
    counts = f"{len(model.asked):,} of {text.count(len(model.candidates), 'term')} on, {text.count(model.n, 'row')}"
    sentences = [f"{counts}, {errors}; bold is below {text.number(model.options.alpha)}."]
    if tested and not math.isnan(fit.p):
        statistic = text.number(family.joint_statistic(fit.f, fit.df_model))
        sentences.append(f"Overall {family.joint_symbol} = {statistic}, {text.p_statement(fit.p)}.")
    has_squares = capabilities.supports("sums_of_squares", model)
    if has_squares:
        sentences.append(f"Residual std. error {text.number(model.sigma)}.")
    else:
        sentences.append(f"Deviance {text.fixed(fit.deviance, 1)}.")
    if isinstance(error, PredictionError):
        if has_squares and not math.isnan(error.r2):
            sentences.append(f"Predicted R² {text.fixed(error.r2, 4)}.")
        sentences.append(f"{family.measure_label}: {error.method}.")
    if isinstance(review, Review) and review.lack_of_fit:
        sentences.append(f"{review.lack_of_fit}.")
    if model.selected:
        sentences.append("The p-values are optimistic: the terms were chosen by looking at this data.")
    return " ".join(sentences)
