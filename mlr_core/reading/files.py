"""The entry points for reading: a file as one Table, block by block, or as a preview of its first cells."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any

import pandas as pd

from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import Guess, OverridableError
from mlr_core.reading.body import Body
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats import shortcut
from mlr_core.reading.formats.frames import from_parquet
from mlr_core.reading.formats.packed import open_sheet, open_survey
from mlr_core.reading.formats.text import from_text
from mlr_core.reading.grid import CellGrid
from mlr_core.reading.header import rows_under_header
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.precision import with_doubles
from mlr_core.reading.rules.missing_codes import CODES
from mlr_core.reading.sources import IN_PARTS, Content, PathOrBytes
from mlr_core.reading.table import Table
from mlr_core.reading.units import unit_key

_REPARSE_ABOVE_BYTES = 2**20
"""A larger file's cells as typed are not kept, but parsed again when they are asked for."""
_SHORTCUT_BYTES = range(2**23, limits.MAX_TABLE_BYTES // 8)
"""The file sizes for which `formats.shortcut` is tried."""


def read(source: PathOrBytes, reading: Reading | None = None, *, name: str | None = None, **overrides: Any) -> Table:
    """Read a file, or the bytes of one, in any supported format. `overrides` are fields of `Reading`.

    >>> read(b"price;size\\n1,5;10\\n2,25;12\\n").frame["price"].tolist()
    [1.5, 2.25]
    """
    content = Content(source)
    return _read(content, name or content.name, (reading or Reading()).but(**overrides))


def _read(content: Content, name: str, reading: Reading) -> Table:
    has_overrides = reading.kinds or reading.columns or reading.decimal or reading.encoding or reading.rest_as_text
    at_once = content.size in _SHORTCUT_BYTES and not (has_overrides or reading.keep_every_row)
    findings = Findings()
    table = Table.of(_whole_grid(content, reading, findings, at_once), name, reading, findings)
    if content.size > _REPARSE_ABOVE_BYTES and not reading.keep_every_row:
        table = replace(table, fetch=lambda: _whole_grid(content, reading, Findings()).columns)
    digest = partial(digest_of, content.digest, reading)
    return replace(table, find_digest=digest, read_again=partial(_read, content, name))


def digest_of(content: Callable[[], str], reading: Reading) -> str:
    """A hash of a file's bytes and of the overrides that bear on its cells or rows, which names and kinds do not."""
    in_file = {new: old for old, new in reading.renames}
    columns = {}
    for column in reading.columns:
        name = in_file.get(column.name, column.name)
        columns[name] = column.but(name=name)
    overrides = reading.but(
        renames=(), kinds=(), rest_as_text=False, first_edition=False, columns=[columns[key] for key in sorted(columns)]
    )
    return hashlib.sha256(f"{content()}{overrides.model_dump_json(exclude_defaults=True)}".encode()).hexdigest()


def _raw_grids(content: Content, reading: Reading, findings: Findings, size: int | None = None) -> Iterator[CellGrid]:
    """Every cell of the file as typed. Only text and Parquet come in more than one piece."""
    with content.open() as stream:
        if content.format == "text":
            yield from from_text(stream, content.size, reading, findings)
        elif content.format == "parquet":
            yield from from_parquet(stream, size)
        elif content.format == "workbook":
            yield open_sheet(content, reading, findings)
        else:
            yield open_survey(content, reading)


def _data_blocks(
    content: Content, reading: Reading, findings: Findings, size: int | None, at_once: bool = False
) -> Iterator[CellGrid]:
    """The rows of data under their names, at most `size` at a time."""
    grids = _raw_grids(content, reading, findings, size)
    rows = 0
    if content.format in ("text", "workbook"):
        grids = rows_under_header(grids, reading, findings)
        if at_once:
            grids = shortcut.or_all_at_once(content, grids)
        grids = Body(reading, findings).data_blocks(grids, size)
    for grid in (with_doubles(piece, reading) for piece in grids if len(piece)):
        rows += len(grid)
        if size and len(grid) > size:
            yield from (grid.rows(slice(at, at + size)) for at in range(0, len(grid), size))
        else:
            yield grid
    if not rows:
        way_out = "add rows, or choose another header row"
        raise OverridableError(f"The file has column names but no rows of data; {way_out}.", "header_row")


def _whole_grid(content: Content, reading: Reading, findings: Findings, at_once: bool = False) -> CellGrid:
    """All rows of data as one grid. With `at_once`, the shortcut for large regular files is tried first."""
    [grid] = _data_blocks(content, reading, findings, None, at_once)
    return grid.with_columns(grid.filled_columns())


@dataclass(frozen=True)
class Preview:
    """The first rows of a file as text, from which a user can choose its header row, sheet or separator."""

    cells: pd.DataFrame
    """The first rows as text, indexed by line or sheet row: the numbers that `Reading.header_row` takes."""
    sheets: tuple[str, ...] = ()
    guesses: tuple[Guess, ...] = ()
    """The encoding and separator, or the sheet."""


def preview(source: PathOrBytes, reading: Reading | None = None, rows: int = 30) -> Preview:
    """The start of a file before any header is chosen. Holds nothing when not even that can be read."""
    findings = Findings()
    try:
        grid = next(_raw_grids(Content(source), reading or Reading(), findings, rows), CellGrid([], []))
    except MlrError:
        return Preview(pd.DataFrame()) if reading in (None, Reading()) else preview(source, None, rows)
    cells = grid.text_rows(slice(rows)) if len(grid.lines) else [grid.names, *grid.text_rows(slice(rows - 1))]
    numbers = grid.lines[:rows] if len(grid.lines) else range(1, len(cells) + 1)
    shown = pd.DataFrame([row[:100] for row in cells], numbers, dtype="str").rename(columns=lambda at: str(at + 1))
    return Preview(shown, grid.sheets, tuple(findings.guesses))


def read_blocks(
    path: str | PathLike[str], reading: Reading | None = None, rows_per_block: int = 200_000
) -> Iterator[Table]:
    """Tables with the same columns and kinds under running row numbers, in bounded memory.

    The first block settles the kinds and formats; a later one that contradicts them is refused. Each block's notes
    are its own. Only text and Parquet files can be read in parts; any other comes as one block.
    """
    if rows_per_block < 1:
        raise ChoiceError("A block needs at least one row.")
    content = Content(path, in_blocks=True)
    reading = reading or Reading()
    findings = Findings()
    if content.format not in IN_PARTS:
        yield _read(content, content.name, reading)
        return
    grids = _data_blocks(content, reading, findings, rows_per_block)
    grid = next(grids)
    kept = grid.filled_columns()
    ends = set[tuple[str, float]]()
    table = Table.of(grid.with_columns(kept), content.name, reading, findings)
    yield table
    for grid in grids:
        before = table
        row = table.frame.index[-1] + 1
        if not set(grid.filled_columns()) <= set(kept):
            raise OverridableError(f"A column without a name holds values after row {row - 1}; name it.", "header_row")
        for column, values in before.frame.select_dtypes("number").items():
            ends |= {(str(column), code) for code in CODES & {values.min(), values.max()}}
        same_file_overrides = {
            "borrowed": False,
            "borrowed_delimiter": None,
            "renames": (),
            "rest_as_text": reading.rest_as_text,
        }
        grid = replace(grid.with_columns(kept), names=list(before.kinds))
        table = Table.of(grid, content.name, before.settled.but(**same_file_overrides), findings, row)
        for column in table.kinds:
            if fault := _contradiction(table, column, ends, is_chosen=column in dict(reading.kinds)):
                raise OverridableError(f"From row {row} on, {text.quoted(column)} {fault}.", "kinds", column)
        table = replace(table, reading=reading, names_in_file=before.names_in_file)
        yield table


def _contradiction(table: Table, column: str, ends: set[tuple[str, float]], is_chosen: bool) -> str:
    """How a block's column contradicts the blocks before it; "" if it does not.

    `ends` holds the possible missing codes that were a column's lowest or highest value in those blocks.
    """
    old = table.reading.column(column)
    new = table.settled.column(column)
    has_unit = not old.unit or new.scale is not None or unit_key(old.unit) == unit_key(new.unit or "")
    if old.decimal not in (None, new.decimal) or old.day_first not in (None, new.day_first) or not has_unit:
        return "has another decimal mark, unit, or order of day and month; write it one way in the file"
    if any((column, code) in ends for code in new.missing_codes):
        return "shows an earlier number to be a code; name its missing codes, or keep them all"
    is_guessed = column in table.unreadable and table.kinds[column] in ("number", "date") and not is_chosen
    if not is_guessed:
        return ""
    counts = table.unreadable[column].value_counts().items()
    words = sum(rows for cell, rows in counts if cell not in NO_NUMBER and not is_number(str(cell)))
    return "holds words; set its kind" if words > 2 and words > table.frame[column].count() else ""
