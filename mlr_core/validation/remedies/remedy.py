"""One change to the Recipe, with words for its button and for why it helps."""

from dataclasses import dataclass

from mlr_core.recipe import Recipe


@dataclass(frozen=True)
class Remedy:
    label: str
    why: str
    recipe: Recipe
