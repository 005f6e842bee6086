"""Changes to a Recipe that reach into several of its parts, made so that no choice is left dangling.

Switches and locks are names of candidates, which only the rows can tell: `OpenProject.edited` makes those follow.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices import transforms
from mlr_core.choices.recipe import DATE_PARTS, ColumnRule, Computed, Kind, Preparing, Reading, Recipe, Term, Variable
from mlr_core.choices.recipe.preparing import ORDER_KINDS
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.choices.recipe.shaping import (
    columns_behind,
    fitting_expressions,
    renamed_column,
    renamed_in,
    with_absorbed,
)
from mlr_core.choices.recipe.terms import DatePart, NumberTransform

_ROLES = ("target", "weights", "cluster", "second_cluster", "order", "series")
_NO_SELECTION: dict[str, Any] = {"off": (), "blocks": (), "search": None, "by_hand": False, "confirmed": None}


def with_target(recipe: Recipe, target: str | None) -> Recipe:
    """The recipe with another target.

    The switches, the transform and the fence were chosen for the old one, so they go.
    """
    old = recipe.preparing.target
    if target == old:
        return recipe
    choices = _keeping_terms(
        recipe.preparing, lambda term: target not in columns_behind(term.columns, recipe.preparing)
    )
    rules = (
        ColumnRule(column=rule.column, role=rule.role) if rule.column in (old, target) else rule
        for rule in choices.rules
    )
    choices = choices.but(
        target=target,
        target_transform=None,
        family="auto",
        event=None,
        rules=tuple(rule for rule in rules if rule != ColumnRule(column=rule.column)),
        weights=None if choices.weights == target else choices.weights,
        absorb=tuple(column for column in choices.absorb if column != target),
    )
    return recipe.but(preparing=choices).with_modelling(**_NO_SELECTION)


def with_linear_family(recipe: Recipe, linear: bool) -> Recipe:
    """The recipe with a yes/no target fitted as a line, or by logistic regression.

    The terms stay. An earlier search then counts as a choice by hand, since the other family would choose otherwise.
    """
    recipe = recipe.with_preparing(family="linear" if linear else "auto", target_transform=None)
    return recipe.with_modelling(search=None, by_hand=recipe.modelling.selected)


def with_role(recipe: Recipe, column: str, use: bool) -> Recipe:
    """Use a column, also where a formula left it out, or set it aside with every term made from it."""
    recipe = recipe.with_rule(column, role="use" if use else "aside")
    if not use:
        return recipe
    recipe = with_absorbed(recipe, column, False)
    terms = recipe.preparing.terms
    if terms is None or any(column in term.columns for term in (*terms, *recipe.preparing.extra_terms)):
        return recipe
    return recipe.with_preparing(terms=(*terms, Term.over(column)))


def with_order(recipe: Recipe, column: str | None) -> Recipe:
    """The recipe with the rows in the order of a column or, with None, as they are in the file and as no series."""
    if column is not None:
        return recipe.with_preparing(order=column)
    recipe = recipe.with_preparing(order=None, find_order=False, series=None, serial=None)
    if recipe.preparing.looks_back:
        raise ChoiceError("Lags and carry-over need an order in time; remove those terms first.")
    return recipe


def with_series(recipe: Recipe, column: str | None) -> Recipe:
    """The recipe with a column that tells several series apart, or with none. Their order is found anew."""
    if column is not None:
        return recipe.with_preparing(series=column, find_order=True)
    return with_order(recipe, None).with_preparing(find_order=True)


def with_transform(recipe: Recipe, column: str, transform: NumberTransform | None) -> Recipe:
    """The recipe with a column under this transform in every term, so that `x` becomes `log(x)`."""
    if column == recipe.preparing.target:
        return recipe.with_preparing(target_transform=transform)
    old = transform_of(recipe.preparing, column)

    def plain(part: Variable) -> Variable:
        return part.but(transform=None) if (part.column, part.transform) == (column, old) else part

    return recipe.but(preparing=_mapping_parts(recipe.preparing, plain)).with_rule(column, transform=transform)


def transform_of(choices: Preparing, column: str) -> NumberTransform | None:
    """A column's transform, whether a rule gave it or a formula that uses the column in no other form."""
    if column == choices.target:
        return choices.target_transform
    forms = {part.transform for term in choices.terms or () for part in term.parts if part.column == column}
    only = forms.pop() if len(forms) == 1 else None
    return choices.rule(column).transform or (only if only in transforms.FOR_NUMBERS else None)


