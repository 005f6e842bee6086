"""The entry points for reading: a file as one Table, block by block, or as a preview of its first cells."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Literal, cast

import pandas as pd

from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.base.public import UNSET
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import Guess, OverridableError
from mlr_core.choices.recipe.reading import ColumnReading, Kind
from mlr_core.reading.body import Body
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats import shortcut
from mlr_core.reading.formats.arrow import Frame, as_pandas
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


def read(
    source: PathOrBytes | Frame,
    reading: Reading | None = None,
    *,
    name: str | None = None,
    sheet: str | None = UNSET,
    encoding: str | None = UNSET,
    delimiter: str | None = UNSET,
    header_row: int | None = UNSET,
    name_rows: int | None = UNSET,
    units_row: bool | None = UNSET,
    footer_rows: int | None = UNSET,
    keep_blank_rows: bool = UNSET,
    keep_every_row: bool = UNSET,
    renames: Mapping[str, str] | Iterable[tuple[str, str]] = UNSET,
    kinds: Mapping[str, Kind] | Iterable[tuple[str, Kind]] = UNSET,
    rest_as_text: bool = UNSET,
    columns: Iterable[ColumnReading] = UNSET,
    decimal: Literal[".", ","] | None = UNSET,
    day_first: bool | None = UNSET,
    first_year: int | None = UNSET,
    minutes_first: bool | None = UNSET,
    missing_codes: Iterable[float] = UNSET,
    find_missing_codes: bool | None = UNSET,
    na_is_level: bool | None = UNSET,
    fold_levels: bool | None = UNSET,
    blank_formulas: bool | None = UNSET,
    first_edition: bool = UNSET,
) -> Table:
    """Read a file or a frame as a table. Whatever is not given is guessed, and the table's `notes` say how.

    Parameters
    ----------
    source : path, bytes or DataFrame
        Text such as CSV, a workbook, Parquet, SPSS, Stata or SAS; or a frame of pandas, Polars, Arrow or DuckDB.
    reading : Reading, optional
        Choices to start from, such as another table's `settled`.
    name : str, optional
        What to call the table. By default, the file's name.
    sheet, encoding, delimiter : str, optional
        A workbook's sheet; a text file's encoding and separator.
    header_row, name_rows : int, optional
        The line that holds the names, from 1, or 0 for none; and how many lines the names are wrapped over.
    units_row : bool, optional
        Whether the row under the names holds units.
    footer_rows : int, optional
        How many filled rows at the end are totals or remarks.
    keep_blank_rows, keep_every_row : bool
        Keep blank rows; keep totals and remarks too.
    renames, kinds : dict, optional
        By column, its new name; and its kind, which is "number", "category", "date" or "text".
    rest_as_text : bool
        Read the columns that `kinds` does not name as text.
    columns : list of ColumnReading, optional
        The rules below, for single columns.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as 1,234.
    day_first, minutes_first : bool, optional
        Whether 01/02/2024 is in February; whether 3:30 is minutes and seconds.
    first_year : int, optional
        Two-digit years lie in the hundred years from this one.
    missing_codes : list of float, optional
        Numbers to read as blank, besides those that are found.
    find_missing_codes, na_is_level, fold_levels, blank_formulas : bool, optional
        Whether to look for codes such as -999; whether NA is a level; whether to join levels that differ only in case
        or spacing; whether a workbook's formulas that were never calculated are blank.
    first_edition : bool
        Guess as version 0.2 did.

    Returns
    -------
    Table

    Examples
    --------
    >>> import mlr_core as mlr
    >>> mlr.read(b"price;size\\n1,5;10\\n2,25;12\\n").frame["price"].tolist()
    [1.5, 2.25]
    """
    overrides = {key: value for key, value in locals().items() if key in Reading.model_fields and value is not UNSET}
    overrides |= {key: tuple(value.items()) for key, value in overrides.items() if isinstance(value, Mapping)}
    reading = (reading or Reading()).but(**overrides)
    data = as_pandas(source)
    if isinstance(data, pd.DataFrame):
        return Table.from_frame(data, name or "table", reading)
    content = Content(cast(PathOrBytes, data))
    return _read(content, name or content.name, reading)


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
