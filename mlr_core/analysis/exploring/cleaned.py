"""The table as preparing leaves it: cleaned, or coded as the model's columns. Both keep the rows held out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.exploring.stored import Stored, frame_of, is_text_alone, stored_column
from mlr_core.base import limits, text
from mlr_core.base.errors import LimitError
from mlr_core.base.parallel import in_parallel
from mlr_core.base.strings import as_series
from mlr_core.base.values import blanks_of, labels_of, numbers_of
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Encoder, Prepared
from mlr_core.data.preparing.ledger import FIRST_REASON
from mlr_core.data.preparing.steps.base import Fills
from mlr_core.data.preparing.steps.blanks import filled_numbers
from mlr_core.reading import Table, kind_of
from mlr_core.reading.numerals import times

_PLAIN_NUMBER = r"-?\d+(\.\d+)?"
_ISO_TIME_WITH_ZONE = r"(?i)\d{4}-\d\d-\d\d.*:\d\d(?:\.\d+)? *(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)"


def with_fills(frame: pd.DataFrame, fills: Fills) -> pd.DataFrame:
    """Return the frame with its blanks filled, in numbers and in categories."""
    frame = frame.copy(deep=False)
    for column, fill in fills.items():
        if not blanks_of(frame[column]).any():
            continue
        if isinstance(fill, str):
            labels = labels_of(frame[column]).filled(fill)
            dtype = frame[column].dtype
            ordered = isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)
            frame[column] = pd.Categorical.from_codes(labels.codes, pd.Index(labels.names), ordered=ordered)
        else:
            frame[column] = filled_numbers(frame, column, fills)
    return frame


def kept_rows(prepared: Prepared) -> pd.DataFrame:
    """Return the rows that preparing keeps, for training or for testing."""
    frame = frame_for("cleaned_table", prepared.source)
    return frame[prepared.rules.fates(frame) < FIRST_REASON]


def cleaned_table(prepared: Prepared) -> pd.DataFrame:
    """Return `cleaned_values` for writing to a file. A column that cleaning leaves alone keeps its cells' type."""
    frame = cleaned_values(prepared)
    table = prepared.source
    assert isinstance(table, Table)
    changed = {coding.variable.column for coding in prepared.design.codings if coding.merged}
    rows = replace(table, frame=table.frame.loc[frame.index])
    changed |= {name for name in prepared.rules.fills if blanks_of(rows.frame[name]).any()}
    cells = dict(zip(table.kinds, rows.cells(), strict=True))
    unsettled = {question.column for question in table.questions}

    def column_to_write(name: str) -> Stored:
        """Return the source's own cells where they still mean the same, and otherwise the cleaned values."""
        source_cells = cells[name]
        has_unreadable_cells = name in table.unreadable
        if has_unreadable_cells and is_text_alone(source_cells):
            source_cells = source_cells.with_blanks(rows.frame[name].isna().to_numpy())
            has_unreadable_cells = False
        if name in changed:
            return Stored(frame[name])
        if name in unsettled:  # the new file must not answer the question by its own spelling
            if is_text_alone(source_cells):
                return Stored(as_series(source_cells.written))
            return stored_column([source_cells], None)
        settled = table.settled.column(name)
        if has_unreadable_cells or table.is_frame or settled.scale is not None:
            return Stored(frame[name])
        decimal = table.settled.decimal if settled.decimal is None else settled.decimal
        stored = stored_column([source_cells], decimal)
        kind_was_chosen = name in dict(table.reading.kinds)
        return stored if _reads_as(stored, frame[name], kind_was_chosen) else Stored(frame[name])

    columns = progress.each(in_parallel(column_to_write, list(cells)), "Cleaning the columns", len(cells))
    return frame_of(dict(zip(cells, columns, strict=True)), frame.index)


def _reads_as(stored: Stored, values: pd.Series, kind_was_chosen: bool) -> bool:
    """Return whether the source's own cells would be read as these values without any reading option.

    If not, the values are written: $1,200 as 1200, 1.193 as 1193 where that was the answer, a day count as a date.
    """
    cells = stored.values.dropna()
    kind = kind_of(values)
    if kind not in ("number", "date"):
        return cells.dtype != "str"  # a level is written under its one spelling
    if isinstance(cells.dtype, pd.CategoricalDtype) or _holds_objects_of(cells, str):
        return False
    if kind == "date":
        return _reads_as_dates(cells)
    return _reads_as_numbers(cells, stored.format, values, kind_was_chosen)


def _holds_objects_of(cells: pd.Series, cell_type: type) -> bool:
    return bool(cells.dtype == object) and cell_type in set(map(type, cells))


def _reads_as_dates(cells: pd.Series) -> bool:
    if cells.dtype == "str":
        return bool(cells.str.fullmatch(_ISO_TIME_WITH_ZONE).all())
    are_day_counts = cells.dtype.kind in "fiu" or _holds_objects_of(cells, float)
    return not are_day_counts


def _reads_as_numbers(cells: pd.Series, number_format: str, values: pd.Series, kind_was_chosen: bool) -> bool:
    """Return whether the cells would be read as exactly these numbers."""
    is_text = cells.dtype == "str"
    if is_text and not cells.str.fullmatch(_PLAIN_NUMBER).all():
        return False
    if kind_was_chosen:
        has_leading_zeros = re.fullmatch("0+", number_format) or (is_text and cells.str.match(r"0\d").any())
        if has_leading_zeros:  # 007 would be read as a code again
            return False
    if not is_text and cells.dtype.kind not in "fiu":
        return cells.dtype.kind != "M"  # durations and exact decimals read as numbers, but dates do not
    numbers = numbers_of(cells.astype(float))
    if "%" in number_format:
        numbers = times(numbers, 100)
    return np.array_equal(numbers, numbers_of(values.dropna()))


def cleaned_values(prepared: Prepared) -> pd.DataFrame:
    """Return the kept rows, with blanks filled and rare levels merged.

    Every column is there in its own units, even if it is set aside. The index holds the source's row numbers.
    """
    frame = with_fills(kept_rows(prepared), prepared.rules.fills)
    for coding in prepared.design.codings:
        if coding.merged and coding.variable.transform is None:
            labels = labels_of(frame[coding.variable.column])
            rare = set(coding.merged)
            names = [coding.levels[-1] if name in rare else name for name in labels.names]
            frame[coding.variable.column] = pd.Categorical(names).take(labels.codes, allow_fill=True)
    return frame


def check_coded_size(prepared: Prepared) -> None:
    """Refuse a dummy-coded table that would be too large for memory."""
    rows = prepared.counts.used + prepared.counts.test
    width = len(prepared.design.columns) - 1
    if 8 * rows * width > limits.MAX_TABLE_BYTES:
        size = f"{text.count(rows, 'row')} by {text.count(width, 'column')}"
        raise LimitError(f"The dummy-coded table, {size}, is too large; merge rare levels or set columns aside.")


def coded_table(prepared: Prepared) -> pd.DataFrame:
    """Return the kept rows as they are fitted: every candidate's design columns, then the target."""
    check_coded_size(prepared)
    frame = kept_rows(prepared)
    columns = prepared.design.columns[1:]
    matrix = Encoder(prepared.design, frame, columns).matrix()
    matrix[np.isinf(matrix)] = np.nan
    return pd.DataFrame(matrix, index=frame.index, columns=[column.name for column in columns], copy=False)
