"""Rows of cells before they have a meaning: what every format is turned into."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import limits
from mlr_core.errors import LimitError
from mlr_core.reading.arrays import Positions, mask, trim, trimmed
from mlr_core.reading.cells import Cells

HEAD_ROWS = 200
Role = IntEnum("Role", "DATA BLANK TOTAL REMARK NAMES OTHER_TABLE", start=0)
ROLE_WORDS = ("", "", "a total of other rows", "a remark", "a repeat of the column names", "part of another table")


def row_facts(lines: npt.ArrayLike, fields: npt.ArrayLike) -> npt.NDArray[Any]:
    """For each row: the line or sheet row that it starts on, its number of fields, and its `Role`."""
    facts = np.zeros(np.shape(lines), [("line", np.int64), ("fields", np.int32), ("role", np.int8)])
    facts["line"], facts["fields"] = lines, fields
    return facts


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """As in the file: perhaps blank or repeated. In text, one more column may follow with what spills past them."""
    columns: list[Cells]
    facts: npt.NDArray[Any] = field(default_factory=lambda: row_facts([], 0))
    """Empty for a source that states its own names and rows."""
    delimiter: str | None = None
    units: Mapping[int, str] = field(default_factory=dict)
    """By column, from a row under the names."""
    day_zero: str = "1899-12-30"
    """The day from which a spreadsheet counts."""
    is_frame: bool = False

    @property
    def row_noun(self) -> str:
        return "line" if self.delimiter else "sheet row"

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, which: slice | Positions) -> Self:
        facts = self.facts[which] if len(self.facts) else self.facts
        return replace(self, columns=[column.rows(which) for column in self.columns], facts=facts)

    def only(self, kept: Sequence[int]) -> Self:
        """Some columns."""
        units = {new: self.units[at] for new, at in enumerate(kept) if at in self.units}
        names, columns = [self.names[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, names=names, columns=columns, units=units)

    def filled_columns(self) -> list[int]:
        """All but those with neither a name nor a cell."""
        return [at for at, name in enumerate(self.names) if name or not self.columns[at].is_empty()] or [0]

    def rows_of(self, cells: Sequence[str]) -> Positions:
        """The rows that start with exactly these cells, padding aside."""
        positions = np.arange(len(self))
        for column, cell in zip(self.columns, cells, strict=False):
            if column.stored is not None and not re.match(r"[-\d]", cell):  # no number need be spelled to tell
                positions = positions[np.isnan(column.stored[positions])]
            if len(positions):
                found = trimmed((column if len(positions) == len(self) else column.rows(positions)).text())
                positions = positions[mask(pc.equal(found, cell) if cell else pc.is_null(found))]
        return positions

    def blank_rows(self) -> Positions:
        return self.rows_of([""] * len(self.columns))

    def lists(self, which: slice | Positions) -> list[list[str]]:
        """The trimmed cells of a few rows."""
        columns = [[trim(cell or "") for cell in column.rows(which).text().to_pylist()] for column in self.columns]
        return [list(row) for row in zip(*columns, strict=True)]


def stacked(pieces: Sequence[Grid]) -> Grid:
    """Consecutive pieces of one text file as one grid."""
    columns = [
        Cells(pa.chunked_array([chunk for part in parts for chunk in pa.chunked_array(part.written).chunks], "string"))
        for parts in zip(*(piece.columns for piece in pieces), strict=True)
    ]
    return replace(pieces[0], columns=columns, facts=np.concatenate([piece.facts for piece in pieces]))


def check_width(columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise LimitError(f"The table has {columns:,} columns and the limit is {limits.MAX_COLUMNS:,}; keep fewer.")


def check_padding(rows: int, width: int) -> None:
    check_width(width)
    if rows * width > limits.MAX_SHEET_CELLS:
        raise LimitError(f"Padding short rows would fill over {limits.MAX_SHEET_CELLS:,} cells; check the separator.")


def check_size(size: float, limit: int | None = None, fault: str = "The table would fill more memory") -> None:
    if size > (limit := limit or limits.MAX_TABLE_BYTES):
        raise LimitError(f"{fault} than the limit of {limit / 1024**3:.3g} GB; keep fewer rows or columns.")
