"""One change to the Recipe, with words for its button and for why it helps."""

from dataclasses import dataclass

from mlr_core.recipe import Recipe

HARMLESS = 1.01
"""By how much a remedy may multiply the error and still lead."""


@dataclass(frozen=True)
class Remedy:
    label: str
    why: str
    recipe: Recipe
    last_resort: bool = False
    """It drops rows or makes predictions worse, so it is offered only behind one that does neither."""
