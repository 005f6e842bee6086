"""`--validate`: cross-validation, stability, the noise baseline, confirmation and sensitivity."""

from typing import Any

import pandas as pd

from mlr_app.cli import output
from mlr_app.cli.output import records
from mlr_core.exports.validation_tables import table_of
from mlr_core.validation import Validation
from mlr_core.validation.suite import Result


def as_json(validation: Validation) -> dict[str, Any]:
    crossed, stability = validation.cross_validation, validation.stability
    result: dict[str, Any] = {name: crossed and getattr(crossed, name) for name in ("r2", "rmse", "mae")}
    result |= {
        "stability": records(stability.table) if stability else [],
        "cross_validation": _part(crossed, "scored", "by_hand", "unseen"),
        "bootstrap": _part(stability, "resamples", "same_terms"),
        "noise": _part(validation.noise, "r2", "p", "found_share"),
        "confirmation": _part(validation.confirmation, "valid", "table"),
        "sensitivity": _part(validation.sensitivity, "fragile", "rows", "table"),
        "skipped": validation.skipped,
    }
    return {"validation": result}


def _part(result: Result | None, *names: str) -> dict[str, Any] | None:
    if result is None:
        return None
    values = {name: getattr(result, name) for name in ("sentence", "method", "notes", *names)}
    if isinstance(table := values.get("table"), pd.DataFrame):
        values["table"] = records(table) if table.index.name else table.to_dict("records")
    return values


def show(validation: Validation) -> None:
    for title, result in validation.results.items():
        if (table := table_of(result)) is not None:
            output.print_table(title, table)
            print()
        else:
            output.print_heading(title)
        output.print_sentence(result.sentence)
        output.print_sentence(result.method)
        for note in result.notes:
            output.print_sentence(note, "- ")
    output.print_notes((f"{title}: {reason}" for title, reason in validation.skipped.items()), "Not validated")
