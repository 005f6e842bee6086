"""The front door: a file as one Table or block by block, and a look at one that does not read."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from mlr_core import limits, text
from mlr_core.errors import ChoiceError, MlrError, ReadError
from mlr_core.reading.body import Body
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats import shortcut
from mlr_core.reading.formats.frames import from_parquet
from mlr_core.reading.formats.packed import open_sheet, open_survey
from mlr_core.reading.formats.text import TextFile
from mlr_core.reading.grid import Grid, check_size, stacked
from mlr_core.reading.header import under_header
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.rows import FOOTER_ROWS
from mlr_core.reading.rules.missing_codes import CODES
from mlr_core.reading.sources import Content, Input, format_of, opened, stamp_of
from mlr_core.reading.table import Table
from mlr_core.reading.units import unit_key
from mlr_core.recipe import Reading
from mlr_core.recipe.overrides import Guess, OverridableError

_LARGE_BYTES, _SHORTCUT_BYTES = 2**20, limits.MAX_TABLE_BYTES // 8


def read(source: Input, reading: Reading | None = None, *, name: str | None = None, **overrides: Any) -> Table:
    """Read a file, or the bytes of one, in any supported format. `overrides` are fields of `Reading`.

    >>> read(b"price;size\\n1,5;10\\n2,25;12\\n").frame["price"].tolist()
    [1.5, 2.25]
    """
    content = Content(source)
    return _read(content, name or content.name, (reading or Reading()).but(**overrides))


def _read(content: Content, name: str, reading: Reading) -> Table:
    is_as_guessed = not (reading.kinds or reading.columns or reading.decimal or reading.rest_as_text)
    grid, sheets = _data(content, reading, findings := Findings(), is_as_guessed and content.size > _LARGE_BYTES)
    table = Table.of(grid, name, reading, findings)
    if content.size > _LARGE_BYTES and not reading.keep_every_row:
        table = replace(table, fetch=lambda: _data(content, reading, Findings())[0].columns)
    digest = partial(digest_of, content.digest, reading)
    return replace(table, find_digest=digest, read_again=partial(_read, content, name), sheets=sheets)


def digest_of(content: Callable[[], str], reading: Reading) -> str:
    """Of the bytes and of the overrides that bear on cells or rows: not names and kinds."""
    in_file = {new: old for old, new in reading.renames}
    columns = {(name := in_file.get(each.name, each.name)): each.but(name=name) for each in reading.columns}
    overrides = reading.but(renames=(), kinds=(), rest_as_text=False, columns=[columns[key] for key in sorted(columns)])
    return hashlib.sha256(f"{content()}{overrides.model_dump_json(exclude_defaults=True)}".encode()).hexdigest()


def _data(content: Content, reading: Reading, findings: Findings, may_take_shortcut: bool = False) -> tuple[Grid, Any]:
    """The rows of data, and a workbook's sheets."""
    sheets: tuple[str, ...] = ()
    if content.format == "parquet":
        [grid] = from_parquet(pa.BufferReader(content.held))
    elif content.format == "workbook":
        sheet, sheets = open_sheet(content, reading, findings)
        grid = Body(reading, findings).data(next(under_header(iter([sheet]), reading, findings)))
    elif content.format == "text":
        grid = Body(reading, findings).data(_text(content, reading, findings, may_take_shortcut))
    else:
        grid = open_survey(content, reading)
    if not len(grid):
        raise no_rows()
    return grid.only(grid.filled_columns()), sheets


def _text(content: Content, reading: Reading, findings: Findings, may_take_shortcut: bool) -> Grid:
    with content.open() as stream:
        file, pieces = TextFile(stream, reading, findings), list[Grid]()
        for piece in under_header(file.pieces(), reading, findings):
            check_size(8 * len(piece.names) * (sum(map(len, pieces)) + len(piece)))
            is_first = may_take_shortcut and not pieces and file.is_regular and content.size < _SHORTCUT_BYTES
            if is_first and len(piece) and (grid := shortcut.all_rows(content, file, piece)):
                return grid
            pieces.append(piece)
    return stacked(pieces)


def no_rows() -> ReadError:
    way_out = "add rows, or choose another header row"
    return OverridableError(f"The file has column names but no rows of data; {way_out}.", "header_row")


@dataclass(frozen=True)
class Preview:
    cells: pd.DataFrame
    """The first rows as text, indexed by line or sheet row: the numbers that `Reading.header_row` takes."""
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
    findings, sheets = Findings(), tuple[str, ...]()
    if content.format == "text":
        with content.open() as stream:
            file = TextFile(stream, reading, findings)
            grid, _ = file.parsed("\n".join([*file.lines[:rows], ""]).encode())
    elif content.format == "workbook":
        grid, sheets = open_sheet(content, reading, findings)
    else:
        grid = _data(content, reading, findings)[0]
    cells = grid.lists(slice(rows)) if len(grid.facts) else [grid.names, *grid.lists(slice(rows - 1))]
    numbers = grid.facts["line"][:rows] if len(grid.facts) else range(1, len(cells) + 1)
    shown = pd.DataFrame([row[:100] for row in cells], numbers, dtype="str").rename(columns=lambda at: str(at + 1))
    return Preview(shown, sheets, tuple(findings.guesses))


