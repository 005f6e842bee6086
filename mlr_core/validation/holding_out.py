"""Hold rows out, or bring them back, after the terms were chosen."""

from mlr_core.recipe import Recipe
from mlr_core.searching import search
from mlr_core.study import Study

TEST_SHARE = 0.2


def resplit(study: Study, share: float | None, *, keep_hand_switches: bool = False) -> Recipe:
    """A search must not have seen the rows that test it, so it runs again, which undoes any later switches."""
    recipe = study.recipe.with_preparing(test_size=share)
    choices = recipe.modelling
    if choices.search is None or (keep_hand_switches and choices.by_hand):
        return recipe
    return search(study.with_recipe(recipe).fitter, choices.search, survey=False).recipe