def with_kind(recipe: Recipe, column: str, kind: Kind, kinds: Kinds) -> Recipe:
    """The recipe with a column as another kind. `kinds` are the table's.

    A change between a number and its use as a category needs no second reading of the file.
    """
    if column == recipe.preparing.target and kinds[column] == "number" != kind and recipe.preparing.event is None:
        recipe = with_target(recipe, None)  # it may have any number of levels
    as_numbers = kinds[column] == "number" and kind in ("number", "category")
    recipe = recipe.with_rule(column, categorical=as_numbers and kind == "category")
    if as_numbers or kind == kinds[column]:
        return reconciled(recipe, kinds)
    if any(each.name == column for each in recipe.preparing.compute):
        raise ChoiceError(f"{text.quoted(column)} is computed, so its expression decides its kind; change that.")
    return reconciled(recipe.but(reading=recipe.reading.with_kind(column, kind)), {**kinds, column: kind})


def renamed(recipe: Recipe, names: Mapping[str, str], columns: Collection[str]) -> Recipe:
    """The recipe with columns renamed, and every choice following its column.

    `names` maps old to new, and may swap two.
    """
    names = {old: " ".join(new.split()) for old, new in names.items() if new != old}
    uses = Counter(names.get(column, column) for column in columns)
    for old, new in names.items():
        if not new:
            raise ChoiceError(f"{text.quoted(old)} needs a name; type one.")
        if uses[new] > 1:
            raise ChoiceError(f"Two columns would be called {text.quoted(new)}; give {text.quoted(old)} another name.")

    def follow(part: Variable) -> Variable:
        return part.but(column=renamed_column(part.column, names))

    # By way of names that no column has, so that a swap never meets itself.
    computed = {each.name for each in recipe.preparing.compute}
    passing = {old: f"\n{old}" for old in names if old not in computed}
    reading = recipe.reading
    for old, new in (*passing.items(), *((passing[old], names[old]) for old in passing)):
        reading = reading.with_rename(old, new)
    choices = _mapping_parts(recipe.preparing, follow)
    rules = (rule.but(column=renamed_column(rule.column, names)) for rule in choices.rules)
    roles = {role: renamed_column(column, names) for role in _ROLES if (column := getattr(choices, role))}
    choices = choices.but(rules=tuple(sorted(rules, key=lambda rule: rule.column)), **roles)
    choices = choices.but(
        compute=tuple(
            Computed(name=names.get(each.name, each.name), expression=renamed_in(each.expression, names))
            for each in choices.compute
        ),
        where=choices.where and renamed_in(choices.where, names),
        absorb=tuple(renamed_column(column, names) for column in choices.absorb),
    )
    return recipe.but(reading=reading, preparing=choices)


def added_terms(choices: Preparing) -> list[Term]:
    """The terms that are more than a column as it is: powers, interactions, parts of dates."""
    return [term for term in dict.fromkeys(choices.named_terms) if term != Term.over(term.columns[0])]


def with_term(recipe: Recipe, term: Term) -> Recipe:
    """The recipe with one more candidate term. Its columns are no longer set aside."""
    choices = recipe.preparing
    if choices.target in term.columns:
        raise ChoiceError(f"{text.quoted(str(choices.target))} is the target, so it cannot be in a term.")
    for column in term.columns:
        if choices.rule(column).role == "aside":
            choices = choices.with_rule(column, role="auto")
    if all(set(term.parts) != set(other.parts) for other in choices.named_terms):
        choices = choices.but(extra_terms=(*choices.extra_terms, term))
    return recipe.but(preparing=choices)


def without_term(recipe: Recipe, term: Term) -> Recipe:
    """The recipe without a candidate term, whatever the order of its parts."""
    choices = _keeping_terms(recipe.preparing, lambda other: set(other.parts) != set(term.parts), may_empty=True)
    return recipe.but(preparing=choices)


