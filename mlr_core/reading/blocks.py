"""A file of any size, a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.reading.codes import CODES
from mlr_core.reading.columns import Typist
from mlr_core.reading.dates import Dates
from mlr_core.reading.delimited import TextFile
from mlr_core.reading.files import digest_of, filled_columns, no_rows, note_oddities, read, with_columns
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.footer import FOOTER_ROWS, Earlier, data_rows
from mlr_core.reading.frames import from_parquet
from mlr_core.reading.grid import Grid, stacked
from mlr_core.reading.lines import Lines, find_encoding
from mlr_core.reading.names import apply_names, distinct_names
from mlr_core.reading.numerals import Numbers
from mlr_core.reading.sources import format_of, name_of, opened, stamp_of
from mlr_core.reading.survey import few_strays
from mlr_core.reading.table import Table
from mlr_core.recipe import Reading

_ENCODING_BYTES = 2**23
_ENOUGH_TO_JUDGE = 100


def read_blocks(
    path: str | PathLike[str], reading: Reading | None = None, rows_per_block: int = 200_000
) -> Iterator[Table]:
    """Tables with the same columns and kinds under running row numbers, in bounded memory.

    The first block settles the kinds and formats; a later one that contradicts them is refused. Each block's notes
    are its own. The digest stands for the file's size and time of change, since its end has not been read yet.
    Workbooks, SPSS and Stata files and pipes cannot be read in parts, and come as one block.
    """
    if rows_per_block < 1:
        raise ChoiceError("A block needs at least one row.")
    reading, file = reading or Reading(), Path(path).expanduser()
    if not file.is_file():
        yield read(path, reading)
        return
    with opened(path) as stream:
        kind = format_of(stream.read(16))
        stream.seek(0)
        if kind not in ("text", "parquet"):
            yield read(path, reading)
            return
        blocks = _Blocks(name_of(path), reading, f"{file.resolve()} {stamp_of(file)}")
        grids = blocks.text(stream, rows_per_block) if kind == "text" else from_parquet(stream, rows_per_block)
        yield from (blocks.table(grid) for grid in grids if len(grid))
        if blocks.next_row == 1:
            raise no_rows()


class _Blocks:
    """What the blocks so far have settled."""

    def __init__(self, name: str, reading: Reading, identity: str) -> None:
        self.name, self.reading, self.identity = name, reading, identity
        self.next_row = 1
        self.findings, self.earlier = Findings(), Earlier()
        self.levels: dict[str, list[str]] = {}
        self.kept_codes: dict[str, set[float]] = {}

    def text(self, stream: BinaryIO, size: int) -> Iterator[Grid]:
        start = stream.read(_ENCODING_BYTES)
        stream.seek(0)
        self._lines = Lines(stream, find_encoding(start, self.reading, self.findings))  # closes the stream when dropped
        held_back = 2 * max(FOOTER_ROWS, self.reading.footer_rows or 0) + 2  # they may turn out to be the footer
        waiting: list[Grid] = []
        for piece in TextFile(self._lines, self.reading, self.findings).pieces():
            waiting.append(piece)
            if sum(map(len, waiting)) < size + held_back:
                continue
            grid = stacked(waiting)
            if not self.reading.keep_blank_rows:
                blank = grid.blank_rows()
                grid = grid.without(blank[:-1][np.diff(blank) == 1])  # one blank row is enough to set a footer apart
            while len(grid) >= size + held_back:
                yield data_rows(grid.rows(slice(size)), self.reading, self.findings, last=False)
                grid = grid.rows(slice(size, None))
            waiting = [grid]
        rest = data_rows(stacked(waiting), self.reading, self.findings, self.earlier)
        yield from (rest.rows(slice(start, start + size)) for start in range(0, len(rest), size))

    def table(self, grid: Grid) -> Table:
        if self.next_row == 1:
            self.kept = filled_columns(grid)
            self.in_file = distinct_names([grid.names[at] for at in self.kept], self.findings)
            self.names, self.rules = apply_names(self.in_file, self.reading)
            self.forced = dict(self.rules.kinds)
            self.digest = digest_of(lambda: self.identity, self.rules, dict(zip(self.names, self.in_file, strict=True)))
        elif not set(filled_columns(grid)) <= set(self.kept) and any(grid.names):
            raise OverridableError(
                f"A column without a name holds values from about row {self.next_row} on; name it in the file.",
                "header_row",
            )
        grid = with_columns(grid, self.kept)
        raws = dict(zip(self.names, grid.columns, strict=True))
        typist = Typist(raws, self.rules, self.findings, grid.delimiter, self.next_row, known_levels=self.levels)
        frame = typist.frame()
        if self.next_row > 1:
            self._check(typist)
        note_oddities(frame, grid, self.findings)
        table = Table.of(frame, typist, self.name, self.rules, self.findings, partial(list, grid.columns))
        self._remember(table, frame)
        return replace(table, reading=self.reading, source_digest=self.digest, names_in_file=tuple(self.in_file))

    def _remember(self, table: Table, frame: pd.DataFrame) -> None:
        self.rules = table.settled.but(borrowed=False)
        self.next_row += len(frame)
        self.findings.notes.clear()
        self.findings.guesses.clear()
        for at, (name, kind) in zip(self.kept, table.kinds.items(), strict=True):
            if kind == "category":
                self.levels[name] = list(dict.fromkeys([*self.levels.get(name, ()), *frame[name].cat.categories]))
            elif kind == "number":
                values = frame[name].to_numpy(float)
                self.earlier.add(at, values)
                ends = {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}
                self.kept_codes.setdefault(name, set()).update(ends & CODES)

    def _check(self, typist: Typist) -> None:
        for column in typist.surveys:
            name, found = column.name, column.found
            before, now = self.rules.column(name), typist.settled.get(name, {})
            if isinstance(found, Numbers) and found.mark and before.decimal not in (None, found.mark):
                raise self._contradiction(name, "decimal", "uses another decimal mark", "write it one way in the file")
            if (
                isinstance(found, Dates)
                and None not in (orders := {found.day_first, before.day_first})
                and len(orders) > 1
            ):
                raise self._contradiction(name, "day_first", "puts day and month the other way", "set --dates")
            if late := self.kept_codes.get(name, set()).intersection(now.get("missing_codes", ())):
                what = f"uses {min(late):.12g} as a missing-value code"
                raise self._contradiction(name, "missing_codes", what, "set --missing-code or --keep-missing-codes")
            if isinstance(found, Numbers | Dates) and name not in self.forced and not few_strays(column.raw, found):
                rows = typist.unreadable[name].index
                if len(column.raw) >= _ENOUGH_TO_JUDGE or len(rows) > 2:
                    raise self._contradiction(name, "kinds", "holds words", "set its kind (--kind)", int(rows[0]))

    def _contradiction(self, name: str, field: str, what: str, way_out: str, row: int = 0) -> OverridableError:
        return OverridableError(
            f"From row {row or self.next_row} on, {text.quoted(name)} {what}, unlike the rows before; {way_out}.",
            field,
            name,
        )
