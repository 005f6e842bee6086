"""Carry on from a model file: without its data, with the same data, or with next month's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, cast

from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.model import Model
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.analysis.study_setup import Data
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
from mlr_core.reading import Source, as_pandas

NO_ROWS = "This needs the rows, and the model was opened without them; open its data on the Upload page."
ONLY_OWN_TERMS = (
    "This model file holds only the model's own terms. To change them, open it with its data, "
    "or save it again with all the candidate terms."
)
_CHANGEABLE_CHOICES = ("confidence", "interval")
"""The choices that can change even where a model file holds only the model's own terms."""
_NO_LAYOUT = dict.fromkeys(("sheet", "encoding", "delimiter", "header_row", "name_rows", "units_row", "footer_rows"))
"""Overrides that leave a file's layout to be guessed afresh."""


def _saved_of(model: Model) -> Saved:
    if model.pool.saved is None:
        raise ChoiceError("This is for a model that was opened from a file; use its Study instead.")
    return model.pool.saved


class SavedStudy(Study):
    """The study of a model that was opened without its rows. What comes from the factor works; the rest is refused."""

    saved: Saved

    def __init__(self, model: Model, recipe: Recipe | None = None) -> None:
        self.opened = model
        self.saved = _saved_of(model)
        self.recipe = recipe or model.recipe
        as_saved = model.recipe
        if self.recipe.but(modelling=as_saved.modelling) != as_saved:
            raise ChoiceError(NO_ROWS)
        if not self.can_toggle:
            changeable = {name: getattr(as_saved.modelling, name) for name in _CHANGEABLE_CHOICES}
            if self.recipe.modelling.but(**changeable) != as_saved.modelling:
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
        return ModelKind(None, self.recipe.preparing, self.opened.family.name)

    def _is_set_aside(self, name: str) -> bool:
        return False

    def holdout(self, model: Model | None = None) -> None:
        return None

    def on_all_rows(self, model: Model | None = None) -> None:
        return None

    def notes(self, model: Model | None = None) -> list[Note]:
        rows = text.count(self.factor.rows, "row")
        name = text.quoted(self.saved.origin.name)
        opened = Note(f"This model was fitted on {rows} of {name}, and opened without them.", "without_rows")
        return [opened, *(model or self.model).notes]

    def __repr__(self) -> str:
        return f"<Study of {self.target.column} in {self.saved.origin.name}, without its rows>"


@dataclass(frozen=True, eq=False)
class Rerun:
    """The outcome of `rerun`: the study, whether the data was the model's own, and what to tell the user."""

    study: Study
    same_data: bool
    selection: Selection | None
    """The search, if it ran again."""
    notes: tuple[str, ...]


def rerun(model: Model, data: Data | Callable[[Reading], Source], overrides: Reading | None = None) -> Rerun:
    """Run an opened model's analysis: on its own data it resumes where it was, and on other data it is all redone.

    Parameters
    ----------
    model : Model
        What `load_model` returned.
    data : path, DataFrame, Table or callable
        What a `Study` takes, or a function that reads it under a `Reading`.
    overrides : Reading, optional
        Choices about reading that come before the model's own.

    Returns
    -------
    Rerun
        The `study`, whether it is of the `same_data`, and the `notes`.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.save_model(model, "model.json")
    >>> rerun(mlr.load_model("model.json"), mlr.samples.startups(rows=80)).study.model.n
    80
    """
    saved = _saved_of(model)
    recipe = model.choices.with_modelling(off=())
    if model.event is not None and model.event.level != "1":  # in other data, another level may be the rarer
        recipe = recipe.with_preparing(event=model.event.level)
    source = _read(data, recipe.reading, saved, overrides or Reading())
    if source.digest == saved.digest:
        study = _with_terms_of(model, Study(source, recipe=recipe))
        return Rerun(study, True, None, (f"Resumed the saved analysis of {text.quoted(source.name)}.",))
    notes = [
        f"This is other data than the model was fitted on, so the analysis was run again on {text.quoted(source.name)}."
    ]
    if recipe.preparing.excluded_rows or recipe.preparing.spared_rows:
        notes.append("Rows picked by hand in the earlier data were not carried over.")
    choices = recipe.modelling
    if choices.search and choices.search.method == "auto" and not choices.by_hand:
        recipe = plain_recipe(recipe, choices.search.keep)
    study = Study(source, recipe=_for_other_data(model, recipe, source))
    set_aside = [used.column for used in model.own_design.inputs if used.column in study.prepared.set_aside]
    if set_aside:  # the model needs these columns, so the new data's rules must not set them aside
        for column in set_aside:
            recipe = recipe.with_rule(column, role="use")
        study = Study(source, recipe=_for_other_data(model, recipe, source))
    if choices.search is None or choices.by_hand:
        if choices.by_hand:
            notes.append("Its terms had been chosen by hand, and were kept.")
        return Rerun(_with_terms_of(model, study), False, None, tuple(notes))
    selection = search(study, choices.search)
    notes += [selection.summary, *_differences(model, selection.model)]
    return Rerun(study.with_recipe(selection.recipe), False, selection, tuple(notes))


