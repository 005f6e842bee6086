"""A new target, reading or kind of column ends some choices. They are shelved until the user comes back.

Coming back is a three-way merge of recipes. `earlier` is the shelved recipe, `lapsed` is what the change left of it,
and `now` is the present one. Where `now` differs from `lapsed` the user has chosen since, and that choice stands.
Elsewhere `earlier` comes back.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import ColumnRule, Frozen, Kind, Preparing, Reading, Recipe, editing
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.data.preparing.computing import define, is_labelled_outcome
from mlr_core.data.preparing.recasting import recast_table
from mlr_core.project.parts import KindChoices, Shelved
from mlr_core.project.value import Project
from mlr_core.reading import Table

MOST_SHELVED = 20
Part = TypeVar("Part", bound=Frozen)


def for_target(project: Project, table: Table, target: str | None) -> tuple[Project, list[Recipe]]:
    """Return the project with its present choices shelved, and the recipes to try for a new target, fullest first."""
    project = _with_present_shelved(project, table, lambda recipe: editing.with_target(recipe, target))
    plain = editing.with_target(project.recipe, target)
    matching = [shelved for shelved in project.shelved if _shelf_key(shelved) == (_layout_digest(table), target)]
    resumed = [fitted_to(table, _resumed(shelved, plain)) for shelved in matching]
    return project, [*resumed, plain]


def for_table(project: Project, old: Table, new: Table) -> tuple[Project, list[Recipe]]:
    """Return the project with its present choices shelved, and the recipes to try for a new reading of the file.

    The fullest comes first. Levels and ranges may differ too, so only preparing can tell which of them fits.
    """

    def carried(recipe: Recipe) -> Recipe:
        bound = _bound_to(new, recipe) if _row_numbering(old) == _row_numbering(new) else recipe
        return editing.reconciled(bound, kinds_for(new, recipe), new.digest)

    project = _with_present_shelved(project, old, carried)
    plain = carried(project.recipe).but(reading=new.reading)
    afresh = Recipe(reading=new.reading)
    target = plain.preparing.target
    attempts = [plain, editing.with_target(afresh, target), afresh]
    matching = [shelved for shelved in project.shelved if shelved.layout == _layout_digest(new) != _layout_digest(old)]
    same_target = [shelved for shelved in matching if target in (None, shelved.recipe.preparing.target)]
    if same_target:
        earlier = same_target[-1]
        named = _restored(earlier.recipe.reading, Reading(), new.reading)
        reading = new.reading.but(renames=named.renames, kinds=named.kinds, columns=named.columns)
        reading = editing.reading_for(reading, new.names_in_file)
        resumed = [_resumed(earlier, plain), earlier.recipe]
        attempts = [*(recipe.but(reading=reading) for recipe in resumed), *attempts]
    return project, attempts


def for_kind(before: Project, after: Project, column: str, old: Kind, new: Kind) -> tuple[Project, Recipe]:
    """Return the project with a column's choices for its `old` kind shelved, and the recipe to try for the `new`.

    That recipe has what the column lost when it last left the new kind, such as a fill, a fence or a curve.
    """
    in_file = after.in_file(column)
    by_kind = {choices.kind: choices for choices in after.other_kinds if choices.column == in_file}
    shelved = [choices for choices in after.other_kinds if choices.column != in_file or choices.kind not in (old, new)]
    shelved.append(KindChoices(column=in_file, kind=old, recipe=before.model_recipe, remains=after.model_recipe))
    recipe = _resumed(by_kind[new], after.recipe) if new in by_kind else after.recipe
    return after.but(other_kinds=tuple(shelved[-MOST_SHELVED:])), recipe


def same_layout(one: Table, other: Table) -> bool:
    """Whether two readings of a file have the same sheet, columns and number of rows."""
    return _layout_digest(one) == _layout_digest(other)


def _with_present_shelved(project: Project, table: Table, carried: Callable[[Recipe], Recipe]) -> Project:
    """Return the project with its present choices shelved, in place of older ones for this layout and target.

    `carried` gives what the coming change leaves of a recipe.
    """
    shelved, recipe = project.shelved, project.model_recipe
    if recipe.preparing != Preparing() or recipe.reading.renames:
        present = Shelved(layout=_layout_digest(table), recipe=recipe, remains=recipe)
        others = [older for older in shelved if _shelf_key(older) != _shelf_key(present)]
        shelved = (*others, present)[-MOST_SHELVED:]
    return project.but(shelved=tuple(entry.but(remains=carried(entry.remains)) for entry in shelved))


def _resumed(earlier: Shelved | KindChoices, now: Recipe) -> Recipe:
    """Return the present recipe with shelved choices merged back in."""
    return _restored(earlier.recipe, earlier.remains, now).but(reading=now.reading)


def fitted_to(table: Table, recipe: Recipe) -> Recipe:
    """Return a recipe without the choices that this table cannot bear. Any rows that it names are this table's."""
    return editing.reconciled(_bound_to(table, recipe), kinds_for(table, recipe))


