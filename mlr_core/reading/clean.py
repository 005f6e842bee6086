"""The fast path: a large, regular UTF-8 file in one Arrow call, its plain numbers parsed straight from the bytes.

It gives the same table as the general path or gives up.
"""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import limits
from mlr_core.reading.delimited import TextFile
from mlr_core.reading.grid import Cells, Grid, Raw
from mlr_core.reading.numerals import EITHER_WAY, PLAIN
from mlr_core.recipe import Reading

LARGE_BYTES = 2**20


def read_clean(data: bytes, file: TextFile, reading: Reading) -> Grid | None:
    if not _may_be_clean(data, file) or reading.kinds or reading.columns or reading.decimal:
        return None
    body = pa.py_buffer(data)[file.start_byte + 3 * data.startswith(b"\xef\xbb\xbf") :]
    marks = _plain_columns(file)
    blank = "NA" if any(row.cell(at) == "NA" for row in file.first_rows for at in marks) else ""
    quoted = data.find(file.dialect.quote.encode(), len(data) - body.size) >= 0
    with ThreadPoolExecutor(2) as pool:
        in_order = pool.submit(lambda: not quoted or file.dialect.quotes_in_order(body))
        table = file.parse(body, quoted, numeric=marks, blank=blank, blank_lines=False)
        if table is None or not in_order.result():
            return None
        columns = list(pool.map(lambda at: _raw(table.column(at), marks.get(at), blank), range(len(file.names))))
    kept = [column for column in columns if column is not None]
    return Grid(file.names, kept, delimiter=file.dialect.delimiter) if len(kept) == len(columns) else None


def _may_be_clean(data: bytes, file: TextFile) -> bool:
    if len(data) < LARGE_BYTES or not file.suits_arrow or file.fields < len(file.names) or b"\0" in data:
        return False
    end = data[-(2**14) :].rstrip(b"\r\n")
    if re.search(rb"\n\r?\n|\r\r", end):  # a blank line may set a footer apart
        return False
    bytes_per_cell = np.mean([len(cell) + 1 for row in file.first_rows for cell in row.cells] or [1])
    return bool(8 * len(data) / bytes_per_cell <= limits.MAX_TABLE_BYTES)


def _plain_columns(file: TextFile) -> dict[int, bool]:
    """The columns that start with plain numbers, and whether they show that the decimal mark is a point."""
    rows = file.first_rows
    commas = any(re.search(r"\d,\d", cell) for row in rows for cell in row.cells)
    plain = {}
    for at in range(len(file.names)):
        cells = [cell for row in rows if (cell := row.cell(at)) not in ("", "NA")]
        if cells and all(map(PLAIN.fullmatch, cells)):
            shows_point = any("." in cell and not EITHER_WAY.fullmatch(cell) for cell in cells)
            if shows_point or (file.dialect.delimiter == "," and not commas):
                plain[at] = shows_point
    return plain


def _raw(cells: Cells, shows_point: bool | None, blank: str) -> Raw | None:
    if shows_point is None:
        return Raw(cells)
    values = np.asarray(cells)
    if len(values) - np.count_nonzero(np.isfinite(values)) > cells.null_count:
        return None  # "inf" and "nan" get a note
    words = pc.if_else(pc.is_null(cells), blank, None) if blank and cells.null_count else None
    return Raw(words, values, decimal_point=shows_point)
