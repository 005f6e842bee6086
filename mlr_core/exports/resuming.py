"""Carry on from a model file: without its data, with the same data, or with next month's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.model import Model
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Data, Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError, MlrError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Reading, Recipe
from mlr_core.choices.recipe.editing import reconciled
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing.candidates import named_columns
from mlr_core.data.preparing.computing import with_computed
from mlr_core.model.fitting import Factor
from mlr_core.model.fitting.saved import Saved
from mlr_core.questions.new_rows import overridden
from mlr_core.reading import Source

NO_ROWS = "This needs the rows, and the model was opened without them; open its data on the Upload page."
ONLY_OWN_TERMS = (
    "This model file holds only the model's own terms. To change them, open it with its data, "
    "or save it again with all the candidate terms."
)
_FREE = ("confidence", "interval")
_LAYOUT = dict.fromkeys(("sheet", "encoding", "delimiter", "header_row", "name_rows", "units_row", "footer_rows"))


def _saved_of(model: Model) -> Saved:
    if model.pool.saved is None:
        raise ChoiceError("This is for a model that was opened from a file; use its Study instead.")
    return model.pool.saved


class SavedStudy(Study):
    """A study of rows that are not here. All that comes from the factor works; the rest is refused."""

    saved: Saved

    def __init__(self, model: Model, recipe: Recipe | None = None) -> None:
        self.opened, self.saved, self.recipe = model, _saved_of(model), recipe or model.recipe
        first, choices = model.recipe, self.recipe.modelling
        if self.recipe.but(modelling=first.modelling) != first:
            raise ChoiceError(NO_ROWS)
        if (
            not self.can_toggle
            and choices.but(**{name: getattr(first.modelling, name) for name in _FREE}) != first.modelling
        ):
            raise ChoiceError(ONLY_OWN_TERMS)
        self._draw_on(model.pool)

    @property
    def can_toggle(self) -> bool:
        return self.saved.all_candidates

    def with_recipe(self, recipe: Recipe) -> "SavedStudy":
        return SavedStudy(self.opened, recipe)

    @cached_property
    def factor(self) -> Factor:
        return self.opened.factor

    @property
    def source(self) -> NoReturn:  # type: ignore[override]
        raise ChoiceError(NO_ROWS)

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of the study's models, which have no rows."""
        return ModelKind(None, self.recipe.preparing)

    def _is_set_aside(self, name: str) -> bool:
        return False

    def holdout(self, model: Model | None = None) -> None:
        return None

    def on_all_rows(self, model: Model | None = None) -> None:
        return None

    def notes(self, model: Model | None = None) -> list[Note]:
        rows, name = text.count(self.factor.rows, "row"), text.quoted(self.saved.origin.name)
        opened = Note(f"This model was fitted on {rows} of {name}, and opened without them.", "without_rows")
        return [opened, *(model or self.model).notes]

    def __repr__(self) -> str:
        return f"<Study of {self.target.column} in {self.saved.origin.name}, without its rows>"


@dataclass(frozen=True, eq=False)
class Rerun:
    study: Study
    same_data: bool
    selection: Selection | None
    """The search, if it ran again."""
    notes: tuple[str, ...]


def rerun(model: Model, data: Data | Callable[[Reading], Source], overrides: Reading | None = None) -> Rerun:
    """An opened model's analysis. On its own data it resumes where it was; on other data it is all done again.

    `data` is what a Study takes, or a function that reads it. `overrides` come before the model's own for reading.
    """
    saved, recipe = _saved_of(model), model.choices.with_modelling(off=())
    source = _read(data, recipe.reading, saved, overrides or Reading())
    if source.digest == saved.digest:
        study = _with_terms_of(model, Study(source, recipe=recipe))
        return Rerun(study, True, None, (f"Resumed the saved analysis of {text.quoted(source.name)}.",))
    notes = [
        f"This is other data than the model was fitted on, so the analysis was run again on {text.quoted(source.name)}."
    ]
    if recipe.preparing.excluded_rows or recipe.preparing.spared_rows:
        notes.append("Rows picked by hand in the earlier data were not carried over.")
    if (choices := recipe.modelling).search and choices.search.method == "auto" and not choices.by_hand:
        recipe = plain_recipe(recipe, choices.search.keep)
    study = Study(source, recipe=_for_other_data(model, recipe, source))
    if aside := [each.column for each in model.own_design.inputs if each.column in study.prepared.set_aside]:
        for column in aside:
            recipe = recipe.with_rule(column, role="use")
        study = Study(source, recipe=_for_other_data(model, recipe, source))
    if choices.search is None or choices.by_hand:
        if choices.by_hand:
            notes.append("Its terms had been chosen by hand, and were kept.")
        return Rerun(_with_terms_of(model, study), False, None, tuple(notes))
    selection = search(study, choices.search)
    notes += [selection.summary, *_differences(model, selection.model)]
    return Rerun(study.with_recipe(selection.recipe), False, selection, tuple(notes))


def _read(data: Data | Callable[[Reading], Source], first: Reading, saved: Saved, overrides: Reading) -> Source:
    """As the first time; other data borrows what was settled then, and has its own layout if the old one fails."""

    def read(reading: Reading) -> Source:
        reading = overridden(reading, overrides)
        return data(reading) if callable(data) else Study(data, recipe=Recipe(reading=reading)).source

    with suppress(MlrError):
        if (source := read(first)).digest == saved.digest:
            return source
    borrowed = overridden(first, saved.origin.reading)
    with suppress(MlrError):
        return read(borrowed.but(footer_rows=0 if first.footer_rows == 0 else None))
    return read(borrowed.but(**_LAYOUT))


def _for_other_data(model: Model, recipe: Recipe, source: Source) -> Recipe:
    """A column that the model uses or a term names must be there. Choices about any other may lapse."""
    choices = recipe.preparing
    source = with_computed(source, choices)
    for column in (*choices.roles, *named_columns(choices), *(each.column for each in model.own_design.inputs)):
        if column not in source.kinds:
            raise unknown_name("column", column, source.kinds, text.quoted(source.name))
    for column, kind in model.origin.reading.kinds:
        if kind in ("number", "date") and source.kinds.get(column, kind) != kind:
            raise DataError(
                f"{text.quoted(column)} held {kind}s when the model was fitted; read it as a {kind} here too."
            )
    return reconciled(recipe, source.kinds, source.digest).with_modelling(confirmed=None)


def _with_terms_of(model: Model, study: Study) -> Study:
    """The saved terms on and all others off. A level that is new is on if all the others of its term were."""
    old, asked = model.candidates, set(model.asked)
    whole = {each.term for each in old.values()} - {each.term for name, each in old.items() if name not in asked}
    dummies = {model.design.columns[place].parts for name in asked for place in old[name].places}
    columns = study.design.columns
    off = tuple(
        name
        for name, each in study.candidates.items()
        if each.term not in whole and columns[each.places[0]].parts not in dummies
    )
    return study.with_recipe(study.recipe.with_modelling(off=off))


def _differences(before: Model, after: Model) -> list[str]:
    changes = (("New in", after.terms, before.terms), ("No longer in", before.terms, after.terms))
    moved = [(words, [name for name in these if name not in those]) for words, these, those in changes]
    return [f"{words} the model: {text.names(names)}." for words, names in moved if names]
