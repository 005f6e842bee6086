"""The kept models of other targets, which a goal seek can take conditions on."""

from collections.abc import Iterable
from functools import partial

from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model


def fitted(workspace: Workspace, targets: Iterable[str]) -> dict[str, Model]:
    """Return the kept model of each of these targets that has one."""
    project = workspace.project
    models = {}
    for target in targets:
        if named := project.models_of_other_targets.get(target):
            opening = partial(workspace.opened.at, project.but(recipe=named.recipe))
            if model := workspace.cached(("named", named.recipe), opening, "preparing").model:
                models[target] = model
    return models
