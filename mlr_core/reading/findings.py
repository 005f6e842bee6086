"""What the reader decided on its own, and how to overrule it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.recipe import Reading

Mask = npt.NDArray[np.bool_]
Floats = npt.NDArray[np.float64]
Positions = npt.NDArray[np.intp]


@dataclass(frozen=True)
class Guess:
    label: str
    """The question in a few words: 'Decimal mark'."""
    decided: str
    """The answer in a few words: 'comma (1.234,5)'."""
    field: str
    """The field of `Reading` that overrides it."""
    value: Any
    """The value of that field which gives this answer."""
    alternatives: tuple[tuple[str, Any], ...] = ()
    """Pairs of (words, value), this answer among them. Empty where the value is any whole number."""
    column: str | None = None
    doubtful: bool = False
    """The file does not settle it, so the user should look."""

    def override(self, reading: Reading, value: Any) -> Reading:
        if self.field == "decimal":  # the user's mark stands, whatever the separator
            reading = reading.but(borrowed_delimiter=None)
        if self.column is None:
            return reading.but(**{self.field: value})
        if self.field == "kinds":
            return reading.with_kind(self.column, value)
        return reading.with_column(self.column, **{self.field: value})


@dataclass(frozen=True, eq=False)
class Unread:
    """Cells of a column that give no value, and why."""

    column: str
    reason: str
    rows: npt.NDArray[Any] | None = None
    """Their row numbers. None stands for every row without a value."""

    def covers(self, rows: "pd.Index[int]") -> Mask | bool:
        return True if self.rows is None else np.asarray(rows.isin(self.rows))


class OverridableError(ReadError):
    """A refusal that setting one field of `Reading` may lift."""

    def __init__(self, message: str, field: str = "", column: str | None = None) -> None:
        super().__init__(message)
        self.field, self.column = field, column


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)

    def choose(
        self,
        label: str,
        field: str,
        value: Any,
        options: dict[Any, str],
        column: str | None = None,
        doubtful: bool = False,
    ) -> None:
        """Record a choice among `options`, which maps each value to its words."""
        options = options if value in options else {value: str(value), **options}
        alternatives = tuple((words, option) for option, words in options.items())
        self.guesses.append(Guess(label, options[value], field, value, alternatives, column, doubtful))


def numbered(noun: str, numbers: npt.ArrayLike) -> str:
    """'row 4', 'rows 4, 9 and 12'."""
    every = np.asarray(numbers)
    shown = [*map(str, every[:8]), *([f"{len(every) - 8:,} more"] if len(every) > 8 else [])]
    return f"{noun}{'s' if len(every) > 1 else ''} {text.listing(shown, most=9)}"


def excerpt(cell: str) -> str:
    """A cell, quoted and short enough for a sentence."""
    plain = " ".join(cell.split())
    return text.quoted(plain if len(plain) <= 40 else f"{plain[:39]}…")
