"""A new target, reading or kind of column ends some choices. They are shelved until the user comes back."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import ColumnRule, Frozen, Kind, Preparing, Reading, Recipe, editing
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.data.preparing.computing import define
from mlr_core.data.preparing.recasting import recast_table
from mlr_core.project.value import KindChoices, Project, Shelved
from mlr_core.reading import Table

MOST_SHELVED = 20
Part = TypeVar("Part", bound=Frozen)


def for_target(project: Project, table: Table, target: str | None) -> tuple[Project, list[Recipe]]:
    """The project with its present choices shelved, and the recipes to try for a new target, the fullest first."""
    project = _leaving(project, table, lambda recipe: editing.with_target(recipe, target))
    plain = editing.with_target(project.recipe, target)
    there = (each for each in project.shelved if _place(each) == (_layout(table), target))
    return project, [*(fitted_to(table, _resumed(each, plain)) for each in there), plain]


def for_table(project: Project, old: Table, new: Table) -> tuple[Project, list[Recipe]]:
    """The same for the file read in another way. Levels and ranges may differ too, which only preparing can tell."""

    def carried(recipe: Recipe) -> Recipe:
        bound = _bound_to(new, recipe) if _rows(old) == _rows(new) else recipe
        return editing.reconciled(bound, kinds_for(new, recipe), new.digest)

    project, plain = _leaving(project, old, carried), carried(project.recipe).but(reading=new.reading)
    afresh = Recipe(reading=new.reading)
    target = plain.preparing.target
    attempts = [plain, editing.with_target(afresh, target), afresh]
    there = [each for each in project.shelved if each.layout == _layout(new) != _layout(old)]
    if earlier := next((each for each in there[::-1] if target in (None, each.recipe.preparing.target)), None):
        named = _restored(earlier.recipe.reading, Reading(), new.reading)
        reading = new.reading.but(renames=named.renames, kinds=named.kinds, columns=named.columns)
        reading = editing.reading_for(reading, new.names_in_file)
        attempts[:0] = (each.but(reading=reading) for each in (_resumed(earlier, plain), earlier.recipe))
    return project, attempts


def for_kind(before: Project, after: Project, column: str, old: Kind, new: Kind) -> tuple[Project, Recipe]:
    """After a column went from one kind to another: the project with its old choices shelved, and the recipe to try.

    That recipe has what the column lost when it last left the new kind, such as a fill, a fence or a curve.
    """
    in_file = after.in_file(column)
    own = {each.kind: each for each in after.other_kinds if each.column == in_file}
    shelved = [each for each in after.other_kinds if each.column != in_file or each.kind not in (old, new)]
    shelved.append(KindChoices(column=in_file, kind=old, recipe=before.model_recipe, remains=after.model_recipe))
    recipe = _resumed(own[new], after.recipe) if new in own else after.recipe
    return after.but(other_kinds=tuple(shelved[-MOST_SHELVED:])), recipe


def same_layout(one: Table, other: Table) -> bool:
    """Whether two readings of a file have the same sheet, columns and number of rows."""
    return _layout(one) == _layout(other)


def _leaving(project: Project, table: Table, carried: Callable[[Recipe], Recipe]) -> Project:
    """The present choices take the place of older ones for the same layout and target."""
    shelved, recipe = project.shelved, project.model_recipe
    if recipe.preparing != Preparing() or recipe.reading.renames:
        present = Shelved(layout=_layout(table), recipe=recipe, remains=recipe)
        shelved = (*(each for each in shelved if _place(each) != _place(present)), present)[-MOST_SHELVED:]
    return project.but(shelved=tuple(each.but(remains=carried(each.remains)) for each in shelved))


def _resumed(earlier: Shelved | KindChoices, now: Recipe) -> Recipe:
    return _restored(earlier.recipe, earlier.remains, now).but(reading=now.reading)


def fitted_to(table: Table, recipe: Recipe) -> Recipe:
    """A recipe to try, once its table is read. Any rows that it names are this table's."""
    return editing.reconciled(_bound_to(table, recipe), kinds_for(table, recipe))


def kinds_for(table: Table, recipe: Recipe) -> Kinds:
    """The table's and the computed columns'. A labelled scale counts as its codes where it is the target or weights."""
    choices = recipe.preparing
    own = recast_table(
        table, [name for name in (choices.target, choices.weights) if name and name in table.kinds]
    ).kinds
    known = dict(own)
    for each in choices.all_computed(table.kinds):  # one by one, so that a broken one takes only its own along
        with suppress(MlrError):
            known[each.name] = define([each], known, table)[0].kind
    return known


def lacks_some(kept: Preparing, wanted: Preparing) -> bool:
    """Whether a choice in `wanted` is missing from `kept`."""
    for name in wanted.model_dump(exclude_defaults=True, exclude={"rows_digest"}):
        old = getattr(wanted, name)
        new = getattr(kept, name)
        if not (set(old) <= set(new or ()) if isinstance(old, tuple) else old == new):
            return True
    return False


def _bound_to(table: Table, recipe: Recipe) -> Recipe:
    return recipe.with_preparing(rows_digest=table.digest) if recipe.preparing.rows_digest else recipe


def _place(shelved: Shelved) -> tuple[str, str | None]:
    return shelved.layout, shelved.recipe.preparing.target


def _rows(table: Table) -> tuple[object, int]:
    """Equal where two readings of one file number its rows alike."""
    guessed = next((guess.value for guess in table.guesses if guess.field == "sheet"), None)
    return table.reading.sheet or guessed, len(table.frame)


def _layout(table: Table) -> str:
    return hashlib.sha256(ascii((_rows(table), table.names_in_file)).encode()).hexdigest()[:16]


def _restored(earlier: Part, lapsed: Part, now: Part) -> Part:
    """`now`, with what `earlier` lost on the way to `lapsed`, except where the user has since chosen otherwise."""
    fields = type(now).model_fields
    return now.but(**{name: _value(name, *(getattr(each, name) for each in (earlier, lapsed, now))) for name in fields})


def _value(name: str, earlier: Any, lapsed: Any, now: Any) -> Any:
    if now == lapsed:
        return earlier
    if earlier == lapsed:
        return now
    if all(isinstance(each, Frozen) for each in (earlier, lapsed, now)):
        return _restored(earlier, lapsed, now)
    if name == "ranks" or not all(isinstance(each, tuple) for each in (earlier, lapsed, now)):
        return now
    if name == "rules":
        return _restored_rules(earlier, lapsed, now)
    removed = set(lapsed) - set(now)
    unchanged = set(lapsed)
    items = [*(each for each in earlier if each not in removed), *(each for each in now if each not in unchanged)]
    return tuple(dict.fromkeys(items))


def _restored_rules(*versions: tuple[ColumnRule, ...]) -> tuple[ColumnRule, ...]:
    """Restore each choice about each column on its own. The versions are the earlier, lapsed and present rules."""
    earlier, lapsed, now = (Preparing(rules=rules) for rules in versions)
    columns = sorted({rule.column for rules in versions for rule in rules})
    restored = (_restored(earlier.rule(column), lapsed.rule(column), now.rule(column)) for column in columns)
    return tuple(rule for rule in restored if rule != ColumnRule(column=rule.column))
