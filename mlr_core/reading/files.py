"""The front door: a whole file as one Table, and a look at one that does not read."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from mlr_core.errors import MlrError, ReadError
from mlr_core.reading.body import Body
from mlr_core.reading.findings import Findings, Guess, OverridableError
from mlr_core.reading.formats.frames import from_parquet
from mlr_core.reading.formats.packed import open_sheet, open_survey
from mlr_core.reading.formats.text import TextFile
from mlr_core.reading.grid import Grid, check_size, stacked
from mlr_core.reading.header import under_header
from mlr_core.reading.sources import Content, Input
from mlr_core.reading.table import Table
from mlr_core.recipe import Reading

_HELD_CELLS = 500_000


def read(source: Input, reading: Reading | None = None, *, name: str | None = None, **overrides: Any) -> Table:
    """Read a file, or the bytes of one, in any supported format. `overrides` are fields of `Reading`.

    >>> read(b"price;size\\n1,5;10\\n2,25;12\\n").frame["price"].tolist()
    [1.5, 2.25]
    """
    content = Content(source)
    return _read(content, name or content.name, (reading or Reading()).but(**overrides))


def _read(content: Content, name: str, reading: Reading) -> Table:
    grid, sheets = _data(content, reading, findings := Findings())
    table = Table.of(grid, name, reading, findings)
    if len(grid) * len(grid.columns) > _HELD_CELLS and not reading.keep_every_row:
        table = replace(table, fetch=lambda: _data(content, reading, Findings())[0].columns)
    digest = partial(digest_of, content.digest, reading)
    return replace(table, find_digest=digest, read_again=partial(_read, content, name), sheets=sheets)


def digest_of(content: Callable[[], str], reading: Reading) -> str:
    """Of the bytes and of the overrides that bear on cells or rows: not names and kinds."""
    in_file = {new: old for old, new in reading.renames}
    columns = {(name := in_file.get(each.name, each.name)): each.but(name=name) for each in reading.columns}
    overrides = reading.but(renames=(), kinds=(), rest_as_text=False, columns=[columns[key] for key in sorted(columns)])
    return hashlib.sha256(f"{content()}{overrides.model_dump_json(exclude_defaults=True)}".encode()).hexdigest()


def _data(content: Content, reading: Reading, findings: Findings) -> tuple[Grid, tuple[str, ...]]:
    """The rows of data, and a workbook's sheets."""
    sheets, pieces = tuple[str, ...](), list[Grid]()
    if content.format == "parquet":
        [grid] = from_parquet(pa.BufferReader(content.held))
    elif content.format == "workbook":
        sheet, sheets = open_sheet(content, reading, findings)
        grid = Body(reading, findings).data(next(under_header(iter([sheet]), reading, findings)))
    elif content.format == "text":
        with content.open() as stream:
            for piece in under_header(TextFile(stream, reading, findings).pieces(), reading, findings):
                pieces.append(piece)
                check_size(8 * sum(map(len, pieces)) * len(piece.names))
        grid = Body(reading, findings).data(stacked(pieces))
    else:
        grid = open_survey(content, reading)
    if not len(grid):
        raise no_rows()
    return grid.only(grid.filled_columns()), sheets


def no_rows() -> ReadError:
    way_out = "add rows, or choose another header row (--header-row)"
    return OverridableError(f"The file has column names but no rows of data; {way_out}.", "header_row")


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
        return _preview(Content(source), reading or Reading(), rows)
    except MlrError:
        return Preview(pd.DataFrame()) if reading in (None, Reading()) else preview(source, None, rows)


def _preview(content: Content, reading: Reading, rows: int) -> Preview:
    findings, lines, sheets = Findings(), list[str](), tuple[str, ...]()
    if content.format == "text":
        with content.open() as stream:
            lines = (file := TextFile(stream, reading, findings)).lines[:rows]
            grid, _ = file.parsed("\n".join([*lines, ""]).encode())
    elif content.format == "workbook":
        grid, sheets = open_sheet(content, reading, findings)
    else:
        grid = _data(content, reading, findings)[0]
    cells = grid.lists(slice(rows)) if len(grid.facts) else [grid.names, *grid.lists(slice(rows - 1))]
    numbers = grid.facts["line"][:rows] if len(grid.facts) else range(1, len(cells) + 1)
    shown = pd.DataFrame([row[:100] for row in cells], numbers, dtype="str").rename(columns=lambda at: str(at + 1))
    return Preview(shown, tuple(line[:1000] for line in lines), sheets, tuple(findings.guesses))
