"""The prediction errors of several models, side by side."""

from collections.abc import Mapping

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.model.fitting.prediction_error import PredictionError

PENDING = "…"
"""What stands in a table for an error that is still being measured."""


def comparable_errors(
    models: Mapping[str, Model], errors: Mapping[str, PredictionError]
) -> tuple[dict[str, PredictionError], list[Note]]:
    """Each model's error by name, with notes on how they were measured.

    It is unknown for another target or family than the first model's. Errors are in the column's own units, so a
    model of its log compares with one of the column itself.
    """
    first = next(iter(models.values()))
    measure = first.family.measure
    target = _what_is_predicted(first)
    same = {name: errors[name] for name, model in models.items() if _what_is_predicted(model) == target}
    notes = [Note(f"{first.family.words.errors_are} on new rows, {methods_of(same)}.", code="method")]
    for name, model in models.items():
        if name not in same:
            other = f"{text.quoted(name)} predicts {_what_is_predicted(model)}, not {target}"
            sentence = f"{other}, so its {measure} cannot be compared and is not shown."
            notes.append(Note(sentence, code="other_target", column=model.target.column))
    if len({models[name].n for name in same}) > 1:
        counts = text.listing(f"{models[name].n:,} for {text.quoted(name)}" for name in same)
        notes.append(Note(f"The models are not fitted on the same rows: {counts}.", code="other_rows"))
    return {name: same.get(name, PredictionError.unknown()) for name in models}, notes


def _what_is_predicted(model: Model) -> str:
    """Words that are equal for two models whose errors can be compared. Swapping the event changes no error."""
    target = text.quoted(model.target.column)
    if model.event is None or not model.family.gives_probabilities:
        return target
    if model.event.other is None:
        return f"the probability that {target} is {text.quoted(model.event.level)}"
    return f"the probabilities of {target}"


def methods_of(errors: Mapping[str, PredictionError]) -> str:
    """Say how some models' errors were measured, naming the models only if their methods differ."""
    names_by_method: dict[str, list[str]] = {}
    for name, error in errors.items():
        names_by_method.setdefault(error.method, []).append(name)
    if len(names_by_method) == 1:
        return next(iter(names_by_method))
    return "; ".join(f"for {text.names(names)}, {method}" for method, names in names_by_method.items())
