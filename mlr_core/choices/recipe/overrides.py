"""Changes to a `Reading` that are put to the user: a guess to overrule, a question to answer, a refusal to lift."""

from dataclasses import dataclass, replace
from typing import Any

from mlr_core.base.errors import ANY_VALUE, ReadError, WayOut
from mlr_core.choices.recipe.reading import Reading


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
class Answer(WayOut):
    """One answer to an open question. Its changes are fields of `Reading`."""

    def applied_to(self, reading: Reading) -> Reading:
        return reading.with_changes(self.column, **dict(self.changes))


class OverridableError(ReadError):
    """A refusal that setting one field of `Reading` may lift."""

    def __init__(
        self, sentence: str, field: str = "", column: str | None = None, question: "OpenQuestion | None" = None
    ) -> None:
        if question:
            super().__init__(sentence, *question.ways_out)
        elif field:
            super().__init__(sentence, WayOut("", ((field, ANY_VALUE),)))
        else:
            super().__init__(sentence)
        self.field = field
        self.column = column
        self.question = question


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

    @property
    def field(self) -> str:
        """The field of `Reading` that the question is about."""
        field, _ = self.answers[0].changes[0]
        return field

    @property
    def ways_out(self) -> tuple[WayOut, ...]:
        """The answers and, for a question about missing codes, the setting that settles it for every column."""
        if self.field == "missing_codes":
            return (*self.answers, WayOut.of("real values in every column", find_missing_codes=False))
        return self.answers

    def refusal(self) -> OverridableError:
        """The error to raise where work cannot go on without an answer."""
        return OverridableError(self.text, self.field, self.column, self)
