"""What the reader has to say of a file: its notes, its guesses, and what it could not settle."""

from collections.abc import Mapping
from typing import Any

from mlr_core.base.notes import Note, Severity
from mlr_core.choices.recipe.overrides import Answer, Guess, OpenQuestion


class Findings:
    """Collects the notes, guesses and open questions that arise while a file is read."""

    def __init__(self) -> None:
        self.notes = list[Note]()
        self.guesses = list[Guess]()
        self.questions = list[OpenQuestion]()

    def note(self, code: str, sentence: str, column: str | None = None, severity: Severity = "info") -> None:
        self.notes.append(Note(sentence, code, column, severity))

    def ask(self, column: str | None, sentence: str, *answers: Answer) -> None:
        """Record an open question about a column, or about the rows if `column` is None."""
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
        """Record a guess that the user can override by setting `field` of the Reading.

        `words` describes each possible value, and `also` holds other fields that such an override sets.
        """
        words = words if value in words else {value: str(value), **words}
        alternatives = tuple((said, option) for option, said in words.items())
        self.guesses.append(
            Guess(label, words[value], field, value, alternatives, column, doubtful, tuple(also.items()))
        )

    def take_all(self) -> tuple[tuple[Note, ...], tuple[Guess, ...], tuple[OpenQuestion, ...]]:
        """Return everything collected so far, and start empty for the next block."""
        collected = tuple(self.notes), tuple(self.guesses), tuple(self.questions)
        self.notes = []
        self.guesses = []
        self.questions = []
        return collected
