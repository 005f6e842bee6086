"""A table's cells in the types that a written file should keep: their own, or text where a number would lose digits.

Such a frame carries, by column, `attrs["formats"]` (a spreadsheet's number formats) and `attrs["types"]` (Arrow's).
"""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.reading import Table
from mlr_core.reading.grid import Cells
from mlr_core.strings import cast, matches

_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d\d?)?$"
_FROM_TEXT: dict[bytes, Callable[[str], Any]] = {
    b"b": lambda cell: cell == "TRUE",
    b"d": datetime.datetime.fromisoformat,
    b"t": datetime.time.fromisoformat,
    b"u": lambda cell: pd.Timedelta(cell.replace(",", "")).to_pytimedelta(),
}
"""By `Cells.types`."""


def as_stored(table: Table) -> pd.DataFrame:
    """The cells of a text file stay text, and their columns are listed in `attrs["written"]`."""
    cells = dict(zip(table.kinds, table.cells(), strict=True))
    frame = pd.DataFrame({name: _stored(each).set_axis(table.frame.index) for name, each in cells.items()})
    frame.attrs = {
        "formats": {name: each.format for name, each in cells.items() if each.format},
        "types": {name: each.arrow.type for name, each in cells.items() if each.arrow is not None},
        "written": [name for name, each in cells.items() if each.arrow is each.types is each.stored is None],
    }
    return frame


def _stored(cells: Cells) -> pd.Series:
    if cells.arrow is not None:
        nullable = pa.types.is_integer(cells.arrow.type) and cells.arrow.null_count
        dtype = str(cells.arrow.type).capitalize().replace("Uint", "UInt")
        return pd.Series(
            cells.arrow.to_pandas(types_mapper=lambda _: pd.api.types.pandas_dtype(dtype) if nullable else None)
        )
    if cells.written is None:
        return pd.Series(cells.stored)
    written = pd.Series(cells.written.cast(pa.large_string()), dtype="str")
    if cells.levels or cells.types is None or (cells.stored is None and (cells.types == b" ").all()):
        return written
    numbers = np.full(len(cells), np.nan) if cells.stored is None else cells.stored
    values = [
        number if cell is None else _FROM_TEXT.get(kind, str)(cell)
        for cell, number, kind in zip(cells.written.to_pylist(), numbers.tolist(), cells.types.tolist(), strict=True)
    ]
    return pd.Series(values, dtype=object).infer_objects()


def with_plain_values(frame: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """`as_stored`, with a text file's numbers and ISO days as such wherever that loses nothing: not 00123 or 1.10."""
    frame = frame.copy(deep=False)
    for name in frame.attrs["written"]:
        cells = pa.array(frame[name])
        digits = cells if decimal != "," else pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
        if (days := cast(cells, pa.date32())) is not None and cells.null_count < len(cells):
            frame[name] = days.astype("datetime64[us]")
        elif matches(digits, _PLAIN_NUMBER).sum() == len(cells) - cells.null_count:
            decimals = pc.utf8_length(pc.replace_substring_regex(digits.drop_null(), r"^-?\d+\.?", ""))
            widths, has_zeros = pc.unique(decimals).to_pylist(), matches(digits, r"\.\d+0$").any()
            if has_zeros and len(widths) == 1 and widths[0] < 10 and not matches(digits, "[eE]").any():
                frame.attrs["formats"][name] = f"0.{'0' * widths[0]}"
            if not has_zeros or name in frame.attrs["formats"]:
                frame[name] = np.asarray(digits.cast(pa.int64() if widths == [0] else pa.float64()))
    return frame
