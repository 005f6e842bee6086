"""What all the blocks of a source must agree on: columns, kinds, formats and the spelling of levels."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.notes import Note
from mlr_core.reading import OpenQuestion, Table
from mlr_core.recipe import Kind, Reading

Progress = Callable[[int, float], None]
"""Called with the number of the pass over the rows, from 1, and the share of it that is done."""

_WORDS = ("category", "text")
_MOST_NOTES = 40


@dataclass
class Layout:
    """Taken from the first block."""

    kinds: dict[str, Kind]
    reading: Reading
    """For the other partitions. Words stay words; numbers and dates have to show themselves to be such."""
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column and spelling key, the first spelling met."""

    @classmethod
    def of(cls, first: Table) -> "Layout":
        words = {name: kind for name, kind in first.kinds.items() if kind in _WORDS}
        layout = cls(first.kinds, first.settled.but(kinds=tuple((dict(first.reading.kinds) | words).items())))
        layout.meet(levels_of(first.frame))
        return layout

    def meet(self, levels: dict[str, list[str]]) -> None:
        for column, labels in levels.items():
            if False not in (self.reading.fold_levels, self.reading.column(column).fold_levels):
                known = self.spellings.setdefault(column, {})
                for label in labels:
                    known.setdefault(text.spelling_key(label), label)

    def checked(self, block: Table) -> pd.DataFrame:
        """The block's frame with the first block's columns and kinds, or a refusal."""
        if differing := set(block.kinds) ^ set(self.kinds):
            raise ReadError(
                f"{text.quoted(block.name)} and the first part do not both have {text.names(sorted(differing))}; "
                "give every part the same columns."
            )
        frame = block.frame[list(self.kinds)]
        for column, kind in self.kinds.items():
            if block.kinds[column] == kind:
                continue
            if frame[column].notna().any():
                raise ReadError(
                    f"{text.quoted(column)} is a {kind} column in the first part but a {block.kinds[column]} column "
                    f"in {text.quoted(block.name)}; set its kind.",
                    "--kind",
                )
            dtype = {"number": "float64", "date": "datetime64[us]", "category": "category", "text": "str"}[kind]
            frame[column] = pd.Series(None, index=frame.index, dtype=dtype)
        return frame

    def placed(self, frame: pd.DataFrame, first_row: int) -> pd.DataFrame:
        """Under its row numbers in the whole source, and with the agreed spellings."""
        frame = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
        for column, known in self.spellings.items():
            labels = frame[column].cat.categories
            keys = [text.spelling_key(label) for label in labels]
            agreed = [known.get(key, label) for key, label in zip(keys, labels, strict=True)]
            # Spellings that the reader kept apart within one block, such as genotypes, stay apart.
            if agreed != list(labels) and len(np.unique(keys)) == len(keys):
                frame[column] = frame[column].cat.rename_categories(agreed)
        return frame


def levels_of(frame: pd.DataFrame) -> dict[str, list[str]]:
    categories = frame.select_dtypes("category")
    return {str(name): column.cat.categories.tolist() for name, column in categories.items()}


@dataclass
class Met:
    """What the blocks so far have said of their reading, each thing once."""

    notes: dict[Note, None] = field(default_factory=dict)
    questions: dict[str | None, OpenQuestion] = field(default_factory=dict)
    unreadable: dict[str, "pd.Series[str]"] = field(default_factory=dict)
    """By column, the first of each."""

    def add(self, block: Table, label: str = "") -> None:
        self.notes |= dict.fromkeys(Note(label + note, note.code, note.column, note.severity) for note in block.notes)
        self.questions = {each.column: each for each in block.questions} | self.questions
        self.unreadable = {column: cells.head(1) for column, cells in block.unreadable.items()} | self.unreadable

    def __or__(self, later: "Met") -> "Met":
        return Met(self.notes | later.notes, later.questions | self.questions, later.unreadable | self.unreadable)

    def shortened_notes(self) -> tuple[Note, ...]:
        notes = tuple(self.notes)
        more = Note(f"Later blocks gave {len(notes) - _MOST_NOTES:,} more notes on how they were read.", "more_notes")
        return notes if len(notes) <= _MOST_NOTES else (*notes[:_MOST_NOTES], more)


class Blocks:
    """What every source of many blocks tells of their reading. It is whole once the rows have been gone through."""

    met: Met

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.met.shortened_notes()

    @property
    def questions(self) -> tuple[OpenQuestion, ...]:
        return tuple(self.met.questions.values())

    @property
    def unreadable(self) -> dict[str, "pd.Series[str]"]:
        return self.met.unreadable
