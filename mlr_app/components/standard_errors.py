"""The choice of standard errors, which the Assumptions and Selection pages both offer."""

from mlr_app import widgets
from mlr_core.recipe import Errors, Recipe

_LABELS: dict[Errors, str] = {
    "classical": "Classical",
    "hc0": "Robust (HC0)",
    "hc1": "Robust (HC1)",
    "hc2": "Robust (HC2)",
    "hc3": "Robust (HC3)",
    "cluster": "Clustered",
    "hac": "Newey–West",
}


def select(recipe: Recipe, key: str | None = None) -> None:
    widgets.select(
        "Standard errors",
        {kind: words for kind, words in _LABELS.items() if kind != "cluster" or recipe.preparing.cluster},
        recipe.modelling.se,
        lambda se: recipe.with_modelling(se=se),
        key=key,
        help="Robust errors allow for unequal spread; Newey–West also for likeness between nearby rows.",
    )
