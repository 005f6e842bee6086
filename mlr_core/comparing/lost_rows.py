"""The rows that compared models lose to columns which are switched off."""

from collections.abc import Mapping
from typing import NamedTuple

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.notes import Note

CODE = "rows_lost_to_off_terms"


class LostRows(NamedTuple):
    """What the terms that are off cost one model."""

    columns: list[str]
    """The columns whose blanks or outliers cost the rows."""
    usable: int
    """The rows that the model could use without those columns."""


def lost_rows(model: Model) -> LostRows | None:
    """What the terms that are off cost this model; None if nothing, or if its data is not at hand."""
    if model.prepared is None or len(model.asked) == len(model.candidates):
        return None
    wider = Study.of_model(model).on_all_rows(model)
    if wider is None:
        return None
    recipe, usable = wider
    columns = [column for column in model.design.input_of if recipe.preparing.rule(column).role == "aside"]
    return LostRows(columns, usable)


def notes_on_lost_rows(models: Mapping[str, Model], lost: Mapping[str, LostRows]) -> list[Note]:
    """A note for each set of columns that are off and cost some of these models rows."""
    costs: dict[tuple[str, ...], dict[str, int]] = {}
    for name, loss in lost.items():
        costs.setdefault(tuple(loss.columns), {})[name] = loss.usable - models[name].n
    notes = []
    for columns, by_model in costs.items():
        cause = f"{text.names(columns)}, switched off, {'costs' if len(columns) == 1 else 'cost'}"
        if len(set(by_model.values())) > 1:
            cost = text.listing(f"{text.quoted(name)} {text.count(rows, 'row')}" for name, rows in by_model.items())
        else:
            who = "every model" if len(by_model) == len(models) > 1 else text.names(by_model)
            cost = f"{who} {text.count(max(by_model.values()), 'row')}"
        notes.append(Note(f"{cause} {cost}.", CODE))
    return notes
