"""Cells before they have a meaning: what every format is turned into."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import limits
from mlr_core.errors import LimitError, ReadError
from mlr_core.reading.findings import Mask, Positions

Cells = Any
"""An Arrow array or chunked array of strings; null is an empty cell."""
_PADDING = " \t\r\n\x00\u00a0\u2009\u200b\u202f\u3000\ufeff"


def trim(cell: str) -> str:
    return cell.strip(_PADDING)


def trimmed(cells: Cells) -> Cells:
    """Without padding; a cell of nothing else becomes null."""
    bare = pc.utf8_trim(cells, _PADDING)
    empty = pc.equal(bare, "")
    return pc.if_else(empty, None, bare) if pc.any(empty).as_py() else bare


def mask(truths: Any) -> Mask:
    """Arrow booleans as NumPy's; null is false."""
    return np.asarray(pc.fill_null(truths, False), dtype=bool)


def sample(cells: Cells, size: int = 200) -> list[str]:
    """Filled cells from a few places down the column."""
    if len(cells) > size:
        filled = cells.drop_null() if cells.null_count > len(cells) / 2 else cells
        starts = range(0, len(filled), max(len(filled) // 4 + 1, size // 4))
        found = [cell for start in starts for cell in filled.slice(start, size // 4).to_pylist()]
    else:
        found = cells.to_pylist()
    return [bare for cell in found if cell and (bare := trim(cell))]


def distinct(cells: Cells) -> tuple[Cells, npt.NDArray[np.int32]]:
    """The different cells, and each row's place among them: -1 when empty."""
    coded = pc.dictionary_encode(cells)
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return coded.dictionary, pc.fill_null(coded.indices, -1).to_numpy()


def spread(values: npt.ArrayLike, places: npt.NDArray[np.int32], empty: Any) -> npt.NDArray[Any]:
    """One value for each different cell, to one for each row."""
    return np.append(np.asarray(values, np.asarray(empty).dtype), empty)[places]


@dataclass(frozen=True)
class Raw:
    """One column. A row's cell is text, a stored value, or a stored value under a label."""

    cells: Cells | None = None
    stored: npt.NDArray[Any] | None = None
    """Numbers or datetimes that the source holds as such, so that no spelling is in doubt."""
    levels: tuple[str, ...] | None = None
    """Set when the source declares the column a category."""
    ordered: bool = False
    decimal_point: bool = False
    """The stored numbers were parsed from text that shows a decimal point."""
    declared_text: bool = False
    """The source could have stored numbers and stored strings."""
    percent: bool = False
    """The source shows the stored numbers as percentages: 0.15 as 15%."""

    def __len__(self) -> int:
        return len(self.text() if self.stored is None else self.stored)

    def text(self) -> Cells:
        """Every cell as the user would type it."""
        if self.stored is None:
            return self.cells
        spelled = _spell_dates(self.stored) if self.stored.dtype.kind == "M" else _spell_numbers(self.stored)
        return spelled if self.cells is None else pc.coalesce(self.cells, spelled.cast(self.cells.type))

    def rows(self, which: slice | Positions) -> Self:
        cells = self.cells
        if cells is not None:
            cells = cells[which] if isinstance(which, slice) else cells.take(which)
        return replace(self, cells=cells, stored=None if self.stored is None else self.stored[which])

    def is_empty(self) -> bool:
        return not sample(self.rows(slice(200)).text()) and trimmed(self.text()).null_count == len(self)


def _spell_numbers(values: npt.NDArray[Any]) -> Cells:
    spelled = pa.array(values, from_pandas=True).cast(pa.string())
    if values.dtype.kind != "f":
        return spelled
    whole = (np.abs(values) < 2**63) & (values == np.floor(values))
    return pc.if_else(whole, pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string()), spelled)


def _spell_dates(values: npt.NDArray[Any]) -> Cells:
    spelled = pa.array(values.astype("datetime64[us]"), from_pandas=True).cast(pa.string())
    return pc.replace_substring_regex(spelled, r"( 00:00:00)?\.0+$", "")


@dataclass(frozen=True)
class Grid:
    """The rows under a header."""

    names: list[str]
    """As in the file: perhaps blank or repeated."""
    columns: list[Raw]
    faults: dict[int, ReadError] = field(default_factory=dict)
    """Rows that do not fit, by position. Harmless in a footer, so raised only once that is known."""
    uneven: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By position, the line of each row with too "few" fields or too "many" empty ones."""
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, which: slice | Positions) -> Self:
        """Some rows, in order."""
        kept = np.arange(len(self))[which] if self.faults or self.uneven else np.arange(0)

        def moved(by_position: dict[int, Any]) -> dict[int, Any]:
            return {int(new): by_position[kept[new]] for new in np.flatnonzero(np.isin(kept, list(by_position)))}

        columns = [column.rows(which) for column in self.columns]
        return replace(self, columns=columns, faults=moved(self.faults), uneven=moved(self.uneven))

    def without(self, positions: Positions) -> Self:
        if not len(positions) or positions[0] == len(self) - len(positions):
            return self.rows(slice(len(self) - len(positions)))
        return self.rows(np.delete(np.arange(len(self)), positions))

    def rows_of(self, cells: list[str]) -> Positions:
        """The rows that hold exactly these cells, padding aside."""
        pairs = sorted(zip(self.columns, cells, strict=True), key=lambda pair: pair[0].stored is None)
        fits = np.ones(len(self), bool)
        for column, cell in pairs:  # a stored number is no word and no blank, and need not be spelled to tell
            if column.stored is not None and not re.match(r"[-\d]", cell) and fits.any():
                fits &= np.isnan(column.stored)
        positions = np.flatnonzero(fits)
        for column, cell in pairs:
            if len(positions):
                found = trimmed((column if len(positions) == len(self) else column.rows(positions)).text())
                positions = positions[mask(pc.equal(found, cell) if cell else pc.is_null(found))]
        return positions

    def blank_rows(self) -> Positions:
        blank = self.rows_of([""] * len(self.columns))
        return np.setdiff1d(blank, list(self.faults)).astype(np.intp) if self.faults else blank

    def lists(self) -> list[list[str]]:
        """The trimmed cells, row by row. For a few rows only."""
        columns = [[trim(cell or "") for cell in column.text().to_pylist()] for column in self.columns]
        return [list(row) for row in zip(*columns, strict=True)]


def stacked(grids: Iterable[Grid]) -> Grid:
    """Consecutive pieces of one text file as one grid."""
    pieces = list(grids)
    faults: dict[int, ReadError] = {}
    uneven: dict[int, tuple[int, str]] = {}
    start = 0
    for piece in pieces:
        faults |= {start + position: fault for position, fault in piece.faults.items()}
        uneven |= {start + position: line for position, line in piece.uneven.items()}
        start += len(piece)
    columns = [
        Raw(pa.chunked_array([chunk for part in parts for chunk in pa.chunked_array(part.cells).chunks], pa.string()))
        for parts in zip(*(piece.columns for piece in pieces), strict=True)
    ]
    return replace(pieces[0], columns=columns, faults=faults, uneven=uneven)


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
