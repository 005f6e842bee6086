"""The table as preparing leaves it: cleaned, or coded as the model's columns. Both keep the rows held out."""

import numpy as np
import pandas as pd

from mlr_core import limits, text
from mlr_core.errors import LimitError, ReadError
from mlr_core.preparing import Encoder, Prepared
from mlr_core.preparing.ledger import FIRST_REASON
from mlr_core.preparing.steps.blanks import filled_numbers
from mlr_core.preparing.values import blanks_of, labels_of, numbers_of
from mlr_core.reading import read
from mlr_core.reading.columns import kind_of


def kept_rows(prepared: Prepared) -> pd.DataFrame:
    frame = prepared.frame_for("Writing the table")
    return frame[prepared.rules.fates(frame) < FIRST_REASON]


def cleaned_table(prepared: Prepared) -> pd.DataFrame:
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


def read_back_notes(frame: pd.DataFrame, written: bytes) -> list[str]:
    """A file does not hold the overrides that its source was read with, so say where it would need them again."""
    again = "give the same reading options again when you open it"
    try:
        back = read(written).frame
    except ReadError:
        return [f"The new file cannot be read by guesses alone; {again}."]
    if back.shape != frame.shape:
        size = f"{text.count(len(back), 'row')} and {text.count(back.shape[1], 'column')}"
        return [f"By guesses alone, the new file reads as {size}; {again}."]
    differing = [name for at, name in enumerate(frame.columns) if not _same_cells(frame[name], back.iloc[:, at])]
    return [f"By guesses alone, {text.names(differing)} would be read differently; {again}."] if differing else []


def _same_cells(one: pd.Series, other: pd.Series) -> bool:
    measured = [kind_of(column) in ("number", "date") for column in (one, other)]
    if any(measured):
        return all(measured) and np.array_equal(numbers_of(one), numbers_of(other), equal_nan=True)
    return one.astype("str").set_axis(other.index).equals(other.astype("str"))
