"""What a reader should know about a study and one of its models, and the rows that its unused terms cost."""

from collections.abc import Iterable

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note, distinct
from mlr_core.choices.recipe import Recipe
from mlr_core.data.preparing import Prepared, prepare
from mlr_core.model.fitting import TermPool
from mlr_core.model.printing import wording


def notes_on(pool: TermPool, model: Model, formula_notes: Iterable[Note]) -> list[Note]:
    """The notes on how the data was read and prepared, on the model, and on the terms that are off."""
    prepared = pool.prepared
    assert prepared is not None
    notes = [
        *(note if isinstance(note, Note) else Note(note) for note in prepared.source.notes),
        *formula_notes,
        *prepared.notes,
        *filter(None, [prepared.copies_note]),
        *model.notes,
    ]
    if len(model.asked) < len(pool.candidates):
        everything = pool.dependencies_among(pool.candidates)
        if everything.are_real:
            notes += wording.fit_alias_notes(model, everything)
        if wider := on_all_rows(prepared, model):
            _, all_rows = wider
            cost = (
                f"Terms that are off cost {text.count(all_rows - model.n, 'row')}; "
                f"with only the model's terms as candidates, it would be fitted on all {all_rows:,}."
            )
            notes.append(Note(cost, "rows_lost_to_off_terms"))
    return distinct(notes)


def on_all_rows(prepared: Prepared, model: Model) -> tuple[Recipe, int] | None:
    """The recipe that wins back the rows lost to terms that are off, with its number of rows; else None."""
    rules = prepared.rules
    needed = set(prepared.choices.roles)
    needed |= {column for name in model.asked for column in model.candidates[name].term.columns}
    with_blanks = {column for column in rules.required if prepared.survey.columns[column].blanks}
    fenced = {fence.column for fence in rules.fences}
    costly_unused = (with_blanks | fenced) - needed
    if not costly_unused:
        return None
    recipe = model.recipe
    # Columns set aside for their blanks would otherwise return in place of these.
    surveyed = prepared.survey.columns
    aside_for_blanks = {name for name in prepared.set_aside if name in surveyed and surveyed[name].blanks}
    for column in costly_unused | aside_for_blanks:
        if column not in needed:
            recipe = recipe.with_rule(column, role="aside")
    if rules.fences or prepared.choices.weights:
        rows = prepare(prepared.source, recipe.preparing).counts.used
    else:
        rows = model.n + prepared.survey.rows_lost(with_blanks) - prepared.survey.rows_lost(with_blanks - costly_unused)
    return (recipe, rows) if rows > model.n else None