def read_blocks(
    path: str | PathLike[str], reading: Reading | None = None, rows_per_block: int = 200_000
) -> Iterator[Table]:
    """Tables with the same columns and kinds under running row numbers, in bounded memory.

    The first block settles the kinds and formats; a later one that contradicts them is refused. Each block's notes
    are its own. The digest stands for the file's size and time of change, since its end has not been read yet.
    Only text and Parquet files can be read in parts; any other comes as one block.
    """
    if rows_per_block < 1:
        raise ChoiceError("A block needs at least one row.")
    reading, file, findings = reading or Reading(), Path(path).expanduser(), Findings()
    if not file.is_file() or (kind := format_of(file)) not in ("text", "parquet"):
        yield read(path, reading)
        return
    digest, size = digest_of(lambda: f"{file.resolve()} {stamp_of(file)}", reading), rows_per_block
    with opened(file) as stream:
        grids = from_parquet(stream, size) if kind == "parquet" else _text_blocks(stream, size, reading, findings)
        for table in _tables(filter(len, grids), file.name, reading, findings):
            yield replace(table, reading=reading, source_digest=digest)


def _text_blocks(stream: BinaryIO, size: int, reading: Reading, findings: Findings) -> Iterator[Grid]:
    held_back = max(FOOTER_ROWS, reading.footer_rows or 0) + 2  # they may turn out to be the footer
    body, waiting = Body(reading, findings), list[Grid]()
    for piece in under_header(TextFile(stream, reading, findings).pieces(), reading, findings):
        waiting.append(piece)
        if sum(map(len, waiting)) >= size + held_back:
            filled = np.delete(np.arange(len(grid := stacked(waiting))), grid.blank_rows())
            ready = filled[-held_back] // size * size if len(filled) > held_back else 0
            yield from (body.data(grid.rows(slice(start, start + size)), last=False) for start in range(0, ready, size))
            waiting = [grid.rows(slice(ready, None))]
    rest = body.data(stacked(waiting))
    yield from (rest.rows(slice(start, start + size)) for start in range(0, len(rest), size))


def _tables(grids: Iterator[Grid], name: str, reading: Reading, findings: Findings) -> Iterator[Table]:
    if (grid := next(grids, None)) is None:
        raise no_rows()
    kept, ends = grid.filled_columns(), set[tuple[str, float]]()
    yield (table := Table.of(grid.only(kept), name, reading, findings))
    for grid in grids:
        before, row = table, table.frame.index[-1] + 1
        if not set(grid.filled_columns()) <= set(kept):
            raise OverridableError(f"A column without a name holds values after row {row - 1}; name it.", "header_row")
        for column, values in before.frame.select_dtypes("number").items():
            ends |= {(str(column), code) for code in CODES & {values.min(), values.max()}}
        own = {"borrowed": False, "borrowed_delimiter": None, "renames": (), "rest_as_text": reading.rest_as_text}
        grid = replace(grid.only(kept), names=list(before.kinds))
        table = Table.of(grid, name, before.settled.but(**own), findings, row)
        for column in table.kinds:
            if fault := _contradiction(table, column, ends, is_chosen=column in dict(reading.kinds)):
                raise OverridableError(f"From row {row} on, {text.quoted(column)} {fault}.", "kinds", column)
        yield (table := replace(table, names_in_file=before.names_in_file))


def _contradiction(table: Table, column: str, ends: set[tuple[str, float]], is_chosen: bool) -> str:
    """How a block's column differs from the blocks before, whose lowest and highest codes were kept as `ends`."""
    old, new = table.reading.column(column), table.settled.column(column)
    has_unit = not old.unit or new.scale is not None or unit_key(old.unit) == unit_key(new.unit or "")
    if old.decimal not in (None, new.decimal) or old.day_first not in (None, new.day_first) or not has_unit:
        return "has another decimal mark, unit, or order of day and month; write it one way in the file"
    if any((column, code) in ends for code in new.missing_codes):
        return "shows an earlier number to be a code; name its missing codes, or keep them all"
    is_guessed = column in table.unreadable and table.kinds[column] in ("number", "date") and not is_chosen
    counts = table.unreadable[column].value_counts().items() if is_guessed else ()
    words = sum(rows for cell, rows in counts if cell not in NO_NUMBER and not is_number(str(cell)))
    return "holds words; set its kind" if words > 2 and words > table.frame[column].count() else ""
