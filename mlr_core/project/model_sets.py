"""Actions on several models at once: the steps of a hierarchical regression, and all the kept models."""

from collections.abc import Sequence

from mlr_core.choices.recipe import Recipe
from mlr_core.project import building
from mlr_core.project.opened import OpenProject
from mlr_core.project.value import Project
from mlr_core.questions.blocks import candidates_named


def blocks_of(opened: OpenProject) -> list[tuple[str, ...]]:
    """Return the terms of each block that are switched on, leaving out blocks that have none."""
    study = building.study_of(opened)
    named = (
        [term for name in block for term in candidates_named(study.candidates, name)]
        for block in study.recipe.modelling.blocks
    )
    return list(filter(None, (tuple(term for term in block if term in study.current_terms) for block in named)))


def with_block(opened: OpenProject, place: int, terms: Sequence[str]) -> Recipe:
    """Return the recipe with these terms as the block at this place, and with just the terms of the blocks on.

    Blocks that were declared as planned stay so. Any others count as chosen by hand until they are.
    """
    study = building.study_of(opened)
    choices = study.recipe.modelling
    blocks = [tuple(term for term in block if term not in terms) for block in blocks_of(opened)]
    blocks[place : place + 1] = [tuple(terms)]
    blocks = list(filter(None, blocks))
    if not blocks:
        return study.recipe.with_modelling(blocks=())
    entered = study.candidates.with_parts(term for block in blocks for term in block)
    off = tuple(name for name in study.terms if name not in entered)
    is_planned = bool(choices.blocks) and not choices.selected
    return study.recipe.with_modelling(blocks=tuple(blocks), off=off, by_hand=not is_planned, search=None)


def chosen_by_hand(project: Project) -> list[str]:
    """Return the names of the compared models whose terms were switched by hand, with no search behind them."""
    return [name for name, recipe in project.compared_recipes.items() if _is_by_hand_alone(recipe)]


def all_planned(project: Project) -> Project:
    """Return the project with every model that was `chosen_by_hand` marked, on the user's word, as planned."""

    def declared(recipe: Recipe) -> Recipe:
        return building.as_planned(recipe) if _is_by_hand_alone(recipe) else recipe

    models = tuple(model.but(recipe=declared(model.recipe)) for model in project.models)
    return project.but(recipe=declared(project.recipe), models=models)


def _is_by_hand_alone(recipe: Recipe) -> bool:
    search = recipe.modelling.search
    return recipe.modelling.by_hand and (search is None or search.method == "all")


def all_on_their_rows(opened: OpenProject) -> Project:
    """Return the project in which neither the current model nor a kept one loses rows to terms that are off."""
    project = opened.project

    def widened(recipe: Recipe) -> Recipe:
        own = opened.at(project.but(recipe=recipe))
        wider = own.study.on_all_rows() if own.study and own.model else None
        return own.edited(wider[0]).project.recipe if wider else recipe

    models = tuple(model.but(recipe=widened(model.recipe)) for model in project.models)
    return project.but(recipe=widened(project.recipe), models=models)
