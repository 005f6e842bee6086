"""The fast path: a large, regular UTF-8 file in one call to pandas, its plain numbers parsed straight from the bytes.

It gives the same grid as the general path or gives up. pandas pads short rows and runs on after a stray quote, so the
file's separators and line ends are counted meanwhile and must add up.
"""

import re
import warnings
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import limits
from mlr_core.errors import MlrError
from mlr_core.reading.delimited import TextFile
from mlr_core.reading.findings import Findings
from mlr_core.reading.grid import Grid, Raw
from mlr_core.reading.header import cell_type
from mlr_core.reading.lines import Lines, find_encoding
from mlr_core.reading.numerals import EITHER_WAY, PLAIN
from mlr_core.reading.sources import Origin
from mlr_core.recipe import Reading

LARGE_BYTES = 2**20
_PIECE = 2**20


def read_clean(origin: Origin, reading: Reading) -> tuple[Grid, Findings] | None:
    if origin.size < LARGE_BYTES or reading.kinds or reading.columns or reading.decimal or reading.rest_as_text:
        return None
    findings = Findings()
    with origin.open() as stream:
        try:
            if find_encoding(origin.start(_PIECE), reading, findings) != "utf-8":
                return None
            file = TextFile(Lines(stream, "utf-8"), reading, findings)
        except MlrError:
            return None
    grid = _parse(origin, file) if _looks_clean(origin, file) else None
    return None if grid is None else (grid, findings)


def _looks_clean(origin: Origin, file: TextFile) -> bool:
    if not file.is_delimited or file.fields != len(file.names) or file.fields < 2:
        return False
    if any(len(row.cells) != file.fields for row in file.first_rows):
        return False
    bytes_per_cell = np.mean([len(cell) + 1 for row in file.first_rows[:20] for cell in row.cells] or [1])
    return bool(8 * origin.size / bytes_per_cell <= limits.MAX_TABLE_BYTES)


def _parse(origin: Origin, file: TextFile) -> Grid | None:
    marks, delimiter = _plain_columns(file), file.dialect.delimiter
    blank = "NA" if any(row.cell(at) == "NA" for row in file.first_rows for at in marks) else ""
    with ThreadPoolExecutor(1) as pool:
        counting = pool.submit(_count, origin, delimiter)
        frame = _read_csv(origin, file, marks, blank)
    if frame is None or (counts := counting.result()) is None or counts[1] != file.top.count("\n") + len(frame):
        return None
    columns = [_raw(column, marks.get(at), blank) for at, (_, column) in enumerate(frame.items())]
    kept = [column for column in columns if column is not None]
    in_cells = counts[0] - file.top.count(delimiter) - len(frame) * (file.fields - 1)
    for cells in (column.cells for column in kept if column.stored is None and in_cells):
        in_cells -= pc.sum(pc.count_substring(cells, delimiter)).as_py() or 0
    return Grid(file.names, kept, delimiter=delimiter) if len(kept) == file.fields and not in_cells else None


def _read_csv(origin: Origin, file: TextFile, numeric: Container[int], blank: str) -> pd.DataFrame | None:
    blanks: dict[Any, list[str]] = {at: [blank if at in numeric else ""] for at in range(file.fields)}
    spelled = {at: "str" for at in range(file.fields) if at not in numeric and not _is_worded(file, at)}
    with origin.open() as stream, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            return pd.read_csv(
                origin.path or stream,  # given a path, pandas uses every core
                sep=file.dialect.delimiter,
                quotechar=file.dialect.quote,
                skiprows=file.top.count("\n"),
                header=None,
                compression=None,
                dtype=spelled,  # naming a type is slower than letting pandas find it
                keep_default_na=False,
                na_values=blanks if blank else [""],
            )
        except (ValueError, OverflowError):
            return None


def _is_worded(file: TextFile, column: int) -> bool:
    """It starts with a cell that pandas can only take for text."""
    cells = (row.cell(column).lower() for row in file.first_rows)
    return any(cell_type(cell) in ("word", "date") and not re.match("true|false|.?inf|.?nan", cell) for cell in cells)


def _count(origin: Origin, delimiter: str) -> tuple[int, int] | None:
    """Separators, and lines up to the last filled one."""
    separators, line_ends, end = 0, 0, b""
    with origin.open() as stream:
        while piece := stream.read(_PIECE):
            if b"\0" in piece:
                return None
            codes = np.frombuffer(piece, np.uint8)
            separators += int(np.count_nonzero(codes == ord(delimiter)))
            line_ends += int(np.count_nonzero(codes == ord("\n")))
            end = (end + piece[-100:])[-100:]
    return separators, line_ends + 1 - end[len(end.rstrip(b"\r\n")) :].count(b"\n")


def _plain_columns(file: TextFile) -> dict[int, bool]:
    """The columns that start with plain numbers, and whether they show that the decimal mark is a point."""
    columns = [
        [cell for cell in cells if cell not in ("", "NA")]
        for cells in zip(*(row.cells for row in file.first_rows), strict=True)
    ]
    commas = any(re.search(r"\d,\d", joined) for cells in columns if "," in (joined := " ".join(cells)))
    plain = {}
    for at, cells in enumerate(columns):
        if cells and all(map(PLAIN.fullmatch, cells)):
            shows_point = any("." in cell and not EITHER_WAY.fullmatch(cell) for cell in cells)
            if shows_point or (file.dialect.delimiter == "," and not commas):
                plain[at] = shows_point
    return plain


def _raw(column: "pd.Series[Any]", shows_point: bool | None, blank: str) -> Raw | None:
    if shows_point is None:
        if column.dtype != "str":
            return None
        cells = pa.array(column)
        return None if pc.any(pc.starts_with(cells, ' "')).as_py() else Raw(cells)  # a quote after padding
    if column.dtype.kind not in "fi":
        return None
    values = column.to_numpy()
    if values.dtype.kind == "i" or np.isfinite(values).all():
        return Raw(None, values, decimal_point=shows_point)
    if np.isinf(values).any():
        return None  # the general path gives "inf" a note
    return Raw(pc.if_else(np.isnan(values), blank, None) if blank else None, values, decimal_point=shows_point)
