"""The table as preparing leaves it: cleaned, or coded as the model's columns. Both keep the rows held out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlr_core import limits, progress, text
from mlr_core.capabilities import frame_for
from mlr_core.errors import LimitError, ReadError
from mlr_core.exploring.stored import Stored, frame_of, is_text_alone, stored_column
from mlr_core.notes import Note
from mlr_core.parallel import in_parallel
from mlr_core.preparing import Encoder, Prepared
from mlr_core.preparing.ledger import FIRST_REASON
from mlr_core.preparing.steps.blanks import filled_numbers
from mlr_core.reading import Table, kind_of, read
from mlr_core.values import blanks_of, labels_of, numbers_of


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

    def written(name: str) -> Stored:
        own, is_blanked = cells[name], name in table.unreadable
        if is_blanked and is_text_alone(own):
            own, is_blanked = own.blanked(rows.frame[name].isna().to_numpy()), False
        stored = None if name in changed else stored_column([own], table.settled.decimal)
        return stored if stored and _stays_as_stored(table, name, stored.values, is_blanked) else Stored(frame[name])

    columns = progress.each(in_parallel(written, list(cells)), "Cleaning the columns", len(cells))
    return frame_of(dict(zip(cells, columns, strict=True)), frame.index)


def _stays_as_stored(table: Table, name: str, column: pd.Series, is_blanked: bool) -> bool:
    """Otherwise it is written as it was read: $1,200 as 1200, a level under one spelling, a missing code as a blank."""
    kind, rules = table.kinds[name], table.settled.column(name)
    if any(question.column == name for question in table.questions):
        return True
    if is_blanked or rules.scale is not None or table.is_frame:
        return False
    if column.dtype != "str":
        return kind != "date" or column.dtype.kind not in "fi"  # day counts become dates
    cells = column.dropna()
    if kind == "date":
        return bool(cells.str.contains(r"(?i):\d\d(?:\.\d+)? *(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)$").any())
    return kind == "number" and rules.decimal != "," and bool(cells.str.fullmatch(r"-?\d+(\.\d+)?").all())


def cleaned_values(prepared: Prepared) -> pd.DataFrame:
    """By source row: every column in its own units, set aside or not, with blanks filled and rare levels merged."""
    frame = kept_rows(prepared)
    for column, fill in prepared.rules.fills.items():
        if not blanks_of(frame[column]).any():
            continue
        if isinstance(fill, str):
            labels = labels_of(frame[column]).filled(fill)
            ordered = isinstance(kind := frame[column].dtype, pd.CategoricalDtype) and bool(kind.ordered)
            frame[column] = pd.Categorical.from_codes(labels.codes, pd.Index(labels.names), ordered=ordered)
        else:
            frame[column] = filled_numbers(frame, column, prepared.rules.fills)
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
