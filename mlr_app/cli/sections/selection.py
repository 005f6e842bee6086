"""The path that a search took, and the runners-up of best subsets."""

from typing import Any

import pandas as pd

from mlr_app.cli import output
from mlr_core import text
from mlr_core.advice import AutoSelection, NestedValidation
from mlr_core.errors import MlrError
from mlr_core.selection import Selection


def _validated(selection: AutoSelection) -> NestedValidation | str:
    """Or why there is none: rows that make no folds are no reason to lose the model."""
    try:
        return selection.cross_validate()
    except MlrError as error:
        return f"The search could not be run again inside folds. {error}"


def as_json(selection: Selection) -> dict[str, Any]:
    steps = [{"action": step.action, "term": step.term, "p": step.p, "reason": step.reason} for step in selection.steps]
    result: dict[str, Any] = {"steps": steps}
    if isinstance(selection, AutoSelection):
        for entry, step in zip(steps, selection.steps, strict=True):
            entry |= {"rmse": step.error, "gain": step.gain}
        validated = _validated(selection)
        result["auto"] = {
            "improved": selection.improved,
            "complete": selection.proven,
            "ending": selection.ending,
            "bounds": selection.fitter.design.bounds,
            "cross_validation": vars(validated) if isinstance(validated, NestedValidation) else None,
        }
    if subsets := selection.subsets:
        tables = {"ranking": subsets.ranking, "by_size": subsets.by_size}
        result["subsets"] = {"proven": subsets.proven} | {
            name: each.to_dict("records") for name, each in tables.items()
        }
    return result


def show(selection: Selection) -> None:
    output.print_heading(selection.summary)
    for number, step in enumerate(selection.steps, 1):
        output.print_sentence(step.sentence, f"{number}. ")
    output.print_sentence(selection.ending)
    if isinstance(selection, AutoSelection):
        output.print_sentence(selection.model.formula)
        validated = _validated(selection)
        output.print_sentence(
            f"{validated.sentence} {validated.method}" if isinstance(validated, NestedValidation) else validated
        )
    if selection.subsets:
        ranking = selection.subsets.ranking
        table = {
            "Rank": [str(rank) for rank in range(1, len(ranking) + 1)],
            "Criterion": [text.number(value, 6) for value in ranking.value],
            "R²": [text.fixed(r2, 4) for r2 in ranking.r2],
            "Terms": [text.listing(terms, most=12) or "none" for terms in ranking.terms],
        }
        output.print_table("The best models", pd.DataFrame(table))
