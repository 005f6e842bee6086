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
from mlr_core.comparing.nesting import data_of
from mlr_core.reading import Table


class SideBySide:
    """Named models, refitted on the rows that they share. `table` and `tests` are as in `criteria.Comparison`."""

    def __init__(self, models: Mapping[str, Model], same_rows: bool = True) -> None:
        if not (isinstance(models, Mapping) and models and all(isinstance(each, Model) for each in models.values())):
            raise ChoiceError("Give the models by name, such as {'Base': study.fit(['x']), 'Full': study.fit()}.")
        named = {str(name): model for name, model in models.items()}
        self.models, refitting = _on_shared_rows(named) if same_rows else (named, [])
        found = compare_criteria(self.models)
        self.table = found.table
        self.tests = found.tests
        self.notes = (*refitting, *found.notes)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """By name, against the model before: r2_change for the same rows and target; df, f and p if nested too."""
        tests = {frozenset((each.smaller, each.larger)): (each.df, each.f, each.p) for each in self.tests.itertuples()}
        rows = []
        for (before, earlier), (name, model) in pairwise(self.models.items()):
            alike = data_of(earlier) == data_of(model) and earlier.centred == model.centred
            change = model.fit.r2 - earlier.fit.r2 if alike else math.nan
            rows.append((name, change, *tests.get(frozenset((before, name)), (math.nan,) * 3)))
        return pd.DataFrame(rows, columns=["name", "r2_change", "df", "f", "p"]).set_index("name")


def _on_shared_rows(models: Mapping[str, Model]) -> tuple[dict[str, Model], list[Note]]:
    """Models of different tables, or whose shared rows cannot carry them all, stay as they are."""
    own = dict(models)
    if not _of_one_table(own):
        return own, []
    refitted = own
    # Preparing the shared rows can leave out more of them, so repeat until the models agree.
    while len(shared := _shared(refitted)) < max(model.n for model in refitted.values()):
        if shared.empty:
            return own, [Note("The models share no rows, so each is fitted on its own.", "own_rows")]
        try:
            named = progress.each(refitted.items(), "Refitting on the shared rows")
            refitted = {name: _refit(each, shared) if each.n > len(shared) else each for name, each in named}
        except MlrError:
            reason = f"not all of them can be fitted on the {text.count(len(shared), 'row')} that they share"
            return own, [Note(f"Each model is fitted on its own rows, as {reason}.", "own_rows")]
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
    pool = Study(model.source, recipe=recipe)
    return Model.of(pool, (name for name in model.asked if name in pool.candidates)).labelled(model.labels)
