"""A table's cells in the types that a written file should keep: their own, or text where a number would lose digits.

Such a frame carries, by column, `attrs["formats"]` (a spreadsheet's number formats) and `attrs["types"]` (Arrow's).
"""

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import progress
from mlr_core.base.parallel import in_parallel
from mlr_core.base.strings import Strings, as_series, cast, joined, matches
from mlr_core.reading import Table
from mlr_core.reading.grid import Cells
from mlr_core.reading.precision import widened

_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d\d?)?$"
_MAX_FORMAT_DECIMALS = 9
_FROM_TEXT: dict[bytes, Callable[[str], Any]] = {
    b"b": lambda cell: cell == "TRUE",
    b"d": datetime.datetime.fromisoformat,
    b"t": datetime.time.fromisoformat,
    b"u": lambda cell: pd.Timedelta(cell.replace(",", "")).to_pytimedelta(),
}
"""The parser for each of the type codes in `Cells.types`."""


class Stored(NamedTuple):
    """A column as it is to be written: its values, a spreadsheet's number format, and any Arrow type."""

    values: pd.Series
    format: str = ""
    type: Any = None


class _UncopiedDict(dict[str, Any]):
    """A dict that is shared where it would be copied.

    pandas copies `attrs` with every column that is taken from a frame, which a wide frame cannot afford.
    """

    def __deepcopy__(self, _: object) -> Self:
        return self


def typed_cells(blocks: Sequence[Table]) -> pd.DataFrame:
    """Return the cells of a file's blocks in the types to write them in, under their names in the file.

    It takes all blocks at once, since one late cell can decide a column's type.
    """
    first = blocks[0]
    columns = list(zip(*(block.cells() for block in blocks), strict=True))
    stored = in_parallel(lambda parts: stored_column(parts, first.settled.decimal), columns)
    added_names = list(first.kinds)[len(first.names_in_file) :]
    names = [*first.names_in_file, *added_names]
    named = dict(zip(names, progress.each(stored, "Typing the columns", len(columns)), strict=True))
    return frame_of(named, first.frame.index.append([block.frame.index for block in blocks[1:]]))


def frame_of(columns: Mapping[str, Stored], rows: pd.Index) -> pd.DataFrame:
    """Return the columns as a frame that carries their formats and types."""
    frame = pd.DataFrame({name: column.values.set_axis(rows) for name, column in columns.items()}, rows, copy=False)
    frame.attrs = {
        "formats": _UncopiedDict({name: column.format for name, column in columns.items() if column.format}),
        "types": _UncopiedDict({name: column.type for name, column in columns.items() if column.type}),
    }
    return frame


def stored_column(parts: Sequence[Cells], decimal: str | None) -> Stored:
    """Return one column's cells, given block by block, in the type to write them in."""
    first = parts[0]
    if is_text_alone(first):
        return _from_text(joined(part.written for part in parts), decimal)
    arrow_type = None if first.arrow is None else first.arrow.type
    return Stored(pd.concat(map(_typed_values, parts)), first.format, arrow_type)


def is_text_alone(cells: Cells) -> bool:
    """Return whether the cells are only text, as in a CSV file, which gives them no type."""
    return cells.arrow is None and cells.types is None and cells.stored is None


def _typed_values(cells: Cells) -> pd.Series:
    """Return cells in the types that their file gave them."""
    if cells.arrow is not None:
        return _from_arrow(cells.arrow)
    if cells.written is None:
        return pd.Series(cells.stored)
    if cells.levels or cells.types is None or (cells.stored is None and (cells.types == b" ").all()):
        return as_series(cells.written)
    numbers = np.full(len(cells), np.nan) if cells.stored is None else cells.stored
    values = [
        number if cell is None else _FROM_TEXT.get(kind, str)(cell)
        for cell, number, kind in zip(cells.written.to_pylist(), numbers.tolist(), cells.types.tolist(), strict=True)
    ]
    return pd.Series(values, dtype=object).infer_objects()


def _from_arrow(array: Any) -> pd.Series:
    if array.type in (pa.float16(), pa.float32()):
        return pd.Series(widened(np.asarray(array)))
    nullable_dtype = None
    if pa.types.is_integer(array.type) and array.null_count:  # pandas would otherwise make them floats
        nullable_dtype = pd.api.types.pandas_dtype(str(array.type).capitalize().replace("Uint", "UInt"))
    return pd.Series(array.to_pandas(types_mapper=lambda _: nullable_dtype))


def _from_text(cells: Strings, decimal: str | None) -> Stored:
    """Return text as numbers or ISO days wherever that loses nothing. So 00123 stays text, as does 1.10 beside 1.1."""
    days = cast(cells, pa.date32())
    if days is not None and cells.null_count < len(cells):
        return Stored(pd.Series(days.astype("datetime64[us]")))
    digits = cells
    if decimal == ",":  # a point is then no part of a plain number, so it is masked
        digits = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    # The first cells rule most text out, which spares matching all of them.
    if not (_are_plain_numbers(digits[:100]) and _are_plain_numbers(digits)):
        return Stored(as_series(cells))
    integers = cast(digits, pa.int64())
    if integers is not None:
        return Stored(pd.Series(integers))

    numbers = pd.Series(np.asarray(digits.cast(pa.float64())))
    has_trailing_zeros = matches(digits.filter(pc.ends_with(digits, "0")), r"\.\d+0$").any()
    if not has_trailing_zeros:
        return Stored(numbers)
    # A number format can keep trailing zeros only if every cell has the same number of decimals.
    filled = digits.drop_null()
    tail_lengths = pc.unique(pc.subtract(pc.binary_length(filled), pc.find_substring(filled, "."))).to_pylist()
    decimals = tail_lengths[0] - 1
    if len(tail_lengths) == 1 and decimals <= _MAX_FORMAT_DECIMALS and matches(filled, r"\.\d+$").all():
        return Stored(numbers, f"0.{'0' * decimals}")
    return Stored(as_series(cells))


def _are_plain_numbers(cells: Strings) -> bool:
    return bool(matches(cells, _PLAIN_NUMBER).sum() >= len(cells) - cells.null_count)
