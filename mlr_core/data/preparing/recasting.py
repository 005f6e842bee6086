"""Columns that a model takes otherwise than they were read, rebuilt from their cells as typed."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mlr_core.base.values import in_order
from mlr_core.choices.recipe import Kind
from mlr_core.reading import Source, Table
from mlr_core.reading.rules.words import categorical

_LABELS: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()
"""By the cells of a table, which its folds share and which may take a second parse to fetch."""
_ROWS_WORTH_A_PARSE = 100_000


def recast(source: Source, numbers: Collection[str] = (), labels: Collection[str] = ()) -> Source:
    """The source with some labelled scales as their codes, and some numbers as the cells that were typed.

    The cells keep 3.1 and 3.10 apart as levels. Any other column goes back to how it was read.
    """
    if isinstance(source, Table):
        return recast_table(source, numbers, labels)
    # Blocks are read again. Any of them may hold 3.10, so all decimals count.
    kinds: dict[str, Kind] = {name: "number" for name in numbers if name in source.codes}
    for name in labels:
        if source.kinds.get(name) == "number" and source.settled.column(name).decimal:
            kinds[name] = "category"
    if not kinds:
        return source
    all_kinds = dict(source.reading.kinds) | kinds
    return source.reread(source.reading.but(kinds=tuple(all_kinds.items())))


def recast_table(table: Table, numbers: Collection[str] = (), labels: Collection[str] = ()) -> Table:
    """The same recasting for a table in memory, without reading its file again."""
    wanted = {name: table.codes[name] for name in numbers if name in table.codes and name not in labels}
    wanted |= {name: found for name in labels if (found := _as_labels(table, name)) is not None}
    if wanted.keys() == table.replaced.keys():
        return table
    as_read = {name: table.replaced.get(name, table.frame[name]) for name in wanted}
    frame = table.frame.copy(deep=False)
    for name, column in {**table.replaced, **wanted}.items():
        frame[name] = column[~column.index.duplicated()].loc[frame.index].array
    return replace(table, frame=frame, replaced=as_read, find_digest=lambda: table.digest)


def _as_labels(table: Table, name: str) -> Any:
    """A column of numbers as its typed cells; None where the numbers tell the same levels apart."""
    as_read = table.replaced.get(name, table.frame.get(name))
    if table.fetch is None or as_read is None or as_read.dtype.kind not in "fi":
        return None
    known = _LABELS.setdefault(table.fetch, {})
    if name not in known:
        is_exact = as_read.dtype.kind == "i" and len(as_read) > _ROWS_WORTH_A_PARSE
        known[name] = None if is_exact else _from_cells(table, name)
    return known[name]


def _from_cells(table: Table, name: str) -> Any:
    """The cells of a column of numbers as a category; None unless their spelling holds more than their values."""
    assert table.fetch is not None
    cells = dict(zip(table.kinds, table.fetch(), strict=False)).get(name)  # a resample adds a column of its own
    if cells is None or cells.written is None or cells.numbers is None:
        return None
    (spellings, places) = cells.spellings
    rows = pd.RangeIndex(table.first_row, table.first_row + len(cells))
    blank = rows.isin(table.unreadable[name].index) if name in table.unreadable else np.zeros(len(rows), bool)
    places = np.where(blank, -1, places)
    labels = [re.sub(r"(?<=\d)[.,]0{1,2}$", "", cell) for cell in spellings.to_pylist()]
    levels = in_order({labels[place] for place in np.unique(places) if place >= 0})
    loses_digits = any(re.fullmatch(r"0\d+|-?\d+\.\d*0", level) for level in levels)
    if not loses_digits and len(levels) <= len(np.unique(cells.numbers.values[places >= 0])):
        return None
    return pd.Series(categorical(labels, places, levels), rows)
