"""What all the blocks of a source must agree on: columns, kinds, formats and the spelling of levels."""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ReadError, WayOut
from mlr_core.base.notes import Note, distinct
from mlr_core.choices.recipe import Kind, Reading
from mlr_core.reading import OpenQuestion, Table
from mlr_core.reading.files import digest_of

_WORDS = ("category", "text")
_MOST_NOTES = 40


@dataclass
class BlockSchema:
    """The columns, kinds and spellings that every block must have, taken from the first block."""

    kinds: dict[str, Kind]
    reading: Reading
    """For the other partitions. Words stay words; numbers and dates have to show themselves to be such."""
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column and spelling key, the first spelling met."""

    @classmethod
    def of(cls, first: Table) -> "BlockSchema":
        words = {name: kind for name, kind in first.kinds.items() if kind in _WORDS}
        schema = cls(first.kinds, first.settled.but(kinds=tuple((dict(first.reading.kinds) | words).items())))
        schema.meet(levels_of(first.frame))
        return schema

    def meet(self, levels: dict[str, list[str]]) -> None:
        """Remember the spelling of each level that has not been met before."""
        for column, labels in levels.items():
            if False not in (self.reading.fold_levels, self.reading.column(column).fold_levels):
                for label in labels:
                    self.spellings.setdefault(column, {}).setdefault(text.spelling_key(label), label)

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
                    WayOut.of(kinds=ANY_VALUE),
                )
            dtype = {"number": "float64", "date": "datetime64[us]", "category": "category", "text": "str"}[kind]
            frame[column] = pd.Series(None, index=frame.index, dtype=dtype)
        return frame

    def placed(self, frame: pd.DataFrame, first_row: int) -> pd.DataFrame:
        """A block's frame with its row numbers in the whole source, and with the agreed spellings of its levels."""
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


class Blocks:
    """The base of every source of many blocks. Its notes and questions are complete once a pass has ended."""

    def __init__(self, name: str, reading: Reading, first: Table, identity: object) -> None:
        self.name = name
        self.reading = reading
        self.schema = BlockSchema.of(first)
        self.kinds = first.kinds
        self.settled = first.settled
        self.codes = tuple(first.codes)
        self.digest = digest_of(lambda: repr(identity), reading)
        self.notes: tuple[Note, ...] = ()
        self.questions: tuple[OpenQuestion, ...] = ()
        self.unreadable: dict[str, pd.Series[str]] = {}
        """By column, the first of each."""
        self._passes = count(1)

    def _next_pass(self) -> str:
        return f"Pass {next(self._passes)} over the rows"

    def _take_in(self, block: "BlockFacts") -> None:
        """Add what a block tells: its levels, its new notes, and any question about a column that has none yet."""
        self.schema.meet(block.levels)
        notes = distinct([*self.notes, *block.notes])
        more = Note("Later blocks have more notes on how they were read.", "more_notes")
        self.notes = tuple(notes) if len(notes) <= _MOST_NOTES else (*notes[:_MOST_NOTES], more)
        asked = {each.column for each in self.questions}
        self.questions += tuple(each for each in block.questions if each.column not in asked)
        self.unreadable = block.unreadable | self.unreadable


class BlockFacts(NamedTuple):
    """What a block tells of itself, without its rows."""

    rows: int
    levels: dict[str, list[str]]
    notes: list[Note]
    questions: tuple[OpenQuestion, ...]
    unreadable: dict[str, "pd.Series[str]"]

    @classmethod
    def of(cls, block: Table, label: str) -> "BlockFacts":
        notes = [Note(label + note, note.code, note.column, note.severity) for note in block.notes]
        first_cells = {column: cells.head(1) for column, cells in block.unreadable.items()}
        return cls(len(block.frame), levels_of(block.frame), notes, block.questions, first_cells)
