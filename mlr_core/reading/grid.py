"""Rows of cells before they have a meaning: what every format is turned into."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import limits
from mlr_core.errors import LimitError
from mlr_core.reading.arrays import Positions, mask, trim, trimmed
from mlr_core.reading.cells import Cells


def row_facts(lines: npt.ArrayLike, fields: npt.ArrayLike) -> npt.NDArray[Any]:
    """For each row: the line or sheet row that it starts on, its number of fields, and its `rows.Role`."""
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

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, which: slice | Positions) -> Self:
        facts = self.facts[which] if len(self.facts) else self.facts
        return replace(self, columns=[column.rows(which) for column in self.columns], facts=facts)

    def only(self, kept: Sequence[int]) -> Self:
        """Some columns."""
        units = {new: self.units[at] for new, at in enumerate(kept) if at in self.units}
        return replace(
            self, names=[self.names[at] for at in kept], columns=[self.columns[at] for at in kept], units=units
        )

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
    if len(pieces) == 1:
        return pieces[0]
    columns = [
        Cells(
            pa.chunked_array([chunk for part in parts for chunk in pa.chunked_array(part.written).chunks], pa.string())
        )
        for parts in zip(*(piece.columns for piece in pieces), strict=True)
    ]
    return replace(pieces[0], columns=columns, facts=np.concatenate([piece.facts for piece in pieces]))


def check_width(columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise LimitError(
            f"The table has {columns:,} columns and the limit is {limits.MAX_COLUMNS:,}; keep only those you need."
        )


def check_size(table_bytes: float) -> None:
    if table_bytes > limits.MAX_TABLE_BYTES:
        raise LimitError(
            f"The table would fill more than the limit of {gigabytes(limits.MAX_TABLE_BYTES)} of memory; "
            "keep only the rows and columns you need."
        )


def gigabytes(size: int) -> str:
    return f"{size / 1024**3:.3g} GB"
