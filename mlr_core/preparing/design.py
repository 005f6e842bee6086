"""What preparing learned: all it takes to turn any row into the model's columns. It holds no rows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

import pandas as pd

from mlr_core.preparing.values import Floats, date_of
from mlr_core.recipe import Frozen, Term, Variable


class Input(Frozen):
    """A raw column, as a form asks for it. Dates are in days since 1970."""

    column: str
    kind: Literal["number", "category", "date"]
    typical: float | str
    fill: float | str | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    """A category's levels as typed in the data, before any merging."""

    @property
    def start(self) -> float | str | pd.Timestamp:
        """The typical value as a form holds it."""
        return date_of(float(self.typical)).normalize() if self.kind == "date" else self.typical


class Coding(Frozen):
    """How a variable becomes dummies (it has `levels`) or a number."""

    variable: Variable
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    reference: str | None = None
    merged: tuple[str, ...] = ()
    """Rare levels that count as the last of `levels`."""
    ranks: tuple[str, ...] = ()
    centre: float = 0.0
    scale: float = 1.0

    def code(self, values: Floats) -> Floats:
        """From the values of the variable's `source` to its own, before any power."""
        if (function := self.variable.function).takes == "number":
            values = function.apply(values)
        return values if (self.centre, self.scale) == (0, 1) else (values - self.centre) / self.scale

    def decode(self, values: Floats) -> Floats:
        """The inverse of `code`."""
        return self.variable.function.invert(values * self.scale + self.centre)


@dataclass(frozen=True)
class Column:
    """One column of the design matrix: the product of its parts, each a number or the dummy of a level."""

    name: str
    parts: tuple[tuple[Variable, str | None], ...]

    @property
    def is_dummy(self) -> bool:
        """True of the intercept's ones too."""
        return all(level is not None for _, level in self.parts)


ONES = Column("Intercept", ())


class Design(Frozen):
    target: Variable | None
    inputs: tuple[Input, ...]
    codings: tuple[Coding, ...]
    terms: tuple[Term, ...]
    weights: str | None = None

    @cached_property
    def input_of(self) -> dict[str, Input]:
        return {each.column: each for each in self.inputs}

    @cached_property
    def coding_of(self) -> dict[Variable, Coding]:
        """By a variable's `base`."""
        return {coding.variable: coding for coding in self.codings}

    @cached_property
    def term_named(self) -> dict[str, Term]:
        return {":".join(self._label(part, None) for part in term.parts): term for term in self.terms}

    @cached_property
    def columns_of(self) -> dict[str, tuple[Column, ...]]:
        """By term name, in the order of the factor. The first part's levels vary fastest, as in R."""
        columns = {}
        for name, term in self.term_named.items():
            options = [[(part, level) for level in self._dummies(part)] for part in reversed(term.parts)]
            columns[name] = tuple(self.column(*reversed(parts)) for parts in product(*options))
        return columns

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The factor's columns: ones, every term's, the target."""
        target = () if self.target is None else (Column(self.target.name, ((self.target, None),)),)
        return (ONES, *(column for columns in self.columns_of.values() for column in columns), *target)

    @cached_property
    def place_of(self) -> dict[tuple[tuple[Variable, str | None], ...], int]:
        """Each column's place in the factor, by its parts."""
        return {column.parts: place for place, column in enumerate(self.columns)}

    def column(self, *parts: tuple[Variable, str | None]) -> Column:
        return Column(":".join(self._label(variable, level) for variable, level in parts), parts)

    def only(self, terms: Collection[Term]) -> "Design":
        """The design of some terms, with nothing about any other column."""
        variables = {part.base for term in terms for part in term.parts}
        columns = {variable.column for variable in variables}
        return self.but(
            inputs=tuple(each for each in self.inputs if each.column in columns),
            codings=tuple(coding for coding in self.codings if coding.variable in variables),
            terms=tuple(term for term in self.terms if term in terms),
        )

    def _dummies(self, variable: Variable) -> list[str | None]:
        coding = self.coding_of[variable.base]
        return [level for level in coding.levels if level != coding.reference] if coding.levels else [None]

    def _label(self, variable: Variable, level: str | None) -> str:
        column = f"`{variable.column}`" if variable.column in self._ambiguous else variable.column
        return variable.label(column) + ("" if level is None else f"[{level}]")

    @cached_property
    def _ambiguous(self) -> set[str]:
        """Columns whose name, such as `a:b` or `Intercept`, is also something else's. They print in backticks."""
        dummies = [f"{coding.variable.name}[{level}]" for coding in self.codings for level in coding.levels]
        uses = Counter([ONES.name, *dummies, *(term.name for term in self.terms)])
        return {each.column for each in self.inputs if uses[each.column] > 1}
