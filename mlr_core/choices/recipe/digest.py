"""The digest by which a recipe records the choices under which its held-out p-values were first seen."""

import hashlib

from mlr_core.choices.recipe import Recipe


def digest_of(recipe: Recipe, as_in_file: bool = False) -> str:
    """Hash every choice that can move a held-out p-value, the seed and the test share included.

    `as_in_file` takes only the fields that a file gave, which is how the version that wrote it saw the recipe.
    """
    model = recipe.modelling
    choices = (sorted(model.off), model.intercept, model.each_dummy, model.se, model.lags)
    stages = (stage.model_dump_json(exclude_unset=as_in_file) for stage in (recipe.reading, recipe.preparing))
    return hashlib.sha256(f"{''.join(stages)}{choices}".encode()).hexdigest()[:16]
