"""A large, regular file's plain numbers go straight from its bytes, since holding them as text doubles the time.

It gives the rows that the pieces would, or gives up. Their cells as typed are parsed when somebody asks.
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
from mlr_core.reading.grid import Cells, Grid
from mlr_core.reading.sources import Content

_NO_PLAIN_NUMBER = r"[^0-9.eE+-]|^-?0\d|^\d{16}"
_MISQUOTED = r'[\r\n]|^"|\\.*"'
"""What pandas leaves where it runs on after a stray quote, or meets one that a backslash escapes."""


def or_all_at_once(content: Content, pieces: Iterator[Grid]) -> Iterator[Grid]:
    first = next(pieces)
    whole = len(first) and first.delimiter in tuple(",;\t|") and _all_rows(content, first)
    return iter([whole]) if whole else chain([first], pieces)


def _all_rows(content: Content, first: Grid) -> Grid | None:
    """`first` holds the first rows under the header, and shows which columns are plain numbers."""
    named, top, mark = first.columns[:-1], int(first.lines[0]), str(first.delimiter)
    numbers = {at: cells.numbers for at, cells in enumerate(named) if cells.numbers}
    plain = {at: each for at, each in numbers.items() if not matches(named[at].written, _NO_PLAIN_NUMBER).any()}
    shows_point = mark == "," or any(each.mark == "." for each in plain.values())
    if not plain or not shows_point or any(each.mark == "," or each.by_mark for each in numbers.values()):
        return None
    options: Any = {"sep": mark, "skiprows": top - 1, "header": None, "skip_blank_lines": False}
    options |= {"keep_default_na": False, "na_values": [""], "dtype": dict.fromkeys(numbers.keys() - plain, "str")}
    source = io.BytesIO(content.held) if content.held else content.path  # given a path, pandas uses every core
    try:
        with warnings.catch_warnings(action="ignore"):
            found = [column for _, column in pd.read_csv(source, compression=None, **options).items()]
    except (ValueError, OverflowError):
        return None
    if len(found) != len(named) or not all(_agrees(each, named[at], at in plain) for at, each in enumerate(found)):
        return None
    columns = [
        Cells(pa.array(column)) if column.dtype == "str" else Cells(None, column.to_numpy(), mark=plain[at].mark)
        for at, column in enumerate(found)
    ]
    texts, rows = [cells for cells in columns if cells.stored is None], len(found[0])
    if any(matches(cells.spellings[0], _MISQUOTED).any() for cells in texts):
        return None
    if found[-1].hasnans:  # and pads a short row, so the separators must add up
        with content.open() as stream:
            list(islice(stream, top - 1))
            marks = sum(part.count(mark.encode()) for part in iter(lambda: stream.read(2**22), b""))
        marks -= sum(pc.sum(pc.count_substring(cells.written, mark), min_count=0).as_py() for cells in texts)
        if marks != rows * (len(named) - 1):
            return None
    spill, fields = Cells(pa.nulls(rows, pa.string())), np.broadcast_to(len(named), rows)
    return replace(first, columns=[*columns, spill], lines=top + np.arange(rows), fields=fields, share_read=1.0)


def _agrees(column: "pd.Series[Any]", first: Cells, is_plain: bool) -> bool:
    if column.dtype == "str":
        return bool(first.written.equals(joined([pa.array(column[: len(first)])])))
    values = first.numbers.values if first.numbers and is_plain and column.dtype.kind in "fi" else None
    return values is not None and np.array_equal(column[: len(first)], values, True) and not np.isinf(column).any()
