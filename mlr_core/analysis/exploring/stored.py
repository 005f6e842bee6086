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
_FROM_TEXT: dict[bytes, Callable[[str], Any]] = {
    b"b": lambda cell: cell == "TRUE",
    b"d": datetime.datetime.fromisoformat,
    b"t": datetime.time.fromisoformat,
    b"u": lambda cell: pd.Timedelta(cell.replace(",", "")).to_pytimedelta(),
}
"""By `Cells.types`."""


class Stored(NamedTuple):
    values: pd.Series
    format: str = ""
    type: Any = None


class _Shared(dict[str, Any]):
    """pandas copies `attrs` with every column that is taken from a frame, which a wide one cannot afford."""

    def __deepcopy__(self, _: object) -> Self:
        return self


def typed_cells(blocks: Sequence[Table]) -> pd.DataFrame:
    """Under their names in the file. All blocks at once, since one late cell decides a column's type."""
    first, columns = blocks[0], list(zip(*(block.cells() for block in blocks), strict=True))
    found = in_parallel(lambda parts: stored_column(parts, first.settled.decimal), columns)
    names = [*first.names_in_file, *list(first.kinds)[len(first.names_in_file) :]]
    named = dict(zip(names, progress.each(found, "Typing the columns", len(columns)), strict=True))
    return frame_of(named, first.frame.index.append([block.frame.index for block in blocks[1:]]))


def frame_of(columns: Mapping[str, Stored], rows: pd.Index) -> pd.DataFrame:
    frame = pd.DataFrame({name: each.values.set_axis(rows) for name, each in columns.items()}, rows, copy=False)
    frame.attrs = {
        "formats": _Shared({name: each.format for name, each in columns.items() if each.format}),
        "types": _Shared({name: each.type for name, each in columns.items() if each.type}),
    }
    return frame


def stored_column(parts: Sequence[Cells], decimal: str | None) -> Stored:
    if is_text_alone(first := parts[0]):
        return _from_text(joined(part.written for part in parts), decimal)
    return Stored(pd.concat(map(_own_values, parts)), first.format, None if first.arrow is None else first.arrow.type)


def is_text_alone(cells: Cells) -> bool:
    """As in a text file, which gives its cells no type."""
    return cells.arrow is cells.types is cells.stored is None


def _own_values(cells: Cells) -> pd.Series:
    if cells.arrow is not None and cells.arrow.type in (pa.float16(), pa.float32()):
        return pd.Series(widened(np.asarray(cells.arrow)))
    if cells.arrow is not None:
        nullable = pa.types.is_integer(cells.arrow.type) and cells.arrow.null_count
        dtype = str(cells.arrow.type).capitalize().replace("Uint", "UInt")
        return pd.Series(
            cells.arrow.to_pandas(types_mapper=lambda _: pd.api.types.pandas_dtype(dtype) if nullable else None)
        )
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


def _from_text(cells: Strings, decimal: str | None) -> Stored:
    """Numbers and ISO days as such wherever that loses nothing: not 00123, nor 1.10 beside 1.1."""
    if (days := cast(cells, pa.date32())) is not None and cells.null_count < len(cells):
        return Stored(pd.Series(days.astype("datetime64[us]")))
    digits = cells if decimal != "," else pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    if any(matches(part, _PLAIN_NUMBER).sum() < len(part) - part.null_count for part in (digits[:100], digits)):
        return Stored(as_series(cells))
    if (whole := cast(digits, pa.int64())) is not None:
        return Stored(pd.Series(whole))
    numbers = pd.Series(np.asarray(digits.cast(pa.float64())))
    if not matches(digits.filter(pc.ends_with(digits, "0")), r"\.\d+0$").any():
        return Stored(numbers)
    filled = digits.drop_null()
    places = pc.unique(pc.subtract(pc.binary_length(filled), pc.find_substring(filled, "."))).to_pylist()
    is_fixed = len(places) == 1 and places[0] <= 10 and matches(filled, r"\.\d+$").all()
    return Stored(numbers, f"0.{'0' * (places[0] - 1)}") if is_fixed else Stored(as_series(cells))
