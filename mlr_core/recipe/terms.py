"""What a model is made of: variables, and terms that multiply them."""

from typing import Literal

from pydantic import Field

from mlr_core.errors import LimitError
from mlr_core.recipe.base import Frozen

NumberTransform = Literal["log", "sqrt", "scale"]
DatePart = Literal["year", "month", "weekday", "days"]
DATE_PARTS = ("year", "month", "weekday", "days")
MAX_POWER = 20
MAX_PARTS = 6


class Variable(Frozen):
    """A column, perhaps transformed, then perhaps raised to a power."""

    column: str
    transform: NumberTransform | DatePart | None = None
    power: int = Field(1, ge=1, le=MAX_POWER)

    @property
    def base(self) -> "Variable":
        return self if self.power == 1 else Variable(column=self.column, transform=self.transform)

    def label(self, column: str) -> str:
        inner = f"{self.transform}({column})" if self.transform else column
        return inner if self.power == 1 else f"I({inner}^{self.power})"

    @property
    def name(self) -> str:
        return self.label(self.column)


class Term(Frozen):
    """One variable, or the interaction of several."""

    parts: tuple[Variable, ...] = Field(min_length=1, max_length=MAX_PARTS)

    @classmethod
    def over(cls, *parts: Variable | str) -> "Term":
        """`Term.over("bmi", "smoker")` is their interaction."""
        if len(parts) > MAX_PARTS:
            raise LimitError(
                f"An interaction has {len(parts)} parts and the limit is {MAX_PARTS}; cross fewer columns."
            )
        return cls.of(parts=tuple(Variable(column=part) if isinstance(part, str) else part for part in parts))

    @property
    def name(self) -> str:
        return ":".join(part.name for part in self.parts)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.column for part in self.parts))
