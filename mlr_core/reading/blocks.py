"""A file of any size, a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.reading.body import Body
from mlr_core.reading.files import digest_of, no_rows, read
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.formats.frames import from_parquet
from mlr_core.reading.formats.text import TextFile
from mlr_core.reading.grid import Grid, stacked
from mlr_core.reading.header import under_header
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.rows import FOOTER_ROWS
from mlr_core.reading.rules.missing_codes import CODES
from mlr_core.reading.sources import format_of, opened, stamp_of
from mlr_core.reading.table import Table
from mlr_core.reading.units import unit_key
from mlr_core.recipe import Reading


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
        return "shows an earlier number to be a code; set --missing-code or --keep-missing-codes"
    is_guessed = column in table.unreadable and table.kinds[column] in ("number", "date") and not is_chosen
    counts = table.unreadable[column].value_counts().items() if is_guessed else ()
    words = sum(rows for cell, rows in counts if cell not in NO_NUMBER and not is_number(str(cell)))
    return "holds words; set its kind (--kind)" if words > 2 and words > table.frame[column].count() else ""
