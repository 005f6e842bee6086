"""What a model is made of: variables, and terms that multiply them. Each is a tree over the user's columns."""

from collections.abc import Collection
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

from mlr_core.base.errors import LimitError, MlrError, unknown_name
from mlr_core.choices import transforms
from mlr_core.choices.expressions import Call, Name, Node, Number, names_in, parse, written
from mlr_core.choices.expressions.history import MENTIONS_HISTORY, History, is_history
from mlr_core.choices.recipe.base import Frozen
from mlr_core.choices.transforms import DATE_PARTS, Transform
from mlr_core.choices.transforms.spline import MAX_DF

MAX_POWER = 20
MAX_PARTS = 6


def _among(known: Collection[str], name: str) -> str:
    if name not in known:
        raise unknown_name("transform", name, known)
    return name


AnyTransform = Annotated[str, AfterValidator(partial(_among, transforms.TRANSFORMS))]
NumberTransform = Annotated[str, AfterValidator(partial(_among, transforms.FOR_NUMBERS))]
TargetTransform = Annotated[str, AfterValidator(partial(_among, transforms.FOR_TARGET))]
DatePart = Annotated[str, AfterValidator(partial(_among, DATE_PARTS))]


def inline_name(calculation: Node) -> str:
    """The name of a calculation inside a term, such as `I(bmi >= 30)` or `lag(tv, 1)`: its one spelling."""
    if is_history(calculation):
        return written(History.of_call(calculation).call)
    return f"I({written(calculation)})"


def inline_tree(column: str) -> Node | None:
    """The calculation that an `inline_name` stands for; None for the name of any other column."""
    try:
        if column.startswith("I(") and column.endswith(")"):
            return parse(column.removeprefix("I(").removesuffix(")"))
        tree = parse(column) if MENTIONS_HISTORY.match(column) else None
        return tree if tree and inline_name(tree) == column else None
    except MlrError:
        return None


def is_inline(column: str) -> bool:
    """Whether a name stands for a calculation inside a term."""
    return inline_tree(column) is not None


class Variable(Frozen):
    """A column, perhaps transformed, then perhaps raised to a power or spanned by a natural spline."""

    column: str
    transform: AnyTransform | None = None
    power: int = Field(1, ge=1, le=MAX_POWER)
    spline: int | None = Field(None, ge=1, le=MAX_DF)
    """The degrees of freedom of its curve: a natural spline or, over the time of year, pairs of waves."""
    basis: int = Field(0, ge=0, le=MAX_DF)
    """In a column of the design: which of the spline's columns, from 1."""

    @property
    def function(self) -> Transform:
        return transforms.named(self.transform)

    @property
    def calculation(self) -> Node | None:
        """What `I()` holds, where the column is such a calculation."""
        return inline_tree(self.column)

    @property
    def tree(self) -> Node:
        """The variable as an expression over the user's columns, with `ns` for a spline."""
        tree = self.calculation or Name(self.column)
        if self.function.time_term == "fourier":
            return Call("fourier", (tree, Number(float((self.spline or 0) // 2))))
        if self.transform == "log1p":
            tree = Call("log", (Call("+", (tree, Number(1.0))),))
        elif self.transform:
            tree = Call(self.function.time_term or self.transform, (tree,))
        if self.spline:
            return Call("ns", (tree, Number(float(self.spline))))
        return tree if self.power == 1 else Call("^", (tree, Number(float(self.power))))

    @property
    def inputs(self) -> list[str]:
        """The user's columns that it is made from."""
        return names_in(self.tree)

    @property
    def base(self) -> "Variable":
        """The variable without its power and without a choice of spline column. Each base has one `Coding`."""
        if self.power == 1 and not self.basis:
            return self
        return Variable(column=self.column, transform=self.transform, spline=self.spline)

    @property
    def straight(self) -> "Variable":
        """The variable without its power or spline."""
        return Variable(column=self.column, transform=self.transform) if self.power > 1 or self.spline else self

    @property
    def source(self) -> "Variable":
        """The variable before any transform of a number: the plain column, or a part of a date."""
        if self.function.time_term == "trend" and self.function.takes == "date":
            return Variable(column=self.column, transform="days")
        if self.transform is None or self.function.takes == "date":
            return self.straight
        return Variable(column=self.column)

    def label(self, column: str) -> str:
        """The variable in formula syntax, with this text in place of its column's name."""
        inner = self.function.label(column)
        if self.spline and self.function.time_term == "fourier":
            wave = f"[{'sin' if self.basis % 2 else 'cos'} {(self.basis + 1) // 2}]" if self.basis else ""
            return f"fourier({column}, {self.spline // 2}){wave}"
        if self.spline:
            return f"ns({inner}, {self.spline})" + (f"[{self.basis}]" if self.basis else "")
        return inner if self.power == 1 else f"I({inner}^{self.power})"

    @property
    def name(self) -> str:
        return self.label(self.column)


class Term(Frozen):
    """One variable, or the interaction of several."""

    parts: tuple[Variable, ...] = Field(min_length=1, max_length=MAX_PARTS)

    @classmethod
    def over(cls, *parts: Variable | str) -> "Term":
        """The term that multiplies these variables or columns: `Term.over("bmi", "smoker")` is their interaction."""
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

    @property
    def inputs(self) -> list[str]:
        """The user's columns that it is made from: for `I(bmi >= 30):smoker`, bmi and smoker."""
        return list(dict.fromkeys(name for part in self.parts for name in part.inputs))
