"""The front door: a whole file as one Table, and a look at one that does not read."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.errors import MlrError, ReadError
from mlr_core.reading.clean import read_clean
from mlr_core.reading.columns import Typist
from mlr_core.reading.delimited import TextFile
from mlr_core.reading.dialect import find_dialect
from mlr_core.reading.findings import Findings, Guess, OverridableError, numbered
from mlr_core.reading.footer import data_rows
from mlr_core.reading.frames import from_parquet
from mlr_core.reading.grid import Grid, Raw, check_size, mask, stacked
from mlr_core.reading.lines import Lines, find_encoding
from mlr_core.reading.names import apply_names, distinct_names
from mlr_core.reading.packed import open_sheet, open_survey, under_header
from mlr_core.reading.sources import Input, Origin, format_of, name_of
from mlr_core.reading.subtotals import ANY_TOTAL
from mlr_core.reading.table import Table
from mlr_core.recipe import Reading


def read(source: Input, reading: Reading | None = None, *, name: str | None = None, **overrides: Any) -> Table:
    """Read a file, or the bytes of one, in any supported format. `overrides` are fields of `Reading`.

    >>> read(b"price;size\\n1,5;10\\n2,25;12\\n").frame["price"].tolist()
    [1.5, 2.25]
    """
    reading, findings, origin = (reading or Reading()).but(**overrides), Findings(), Origin.of(source)
    clean = read_clean(origin, reading) if format_of(origin.start(16)) == "text" else None
    if clean:
        grid, findings = clean
        grid, sheets = _trimmed(data_rows(grid, reading, findings)), tuple[str, ...]()
    else:
        grid, sheets = _grid(origin.load(), reading, findings)
    in_file = distinct_names(grid.names, findings)
    names, rules = apply_names(in_file, reading)
    typist = Typist(dict(zip(names, grid.columns, strict=True)), rules, findings, grid.delimiter)
    frame = typist.frame()
    note_oddities(frame, grid, findings)
    table = Table.of(frame, typist, name or name_of(source), reading, findings, partial(_raw_columns, origin, reading))
    digest = partial(digest_of, origin.digest, rules, dict(zip(names, in_file, strict=True)))
    return replace(table, find_digest=digest, sheets=sheets, names_in_file=tuple(in_file))


def digest_of(content: Callable[[], str], reading: Reading, in_file: dict[str, str]) -> str:
    """Of the bytes and of the overrides that bear on cells or rows: not names and kinds."""
    columns = sorted((rules.but(name=in_file[rules.name]) for rules in reading.columns), key=lambda rules: rules.name)
    overrides = reading.but(renames=(), kinds=(), rest_as_text=False, columns=tuple(columns)).model_dump_json(
        exclude_defaults=True
    )
    return hashlib.sha256(f"{content()}{overrides}".encode()).hexdigest()


def _raw_columns(origin: Origin, reading: Reading) -> list[Raw]:
    return _grid(origin.load(), reading, Findings())[0].columns


def _grid(data: bytes, reading: Reading, findings: Findings) -> tuple[Grid, tuple[str, ...]]:
    """The data rows, and a workbook's sheets."""
    kind = format_of(data[:16])
    sheets: tuple[str, ...] = ()
    if kind == "parquet":
        [grid] = from_parquet(pa.BufferReader(data))
    elif kind == "workbook":
        sheet, first_row, sheets = open_sheet(data, reading, findings)
        grid = data_rows(under_header(sheet, first_row, reading, findings), reading, findings)
    elif kind == "text":
        grid = data_rows(_text_grid(data, reading, findings), reading, findings)
    else:
        grid = open_survey(data, kind, reading, findings)
    return _trimmed(grid), sheets


def _text_grid(data: bytes, reading: Reading, findings: Findings) -> Grid:
    file = TextFile(Lines(io.BytesIO(data), find_encoding(data, reading, findings)), reading, findings)
    pieces, rows = [], 0
    for piece in file.pieces():
        pieces.append(piece)
        rows += len(piece)
        check_size(8 * rows * len(file.names))
    return stacked(pieces)