def kinds_for(table: Table, recipe: Recipe) -> Kinds:
    """Return the kinds of the table's columns and of the computed ones.

    A labelled scale counts as its codes where it is the target or the weights.
    """
    choices = recipe.preparing
    target = None if is_labelled_outcome(table, choices) else choices.target
    as_numbers = [name for name in (target, choices.weights) if name and name in table.kinds]
    known = dict(recast_table(table, as_numbers).kinds)
    for computed in choices.all_computed(table.kinds):  # one by one, so that a broken one takes only its own along
        with suppress(MlrError):
            known[computed.name] = define([computed], known, table)[0].kind
    return known


def lacks_some(kept: Preparing, wanted: Preparing) -> bool:
    """Whether a choice in `wanted` is missing from `kept`."""
    for name in wanted.model_dump(exclude_defaults=True, exclude={"rows_digest"}):
        old = getattr(wanted, name)
        new = getattr(kept, name)
        is_kept = set(old) <= set(new or ()) if isinstance(old, tuple) else old == new
        if not is_kept:
            return True
    return False


def _bound_to(table: Table, recipe: Recipe) -> Recipe:
    """Return the recipe with the rows that it names, if any, taken as this table's."""
    return recipe.with_preparing(rows_digest=table.digest) if recipe.preparing.rows_digest else recipe


def _shelf_key(shelved: Shelved) -> tuple[str, str | None]:
    return shelved.layout, shelved.recipe.preparing.target


def _row_numbering(table: Table) -> tuple[object, int]:
    """Return a key that is equal where two readings of one file number its rows alike."""
    guessed = next((guess.value for guess in table.guesses if guess.field == "sheet"), None)
    return table.reading.sheet or guessed, len(table.frame)


def _layout_digest(table: Table) -> str:
    """Return a digest of the table's sheet, number of rows and column names."""
    return hashlib.sha256(ascii((_row_numbering(table), table.names_in_file)).encode()).hexdigest()[:16]


def _restored(earlier: Part, lapsed: Part, now: Part) -> Part:
    """Merge a recipe or one of its parts, field by field, as the module's docstring describes."""
    merged = {
        name: _restored_field(name, getattr(earlier, name), getattr(lapsed, name), getattr(now, name))
        for name in type(now).model_fields
    }
    return now.but(**merged)


def _restored_field(name: str, earlier: Any, lapsed: Any, now: Any) -> Any:
    """Merge one field of a recipe. A tuple merges as a set of items, except ranks, whose order is their meaning."""
    if now == lapsed:
        return earlier
    if earlier == lapsed:
        return now
    if all(isinstance(version, Frozen) for version in (earlier, lapsed, now)):
        return _restored(earlier, lapsed, now)
    if name == "ranks" or not all(isinstance(version, tuple) for version in (earlier, lapsed, now)):
        return now
    if name == "rules":
        return _restored_rules(earlier, lapsed, now)
    removed = set(lapsed) - set(now)
    unchanged = set(lapsed)
    kept = [item for item in earlier if item not in removed]
    added = [item for item in now if item not in unchanged]
    return tuple(dict.fromkeys([*kept, *added]))


def _restored_rules(*versions: tuple[ColumnRule, ...]) -> tuple[ColumnRule, ...]:
    """Restore each choice about each column on its own. The versions are the earlier, lapsed and present rules."""
    earlier, lapsed, now = (Preparing(rules=rules) for rules in versions)
    columns = sorted({rule.column for rules in versions for rule in rules})
    restored = (_restored(earlier.rule(column), lapsed.rule(column), now.rule(column)) for column in columns)
    return tuple(rule for rule in restored if rule != ColumnRule(column=rule.column))
