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


def followed(project: Project, old: TermPool, new: TermPool) -> Project:
    """`project` with the names of `old`'s candidates turned into those of `new`'s. What the edit itself set stands."""
    origins = _origins(old, new)
    before = old.recipe.modelling
    recipe = project.recipe

    def successors(names: tuple[str, ...], among: Callable[[Iterable[bool]], bool]) -> tuple[str, ...]:
        meant = {each for name in names for each in old.candidates.called(name)}
        found = tuple(name for name, olds in origins.items() if among(each in meant for each in olds))
        return names if set(found) == set(names) else found

    def renamed(search: Search) -> Search:
        return search.but(
            keep=successors(search.keep, any),
            earlier=tuple(map(renamed, search.earlier)),
            switched_off=successors(search.switched_off, all),
            switched_on=successors(search.switched_on, any),
        )

    if recipe.modelling.off == before.off:
        recipe = recipe.with_modelling(off=successors(before.off, all))
    if before.search and recipe.modelling.search == before.search:
        recipe = recipe.with_modelling(search=renamed(before.search))
    if not project.search:
        return project.but(recipe=recipe)
    continued = {each for olds in origins.values() for each in olds}
    waiting = (name for name in project.search.keep if continued.isdisjoint(old.candidates.called(name)))
    locks = tuple(dict.fromkeys([*successors(project.search.keep, any), *waiting]))
    return project.but(recipe=recipe, search=project.search.but(keep=locks))


def _origins(old: TermPool, new: TermPool) -> dict[str, set[str]]:
    """For each new candidate that continues old ones, their names."""
    origins: dict[str, set[str]] = {}
    for likeness in _LIKENESSES:
        owners = defaultdict(set)
        for name, key in _columns(old, likeness, skipped={each for olds in origins.values() for each in olds}):
            owners[key].add(name)
        for name, key in _columns(new, likeness, set(origins), _computed_before(old, new)):
            if key in owners:
                origins.setdefault(name, set()).update(owners[key])
    return {name: origins[name] for name in new.candidates if name in origins}


def _computed_before(old: TermPool, new: TermPool) -> dict[str, str]:
    """What computed columns were called before a renaming, which leaves each in its place."""
    before, now = ([each.name for each in pool.design.computed] for pool in (old, new))
    return dict(zip(now, before, strict=True)) if len(now) == len(before) and set(now) != set(before) else {}


def _columns(
    pool: TermPool, likeness: Likeness, skipped: Collection[str], called: Mapping[str, str] | None = None
) -> Iterable[tuple[str, Hashable]]:
    in_file = {new: old for old, new in pool.recipe.reading.renames} | dict(called or {})
    for name, candidate in pool.candidates.items():
        for place in () if name in skipped else candidate.places:
            parts = pool.design.columns[place].parts
            yield name, frozenset((in_file.get(part.column, part.column), likeness(part, at)) for part, at in parts)
