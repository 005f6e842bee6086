"""Projects from files of earlier formats, in today's terms."""

from mlr_core.choices.recipe.migration import from_version_0_2
from mlr_core.project.value import Project


def from_format_1(project: Project) -> Project:
    """Return the project with each of its recipes given the choices under which it keeps its meaning."""
    models = tuple(model.but(recipe=from_version_0_2(model.recipe)) for model in project.models)
    shelved = tuple(
        entry.but(recipe=from_version_0_2(entry.recipe), remains=from_version_0_2(entry.remains))
        for entry in project.shelved
    )
    return project.but(recipe=from_version_0_2(project.recipe), models=models, shelved=shelved)
