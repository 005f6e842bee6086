"""A shortcut for a large, regular file: pandas reads plain numbers straight from the bytes, in two thirds of the time.

It gives the rows that `TextFile` would, or gives up. Their cells as typed are parsed when somebody asks.
"""

import io
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.reading.arrays import matches
from mlr_core.reading.formats.text import TextFile
from mlr_core.reading.grid import Cells, Grid, row_facts
from mlr_core.reading.sources import Content

_NO_PLAIN_NUMBER = r"[^0-9.eE+-]|^-?0\d|^\d{16}"


def all_rows(content: Content, file: TextFile, first: Grid) -> Grid | None:
    """`first` holds the first rows under the header, and shows which columns are plain numbers."""
    named, top, mark = first.columns[:-1], int(first.facts["line"][0]), file.delimiter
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
    if len(found) != len(named) or not all(_is_sound(column, at in plain) for at, column in enumerate(found)):
        return None
    columns = [
        Cells(pa.array(column)) if column.dtype == "str" else Cells(None, column.to_numpy(), mark=plain[at].mark)
        for at, column in enumerate(found)
    ]
    texts = [cells for cells in columns if cells.stored is None]
    if any(matches(cells.spellings[0], '[\r\n]|^ "').any() for cells in texts):  # pandas runs on after a stray quote
        return None
    if found[-1].hasnans:  # and pads a short row, so the separators must add up
        with content.open() as stream:
            marks = sum(part.count(mark.encode()) for part in iter(lambda: stream.read(2**22), b""))
        marks -= sum(pc.sum(pc.count_substring(cells.written, mark), min_count=0).as_py() for cells in texts)
        if marks != "".join(file.lines[: top - 1]).count(mark) + len(found[0]) * (len(named) - 1):
            return None
    spill = Cells(pa.nulls(len(found[0]), pa.string()))
    return replace(first, columns=[*columns, spill], facts=row_facts(top + np.arange(len(found[0])), len(named)))


def _is_sound(column: "pd.Series[Any]", is_plain: bool) -> bool:
    return column.dtype == "str" or (is_plain and column.dtype.kind in "fi" and not np.isinf(column).any())
