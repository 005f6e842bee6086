"""The table as preparing leaves it: cleaned, or coded as the model's columns. Both keep the rows held out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.exploring.stored import Stored, frame_of, is_text_alone, stored_column
from mlr_core.base import limits, text
from mlr_core.base.errors import LimitError, ReadError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import in_parallel
from mlr_core.base.strings import as_series
from mlr_core.base.values import blanks_of, labels_of, numbers_of
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Encoder, Prepared
from mlr_core.data.preparing.ledger import FIRST_REASON
from mlr_core.data.preparing.steps.base import Fills
from mlr_core.data.preparing.steps.blanks import filled_numbers
from mlr_core.reading import Table, kind_of, read
from mlr_core.reading.numerals import times

_PLAIN_NUMBER = r"-?\d+(\.\d+)?"
_ISO_TIME_WITH_ZONE = r"(?i)\d{4}-\d\d-\d\d.*:\d\d(?:\.\d+)? *(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)"


def with_fills(frame: pd.DataFrame, fills: Fills) -> pd.DataFrame:
    """The rows with their blanks filled, in numbers and in categories."""
    frame = frame.copy(deep=False)
    for column, fill in fills.items():
        if not blanks_of(frame[column]).any():
            continue
        if isinstance(fill, str):
            labels = labels_of(frame[column]).filled(fill)
            ordered = isinstance(kind := frame[column].dtype, pd.CategoricalDtype) and bool(kind.ordered)
            frame[column] = pd.Categorical.from_codes(labels.codes, pd.Index(labels.names), ordered=ordered)
        else:
            frame[column] = filled_numbers(frame, column, fills)
    return frame


def kept_rows(prepared: Prepared) -> pd.DataFrame:
    frame = frame_for("cleaned_table", prepared.source)
    return frame[prepared.rules.fates(frame) < FIRST_REASON]


def cleaned_table(prepared: Prepared) -> pd.DataFrame:
    """`cleaned_values` for writing: a column that cleaning leaves alone keeps its cells and their type."""
    frame, table = cleaned_values(prepared), prepared.source
    assert isinstance(table, Table)
    changed = {coding.variable.column for coding in prepared.design.codings if coding.merged}
    rows = replace(table, frame=table.frame.loc[frame.index])
    changed |= {name for name in prepared.rules.fills if blanks_of(rows.frame[name]).any()}
    cells = dict(zip(table.kinds, rows.cells(), strict=True))
    unsettled = {question.column for question in table.questions}

    def written(name: str) -> Stored:
        own, is_blanked = cells[name], name in table.unreadable
        if is_blanked and is_text_alone(own):
            own, is_blanked = own.with_blanks(rows.frame[name].isna().to_numpy()), False
        if name in changed:
            return Stored(frame[name])
        if name in unsettled:  # the new file must not answer the question by its own spelling
            return Stored(as_series(own.written)) if is_text_alone(own) else stored_column([own], None)
        if is_blanked or table.is_frame or table.settled.column(name).scale is not None:
            return Stored(frame[name])
        stored = stored_column([own], table.settled.column(name).decimal or table.settled.decimal)
        is_chosen = name in dict(table.reading.kinds)
        return stored if _means_the_same(stored, frame[name], is_chosen) else Stored(frame[name])

    columns = progress.each(in_parallel(written, list(cells)), "Cleaning the columns", len(cells))
    return frame_of(dict(zip(cells, columns, strict=True)), frame.index)


def _means_the_same(stored: Stored, values: pd.Series, is_chosen: bool) -> bool:
    """Whether the source's own cells give these values without any reading option. `is_chosen` is of their kind.

    Otherwise the values are written: $1,200 as 1200, 1.193 as 1193 where that was the answer, a day count as a date.
    """
    cells, kind = stored.values.dropna(), kind_of(values)
    if kind not in ("number", "date"):
        return cells.dtype != "str"  # a level is written under its one spelling
    if isinstance(cells.dtype, pd.CategoricalDtype) or (cells.dtype == object and str in set(map(type, cells))):
        return False
    if kind == "date":
        if cells.dtype == "str":
            return bool(cells.str.fullmatch(_ISO_TIME_WITH_ZONE).all())
        return cells.dtype.kind not in "fiu" and not (cells.dtype == object and float in set(map(type, cells)))
    if cells.dtype == "str" and not cells.str.fullmatch(_PLAIN_NUMBER).all():
        return False
    if is_chosen and (re.fullmatch("0+", stored.format) or (cells.dtype == "str" and cells.str.match(r"0\d").any())):
        return False  # 007 would be read as a code again
    if cells.dtype != "str" and cells.dtype.kind not in "fiu":
        return cells.dtype.kind != "M"  # durations and exact decimals
    numbers = numbers_of(cells.astype(float))
    numbers = times(numbers, 100) if "%" in stored.format else numbers
    return np.array_equal(numbers, numbers_of(values.dropna()))


def cleaned_values(prepared: Prepared) -> pd.DataFrame:
    """By source row: every column in its own units, set aside or not, with blanks filled and rare levels merged."""
    frame = with_fills(kept_rows(prepared), prepared.rules.fills)
    for coding in prepared.design.codings:
        if coding.merged and coding.variable.transform is None:
            labels, rare = labels_of(frame[coding.variable.column]), set(coding.merged)
            names = [coding.levels[-1] if name in rare else name for name in labels.names]
            frame[coding.variable.column] = pd.Categorical(names).take(labels.codes, allow_fill=True)
    return frame


def check_coded_size(prepared: Prepared) -> None:
    rows, width = prepared.counts.used + prepared.counts.test, len(prepared.design.columns) - 1
    if 8 * rows * width > limits.MAX_TABLE_BYTES:
        size = f"{text.count(rows, 'row')} by {text.count(width, 'column')}"
        raise LimitError(f"The dummy-coded table, {size}, is too large; merge rare levels or set columns aside.")


def coded_table(prepared: Prepared) -> pd.DataFrame:
    """By source row: every candidate's columns as they are fitted, then the target."""
    check_coded_size(prepared)
    frame, columns = kept_rows(prepared), prepared.design.columns[1:]
    matrix = Encoder(prepared.design, frame, columns).matrix()
    matrix[np.isinf(matrix)] = np.nan
    return pd.DataFrame(matrix, index=frame.index, columns=[column.name for column in columns], copy=False)


def read_back_notes(values: pd.DataFrame, written: bytes) -> list[Note]:
    """A file does not hold the overrides that its source was read with, so say where it would need them again."""
    fault = _read_back_fault(values, written)
    return (
        [Note(f"By guesses alone, {fault}; give the same reading options again when you open it.", "read_back")]
        if fault
        else []
    )


def _read_back_fault(values: pd.DataFrame, written: bytes) -> str | None:
    try:
        back = read(written).frame
    except ReadError:
        return "the new file cannot be read"
    if back.shape != values.shape:
        return f"the new file reads as {text.count(len(back), 'row')} and {text.count(back.shape[1], 'column')}"
    differing = [name for at, name in enumerate(values.columns) if not _same_cells(values[name], back.iloc[:, at])]
    return f"{text.names(differing)} would be read differently" if differing else None


def _same_cells(one: pd.Series, other: pd.Series) -> bool:
    measured = [kind_of(column) in ("number", "date") for column in (one, other)]
    if any(measured):
        return all(measured) and np.array_equal(numbers_of(one), numbers_of(other), equal_nan=True)
    return one.astype("str").set_axis(other.index).equals(other.astype("str"))
