"""The kept models and the current one side by side, for the table on the Selection page and for the downloads."""

from functools import partial

from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.choices.recipe import Recipe
from mlr_core.comparing.compared import ComparedModels
from mlr_core.comparing.paper_table import ModelsTableLayout


def compared(workspace: Workspace, titled: bool = False) -> ComparedModels:
    """Return the models laid out as the project says. A table that is `titled` has the project's title."""
    project = workspace.project
    options = project.report
    recipes = project.compared_recipes

    def fitted() -> ComparedModels:
        models = {}
        for name, recipe in recipes.items():
            if model := _model(workspace, recipe):
                models[name] = model
        return ComparedModels(models, options.same_rows)

    comparison = workspace.cached(("side by side", options.same_rows, *recipes.items()), fitted, "preparing")
    comparison = comparison.labelled(project.column_labels)
    comparison.layout = ModelsTableLayout(
        below="interval" if options.intervals else "se",
        standardised=options.standardised,
        apa=options.apa,
        title=project.title if titled else "",
        stars=options.stars,
        decimals=options.decimals,
    )
    return comparison


def _model(workspace: Workspace, recipe: Recipe) -> Model | None:
    """Return a recipe's model, or None if it cannot be fitted."""
    opening = partial(workspace.opened.at, workspace.project.but(recipe=recipe))
    return workspace.cached(("named", recipe), opening, "preparing").model
