"""Cells as the source holds them, before they have a meaning: what every format is turned into."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base import limits
from mlr_core.base.errors import LimitError
from mlr_core.base.parallel import cached_apart, in_parallel
from mlr_core.base.strings import Places, Strings, among, as_list, joined, mask, spellings_of, trimmed
from mlr_core.base.values import Flags, Positions
from mlr_core.choices.recipe.reading import DecimalMark
from mlr_core.reading import dates, numerals
from mlr_core.reading.dates import Dates
from mlr_core.reading.numerals import Numbers

HEAD_ROWS = 200
"""How many of a file's first rows are searched for its header."""
_NO_ROWS: Any = partial(np.zeros, 0, int)


class Role(IntEnum):
    """What a row under the header is. The roles after BLANK hold cells that are not data."""

    DATA = 0
    BLANK = 1
    TOTAL = 2
    REMARK = 3
    NAMES = 4
    OTHER_TABLE = 5


ROLE_WORDS = ("", "", "a total of other rows", "a remark", "a repeat of the column names", "part of another table")
"""How a message describes each role."""


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of one column. Each is text, a stored value, or a stored value under a label."""

    written: Strings = None
    """The cells that the source holds as text."""
    stored: npt.NDArray[Any] | None = None
    """Numbers or datetimes that the source holds as such, so that no spelling is in doubt."""
    levels: tuple[str, ...] | None = None
    """Set when the source declares the column a category."""
    ordered: bool = False
    labels: tuple[tuple[str, str], ...] = ()
    """A statistics package's pairs of code and label."""
    variable_label: str = ""
    """A statistics package's description of the column."""
    missing: tuple[float, ...] = ()
    """The codes that a statistics package declares missing."""
    format: str = ""
    """A spreadsheet's number format, where it changes what is shown: 0.0% or 00000."""
    unit: str = ""
    mark: DecimalMark | None = None
    """The decimal mark that the stored numbers were written with."""
    arrow: Any = None
    """The column of a Parquet file or DataFrame, in its own type."""
    types: npt.NDArray[np.bytes_] | None = None
    """For a workbook's cells, a letter for the type of each that is written: see `unpack.TYPES`."""

    def __len__(self) -> int:
        return len(self.written if self.stored is None else self.stored)

    def text(self) -> Strings:
        """Every cell as the user would type it."""
        if self.stored is None:
            return self.written
        if self.arrow is not None and (getattr(self.arrow.type, "tz", None) or pa.types.is_decimal(self.arrow.type)):
            return pc.replace_substring_regex(self.arrow.cast(pa.string()), r"(:\d\d)\.0+([Z+-])", r"\1\2")
        if self.stored.dtype.kind == "M":
            moments = pa.array(self.stored, from_pandas=True).cast(pa.string())
            return pc.replace_substring_regex(moments, r"( 00:00:00)?(\.0+)?$", "")
        spelled = numbers_as_text(numerals.times(self.stored, 100) if self.is_percent else self.stored)
        if self.is_percent:
            spelled = pc.binary_join_element_wise(spelled, "%", "")
        elif re.fullmatch("0+", self.format):
            spelled = pc.utf8_zero_fill(spelled, len(self.format))
        return spelled if self.written is None else pc.coalesce(self.written, spelled.cast(self.written.type))

    @property
    def is_percent(self) -> bool:
        return "%" in self.format

    @cached_apart
    def spellings(self) -> tuple[Strings, Places]:
        """The distinct trimmed cells, and each row's position among them (-1 for a blank)."""
        return spellings_of(self.text())

    @cached_apart
    def numbers(self) -> Numbers | None:
        """The column read as numbers; None if it is plainly something else."""
        return self.as_numbers()

    @cached_property
    def dates(self) -> Dates | None:
        """The column read as dates; None if it is plainly something else."""
        if self.stored is not None and self.stored.dtype.kind == "M":
            return Dates(self.stored)
        return None if self.is_numeric else dates.parse(self.text())

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells that say anything are numbers."""
        numbers = self.numbers
        if numbers is None:
            return False
        if numbers.unread is None:
            return True
        return bool(len(self.strays(numbers.unread)) <= np.count_nonzero(~np.isnan(numbers.values)))

    def as_numbers(self, forced: bool = False) -> Numbers | None:
        """Parse the column as numbers. Unless `forced`, give None if it is plainly something else."""
        if self.stored is None:
            return numerals.parse(self.written, forced)
        if self.stored.dtype.kind == "M":
            return numerals.parse(self.text(), forced) if forced else None
        stored = numerals.times(self.stored, 100) if self.is_percent else self.stored
        numbers = Numbers(stored, mark=self.mark)
        if self.written is not None:
            is_text = np.isnan(stored)
            if is_text.any():
                bare = len(stored) - int(is_text.sum())
                parsed = numerals.parse(self.written.filter(is_text), forced or bare > 0, bare)
                if parsed is None:
                    return None
                numbers = parsed.placed_among(stored, is_text)
        unit = "%" if self.is_percent else self.unit
        return replace(numbers, units=(unit,)) if unit else numbers

    def text_at(self, where: Flags | None) -> Strings:
        """The trimmed text of the filled cells under a mask."""
        return trimmed(self.rows(slice(0) if where is None else np.flatnonzero(where)).text()).drop_null()

    def strays(self, unread: Flags | None) -> Strings:
        """The unread cells that are more than a usual sign for no value."""
        cells = self.text_at(unread)
        return cells.filter(~among(cells, numerals.NO_NUMBER))

    def rows(self, which: slice | Positions) -> Self:
        def part(values: Any) -> Any:
            if values is None:
                return None
            return values[which] if isinstance(which, slice) else values.take(which)

        subset = replace(self, **{name: part(getattr(self, name)) for name in ("written", "stored", "arrow", "types")})
        # Numbers that were parsed without any doubt are handed on, to save parsing them again.
        parsed = vars(self).get("numbers")
        if parsed and parsed.unread is None and not (parsed.by_mark or parsed.remarks):
            vars(subset)["numbers"] = replace(parsed, values=parsed.values[which])
        return subset

    def with_blanks(self, where: Flags) -> Self:
        stored = None if self.stored is None else np.where(where, np.nan, self.stored)
        written = None if self.written is None else pc.if_else(where, None, self.written)
        return replace(self, written=written, stored=stored)

    @property
    def has_cells(self) -> bool:
        return any(trimmed(part.text()).drop_null() for part in (self.rows(slice(200)), self))


def numbers_as_text(values: npt.NDArray[Any]) -> Strings:
    """Numbers as text with every digit, and with 4 for 4.0."""
    values = values.astype(str).astype(float) if values.dtype == np.float16 else values
    spelled = pa.array(values, from_pandas=True).cast(pa.string())
    if values.dtype.kind != "f":
        return spelled
    whole = (np.abs(values) < 2**63) & (values == np.floor(values))
    return pc.if_else(whole, pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string()), spelled)


@dataclass(frozen=True)
class CellGrid:
    """A rectangle of cells from a file or DataFrame, held by column, with the place of each row in its source."""

    names: list[str]
    """As in the file: perhaps blank or repeated. In text, one more column may follow with what spills past them."""
    columns: list[Cells]
    lines: Positions = field(default_factory=_NO_ROWS)
    fields: Positions = field(default_factory=_NO_ROWS)
    """For each row, the line or sheet row that it starts on and its fields. Empty if the source states its names."""
    delimiter: str | None = None
    roles: npt.NDArray[np.int8] = field(default_factory=_NO_ROWS)
    units: Mapping[int, str] = field(default_factory=dict)
    """By column, from a row under the names."""
    day_zero: str = "1899-12-30"
    """The day from which a spreadsheet counts."""
    is_frame: bool = False
    sheets: tuple[str, ...] = ()
    share_read: float = 1.0
    """How much of the file has been read with these rows."""
    heading_lines: tuple[int, ...] = ()
    """In aligned text, the comment lines whose words stand over the columns."""

    @property
    def row_noun(self) -> str:
        return "line" if self.delimiter else "sheet row"

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, which: slice | Positions) -> Self:
        by_row: dict[str, Any] = {"lines": self.lines, "fields": self.fields, "roles": self.roles}
        selected = {name: values[which] for name, values in by_row.items() if len(values)}
        return replace(self, columns=[column.rows(which) for column in self.columns], **selected)

    def with_columns(self, kept: Sequence[int]) -> Self:
        """The grid with only the columns at these positions."""
        units = {new: self.units[at] for new, at in enumerate(kept) if at in self.units}
        names = [self.names[at] for at in kept]
        columns = [self.columns[at] for at in kept]
        return replace(self, names=names, columns=columns, units=units)

    def parse_ahead(self) -> None:
        """Parse a long table's columns in parallel, so that later steps find the results cached."""
        named = self.columns[: len(self.names)] if len(self) > 20_000 else []
        list(in_parallel(lambda cells: cells.written is None or cells.numbers or cells.spellings, named))

    def filled_columns(self) -> list[int]:
        """The positions of the columns that have a name or a cell."""
        return [at for at, name in enumerate(self.names) if name or self.columns[at].has_cells] or [0]

    def rows_starting_with(self, cells: Sequence[str]) -> Positions:
        """The rows that start with exactly these cells, padding aside."""
        positions = np.arange(len(self))
        for column, cell in zip(self.columns, cells, strict=False):
            if column.stored is not None and not re.match(r"[-\d]", cell):  # no number need be spelled to tell
                positions = positions[np.isnan(column.stored[positions])]
            if len(positions):
                spellings = trimmed((column if len(positions) == len(self) else column.rows(positions)).text())
                positions = positions[mask(pc.equal(spellings, cell) if cell else pc.is_null(spellings))]
        return positions

    def blank_rows(self) -> Positions:
        return self.rows_starting_with([""] * len(self.columns))

    def text_rows(self, which: slice) -> list[list[str]]:
        """The trimmed cells of a few rows."""
        texts = (
            column.written[which] if column.stored is None else column.rows(which).text() for column in self.columns
        )
        cells = as_list(joined(texts))
        rows = len(cells) // max(len(self.columns), 1)
        return [cells[row::rows] for row in range(rows)]


