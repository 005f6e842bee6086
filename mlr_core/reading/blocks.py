"""A file of any size, a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.reading.files import digest_of, no_rows, open_text, read
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.formats.frames import from_parquet
from mlr_core.reading.grid import Grid, stacked
from mlr_core.reading.header import under_header
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.rows import RowSorter
from mlr_core.reading.rules.missing_codes import CODES
from mlr_core.reading.sources import format_of, name_of, opened, stamp_of
from mlr_core.reading.table import Table
from mlr_core.reading.totals import FOOTER_ROWS
from mlr_core.reading.units import unit_key
from mlr_core.recipe import Reading

_CONTRADICTIONS = {
    "decimal": ("uses another decimal mark", "write it one way in the file"),
    "day_first": ("puts day and month the other way", "set --dates"),
    "unit": ("has another unit", "write it one way in the file"),
    "missing_codes": ("uses a missing-value code", "set --missing-code or --keep-missing-codes"),
    "kinds": ("holds words", "set its kind (--kind)"),
}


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
    if not file.is_file():
        yield read(path, reading)
        return
    with opened(path) as stream:
        kind = format_of(stream.read(32))
        stream.seek(0)
        if kind not in ("text", "parquet"):
            yield read(path, reading)
            return
        grids = (
            from_parquet(stream, rows_per_block)
            if kind == "parquet"
            else _text_blocks(stream, rows_per_block, reading, findings)
        )
        digest = digest_of(lambda: f"{file.resolve()} {stamp_of(file)}", reading)
        for table in _tables(filter(len, grids), name_of(path), reading, findings):
            yield replace(table, reading=reading, source_digest=digest)


def _text_blocks(stream: BinaryIO, size: int, reading: Reading, findings: Findings) -> Iterator[Grid]:
    held_back = max(FOOTER_ROWS, reading.footer_rows or 0) + 2  # they may turn out to be the footer
    sorter, waiting = RowSorter(reading, findings), list[Grid]()
    for piece in under_header(open_text(stream, reading, findings).pieces(), reading, findings):
        waiting.append(piece)
        if sum(map(len, waiting)) < size + held_back:
            continue
        grid = stacked(waiting)
        filled = np.delete(np.arange(len(grid)), grid.blank_rows())
        ready = filled[-held_back] // size * size if len(filled) > held_back else 0
        yield from (sorter.data(grid.rows(slice(start, start + size)), last=False) for start in range(0, ready, size))
        waiting = [grid.rows(slice(ready, None))]
    rest = sorter.data(stacked(waiting))
    yield from (rest.rows(slice(start, start + size)) for start in range(0, len(rest), size))


def _tables(grids: Iterator[Grid], name: str, reading: Reading, findings: Findings) -> Iterator[Table]:
    if (first := next(grids, None)) is None:
        raise no_rows()
    kept = first.filled_columns()
    table = Table.of(first.only(kept), name, reading, findings)
    in_file, names, chosen = table.names_in_file, list(table.kinds), {column for column, _ in reading.kinds}
    levels: dict[str, list[str]] = {}
    kept_codes: dict[str, set[float]] = {}
    del first
    while True:
        yield replace(table, names_in_file=in_file)
        if (grid := next(grids, None)) is None:
            return
        next_row = table.frame.index[-1] + 1
        if not set(grid.filled_columns()) <= set(kept):
            way_out = "name it in the file"
            raise OverridableError(
                f"A column without a name holds values from about row {next_row} on; {way_out}.", "header_row"
            )
        for column, values in table.frame.items():
            if table.kinds[str(column)] == "category":
                levels[str(column)] = list(dict.fromkeys([*levels.get(str(column), ()), *values.cat.categories]))
            elif table.kinds[str(column)] == "number":
                kept_codes.setdefault(str(column), set()).update(CODES & {values.min(), values.max()})
        before = table.settled.but(
            borrowed=False, borrowed_delimiter=None, renames=(), rest_as_text=reading.rest_as_text
        )
        table = Table.of(replace(grid.only(kept), names=names), name, before, findings, next_row, known_levels=levels)
        for column in names:
            if field := _contradiction(table, column, before, kept_codes.get(column, set()), column in chosen):
                what, way_out = _CONTRADICTIONS[field]
                row = table.unreadable[column].index[0] if field == "kinds" else next_row
                raise OverridableError(
                    f"From row {row} on, {text.quoted(column)} {what}, unlike the rows before; {way_out}.",
                    field,
                    column,
                )


def _contradiction(table: Table, column: str, before: Reading, kept_codes: set[float], is_chosen: bool) -> str | None:
    """The field of `Reading` in which a block's column differs from the blocks before."""
    old, new = before.column(column), table.settled.column(column)
    for field in ("decimal", "day_first"):
        if getattr(old, field) not in (None, getattr(new, field)):
            return field
    if old.unit and new.unit and unit_key(old.unit) != unit_key(new.unit) and new.scale is None:
        return "unit"
    if not kept_codes.isdisjoint(new.missing_codes):
        return "missing_codes"
    if column in table.unreadable and table.kinds[column] in ("number", "date") and not is_chosen:
        counts = table.unreadable[column].value_counts()
        words = sum(rows for cell, rows in counts.items() if cell not in NO_NUMBER and not is_number(str(cell)))
        return "kinds" if words > max(2, table.frame[column].count()) else None
    return None
