"""Changes to a `Reading` that are put to the user: a guess to overrule, a question to answer, a refusal to lift."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

from mlr_core.base import text
from mlr_core.base.errors import ReadError
from mlr_core.choices.recipe.reading import Reading

_OPTIONS = {
    "kinds": "--kind",
    "day_first": "--dates",
    "minutes_first": "--times",
    "missing_codes": "--missing-code",
    "find_missing_codes": "--missing-code",
    "na_is_level": "--na",
    "fold_levels": "--keep-spellings",
    "blank_formulas": "--formulas",
}
"""The command line's options that are not named after their field of `Reading`."""
_SPELLED: dict[str, Any] = {
    "decimal": {".": "point", ",": "comma"},
    "day_first": {True: "day-first", False: "month-first"},
    "find_missing_codes": {False: "none"},
    "blank_formulas": {True: "blank", False: "zero"},
}


def option_for(field: str) -> str:
    return _OPTIONS.get(field, f"--{field.replace('_', '-')}")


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
    also: tuple[tuple[str, Any], ...] = ()
    """Other fields that any override sets, with their values, so that it does not bring a question back."""

    def override(self, reading: Reading, value: Any) -> Reading:
        reading = reading.with_changes(self.column, **dict(self.also)) if self.also else reading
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
                words += [option_for(name), f"{column}{each}".removesuffix(".0")]
        return shlex.join(words)

    def applied_to(self, reading: Reading) -> Reading:
        return reading.with_changes(self.column, **dict(self.changes))


class OverridableError(ReadError):
    """A refusal that setting one field of `Reading` may lift."""

    def __init__(self, sentence: str, field: str = "", column: str | None = None, question: Any = None) -> None:
        super().__init__(sentence, option_for(field) if field and not question else "")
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