def with_date_part(recipe: Recipe, column: str, part: DatePart, on: bool) -> Recipe:
    """The recipe with a part of a date as a term, or without it and every term that is made from it."""
    variable = Variable(column=column, transform=part)
    if on:
        return with_term(recipe, Term.over(variable))
    # A date that is used as it is stands for its elapsed days.
    gone = {variable, Variable(column=column)} if part == "days" else {variable}
    choices = _keeping_terms(recipe.preparing, lambda term: gone.isdisjoint(p.base for p in term.parts), may_empty=True)
    return recipe.but(preparing=choices.with_rule(column, role="auto") if part == "days" else choices)


def without_time_term(recipe: Recipe, column: str, time_term: str) -> Recipe:
    """The recipe without a date's `trend`, `season` or `fourier`, and without every term that is made from it."""

    def is_other(term: Term) -> bool:
        return all((part.column, part.function.time_term) != (column, time_term) for part in term.parts)

    return recipe.but(preparing=_keeping_terms(recipe.preparing, is_other, may_empty=True))


def as_asked(choices: Preparing, term: Term) -> Term:
    """A design's term without the transforms that its columns' rules add, so that it follows those rules."""

    def plain(part: Variable) -> Variable:
        return part.but(transform=None) if part.transform == choices.rule(part.column).transform else part

    return Term.over(*map(plain, term.parts))


def as_fitted(choices: Preparing, term: Term) -> Term:
    """A term with the transforms that its columns' rules add, as the design has it."""
    return Term.over(
        *(part.but(transform=part.transform or choices.rule(part.column).transform) for part in term.parts)
    )


def with_each_dummy(recipe: Recipe, each_dummy: bool) -> Recipe:
    """The recipe with each dummy as a term, or with whole categories.

    An earlier search then counts as a choice by hand.
    """
    return recipe.with_modelling(each_dummy=each_dummy, search=None, by_hand=recipe.modelling.selected)


def with_excluded(recipe: Recipe, rows: Iterable[int], digest: str) -> Recipe:
    """The recipe with exactly these rows left out by hand, of the table that has this digest."""
    recipe = _for_rows_of(recipe, digest)
    choices = recipe.preparing
    excluded = set(rows)
    held = excluded.intersection(choices.excluded_rows, choices.held_outliers)
    return recipe.with_preparing(
        excluded_rows=tuple(sorted(excluded)), held_outliers=tuple(sorted(held)), rows_digest=digest
    )


def without_held_outliers(choices: Preparing) -> Preparing:
    """The choices with only the rows excluded that the user excluded, not the outliers that were held out with them."""
    own = tuple(sorted(set(choices.excluded_rows) - set(choices.held_outliers)))
    return choices.but(excluded_rows=own, held_outliers=())


def with_fences(
    recipe: Recipe, columns: Collection[str], multiplier: float, spared: Iterable[int], digest: str
) -> Recipe:
    """The recipe with fences on exactly these columns. The `spared` rows stay even if they lie outside."""
    choices = _for_rows_of(recipe, digest).preparing
    for column in {*columns, *(rule.column for rule in choices.rules if rule.fence)}:
        choices = choices.with_rule(column, fence=column in columns)
    if not columns:
        choices = without_held_outliers(choices)
    rows = tuple(sorted(set(spared))) if columns else ()
    bound_to = digest if rows or choices.excluded_rows else None
    return recipe.but(
        preparing=choices.but(outliers="keep", fence_multiplier=multiplier, spared_rows=rows, rows_digest=bound_to)
    )


