"""The path that a search took, and the runners-up of best subsets."""

from typing import Any

from mlr_app.cli import output
from mlr_app.cli.refusals import worded
from mlr_core.analysis.advice import AutoSelection, NestedValidation
from mlr_core.analysis.selection import Selection, tables
from mlr_core.base.errors import MlrError


def _validation_or_refusal(selection: AutoSelection) -> NestedValidation | str:
    """Return the automatic search's cross-validation, or a sentence on why there is none.

    Rows that cannot be split into folds are no reason to lose the model.
    """
    try:
        return selection.cross_validate()
    except MlrError as error:
        return f"The search could not be run again inside folds. {worded(error)}"


def as_json(selection: Selection) -> dict[str, Any]:
    """Return the search's steps, and what the automatic and best-subset searches add, for the JSON object."""
    steps = [{"action": step.action, "term": step.term, "p": step.p, "reason": step.reason} for step in selection.steps]
    result: dict[str, Any] = {"steps": steps}
    if isinstance(selection, AutoSelection):
        error = selection.model.family.measure_field
        for entry, step in zip(steps, selection.steps, strict=True):
            entry |= {error: step.error, "gain": step.gain}
        validated = _validation_or_refusal(selection)
        result["auto"] = {
            "improved": selection.improved,
            "complete": selection.proven,
            "ending": selection.ending,
            "bounds": selection.pool.design.bounds,
            "cross_validation": vars(validated) if isinstance(validated, NestedValidation) else None,
        }
    if subsets := selection.subsets:
        result["subsets"] = {
            "proven": subsets.proven,
            "ranking": subsets.ranking.to_dict("records"),
            "by_size": subsets.by_size.to_dict("records"),
        }
    return result


def show(selection: Selection) -> None:
    """Print the search's summary, its steps, and why it ended."""
    output.print_heading(selection.summary)
    for number, step in enumerate(selection.steps, 1):
        output.print_sentence(step.sentence, f"{number}. ")
    output.print_sentence(selection.ending)
    if isinstance(selection, AutoSelection):
        output.print_sentence(selection.model.formula)
        validated = _validation_or_refusal(selection)
        output.print_sentence(
            f"{validated.sentence} {validated.method}" if isinstance(validated, NestedValidation) else validated
        )
    if selection.subsets:
        ranking = tables.ranking_table(selection, selection.subsets)
        output.print_table("The best models", ranking)
        for note in ranking.notes:
            output.print_sentence(note)
