"""A DataFrame as a file in which text stays text and numbers keep every digit. The index is not written.

The number formats and Arrow types that `exploring.stored` leaves in a frame's `attrs` are kept.
"""

import codecs
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.base.parallel import in_parallel
from mlr_core.base.strings import cast, matches
from mlr_core.base.values import Floats
from mlr_core.reading.grid import Cells
from mlr_core.reading.numerals import times

SHEET_ROWS = 1_048_575
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767
_FIRST_SHEET_DAY = date(1900, 3, 1).toordinal()
_LARGEST_EXACT_WHOLE = 2**53
_SHEET_DIGITS = 15
_CELLS_AT_ONCE = 1_000_000
_TIME_FORMATS: dict[type, str] = {date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame as a CSV file in UTF-8. Text that a spreadsheet would run, such as `=1+1`, gets an apostrophe first."""
    data = csv_rows(frame)
    # Without the mark, Excel garbles every accent.
    return data if data.isascii() else codecs.BOM_UTF8 + data


def csv_rows(frame: pd.DataFrame, names: bool = True) -> bytes:
    """The frame as lines of CSV without a byte order mark, under a line of `names` if wanted."""
    formats = frame.attrs.get("formats", {})
    columns = [
        _as_shown(column, formats[name]) if name in formats else _csv_column(column) for name, column in frame.items()
    ]
    table = pa.table(columns, names=[text.for_spreadsheet(str(name)) for name in frame.columns])
    step = max(1, _CELLS_AT_ONCE // max(len(columns), 1))

    def piece(start: int) -> bytes:
        options = pyarrow.csv.WriteOptions(include_header=names and not start, batch_size=8192)
        sink = io.BytesIO()
        pyarrow.csv.write_csv(table.slice(start, step), sink, options)
        return sink.getvalue()

    starts = range(0, max(len(table), 1), step)
    return b"".join(progress.each(in_parallel(piece, starts), "Writing the rows", len(starts)))


def _as_shown(column: pd.Series, number_format: str) -> Any:
    """A column's numbers as a spreadsheet's number format shows them, such as 15% or 00123."""
    if column.dtype.kind not in "fi":
        return _csv_column(column)
    if re.fullmatch(r"0\.0+", number_format):
        return pa.array(column).cast(pa.decimal128(38, len(number_format) - 2), safe=False)
    return Cells(stored=column.to_numpy(float), format=number_format).text()


def _csv_column(column: pd.Series) -> Any:
    """A column as an Arrow array for CSV: whole numbers and dates without trailing zeros, and formulas made inert."""
    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        whole = (np.isnan(values) | ((values == np.trunc(values)) & (np.abs(values) <= _LARGEST_EXACT_WHOLE))).all()
        numbers = pa.array(values, from_pandas=True)
        return numbers.cast(pa.int64()) if whole else numbers
    if column.dtype.kind in "iub":
        return pa.array(column)
    if column.dtype.kind == "M":
        dates = pa.array(column)
        if dates.type.tz:
            return Cells(stored=np.empty(0), arrow=dates).text()
        if _is_whole(column, "D"):
            return dates.cast(pa.date32())
        return dates.cast(pa.timestamp("s")) if _is_whole(column, "s") else dates
    if column.dtype == "str":
        cells = pa.array(column)
        if cast(cells, pa.float64()) is not None:
            return cells  # numbers, which no spreadsheet runs
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(column.map(str, na_action="ignore"))
    cells = pa.array(distinct.astype(str), pa.large_string())
    risky = matches(cells, r"^[\s\pZ\x0b\x1c-\x1f\x85]*[=+@-]")
    if risky.any():
        cells = pc.replace_with_mask(
            pa.chunked_array(cells).combine_chunks(),
            risky,
            pa.array(map(text.for_spreadsheet, cells.filter(risky).to_pylist()), cells.type),
        )
    return cells.take(pa.array(codes, mask=codes < 0))


def _is_whole(dates: pd.Series, unit: str) -> bool:
    """Whether every date is a whole number of the unit: "D" for days, "s" for seconds."""
    return bool((dates.isna() | (dates == dates.dt.floor(unit))).all())


def workbook(fill: Callable[[Any], object]) -> bytes:
    """The bytes of the XlsxWriter book that `fill` writes into. If that fails, no time goes into packing the rest."""
    import xlsxwriter

    sink = io.BytesIO()
    book = xlsxwriter.Workbook(sink, {"in_memory": True})
    fill(book)
    book.close()
    return sink.getvalue()


def xlsx_bytes(sheets: pd.DataFrame | Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook of one table, or of several by sheet name."""

    def fill(book: Any) -> None:
        by_name = {"Data": sheets} if isinstance(sheets, pd.DataFrame) else sheets
        for name, frame in by_name.items():
            _write_sheet(book, name, frame)

    return workbook(fill)


def _write_sheet(book: Any, title: str, frame: pd.DataFrame) -> None:
    """Add a sheet with the frame under a frozen row of names, or refuse a frame that does not fit on one."""
    if len(frame) > SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        size = f"{text.count(len(frame), 'row')} by {text.count(frame.shape[1], 'column')}"
        raise LimitError(f"A table of {size} does not fit on an Excel sheet; save it as CSV.")
    sheet = book.add_worksheet(title)
    bold = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    number_formats = frame.attrs.get("formats", {})
    for place, (name, column) in enumerate(progress.each(list(frame.items()), "Writing the workbook")):
        has_times = column.dtype.kind == "M" and not _is_whole(column, "D")
        formats = _TIME_FORMATS | {
            datetime: "yyyy-mm-dd hh:mm:ss" if has_times or column.dtype == object else "yyyy-mm-dd"
        }
        if name in number_formats:
            formats |= dict.fromkeys((int, float), number_formats[name])
        styles = {kind: book.add_format({"num_format": code}) for kind, code in formats.items()}
        styles |= {pd.Timestamp: styles[datetime], pd.Timedelta: styles[timedelta]}
        sheet.set_column(place, place, min(max(len(str(name)) + 2, 20 if has_times else 12), 40))
        write_cell(sheet, 0, place, str(name), bold)
        for row, (cell, blank) in enumerate(zip(column.tolist(), column.isna().tolist(), strict=True), 1):
            if isinstance(cell, str) and len(cell) > CELL_CHARACTERS:
                raise LimitError(f"A cell of {text.quoted(str(name))} is too long for Excel; save the table as CSV.")
            if not blank:
                write_cell(sheet, row, place, cell, styles.get(type(cell)))


class _EveryDigit(float):
    """A float that XlsxWriter writes with every digit. It would otherwise write 16, where a double can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_numbers(sheet: Any, row: int, first: int, numbers: Floats) -> None:
    """Write numbers along a row, from the column `first`. A zero stays empty, which a formula reads as the same."""
    places = np.flatnonzero(numbers)
    for place, number in zip(places.tolist(), numbers[places].tolist(), strict=True):
        sheet.write_number(row, first + place, _EveryDigit(number))


def write_cell(sheet: Any, row: int, place: int, cell: object, style: Any = None) -> None:
    """Write one value as its own type. Text is never taken for a formula, a link or a number."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, place, cell, style)
    elif isinstance(cell, float | int | Decimal) and _fits_a_sheet(cell):
        sheet.write_number(row, place, _EveryDigit(cell), style)
    elif _is_sheet_time(cell):
        sheet.write_datetime(row, place, cell, style)
    elif str(cell).startswith("<r>") and str(cell).endswith("</r>"):
        # XlsxWriter takes such text for markup of its own, unless it is given in pieces.
        sheet.write_rich_string(row, place, "<", "r", str(cell)[2:], *([style] if style else []))
    else:
        sheet.write_string(row, place, str(cell), style)


def _fits_a_sheet(number: float | Decimal) -> bool:
    """Whether Excel can hold the number. It keeps 15 digits, and would end a longer id in zeros."""
    if isinstance(number, Decimal):
        return len(number.as_tuple().digits) <= _SHEET_DIGITS
    if isinstance(number, float):
        return math.isfinite(number)
    return abs(number) < 10**_SHEET_DIGITS


def _is_sheet_time(cell: object) -> bool:
    """Whether the cell is a date or time that a sheet can hold: without a time zone, and not before March 1900."""
    is_early = isinstance(cell, date) and cell.toordinal() < _FIRST_SHEET_DAY
    return isinstance(cell, date | time | timedelta) and not is_early and not getattr(cell, "tzinfo", None)


def parquet_bytes(frame: pd.DataFrame) -> bytes:
    """The frame as a Parquet file, the one format that also keeps each column's kind and a category's order."""
    sink = io.BytesIO()
    write_parquet([frame], sink)
    return sink.getvalue()


def write_parquet(frames: Iterable[pd.DataFrame], stream: BinaryIO) -> None:
    """Write the frames one under another as one Parquet file, in the types of the first."""
    import pyarrow.parquet as pq

    frames = iter(frames)
    first, *more = islice(frames, 2)
    if more:  # a later blank must not make pandas read whole numbers as floats
        first = first.astype(first.select_dtypes("integer").convert_dtypes().dtypes.to_dict())
    head = _as_arrow(first)
    with pq.ParquetWriter(stream, head.schema) as writer:
        for part in chain([head], map(_as_arrow, chain(more, frames))):
            writer.write_table(part.cast(head.schema))


def _as_arrow(frame: pd.DataFrame) -> Any:
    formats = frame.attrs.get("formats", {})
    types = frame.attrs.get("types", {})
    frame = pd.DataFrame(
        {name: _for_parquet(column, formats.get(name, ""), name in types) for name, column in frame.items()}
    )
    fields = []
    for field in pa.Schema.from_pandas(frame, preserve_index=False):
        if pa.types.is_dictionary(field.type):  # with room for the levels of later rows
            fields.append(field.with_type(pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)))
        else:
            fields.append(field.with_type(types.get(field.name, field.type)))
    return pa.Table.from_pandas(frame, pa.schema(fields), preserve_index=False)


def _for_parquet(column: pd.Series, number_format: str, is_typed: bool) -> pd.Series:
    """A column as Parquet can hold it: with one type, and with any number format applied to the values."""
    if column.dtype == object and not is_typed and column.dropna().map(type).nunique() > 1:
        return column.map(str, na_action="ignore").astype("str")
    if column.dtype.kind == "f" and "%" in number_format:
        return pd.Series(times(column.to_numpy(), 100), column.index)
    if column.dtype.kind == "f" and re.fullmatch("0+", number_format):
        return pd.Series(_as_shown(column, number_format), column.index, dtype="str")
    return column


WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": csv_bytes,
    ".xlsx": xlsx_bytes,
    ".parquet": parquet_bytes,
}


def writer_for(file_name: str) -> Callable[[pd.DataFrame], bytes]:
    """The function that writes a frame in the format that the name ends in. A name without an ending is CSV."""
    ending = PurePath(file_name).suffix.lower() or ".csv"
    if ending not in WRITERS:
        raise ChoiceError(f"Cannot write {text.quoted(file_name)}; end the name in {text.listing(WRITERS, 'or')}.")
    return WRITERS[ending]