def stack_grids(pieces: Sequence[CellGrid]) -> CellGrid:
    """Consecutive pieces of one text file as one grid."""
    if len(pieces) == 1:
        return pieces[0]
    parts_by_column = zip(*(piece.columns for piece in pieces), strict=True)
    columns = [Cells(joined(part.written for part in parts)) for parts in parts_by_column]
    lines = np.concatenate([piece.lines for piece in pieces])
    fields = np.concatenate([piece.fields for piece in pieces])
    return replace(pieces[-1], columns=columns, lines=lines, fields=fields)


def check_width(columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise LimitError(f"The table has {columns:,} columns and the limit is {limits.MAX_COLUMNS:,}; keep fewer.")


def check_padding(rows: int, width: int) -> None:
    """Refuse a ragged table that would have too many cells once its short rows are padded."""
    check_width(width)
    if rows * width > limits.MAX_SHEET_CELLS:
        raise LimitError(f"Padding short rows would fill over {limits.MAX_SHEET_CELLS:,} cells; check the separator.")


def check_size(size: float, limit: int | None = None, fault: str = "The table would fill more memory") -> None:
    """Refuse a size in bytes that is past the limit, by default that of a table in memory."""
    limit = limit or limits.MAX_TABLE_BYTES
    if size > limit:
        raise LimitError(f"{fault} than the limit of {limit / 1024**3:.3g} GB; keep fewer rows or columns.")
