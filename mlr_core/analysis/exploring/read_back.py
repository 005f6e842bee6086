"""Checks that a file which was just written reads back as the same values, without any reading option."""

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ReadError
from mlr_core.base.notes import Note
from mlr_core.base.values import numbers_of
from mlr_core.reading import kind_of, read


def read_back_notes(values: pd.DataFrame, written: bytes) -> list[Note]:
    """Return a note if the written file would be read as other values.

    A file does not hold the options that its source was read with, so the user may have to give them again.
    """
    fault = _read_back_fault(values, written)
    if fault is None:
        return []
    return [Note(f"By guesses alone, {fault}; give the same reading options again when you open it.", "read_back")]


def _read_back_fault(values: pd.DataFrame, written: bytes) -> str | None:
    try:
        reread = read(written).frame
    except ReadError:
        return "the new file cannot be read"
    if reread.shape != values.shape:
        return f"the new file reads as {text.count(len(reread), 'row')} and {text.count(reread.shape[1], 'column')}"
    differing = [
        name for place, name in enumerate(values.columns) if not _same_cells(values[name], reread.iloc[:, place])
    ]
    return f"{text.names(differing)} would be read differently" if differing else None


def _same_cells(first: pd.Series, second: pd.Series) -> bool:
    are_numeric = [kind_of(column) in ("number", "date") for column in (first, second)]
    if any(are_numeric):
        return all(are_numeric) and np.array_equal(numbers_of(first), numbers_of(second), equal_nan=True)
    return first.astype("str").set_axis(second.index).equals(second.astype("str"))
