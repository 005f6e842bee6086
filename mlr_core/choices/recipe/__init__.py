"""Everything the user decided, as one value. Table + Recipe determines every number."""

from typing import Any, Self

from mlr_core.choices.recipe.base import Frozen
from mlr_core.choices.recipe.modelling import Errors, Interval, Modelling
from mlr_core.choices.recipe.preparing import ColumnRule, Computed, Missing, Preparing
from mlr_core.choices.recipe.reading import Kind, Reading
from mlr_core.choices.recipe.search import Criterion, Method, Search
from mlr_core.choices.recipe.terms import TargetTransform, Term, Variable
from mlr_core.choices.transforms import DATE_PARTS

__all__ = [
    "DATE_PARTS",
    "ColumnRule",
    "Computed",
    "Criterion",
    "Errors",
    "Frozen",
    "Interval",
    "Kind",
    "Method",
    "Missing",
    "Modelling",
    "Preparing",
    "Reading",
    "Recipe",
    "Search",
    "TargetTransform",
    "Term",
    "Variable",
]


class Recipe(Frozen):
    """All the choices behind a model: how the file is read, how its rows are prepared, and what is fitted."""

    reading: Reading = Reading()
    preparing: Preparing = Preparing()
    modelling: Modelling = Modelling()

    def with_reading(self, **changes: Any) -> Self:
        return self.but(reading=self.reading.but(**changes))

    def with_preparing(self, **changes: Any) -> Self:
        return self.but(preparing=self.preparing.but(**changes))

    def with_rule(self, column: str, **changes: Any) -> Self:
        return self.but(preparing=self.preparing.with_rule(column, **changes))

    def with_modelling(self, **changes: Any) -> Self:
        return self.but(modelling=self.modelling.but(**changes))