def _read(data: Data | Callable[[Reading], Source], first_reading: Reading, saved: Saved, overrides: Reading) -> Source:
    """Read the data as the model's own was read, if it proves to be the same data.

    Other data borrows the kinds and formats that were settled then, and has its own layout if the old one fails.
    """

    if not callable(data):
        data = cast(Data, as_pandas(data))  # it may be read several times

    def read(reading: Reading) -> Source:
        reading = overridden(reading, overrides)
        return data(reading) if callable(data) else Study(data, recipe=Recipe(reading=reading)).source

    with suppress(MlrError):
        source = read(first_reading)
        if source.digest == saved.digest:
            return source
    borrowed = overridden(first_reading, saved.origin.reading)
    with suppress(MlrError):
        return read(borrowed.but(footer_rows=0 if first_reading.footer_rows == 0 else None))
    return read(borrowed.but(**_NO_LAYOUT))


def _for_other_data(model: Model, recipe: Recipe, source: Source) -> Recipe:
    """The recipe fitted to other data. Columns that the model uses must be there; choices about others may lapse."""
    choices = recipe.preparing
    source = with_computed(source, choices)
    for column in (*choices.roles, *named_columns(choices), *(used.column for used in model.own_design.inputs)):
        if column not in source.kinds:
            raise unknown_name("column", column, source.kinds, text.quoted(source.name))
    for column, kind in model.origin.reading.kinds:
        if kind in ("number", "date") and source.kinds.get(column, kind) != kind:
            raise DataError(
                f"{text.quoted(column)} held {kind}s when the model was fitted; read it as a {kind} here too."
            )
    return reconciled(recipe, source.kinds, source.digest).with_modelling(confirmed=None)


def _with_terms_of(model: Model, study: Study) -> Study:
    """The study with the saved model's terms on and all others off.

    A new level is on if all the other levels of its term were.
    """
    old = model.candidates
    asked = set(model.asked)
    partly_off = {candidate.term for name, candidate in old.items() if name not in asked}
    wholly_on = {candidate.term for candidate in old.values()} - partly_off
    dummies = {model.design.columns[place].parts for name in asked for place in old[name].places}
    columns = study.design.columns
    off = tuple(
        name
        for name, candidate in study.candidates.items()
        if candidate.term not in wholly_on and columns[candidate.places[0]].parts not in dummies
    )
    return study.with_recipe(study.recipe.with_modelling(off=off))


def _differences(before: Model, after: Model) -> list[str]:
    """Sentences on the terms that entered or left the model."""
    added = [name for name in after.terms if name not in before.terms]
    removed = [name for name in before.terms if name not in after.terms]
    sentences = []
    if added:
        sentences.append(f"New in the model: {text.names(added)}.")
    if removed:
        sentences.append(f"No longer in the model: {text.names(removed)}.")
    return sentences
