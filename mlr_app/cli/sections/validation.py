"""`--validate`: cross-validation, stability, the noise baseline, confirmation and sensitivity."""

from typing import Any

import pandas as pd

from mlr_app.cli import output
from mlr_app.cli.output import records
from mlr_app.cli.sections.model import probability_figures
from mlr_core.exports.validation_tables import table_of
from mlr_core.validation import Validation
from mlr_core.validation.suite import Result


def as_json(validation: Validation) -> dict[str, Any]:
    """Return every part of the validation for the JSON object, with null for those that were not run."""
    cross_validation = validation.cross_validation
    stability = validation.stability
    result: dict[str, Any] = {
        name: getattr(cross_validation, name) if cross_validation else None for name in ("r2", "rmse", "mae")
    }
    result |= probability_figures(cross_validation) if cross_validation else {}
    result |= {
        "stability": records(stability.table) if stability else [],
        "cross_validation": _part_as_json(cross_validation, "scored", "by_hand", "unseen"),
        "bootstrap": _part_as_json(stability, "resamples", "same_terms"),
        "noise": _part_as_json(validation.noise, "r2", "p", "found_share"),
        "confirmation": _part_as_json(validation.confirmation, "valid", "table"),
        "sensitivity": _part_as_json(validation.sensitivity, "fragile", "rows", "table"),
        "skipped": validation.skipped,
    }
    return {"validation": result}


def _part_as_json(result: Result | None, *names: str) -> dict[str, Any] | None:
    """Return one part's sentence, method and notes, and the attributes in `names`."""
    if result is None:
        return None
    values = {name: getattr(result, name) for name in ("sentence", "method", "notes", *names)}
    table = values.get("table")
    if isinstance(table, pd.DataFrame):
        values["table"] = records(table) if table.index.name else table.to_dict("records")
    return values


def show(validation: Validation) -> None:
    """Print each part of the validation, then why any others were skipped."""
    for title, result in validation.results.items():
        table = table_of(result)
        if table is not None:
            output.print_table(title, table)
            print()
        else:
            output.print_heading(title)
        output.print_sentence(result.sentence)
        output.print_sentence(result.method)
        for note in result.notes:
            output.print_sentence(note, "- ")
    output.print_notes((f"{title}: {reason}" for title, reason in validation.skipped.items()), "Not validated")
