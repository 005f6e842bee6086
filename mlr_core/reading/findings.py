"""What the reader has to say of a file: its notes, its guesses, and what it could not settle."""

from collections.abc import Mapping
from typing import Any

from mlr_core.base.notes import Note, Severity
from mlr_core.choices.recipe.overrides import Answer, Guess, OpenQuestion


class Findings:
    def __init__(self) -> None:
        self.notes, self.guesses, self.questions = list[Note](), list[Guess](), list[OpenQuestion]()

    def note(self, code: str, sentence: str, column: str | None = None, severity: Severity = "info") -> None:
        self.notes.append(Note(sentence, code, column, severity))

    def ask(self, column: str | None, sentence: str, *answers: Answer) -> None:
        self.questions.append(OpenQuestion.of(column, sentence, *answers))
        self.note("open_question", sentence, column, "warning")

    def choose(
        self,
        label: str,
        field: str,
        value: Any,
        words: Mapping[Any, str],
        column: Any = None,
        doubtful: bool = False,
        **also: Any,
    ) -> None:
        """Record a choice among the values that have `words`. `also` are other fields that an override sets."""
        words = words if value in words else {value: str(value), **words}
        alternatives = tuple((said, option) for option, said in words.items())
        self.guesses.append(
            Guess(label, words[value], field, value, alternatives, column, doubtful, tuple(also.items()))
        )

    def taken(self) -> tuple[tuple[Note, ...], tuple[Guess, ...], tuple[OpenQuestion, ...]]:
        """All so far, leaving none for the next block."""
        found = tuple(self.notes), tuple(self.guesses), tuple(self.questions)
        self.notes, self.guesses, self.questions = [], [], []
        return found
