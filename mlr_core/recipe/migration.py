"""Recipes from files of earlier formats, given the choices under which they keep their meaning."""

from mlr_core.recipe import Recipe


def from_version_0_2(recipe: Recipe) -> Recipe:
    """A recipe of model format 1 or 2, or of project format 1. Those filled a computed column on its own."""
    choices = recipe.preparing
    policies = {choices.missing, *(rule.missing for rule in choices.rules)}
    fills_something = bool(policies - {"drop", None})
    computes_something = bool(choices.all_computed(()))
    return recipe.with_preparing(fill_apart=True) if fills_something and computes_something else recipe
