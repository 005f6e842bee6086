"""Format 1 of the model file, as docs/model-file.md describes it. Every later version must open what this accepts.

To add or change a field, here or in the Recipe, start format 2 and keep a way in for format 1.
"""

import math
from collections.abc import Hashable, Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mlr_core import limits, text
from mlr_core.recipe import Frozen, Reading, Recipe

KIND, FORMAT = "MLR Workbench model", 1

Number = Annotated[float, Field(gt=-1e150, lt=1e150)]
Size = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0, le=10**15)]
_DAYS_IN_THE_CALENDAR = (-719_162, 2_932_896)  # the years 1 to 9999


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _distinct(items: Iterable[Hashable]) -> bool:
    listed = list(items)
    return len(set(listed)) == len(listed)


class Variable(Frozen):
    column: str
    transform: Literal["log", "sqrt", "scale", "year", "month", "weekday", "days"] | None = None
    power: int = Field(1, ge=1, le=20)


class Target(Frozen):
    column: str
    transform: Literal["log", "sqrt"] | None = None


class Coefficient(Frozen):
    name: str
    estimate: float
    se: float | None


class Input(Frozen):
    column: str
    kind: Literal["number", "category", "date"]
    typical: float | str
    fill: float | str | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        fault = f"{text.quoted(self.column)} is not described as a {self.kind} should be"
        if self.kind == "category":
            require(self.typical in self.choices and _distinct(self.choices), fault)
            require(self.low is None and self.high is None and not isinstance(self.fill, float), fault)
            return self
        values = [value for value in (self.low, self.typical, self.high) if isinstance(value, float)]
        require(len(values) == 3 and values[0] <= values[2] and not isinstance(self.fill, str), fault)
        if self.kind == "date":
            first, last = _DAYS_IN_THE_CALENDAR
            require(self.fill is None and first <= min(values) and max(values) < last + 1, fault)
        return self


class Coding(Frozen):
    variable: Variable
    levels: tuple[str, ...] = ()
    counts: tuple[Count, ...] = ()
    reference: str | None = None
    merged: tuple[str, ...] = ()
    ranks: tuple[str, ...] = ()
    centre: float = 0.0
    scale: float = Field(1.0, gt=0)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        fault = f"the levels of {text.quoted(self.variable.column)} do not add up"
        require(self.variable.power == 1 and len(self.counts) == len(self.levels) != 1, fault)
        require(self.reference in (self.levels or [None]) and _distinct(self.levels), fault)
        require(not (self.ranks if self.levels else self.merged), fault)
        return self

    def suits(self, source: Input) -> bool:
        transform = self.variable.transform
        if source.kind == "date":
            return transform in (("month", "weekday") if self.levels else ("year", "days")) and not self.ranks
        if self.levels:
            return source.kind == "category" and transform is None
        return transform in (None, "log", "sqrt", "scale") and bool(self.ranks) == (source.kind == "category")


class Term(Frozen):
    parts: tuple[Variable, ...] = Field(min_length=1, max_length=6)


class Factor(Frozen):
    rows: Count
    log_weights: Number
    shift: tuple[Number, ...] = Field(min_length=2, max_length=limits.MAX_CODED_COLUMNS + 2)
    r: tuple[tuple[Number, ...], ...]
    """Each row from its diagonal on."""

    @model_validator(mode="after")
    def _is_triangular(self) -> Self:
        require([len(row) for row in self.r] == list(range(len(self.shift), 0, -1)), "its factor is not a triangle")
        require(abs(self.r[0][0]) > 1e-150 and not self.shift[0], "its factor does not start with the ones")
        return self


class RobustErrors(Frozen):
    label: str
    df: Count = Field(ge=1)
    lags: Count | None
    root: tuple[tuple[float, ...], ...]


class Data(Frozen):
    name: str
    digest: str
    reading: Reading


class ModelFile(Frozen):
    kind: Literal["MLR Workbench model"]
    format: Literal[1]
    target: Target
    coefficients: tuple[Coefficient, ...]
    terms: tuple[str, ...]
    unequal_variance: str | None
    data: Data
    inputs: tuple[Input, ...]
    weights: str | None
    codings: tuple[Coding, ...]
    candidates: tuple[Term, ...] = Field(max_length=limits.MAX_CODED_COLUMNS)
    reach: tuple[Size, Size]
    reach_of_all: tuple[Size, Size] | None
    recipe: Recipe
    robust: RobustErrors | None
    factor: Factor

    @model_validator(mode="after")
    def _columns_are_described(self) -> Self:
        inputs, kinds = {each.column: each for each in self.inputs}, dict(self.data.reading.kinds)
        columns = [*(each.column for each in self.inputs), self.target.column]
        require(_distinct(columns) and all(name.strip() for name in columns), "its columns are not distinct")
        require(set(inputs) == {each.variable.column for each in self.codings}, "its inputs and codings differ")
        for coding in self.codings:
            source = inputs[coding.variable.column]
            read_as = ("category", "text", "number") if source.kind == "category" else (source.kind,)
            fault = f"{text.quoted(source.column)} is not coded and read as a {source.kind}"
            require(coding.suits(source) and kinds.get(source.column) in read_as, fault)
        numbers = [self.target.column] if self.weights is None else [self.target.column, self.weights]
        require(all(kinds.get(name) == "number" for name in numbers), "its target or weights are not numbers")
        return self

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        levels = {each.variable: len(each.levels) for each in self.codings}
        parts = [[(part.but(power=1), part.power) for part in term.parts] for term in self.candidates]
        require({base for term in parts for base, _ in term} == set(levels), "its terms and codings differ")
        require(len(levels) == len(self.codings) and _distinct(self.candidates), "it repeats a term or a coding")
        require(all(power == 1 or not levels[base] for term in parts for base, power in term), "a level has a power")
        width = sum(math.prod(max(levels[base] - 1, 1) for base, _ in term) for term in parts)
        require(width + 2 == len(self.factor.shift), "its factor does not have a column for each term")
        return self

    @model_validator(mode="after")
    def _recipe_agrees(self) -> Self:
        choices, size = self.recipe.preparing, len(self.coefficients)
        chosen = (choices.target, choices.target_transform, choices.weights)
        require(chosen == (self.target.column, self.target.transform, self.weights), "its recipe is another model's")
        require((self.robust is None) == (self.recipe.modelling.se == "classical"), "its standard errors are missing")
        if self.robust:
            require([len(row) for row in self.robust.root] == [size] * size, "its covariance has the wrong size")
        return self
