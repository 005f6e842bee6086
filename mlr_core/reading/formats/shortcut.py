"""A quicker way to read a large, regular text file: plain numbers are parsed straight from its bytes.

Holding them as text first doubles the time. The shortcut gives the same rows as the usual way, or gives up. The cells
as typed are parsed later, if somebody asks for them.
"""

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base.strings import joined, matches
from mlr_core.reading.grid import CellGrid, Cells
from mlr_core.reading.sources import Content

_NO_PLAIN_NUMBER = r"[^0-9.eE+-]|^-?0\d|^\d{16}"
_MISQUOTED = r'[\r\n]|^"|\\.*"'
"""What pandas leaves where it runs on after a stray quote, or meets one that a backslash escapes."""


def or_all_at_once(content: Content, pieces: Iterator[CellGrid]) -> Iterator[CellGrid]:
    """All rows as one grid if the shortcut can read the file, and otherwise the pieces as they were."""
    first = next(pieces)
    if len(first) and first.delimiter in tuple(",;\t|"):
        whole = _all_rows(content, first)
        if whole:
            return iter([whole])
    return chain([first], pieces)


def _all_rows(content: Content, first: CellGrid) -> CellGrid | None:
    """All rows as pandas reads them, or None if they might differ from the usual reading.

    `first` holds the first rows under the header, and shows which columns are plain numbers.
    """
    named = first.columns[:-1]
    first_line = int(first.lines[0])
    separator = str(first.delimiter)
    numbers = {at: cells.numbers for at, cells in enumerate(named) if cells.numbers}
    plain = {at: parsed for at, parsed in numbers.items() if not matches(named[at].written, _NO_PLAIN_NUMBER).any()}
    shows_point = separator == "," or any(parsed.mark == "." for parsed in plain.values())
    if not plain or not shows_point or any(parsed.mark == "," or parsed.by_mark for parsed in numbers.values()):
        return None
    options: Any = {"sep": separator, "skiprows": first_line - 1, "header": None, "skip_blank_lines": False}
    options |= {"keep_default_na": False, "na_values": [""], "dtype": dict.fromkeys(numbers.keys() - plain, "str")}
    source = io.BytesIO(content.held) if content.held else content.path  # given a path, pandas uses every core
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed_columns = [column for _, column in pd.read_csv(source, compression=None, **options).items()]
    except (ValueError, OverflowError):
        return None
    if len(parsed_columns) != len(named) or not all(
        _agrees(parsed, named[at], at in plain) for at, parsed in enumerate(parsed_columns)
    ):
        return None
    columns = [
        Cells(pa.array(column)) if column.dtype == "str" else Cells(None, column.to_numpy(), mark=plain[at].mark)
        for at, column in enumerate(parsed_columns)
    ]
    texts = [cells for cells in columns if cells.stored is None]
    rows = len(parsed_columns[0])
    if any(matches(cells.spellings[0], _MISQUOTED).any() for cells in texts):
        return None
    if parsed_columns[-1].hasnans:  # pandas pads a short row silently, so the separators must add up
        with content.open() as stream:
            list(islice(stream, first_line - 1))
            separators = sum(part.count(separator.encode()) for part in iter(lambda: stream.read(2**22), b""))
        separators -= sum(pc.sum(pc.count_substring(cells.written, separator), min_count=0).as_py() for cells in texts)
        if separators != rows * (len(named) - 1):
            return None
    spill = Cells(pa.nulls(rows, pa.string()))
    fields = np.broadcast_to(len(named), rows)
    return replace(first, columns=[*columns, spill], lines=first_line + np.arange(rows), fields=fields, share_read=1.0)


def _agrees(column: "pd.Series[Any]", first: Cells, is_plain: bool) -> bool:
    """Whether a column from pandas starts with the same cells as the usual reading gave."""
    if column.dtype == "str":
        return bool(first.written.equals(joined([pa.array(column[: len(first)])])))
    if not (first.numbers and is_plain and column.dtype.kind in "fi"):
        return False
    return np.array_equal(column[: len(first)], first.numbers.values, equal_nan=True) and not np.isinf(column).any()
