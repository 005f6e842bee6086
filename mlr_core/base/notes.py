"""What a reader should know, as a value: programs ask for its code or column, people read its text."""

from collections.abc import Iterable
from typing import Literal, Self

Severity = Literal["info", "warning"]


class Note(str):
    """A sentence for the reader, with a code and a column for programs.

    It prints, joins and goes into JSON as a string.

    >>> note = Note("Filled 2 blanks in “rent”.", code="filled", column="rent")
    >>> note.column, note.severity, "rent" in note
    ('rent', 'info', True)
    """

    code: str
    column: str | None
    severity: Severity

    def __new__(cls, text: str, code: str = "", column: str | None = None, severity: Severity = "info") -> Self:
        note = super().__new__(cls, text)
        note.code = code
        note.column = column
        note.severity = severity
        return note

    @property
    def text(self) -> str:
        return str(self)


def distinct(notes: Iterable[Note]) -> list[Note]:
    """Each note once, in order."""
    return list(dict.fromkeys(notes))
