"""A DataFrame as a file in which text stays text and numbers keep every digit. The index is not written."""

import codecs
import io
import math
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from mlr_core import text
from mlr_core.errors import ChoiceError, LimitError

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_FIRST_SHEET_DATE = datetime(1900, 3, 1)
_LARGEST_EXACT_WHOLE = 2**53


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8. Text that a spreadsheet would run, such as `=1+1`, gets an apostrophe in front."""
    names = [text.for_spreadsheet(str(name)) for name in frame.columns]
    sink = io.BytesIO()
    pyarrow.csv.write_csv(pa.table([_csv_column(column) for _, column in frame.items()], names=names), sink)
    data = sink.getvalue()
    # Without the mark, Excel garbles every accent.
    return data if data.isascii() else codecs.BOM_UTF8 + data


def _csv_column(column: pd.Series) -> Any:
    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        whole = (np.isnan(values) | ((values == np.trunc(values)) & (np.abs(values) <= _LARGEST_EXACT_WHOLE))).all()
        numbers = pa.array(values, from_pandas=True)
        return numbers.cast(pa.int64()) if whole else numbers
    if column.dtype.kind in "iub":
        return pa.array(column)
    if column.dtype.kind == "M":
        dates = pa.array(column)
        if _is_whole(column, "D"):
            return dates.cast(pa.date32())
        return dates.cast(pa.timestamp("s")) if _is_whole(column, "s") else dates
    codes, distinct = pd.factorize(column)
    cells = pa.array([text.for_spreadsheet(str(cell)) for cell in distinct], pa.large_string())
    return cells.take(pa.array(codes, mask=codes < 0))


def _is_whole(dates: pd.Series, unit: str) -> bool:
    return bool((dates.isna() | (dates == dates.dt.floor(unit))).all())


def xlsx_bytes(sheets: pd.DataFrame | Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook of one table, or of several by sheet name."""
    import xlsxwriter

    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"in_memory": True}) as book:
        for name, frame in ({"Data": sheets} if isinstance(sheets, pd.DataFrame) else sheets).items():
            sheet = book.add_worksheet(name)
            write_table(book, sheet, frame)
            sheet.freeze_panes(1, 0)
    return sink.getvalue()


def write_table(book: Any, sheet: Any, frame: pd.DataFrame, top: int = 0) -> None:
    """Write names and cells into an XlsxWriter sheet, from row `top` down."""
    if top + len(frame) > SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        size = f"{text.count(len(frame), 'row')} by {text.count(frame.shape[1], 'column')}"
        raise LimitError(f"A table of {size} does not fit on an Excel sheet; save it as CSV.")
    bold = book.add_format({"bold": True})
    for place, (name, column) in enumerate(frame.items()):
        timed = column.dtype.kind == "M" and not _is_whole(column, "D")
        dated = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"})
        sheet.set_column(place, place, min(max(len(str(name)) + 2, 20 if timed else 12), 40))
        write_cell(sheet, top, place, str(name), bold)
        for row, (cell, blank) in enumerate(zip(column.tolist(), column.isna().tolist(), strict=True), top + 1):
            if isinstance(cell, str) and len(cell) > CELL_CHARACTERS:
                raise LimitError(f"A cell of {text.quoted(str(name))} is too long for Excel; save the table as CSV.")
            if not blank:
                write_cell(sheet, row, place, cell, dated if isinstance(cell, datetime) else None)


class _EveryDigit(float):
    """XlsxWriter formats a number to 16 digits, where a double can need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def write_cell(sheet: Any, row: int, place: int, cell: object, style: Any = None) -> None:
    """One value as what it is: text is never taken for a formula, a link or a number."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, place, cell, style)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and float(cell) == cell):
        sheet.write_number(row, place, _EveryDigit(cell), style)
    elif isinstance(cell, datetime) and cell >= _FIRST_SHEET_DATE:
        sheet.write_datetime(row, place, cell, style)
    elif str(cell).startswith("<r>") and str(cell).endswith("</r>"):
        # XlsxWriter takes such text for markup of its own, unless it is given in pieces.
        sheet.write_rich_string(row, place, "<", "r", str(cell)[2:], *([style] if style else []))
    else:
        sheet.write_string(row, place, str(cell), style)


def parquet_bytes(frame: pd.DataFrame) -> bytes:
    """The one format that also keeps each column's kind and a category's order."""
    return frame.to_parquet(index=False)


WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": csv_bytes,
    ".xlsx": xlsx_bytes,
    ".parquet": parquet_bytes,
}


def writer_for(file_name: str) -> Callable[[pd.DataFrame], bytes]:
    """By the name's ending. A name without one is CSV."""
    ending = PurePath(file_name).suffix.lower() or ".csv"
    if ending not in WRITERS:
        raise ChoiceError(f"Cannot write {text.quoted(file_name)}; end the name in {text.listing(WRITERS, 'or')}.")
    return WRITERS[ending]