def _trimmed(grid: Grid) -> Grid:
    if not len(grid):
        raise no_rows()
    return with_columns(grid, filled_columns(grid))


def no_rows() -> ReadError:
    return OverridableError(
        "The file has column names but no rows of data; add rows, or choose another header row (--header-row).",
        "header_row",
    )


def filled_columns(grid: Grid) -> list[int]:
    """All but those with neither a name nor a cell."""
    return [at for at, name in enumerate(grid.names) if name or not grid.columns[at].is_empty()] or [0]


def with_columns(grid: Grid, kept: list[int]) -> Grid:
    return replace(grid, names=[grid.names[at] for at in kept], columns=[grid.columns[at] for at in kept])


def note_oddities(frame: pd.DataFrame, grid: Grid, findings: Findings) -> None:
    """What was kept as it stood, though it may be a slip."""
    for amount, outcome in ("few", "the last cells were read as blank"), ("many", "the extra ones are empty"):
        if lines := [line for line, fields in grid.uneven.values() if fields == amount]:
            findings.notes.append(f"Too {amount} fields on {numbered('line', lines)}; {outcome}.")
    if empty := [
        name
        for name, column in frame.items()
        if column.dtype.kind == "f" and column.iloc[:100].isna().all() and column.isna().all()
    ]:
        findings.notes.append(f"There are no values in {text.names(map(str, empty))}.")
    for name, column in frame.iloc[:-1].items():
        if column.dtype != "str":
            continue
        if len(rows := column.index[mask(pc.match_substring_regex(pa.array(column), ANY_TOTAL))]):
            findings.notes.append(
                f"{text.quoted(str(name))} says “total” in {numbered('row', rows)}, kept as data; "
                "exclude any row that adds up others."
            )


@dataclass(frozen=True)
class Preview:
    cells: pd.DataFrame
    """The first rows as text, indexed by line or sheet row: the numbers that `Reading.header_row` takes."""
    lines: tuple[str, ...] = ()
    """The same lines unsplit, for a text file."""
    sheets: tuple[str, ...] = ()
    guesses: tuple[Guess, ...] = ()
    """The encoding and separator, or the sheet."""


def preview(source: Input, reading: Reading | None = None, rows: int = 30) -> Preview:
    """The start of a file before any header is chosen. Holds nothing when not even that can be read."""
    try:
        return _preview(Origin.of(source).load(), reading or Reading(), rows)
    except MlrError:
        return Preview(pd.DataFrame()) if reading in (None, Reading()) else preview(source, None, rows)


def _preview(data: bytes, reading: Reading, rows: int) -> Preview:
    findings, kind = Findings(), format_of(data[:16])
    if kind == "text":
        head = Lines(io.BytesIO(data), find_encoding(data, reading, findings), "replace").peek(200) or [""]
        dialect, _ = find_dialect(head, reading, findings)
        records = list(dialect.records(head[:rows]))
        starts = [1, *(used + 1 for _, used in records[:-1])]
        lines = tuple(line.rstrip("\r\n")[:1000] for line in head[:rows])
        return Preview(_cells([fields for fields, _ in records], starts), lines, (), tuple(findings.guesses))
    if kind == "workbook":
        sheet, first_row, sheets = open_sheet(data, reading, findings)
        cells = sheet.rows(slice(rows)).lists()
        return Preview(
            _cells(cells, list(range(first_row, first_row + len(cells)))), (), sheets, tuple(findings.guesses)
        )
    grid = _grid(data, reading, findings)[0]
    cells = [grid.names, *grid.rows(slice(rows - 1)).lists()]
    return Preview(_cells(cells, list(range(1, len(cells) + 1))))


def _cells(rows: list[list[str]], numbers: list[int]) -> pd.DataFrame:
    width = min(100, max(map(len, rows), default=0))
    padded = [(row + [""] * width)[:width] for row in rows]
    return pd.DataFrame(padded, numbers, [str(number) for number in range(1, width + 1)], dtype="str")
