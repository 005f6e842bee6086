"""Recipes from files of earlier formats, given the choices under which they keep their meaning."""

from mlr_core.choices.expressions.migration import keeping_its_meaning
from mlr_core.choices.recipe import Recipe
from mlr_core.choices.recipe.digest import digest_of


def from_version_0_2(recipe: Recipe) -> Recipe:
    """A recipe of model format 1 or 2, or of project format 1. A look at its held-out rows stays a first look."""
    migrated = _with_same_meaning(recipe)
    is_first_look = recipe.modelling.confirmed == digest_of(recipe, as_in_file=True)
    return migrated.with_modelling(confirmed=digest_of(migrated)) if is_first_look else migrated


def _with_same_meaning(recipe: Recipe) -> Recipe:
    """Those versions found no order, had one family, and filled a computed column on its own."""
    recipe = _with_expressions_kept(recipe).but(reading=recipe.reading.but(first_edition=True))
    recipe = recipe.with_preparing(find_order=False)
    recipe = recipe.with_preparing(family="linear")  # also of a target of 0 and 1
    choices = recipe.preparing
    policies = {choices.missing, *(rule.missing for rule in choices.rules)}
    fills_something = bool(policies - {"drop", None})
    computes_something = bool(choices.all_computed(()))
    return recipe.with_preparing(fill_apart=True) if fills_something and computes_something else recipe


def _with_expressions_kept(recipe: Recipe) -> Recipe:
    """A calculation inside a term keeps its name, so one that must be rewritten becomes a computed column."""
    choices = recipe.preparing
    compute = []
    for each in choices.all_computed(()):
        expression = keeping_its_meaning(each.expression)
        if each in choices.compute or expression != each.expression:
            compute.append(each.but(expression=expression))
    where = choices.where and keeping_its_meaning(choices.where, is_filter=True)
    return recipe.with_preparing(compute=tuple(compute), where=where)
