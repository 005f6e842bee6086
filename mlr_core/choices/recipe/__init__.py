"""Everything the user decided, as one value. Table + Recipe determines every number."""

from typing import Any, Self

from mlr_core.choices.recipe.base import Frozen, takes_fields_of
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
_PUBLIC = (
    *("reading", "preparing", "modelling", "with_reading", "with_preparing", "with_rule", "with_modelling"),
    *("model_dump_json", "model_validate_json"),
)


class Recipe(Frozen):
    """All the choices behind a model, as one frozen value. A table and a recipe determine every number.

    Attributes
    ----------
    reading : Reading
        How the file is read.
    preparing : Preparing
        Which rows are in use, and what the candidate terms are.
    modelling : Modelling
        Which terms are on, and how their errors and intervals are worked out.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> recipe = mlr.Recipe().with_preparing(target="Profit").with_modelling(se="hc3")
    >>> mlr.Study(mlr.samples.startups(), recipe=recipe).fit().n
    50
    """

    reading: Reading = Reading()
    preparing: Preparing = Preparing()
    modelling: Modelling = Modelling()

    def __dir__(self) -> list[str]:
        """The names that tab completion offers, which are few of pydantic's."""
        return [name for name in super().__dir__() if name in _PUBLIC or name.startswith("_")]

    @takes_fields_of(Reading)
    def with_reading(self, **changes: Any) -> Self:
        """Make a copy with other choices about reading. The keywords are the fields of `Reading`, as in `read`.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> mlr.Recipe().with_reading(decimal=",").reading.decimal
        ','
        """
        return self.but(reading=self.reading.but(**changes))

    @takes_fields_of(Preparing)
    def with_preparing(self, **changes: Any) -> Self:
        """Make a copy with other choices about the rows and the candidates. The keywords are the fields of `Preparing`.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> mlr.Recipe().with_preparing(missing="median").preparing.missing
        'median'
        """
        return self.but(preparing=self.preparing.but(**changes))

    @takes_fields_of(ColumnRule)
    def with_rule(self, column: str, **changes: Any) -> Self:
        """Make a copy with other choices about one column. The keywords are the fields of `ColumnRule`.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> recipe = mlr.Recipe().with_rule("R&D Spend", transform="log")
        >>> mlr.Study(mlr.samples.startups(), "Profit", recipe=recipe).terms[0]
        'log(R&D Spend)'
        """
        return self.but(preparing=self.preparing.with_rule(column, **changes))

    @takes_fields_of(Modelling)
    def with_modelling(self, **changes: Any) -> Self:
        """Make a copy with other choices about the terms that are on and their errors. The keywords are `Modelling`'s.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> mlr.Recipe().with_modelling(se="hc3").modelling.se
        'hc3'
        """
        return self.but(modelling=self.modelling.but(**changes))
