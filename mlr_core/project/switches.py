"""Switches and locks are kept by name. When an edit renames, transforms or splits a term, they follow it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

from mlr_core.choices.recipe import Search, Variable
from mlr_core.model.fitting import TermPool
from mlr_core.project.value import Project

Likeness = Callable[[Variable, str | None], Hashable]
_LIKENESSES: tuple[Likeness, ...] = (
    lambda part, level: (part.power, level, part.transform, part.spline),
    lambda part, level: (part.power, level, part.transform),
    lambda part, level: (part.power, level),
    lambda part, level: part.power,
)
"""What two parts over the same column must share, from the closest match to the loosest."""


def follow_terms(project: Project, old: TermPool, new: TermPool) -> Project:
    """Return the project with its switches and locks moved from `old`'s candidates to their successors in `new`.

    What the edit itself set stands.
    """
    origins = _origins(old, new)
    before = old.recipe.modelling
    recipe = project.recipe

    def successors(names: tuple[str, ...], quantifier: Callable[[Iterable[bool]], bool]) -> tuple[str, ...]:
        """Return the new candidates of which `any` or `all` of the old ones are in `names`."""
        meant = {candidate for name in names for candidate in old.candidates.called(name)}
        new_names = tuple(
            name for name, old_names in origins.items() if quantifier(origin in meant for origin in old_names)
        )
        return names if set(new_names) == set(names) else new_names

    def renamed(search: Search) -> Search:
        return search.but(
            keep=successors(search.keep, any),
            earlier=tuple(map(renamed, search.earlier)),
            switched_off=successors(search.switched_off, all),
            switched_on=successors(search.switched_on, any),
        )

    if recipe.modelling.off == before.off:
        recipe = recipe.with_modelling(off=successors(before.off, all))
    if before.blocks and recipe.modelling.blocks == before.blocks:
        blocks = (successors(block, any) for block in before.blocks)
        recipe = recipe.with_modelling(blocks=tuple(filter(None, blocks)))
    if before.search and recipe.modelling.search == before.search:
        recipe = recipe.with_modelling(search=renamed(before.search))
    if not project.search:
        return project.but(recipe=recipe)
    continued = {origin for old_names in origins.values() for origin in old_names}
    waiting = (name for name in project.search.keep if continued.isdisjoint(old.candidates.called(name)))
    locks = tuple(dict.fromkeys([*successors(project.search.keep, any), *waiting]))
    return project.but(recipe=recipe, search=project.search.but(keep=locks))


def _origins(old: TermPool, new: TermPool) -> dict[str, set[str]]:
    """Return, for each new candidate that continues old ones, their names. Closer matches are made first."""
    origins: dict[str, set[str]] = {}
    for likeness in _LIKENESSES:
        owners = defaultdict(set)
        matched = {origin for old_names in origins.values() for origin in old_names}
        for name, key in _column_keys(old, likeness, skipped=matched):
            owners[key].add(name)
        for name, key in _column_keys(new, likeness, set(origins), _computed_before(old, new)):
            if key in owners:
                origins.setdefault(name, set()).update(owners[key])
    return {name: origins[name] for name in new.candidates if name in origins}


def _computed_before(old: TermPool, new: TermPool) -> dict[str, str]:
    """Return the old name of each computed column after a renaming, which leaves each in its place."""
    before = [column.name for column in old.design.computed]
    now = [column.name for column in new.design.computed]
    was_renamed = len(now) == len(before) and set(now) != set(before)
    return dict(zip(now, before, strict=True)) if was_renamed else {}


def _column_keys(
    pool: TermPool, likeness: Likeness, skipped: Collection[str], earlier_names: Mapping[str, str] | None = None
) -> Iterable[tuple[str, Hashable]]:
    """Yield each candidate's name with a key for each of its columns, by which old and new columns are matched."""
    in_file = {new: old for old, new in pool.recipe.reading.renames} | dict(earlier_names or {})
    for name, candidate in pool.candidates.items():
        if name in skipped:
            continue
        for place in candidate.places:
            parts = pool.design.columns[place].parts
            yield (
                name,
                frozenset((in_file.get(part.column, part.column), likeness(part, level)) for part, level in parts),
            )
