"""Projects from files of earlier formats, in today's terms."""

from mlr_core.choices.recipe import Recipe
from mlr_core.choices.recipe.migration import from_version_0_2
from mlr_core.project.value import Project


def from_format_1(project: Project) -> Project:
    """Return the project with each of its recipes given the choices under which it keeps its meaning."""
    models = tuple(model.but(recipe=_migrated(model.recipe)) for model in project.models)
    shelved = tuple(
        entry.but(recipe=_migrated(entry.recipe), remains=_migrated(entry.remains)) for entry in project.shelved
    )
    return project.but(recipe=_migrated(project.recipe), models=models, shelved=shelved)


def _migrated(recipe: Recipe) -> Recipe:
    """Return the recipe with its meaning kept. A project has no table for its interval, so it keeps the rule."""
    return from_version_0_2(recipe).with_modelling(first_edition_interval=True)
