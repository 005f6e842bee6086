"""The front door: a whole file as one Table, and a look at one that does not read."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from mlr_core.errors import MlrError, ReadError
from mlr_core.reading.cells import Cells
from mlr_core.reading.findings import Findings, Guess, OverridableError
from mlr_core.reading.formats.dialect import find_encoding
from mlr_core.reading.formats.frames import from_parquet
from mlr_core.reading.formats.packed import open_sheet, open_survey
from mlr_core.reading.formats.text import TextFile
from mlr_core.reading.grid import Grid, check_size, stacked
from mlr_core.reading.header import under_header
from mlr_core.reading.rows import RowSorter
from mlr_core.reading.sources import Content, Input, name_of
from mlr_core.reading.table import Table
from mlr_core.recipe import Reading

_HELD_CELLS = 500_000


def read(source: Input, reading: Reading | None = None, *, name: str | None = None, **overrides: Any) -> Table:
    """Read a file, or the bytes of one, in any supported format. `overrides` are fields of `Reading`.

    >>> read(b"price;size\\n1,5;10\\n2,25;12\\n").frame["price"].tolist()
    [1.5, 2.25]
    """
    return _read(Content.of(source), name or name_of(source), (reading or Reading()).but(**overrides))


def _read(content: Content, name: str, reading: Reading) -> Table:
    findings = Findings()
    grid, sheets = _data(content, reading, findings)
    table = Table.of(grid, name, reading, findings)
    if table.typed and len(grid) * len(grid.columns) > _HELD_CELLS and not reading.keep_every_row:
        table = replace(table, typed=replace(table.typed, fetch=partial(_cells, content, reading)))
    digest = partial(digest_of, content.digest, reading)
    return replace(table, find_digest=digest, read_again=partial(_read, content, name), sheets=sheets)


def digest_of(content: Callable[[], str], reading: Reading) -> str:
    """Of the bytes and of the overrides that bear on cells or rows: not names and kinds."""
    in_file = {new: old for old, new in reading.renames}
    columns = sorted(
        (each.but(name=in_file.get(each.name, each.name)) for each in reading.columns), key=lambda each: each.name
    )
    overrides = reading.but(renames=(), kinds=(), rest_as_text=False, columns=tuple(columns))
    return hashlib.sha256(f"{content()}{overrides.model_dump_json(exclude_defaults=True)}".encode()).hexdigest()


def _cells(content: Content, reading: Reading) -> list[Cells]:
    return _data(content, reading, Findings())[0].columns


def _data(content: Content, reading: Reading, findings: Findings) -> tuple[Grid, tuple[str, ...]]:
    """The rows of data, and a workbook's sheets."""
    kind, sheets = content.format, tuple[str, ...]()
    if kind == "parquet":
        [grid] = from_parquet(pa.BufferReader(content.load()))
    elif kind == "workbook":
        sheet, sheets = open_sheet(content.load(), reading, findings)
        grid = RowSorter(reading, findings).data(next(under_header(iter([sheet]), reading, findings)))
    elif kind == "text":
        with content.open() as stream:
            pieces = under_header(open_text(stream, reading, findings).pieces(), reading, findings)
            grid = RowSorter(reading, findings).data(stacked(list(_within_limit(pieces))))
    else:
        grid = open_survey(content.load(), kind, reading)
    if not len(grid):
        raise no_rows()
    return grid.only(grid.filled_columns()), sheets


def open_text(stream: BinaryIO, reading: Reading, findings: Findings) -> TextFile:
    encoding = find_encoding(iter(partial(stream.read, 2**20), b""), reading, findings)
    stream.seek(0)
    return TextFile(stream, encoding, reading, findings)


def _within_limit(pieces: Iterator[Grid]) -> Iterator[Grid]:
    rows = 0
    for piece in pieces:
        check_size(8 * (rows := rows + len(piece)) * len(piece.names))
        yield piece


def no_rows() -> ReadError:
    return OverridableError(
        "The file has column names but no rows of data; add rows, or choose another header row (--header-row).",
        "header_row",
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
        return _preview(Content.of(source), reading or Reading(), rows)
    except MlrError:
        return Preview(pd.DataFrame()) if reading in (None, Reading()) else preview(source, None, rows)


def _preview(content: Content, reading: Reading, rows: int) -> Preview:
    findings, lines, sheets = Findings(), list[str](), tuple[str, ...]()
    if content.format == "text":
        with content.open() as stream:
            file = open_text(stream, reading, findings)
            lines, grid = file.lines[:rows], file.first_lines(rows)
    elif content.format == "workbook":
        grid, sheets = open_sheet(content.load(), reading, findings)
    else:
        grid = _data(content, reading, findings)[0]
    cells = grid.lists(slice(rows)) if len(grid.facts) else [grid.names, *grid.lists(slice(rows - 1))]
    numbers = grid.facts["line"][:rows] if len(grid.facts) else range(1, len(cells) + 1)
    shown = pd.DataFrame([row[:100] for row in cells], numbers, dtype="str").rename(columns=lambda at: str(at + 1))
    return Preview(shown, tuple(line[:1000] for line in lines), sheets, tuple(findings.guesses))
