"""Holding rows out. They give valid p-values once, so the choices under which they were first seen are recorded."""

from mlr_core.analysis.searching import search
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Recipe
from mlr_core.choices.recipe.digest import digest_of
from mlr_core.data.splitting import Splitter

TEST_SHARE = 0.2
SWITCHED_BEFORE_SPLIT = "switched before the split"
"""Recorded in place of a digest if the held-out rows were in view while terms were being switched by hand."""


def resplit(study: Study, share: float | None, *, keep_hand_switches: bool = False) -> Recipe:
    """Return the study's recipe with another test share, or with none.

    A search must not have seen the rows that test it, so it runs again. That undoes any later switches by hand,
    unless `keep_hand_switches` asks to keep those instead of searching.
    """
    recipe = study.recipe.with_preparing(test_size=share)
    choices = recipe.modelling
    if choices.search is None or (keep_hand_switches and choices.by_hand):
        return recipe
    return search(study.with_recipe(recipe), choices.search, survey=False).recipe


def after_look(recipe: Recipe) -> Recipe:
    """Record in a recipe that its held-out p-values were shown. Only the first look is recorded.

    Parameters
    ----------
    recipe : Recipe
        The recipe of the study that was confirmed.

    Returns
    -------
    Recipe

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit", test_size=0.3)
    >>> changed = mlr.validation.after_look(study.recipe).with_modelling(off=("State",))
    >>> mlr.validation.confirm(study.with_recipe(changed)).valid
    False
    """
    return recipe if recipe.modelling.confirmed else recipe.with_modelling(confirmed=digest_of(recipe))


def first_look(before: Recipe, after: Recipe) -> str | None:
    """Return the record of a look at the held-out rows that `after` must carry when it replaces `before`.

    No change of recipe forgets a look. Drawing a new test share under terms that were switched by hand counts as one,
    since those rows were in view at the time.
    """
    if seen := before.modelling.confirmed or after.modelling.confirmed:
        return seen
    has_new_test_share = after.preparing.test_size is not None and _split(before) != _split(after)
    still_by_hand = before.modelling.by_hand and after.modelling.by_hand
    leaves_terms_out = after.modelling.off or after.preparing.names_terms
    return SWITCHED_BEFORE_SPLIT if has_new_test_share and still_by_hand and leaves_terms_out else None


def _split(recipe: Recipe) -> tuple[object, ...]:
    """Return the choices that decide which rows are held out."""
    choices = recipe.preparing
    return choices.test_size, Splitter.while_preparing(choices)
