"""The rows, coefficients, term tests, fit and test-set accuracy."""

import math
from dataclasses import asdict
from typing import Any

from mlr_app.cli import output
from mlr_app.cli.output import records
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.model.checks.term_table import term_table
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.questions.accuracy import Accuracy
from mlr_core.reading import Table

_MOST_DROPPED_IN_BLOCKS = 10_000


def as_json(study: Study, model: Model) -> dict[str, Any]:
    """Return the rows, coefficients, term tests, fit and held-out accuracy as part of the JSON object."""
    counts = study.prepared.counts
    dropped = study.prepared.dropped_rows()
    if not isinstance(study.source, Table):
        dropped = dropped.head(_MOST_DROPPED_IN_BLOCKS)
    rows = {"read": counts.read, "used": counts.used, "test": counts.test, "dropped_by_reason": counts.dropped}
    coefficients = model.coefficients.assign(
        holds=lambda table: table.index.map(model.conditions), withheld=lambda table: table.index.map(model.withheld)
    )
    tests = model.term_tests[["df", "f", "p", "gvif"]]
    if capabilities.supports("odds_ratios", model):
        coefficients = coefficients.assign(z=coefficients.t)
        tests = tests.assign(chi2=tests.f * tests.df)
    result: dict[str, Any] = {
        "target": model.target.name,
        "family": model.family.name,
        "event": model.event.level if model.event else None,
        "rows": rows | {"dropped": records(dropped.to_frame())},
        "formula": model.formula,
        "terms": model.terms,
        "errors": model.covariance.label,
        "interval": model.interval if capabilities.supports("case_interval", model) else None,
        "optimistic": model.selected,
        "coefficients": records(coefficients),
        "term_tests": records(tests),
        "fit": asdict(model.fit)
        | {
            "auc": model.auc,
            "predicted_r2": model.predicted_r2,
            "prediction_error": error_as_json(model.prediction_error),
        },
        "holdout": None,
    }
    if holdout := study.holdout(model):
        figures = {"r2": holdout.r2, "rmse": holdout.rmse, "mae": holdout.mae} | probability_figures(holdout)
        result["holdout"] = figures | {"predictions": records(holdout.predictions)}
    return result


def error_as_json(error: PredictionError) -> dict[str, Any]:
    """Return a prediction error as it stands under `fit`."""
    return {"rmse": error.rmse, "mae": error.mae, **probability_figures(error), "method": error.method}


def probability_figures(error: PredictionError | Accuracy) -> dict[str, float]:
    """Return the log loss, AUC and Brier score of probabilities, and nothing for other predictions."""
    return {} if math.isnan(error.log_loss) else {"log_loss": error.log_loss, "auc": error.auc, "brier": error.brier}


def show(study: Study, model: Model) -> None:
    """Print the equation, coefficients, term tests, fit and held-out accuracy."""
    counts = study.prepared.counts
    held_out = f", {counts.test:,} held out" if counts.test else ""
    output.print_heading(f"{study.source.name}: {counts.used:,} of {text.count(counts.read, 'row')} in use{held_out}")
    if model.event is not None:
        share, _ = model.moments(model.target)
        event = f"The event is {naming.event(model)}, in {text.percent(share, 1)} of the rows"
        output.print_sentence(f"{model.family.title}. {event}.")
    output.print_sentence(model.equation(most=12))
    output.print_table(f"Coefficients, with {model.covariance.label}", coefficient_table(model))
    if model.terms:
        terms = term_table(model)
        output.print_table("Whole terms (Type II tests)", terms)
        output.print_sentence(terms.notes[0])
    output.print_heading("Fit")
    for sentence in display.fit_sentences(model):
        output.print_sentence(sentence)
    if not math.isnan(model.auc):
        output.print_sentence(f"AUC {text.fixed(model.auc)} on the rows that it was fitted on")
    error = model.prediction_error
    output.print_sentence(error.sentence)
    if not math.isnan(error.r2):
        output.print_sentence(f"Predicted R² {text.fixed(error.r2, 4)}")
    if holdout := study.holdout(model):
        _show_holdout(model, holdout)


def _show_holdout(model: Model, holdout: Accuracy) -> None:
    output.print_heading(f"On {text.count(holdout.scored, 'held-out row')}")
    figures = model.family.words.on_held_out_rows(holdout)
    output.print_sentence(f"For {model.target.column}: {figures}")
    if unscored := len(holdout.predictions) - holdout.scored:
        output.print_sentence(
            f"{unscored:,} more could not be predicted, for instance for a level not seen in training."
        )
