"""Models refitted on the rows that all of them have."""

from collections.abc import Mapping
from functools import reduce

import pandas as pd

from mlr_core import text
from mlr_core.errors import MlrError
from mlr_core.model import Model
from mlr_core.notes import Note
from mlr_core.reading import Table
from mlr_core.study import Study


def on_shared_rows(models: Mapping[str, Model]) -> tuple[dict[str, Model], list[Note]]:
    """Models of different tables, or whose shared rows cannot carry them all, stay as they are."""
    own = dict(models)
    if not _of_one_table(own):
        return own, []
    refitted = own
    # A refit can lose more rows: an absorbed level may be left with only one.
    while len(shared := _shared(refitted)) < max(model.n for model in refitted.values()):
        if shared.empty:
            return own, [Note("The models share no rows, so each is fitted on its own.", "own_rows")]
        try:
            refitted = {name: _refit(each, shared) if each.n > len(shared) else each for name, each in refitted.items()}
        except MlrError as error:
            rows = text.count(len(shared), "row")
            return own, [Note(f"Each model is fitted on its own rows, as they share only {rows}. {error}", "own_rows")]
    if refitted is own:
        return own, []
    wider = (f"{text.quoted(name)} has {each.n:,}" for name, each in own.items() if each.n > len(shared))
    sentence = f"All are fitted on the {text.count(len(shared), 'row')} that they share; alone, {text.listing(wider)}."
    return refitted, [Note(sentence, "shared_rows")]


def _of_one_table(models: Mapping[str, Model]) -> bool:
    """Whether a row number means the same row in each, though they may have been given different columns."""
    first, *others = (model.source for model in models.values())
    return isinstance(first, Table) and all(isinstance(other, Table) and _alike(first, other) for other in others)


def _alike(one: Table, other: Table) -> bool:
    if one.digest == other.digest:
        return one.frame.index.equals(other.frame.index)
    common = one.frame.columns.intersection(other.frame.columns)
    return not common.empty and all(one.frame[name].equals(other.frame[name]) for name in common)


def _shared(models: Mapping[str, Model]) -> pd.Index:
    return reduce(pd.Index.intersection, (model.rows.numbers for model in models.values()))


def _refit(model: Model, rows: pd.Index) -> Model:
    """The rows are named outright, so no fence or test share is drawn a second time."""
    assert isinstance(model.source, Table)
    choices = model.choices.preparing
    recipe = model.choices.with_modelling(off=()).with_preparing(
        terms=tuple(dict.fromkeys(model.candidates[name].term for name in model.asked)),
        extra_terms=(),
        excluded_rows=tuple(model.source.frame.index.difference(rows).tolist()),
        rows_digest=None,
        test_size=None,
        outliers="keep",
        rules=tuple(rule.but(fence=False) for rule in choices.rules),
    )
    fitter = Study(model.source, recipe=recipe).fitter
    return Model.of(fitter, (name for name in model.asked if name in fitter.candidates)).labelled(model.labels)
