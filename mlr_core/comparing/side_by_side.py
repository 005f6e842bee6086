"""Several models on the rows that they share, and what each adds to the one before it."""

import math
from collections.abc import Mapping
from functools import cached_property, reduce
from itertools import pairwise

import pandas as pd

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.base.notes import Note
from mlr_core.comparing.criteria import compare_criteria
from mlr_core.comparing.lost_rows import LostRows, lost_rows, notes_on_lost_rows
from mlr_core.comparing.nesting import data_of
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.reading import Table


class SideBySide:
    """Named models, refitted on the rows that they share. `table` and `tests` are as in `criteria.Comparison`."""

    def __init__(self, models: Mapping[str, Model], same_rows: bool = True) -> None:
        if not (isinstance(models, Mapping) and models and all(isinstance(model, Model) for model in models.values())):
            raise ChoiceError("Give the models by name, such as {'Base': study.fit(['x']), 'Full': study.fit()}.")
        named = {str(name): model for name, model in models.items()}
        lost = {name: loss for name, model in named.items() if (loss := lost_rows(model))}
        self.models, refit_notes = _on_shared_rows(named) if same_rows else (named, [])
        self.row_notes = _notes_on_rows(named, self.models, lost, same_rows) + refit_notes
        """The notes on rows that some model could have used, and does not."""
        self._as_given = named
        comparison = compare_criteria(self.models)
        self.table = comparison.table
        self.tests = comparison.tests
        self.notes = (*self.row_notes, *comparison.notes)

    @property
    def measured_models(self) -> dict[str, Model]:
        """The models whose prediction errors are shown. A refit cannot repeat a search, so those stay as given."""
        return {
            name: given if given.error_needs_search else self.models[name] for name, given in self._as_given.items()
        }

    @property
    def prediction_errors(self) -> dict[str, PredictionError]:
        """Each model's prediction error, by name."""
        return {name: model.prediction_error for name, model in self.measured_models.items()}

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Each model's change from the one before it.

        It has r2_change where their rows and target are the same, and df, f and p where they are nested too.
        """
        tests = {frozenset((test.smaller, test.larger)): (test.df, test.f, test.p) for test in self.tests.itertuples()}
        no_test = (math.nan, math.nan, math.nan)
        rows = []
        for (before, earlier), (name, model) in pairwise(self.models.items()):
            alike = data_of(earlier) == data_of(model) and earlier.centred == model.centred
            change = model.fit.r2 - earlier.fit.r2 if alike else math.nan
            rows.append((name, change, *tests.get(frozenset((before, name)), no_test)))
        return pd.DataFrame(rows, columns=["name", "r2_change", "df", "f", "p"]).set_index("name")


def _on_shared_rows(models: Mapping[str, Model]) -> tuple[dict[str, Model], list[Note]]:
    """Return the models refitted on the rows that they share, and a note where that cannot be done.

    Models of different tables, or whose shared rows cannot carry them all, stay as they are.
    """
    originals = dict(models)
    if not _of_one_table(originals):
        return originals, []
    refitted = originals
    # Preparing the shared rows can leave out more of them, so repeat until the models agree.
    shared = _shared_rows(refitted)
    while len(shared) < max(model.n for model in refitted.values()):
        if shared.empty:
            return originals, [Note("The models share no rows, so each is fitted on its own.", "own_rows")]
        try:
            named = progress.each(refitted.items(), "Refitting on the shared rows")
            refitted = {name: _refit(model, shared) if model.n > len(shared) else model for name, model in named}
        except MlrError:
            reason = f"not all of them can be fitted on the {text.count(len(shared), 'row')} that they share"
            return originals, [Note(f"Each model is fitted on its own rows, as {reason}.", "own_rows")]
        shared = _shared_rows(refitted)
    return refitted, []


def _notes_on_rows(
    given: Mapping[str, Model], shown: Mapping[str, Model], lost: Mapping[str, LostRows], same_rows: bool
) -> list[Note]:
    """Say which models have fewer rows than they could use: to share them, or for a column that is switched off."""
    in_use = {column for model in given.values() for column in model.own_design.input_of}
    shared = {model.n for model in shown.values()}
    # Where another model needs the column, shared rows would lose the same rows anyway.
    needed = {name for name, loss in lost.items() if same_rows and len(shared) == 1 and in_use.issuperset(loss.columns)}
    alone = {name: lost[name].usable if name in needed else model.n for name, model in given.items()}
    wider = [f"{text.quoted(name)} has {rows:,}" for name, rows in alone.items() if rows > shown[name].n]
    notes = notes_on_lost_rows(given, {name: loss for name, loss in lost.items() if name not in needed})
    if wider:
        sentence = (
            f"All are fitted on the {text.count(min(shared), 'row')} that they share; alone, {text.listing(wider)}."
        )
        notes.append(Note(sentence, "shared_rows"))
    return notes


def _of_one_table(models: Mapping[str, Model]) -> bool:
    """Whether a row number means the same row in each, though they may have been given different columns."""
    first, *others = (model.source for model in models.values())
    return isinstance(first, Table) and all(
        isinstance(other, Table) and _have_same_rows(first, other) for other in others
    )


def _have_same_rows(one: Table, other: Table) -> bool:
    """Return whether two tables hold the same rows, judged by their digest or by the columns that they share."""
    if one.digest == other.digest:
        return one.frame.index.equals(other.frame.index)
    common = one.frame.columns.intersection(other.frame.columns)
    return not common.empty and all(one.frame[name].equals(other.frame[name]) for name in common)


def _shared_rows(models: Mapping[str, Model]) -> pd.Index:
    return reduce(pd.Index.intersection, (model.rows.numbers for model in models.values()))


def _refit(model: Model, rows: pd.Index) -> Model:
    """Return a model refitted on these rows. They are named outright, so no fence or split is drawn a second time."""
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
    pool = Study(model.source, recipe=recipe)
    return Model.of(pool, (name for name in model.asked if name in pool.candidates)).labelled(model.labels)
