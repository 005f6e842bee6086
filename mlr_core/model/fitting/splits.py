"""Chooses the splitter for some terms: forward in time under a trend, and within clusters that have their own level."""

from collections.abc import Iterator

from mlr_core.choices.expressions import Call, Name
from mlr_core.choices.expressions.tree import walk
from mlr_core.choices.recipe import Recipe
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.computing import ingredients
from mlr_core.data.splitting import Splitter

_TREND_FUNCTIONS = ("days", "year", "trend")


def splitter_for(design: Design, recipe: Recipe) -> Splitter:
    """The splitter for a design's terms: a model's `own_design`, or that of all the candidates for a search."""
    splitter = Splitter.of(recipe, _trends(design)).keeping_share(design.family, design.event)
    with_levels = {coding.variable.column for coding in design.codings if coding.levels}
    if splitter.cluster in {*with_levels, *recipe.preparing.absorb}:
        return splitter.relaxed()
    return splitter


def _trends(design: Design) -> Iterator[str]:
    """Yield the date columns whose days or year the terms use as a number, directly or through computed columns."""
    numbers = [coding.variable for coding in design.codings if not coding.levels]
    behind = set(ingredients([variable.column for variable in numbers], design.definitions))
    trees = [variable.tree for variable in numbers]
    trees += [definition.tree for definition in design.definitions if definition.name in behind]
    for tree in trees:
        for node in walk(tree):
            match node:
                case Call(function, (Name(column),)) if function in _TREND_FUNCTIONS:
                    yield column
