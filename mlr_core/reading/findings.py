"""What the reader decided on its own, what it could not, and how to overrule or answer it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.notes import Note, Severity
from mlr_core.recipe import Reading

_OPTIONS = {"kinds": "--kind", "day_first": "--dates", "missing_codes": "--missing-code"}
_OPTIONS["find_missing_codes"] = "--missing-code"
_SPELLED: dict[str, Any] = {
    "decimal": {".": "point", ",": "comma"},
    "day_first": {True: "day-first", False: "month-first"},
}
_SPELLED["find_missing_codes"] = {False: "none"}


@dataclass(frozen=True)
class Guess:
    label: str
    """The question in a few words: 'Decimal mark'."""
    decided: str
    """The answer in a few words: 'comma (1.234,5)'."""
    field: str
    value: Any
    """The field of `Reading` that overrides it, and the value which gives this answer."""
    alternatives: tuple[tuple[str, Any], ...] = ()
    """Pairs of (words, value), this answer among them. Empty where the value is any whole number."""
    column: str | None = None
    doubtful: bool = False

    def override(self, reading: Reading, value: Any) -> Reading:
        return reading.with_changes(self.column, **{self.field: value})


@dataclass(frozen=True)
class Answer:
    label: str
    changes: tuple[tuple[str, Any], ...]
    """The fields of the reading that it sets, with their values."""
    column: str | None = None

    @classmethod
    def of(cls, label: str, **changes: Any) -> "Answer":
        return cls(label, tuple(changes.items()))

    @property
    def option(self) -> str:
        """The same on the command line."""
        words, column = [], "" if self.column is None else f"{self.column}="
        for name, value in self.changes:
            for each in value if isinstance(value, tuple) else [_SPELLED.get(name, {}).get(value, value)]:
                words += [_OPTIONS.get(name, f"--{name.replace('_', '-')}"), f"{column}{each}".removesuffix(".0")]
        return shlex.join(words)

    def applied_to(self, reading: Reading) -> Reading:
        return reading.with_changes(self.column, **dict(self.changes))


class OverridableError(ReadError):
    """A refusal that setting one field of `Reading` may lift."""

    def __init__(self, message: str, field: str = "", column: str | None = None, question: Any = None) -> None:
        super().__init__(message)
        self.field, self.column = field, column
        self.question: OpenQuestion | None = question


@dataclass(frozen=True)
class OpenQuestion:
    """What the file does not settle. The table shows one possible reading, and no model may use it."""

    column: str | None
    """None for a question about rows, which concerns every model."""
    text: str
    answers: tuple[Answer, ...]

    @classmethod
    def of(cls, column: str | None, sentence: str, *answers: Answer) -> "OpenQuestion":
        return cls(column, sentence, tuple(replace(answer, column=column) for answer in answers))

    def refusal(self) -> OverridableError:
        options = text.listing((f"{answer.option} ({answer.label})" for answer in self.answers), "or")
        if (field := self.answers[0].changes[0][0]) == "missing_codes":
            options += "; --keep-missing-codes keeps such numbers in every column"
        return OverridableError(f"{self.text} Answer with {options}.", field, self.column, self)


class Findings:
    def __init__(self) -> None:
        self.notes, self.guesses, self.questions = list[Note](), list[Guess](), list[OpenQuestion]()

    def note(self, code: str, sentence: str, column: str | None = None, severity: Severity = "info") -> None:
        self.notes.append(Note(sentence, code, column, severity))

    def ask(self, column: str | None, sentence: str, *answers: Answer) -> None:
        self.questions.append(OpenQuestion.of(column, sentence, *answers))
        self.note("open_question", sentence, column, "warning")

    def choose(
        self, label: str, field: str, value: Any, words: Mapping[Any, str], column: Any = None, doubtful: bool = False
    ) -> None:
        """Record a choice among the values that have `words`."""
        words = words if value in words else {value: str(value), **words}
        alternatives = tuple((said, option) for option, said in words.items())
        self.guesses.append(Guess(label, words[value], field, value, alternatives, column, doubtful))

    def taken(self) -> tuple[tuple[Note, ...], tuple[Guess, ...], tuple[OpenQuestion, ...]]:
        """All so far, leaving none for the next block."""
        found = tuple(self.notes), tuple(self.guesses), tuple(self.questions)
        self.notes, self.guesses, self.questions = [], [], []
        return found