def reconciled(recipe: Recipe, kinds: Kinds, digest: str | None = None) -> Recipe:
    """The recipe without the choices that do not fit a table of these columns, as after a change of sheet or kind."""
    choices = fitting_expressions(recipe.preparing, kinds)
    gone = {each.name for each in recipe.preparing.compute if each not in choices.compute}
    kinds = {name: kind for name, kind in kinds.items() if gone.isdisjoint(columns_behind([name], recipe.preparing))}
    rules = (_fitting_rule(rule, kinds[rule.column]) for rule in choices.rules if rule.column in kinds)
    choices = choices.but(rules=tuple(rule for rule in rules if rule != ColumnRule(column=rule.column)))
    numbers = {name for name, kind in kinds.items() if kind == "number" and not choices.rule(name).categorical}

    def fits(part: Variable) -> bool:
        if part.function.time_term:
            return kinds.get(part.column) == "date" or (part.function.time_term == "trend" and part.column in numbers)
        if part.column not in kinds or (part.transform in DATE_PARTS and kinds[part.column] != "date"):
            return False
        if kinds[part.column] == "date":
            return part.transform in (None, *DATE_PARTS)
        return part.column in numbers or bool(choices.rule(part.column).ranks) or part == Variable(column=part.column)

    choices = _keeping_terms(choices, lambda term: all(map(fits, term.parts)))
    sortable = {name for name, kind in kinds.items() if kind in ORDER_KINDS}
    allowed = {"weights": numbers, "cluster": set(kinds), "second_cluster": set(kinds), "order": sortable}
    allowed["series"] = set(kinds)
    lost = {role: None for role, columns in allowed.items() if getattr(choices, role) not in columns}
    recipe = recipe.but(preparing=choices.but(**lost, absorb=tuple(each for each in choices.absorb if each in kinds)))
    if choices.order is not None and "order" in lost:
        recipe = recipe.with_preparing(serial=None)
    if recipe.preparing.cluster is None and recipe.modelling.se == "cluster":
        recipe = recipe.with_modelling(se="classical")
    # A target of levels needs no linear family or transform. Either shows that it was chosen as a number.
    was_a_number = choices.event is None and (choices.family == "linear" or choices.target_transform is not None)
    levelled = () if was_a_number else [name for name, kind in kinds.items() if kind in ("number", "category")]
    if choices.target is not None and choices.target not in {*numbers, *levelled}:
        no_target = {"target": None, "target_transform": None, "family": "auto", "event": None}
        recipe = recipe.with_preparing(**no_target).with_modelling(**_NO_SELECTION)
    return recipe if digest is None else _for_rows_of(recipe, digest)


def reading_for(reading: Reading, in_file: Collection[str]) -> Reading:
    """A reading without its overrides for columns that a file with these names lacks."""
    renames = {old: new for old, new in reading.renames if old in in_file}
    present = Counter(renames.get(name, name) for name in in_file)
    return reading.but(
        renames=tuple((old, new) for old, new in renames.items() if present[new] == 1),
        kinds=tuple(pair for pair in reading.kinds if pair[0] in present),
        columns=tuple(rules for rules in reading.columns if rules.name in present),
    )


def _fitting_rule(rule: ColumnRule, kind: Kind) -> ColumnRule:
    """A column's rule without the choices that a column of this kind cannot have."""
    if kind == "date":
        return ColumnRule(column=rule.column, role=rule.role)
    if kind == "number" and not rule.categorical:
        return rule.but(
            ranks=(), reference=None, merge_below=0, missing=None if rule.missing == "level" else rule.missing
        )
    policies = ("drop", "mode") if rule.ranks else ("drop", "mode", "level")
    return rule.but(
        transform=rule.transform if rule.ranks else None,
        missing=rule.missing if rule.missing in policies else None,
        fence=False,
    )


def _for_rows_of(recipe: Recipe, digest: str) -> Recipe:
    """The recipe without its row numbers, if those speak of another table than the one with this digest."""
    if recipe.preparing.rows_digest in (None, digest):
        return recipe
    return recipe.with_preparing(excluded_rows=(), held_outliers=(), spared_rows=(), rows_digest=None)


def _keeping_terms(choices: Preparing, keep: Callable[[Term], bool], may_empty: bool = False) -> Preparing:
    """The choices with only the terms that pass a test.

    A list of terms that loses its last one goes back to every usable column, unless it `may_empty`.
    """
    terms = choices.terms
    if terms:
        terms = tuple(filter(keep, terms))
        if not terms and not may_empty:
            terms = None
    return choices.but(terms=terms, extra_terms=tuple(filter(keep, choices.extra_terms)))


def _mapping_parts(choices: Preparing, change: Callable[[Variable], Variable]) -> Preparing:
    """The choices with a change made to every variable of every term."""

    def changed(terms: Iterable[Term]) -> tuple[Term, ...]:
        return tuple(Term.over(*map(change, term.parts)) for term in terms)

    return choices.but(terms=choices.terms and changed(choices.terms), extra_terms=changed(choices.extra_terms))
