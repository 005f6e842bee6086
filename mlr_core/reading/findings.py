"""What the reader decided on its own, what it could not, and how to overrule or answer it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.notes import Note, Severity
from mlr_core.recipe import Reading


def _changed(reading: Reading, column: str | None, changes: Mapping[str, Any]) -> Reading:
    if "decimal" in changes:  # the user's mark stands, whatever the separator
        reading = reading.but(borrowed_delimiter=None)
    if column is None:
        return reading.but(**changes)
    return reading.with_kind(column, changes["kinds"]) if "kinds" in changes else reading.with_column(column, **changes)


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
    """The file only suggests it, so the user should look."""

    def override(self, reading: Reading, value: Any) -> Reading:
        return _changed(reading, self.column, {self.field: value})


@dataclass(frozen=True)
class Answer:
    label: str
    """A few words, for a button."""
    option: str
    """The same on the command line."""
    column: str | None
    changes: tuple[tuple[str, Any], ...]
    """The fields of the column's reading, or of the file's, that it sets."""

    @classmethod
    def of(cls, label: str, option: str, value: object, column: str | None = None, **changes: Any) -> "Answer":
        words = str(value) if column is None else f"{column}={value}"
        return cls(label, f"{option} {shlex.quote(words)}", column, tuple(changes.items()))

    def applied_to(self, reading: Reading) -> Reading:
        return _changed(reading, self.column, dict(self.changes))


class OverridableError(ReadError):
    """A refusal that setting one field of `Reading` may lift."""

    def __init__(
        self, message: str, field: str = "", column: str | None = None, question: "OpenQuestion | None" = None
    ) -> None:
        super().__init__(message)
        self.field, self.column, self.question = field, column, question


@dataclass(frozen=True)
class OpenQuestion:
    """What the file does not settle. The table shows one possible reading, and no model may use it."""

    column: str | None
    """None for a question about rows, which concerns every model."""
    text: str
    answers: tuple[Answer, ...]

    @property
    def field(self) -> str:
        return self.answers[0].changes[0][0]

    def refusal(self) -> OverridableError:
        options = text.listing((f"{answer.option} ({answer.label})" for answer in self.answers), "or")
        if self.field == "missing_codes":
            options += "; --keep-missing-codes keeps such numbers in every column"
        return OverridableError(f"{self.text} Answer with {options}.", self.field, self.column, self)


@dataclass(frozen=True, eq=False)
class Unread:
    """Cells of a column that give no value, and why."""

    column: str
    reason: str
    rows: npt.NDArray[Any] | None = None
    """Their row numbers. None stands for every row without a value."""

    def covers(self, rows: "pd.Index[int]") -> npt.NDArray[np.bool_] | bool:
        return True if self.rows is None else np.asarray(rows.isin(self.rows))


@dataclass
class Findings:
    notes: list[Note] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)
    questions: list[OpenQuestion] = field(default_factory=list)

    def note(self, code: str, sentence: str, column: str | None = None, severity: Severity = "info") -> None:
        self.notes.append(Note(sentence, code, column, severity))

    def ask(self, column: str | None, sentence: str, *answers: Answer) -> None:
        self.questions.append(OpenQuestion(column, sentence, answers))
        self.note("open_question", sentence, column, "warning")

    def choose(
        self,
        label: str,
        field: str,
        value: Any,
        options: Mapping[Any, str],
        column: str | None = None,
        doubtful: bool = False,
    ) -> None:
        """Record a choice among `options`, which maps each value to its words."""
        options = options if value in options else {value: str(value), **options}
        alternatives = tuple((words, option) for option, words in options.items())
        self.guesses.append(Guess(label, options[value], field, value, alternatives, column, doubtful))

    def taken(self) -> "Findings":
        """All so far, leaving none for the next block."""
        found = Findings(self.notes, self.guesses, self.questions)
        self.notes, self.guesses, self.questions = [], [], []
        return found


def numbered(noun: str, numbers: npt.ArrayLike) -> str:
    """'row 4', 'rows 4, 9 and 12'."""
    every = np.asarray(numbers)
    shown = [*map(str, every[:8]), *([f"{len(every) - 8:,} more"] if len(every) > 8 else [])]
    return f"{noun}{'s' if len(every) > 1 else ''} {text.listing(shown, most=9)}"


def excerpt(cell: str) -> str:
    """A cell, quoted and short enough for a sentence."""
    plain = " ".join(cell.split())
    return text.quoted(plain if len(plain) <= 40 else f"{plain[:39]}…")
