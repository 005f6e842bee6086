"""Projects from files of earlier formats, in today's terms."""

from mlr_core.choices.recipe.migration import from_version_0_2
from mlr_core.project.value import Project


def from_format_1(project: Project) -> Project:
    """The same work, with each of its recipes given the choices under which it keeps its meaning."""
    models = tuple(each.but(recipe=from_version_0_2(each.recipe)) for each in project.models)
    shelved = tuple(
        each.but(recipe=from_version_0_2(each.recipe), remains=from_version_0_2(each.remains))
        for each in project.shelved
    )
    return project.but(recipe=from_version_0_2(project.recipe), models=models, shelved=shelved)
