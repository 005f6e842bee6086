"""Text files, piece by piece. Arrow parses every piece that is regular; Python's parser takes the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import pyarrow as pa
import pyarrow.csv

from mlr_core import limits, text
from mlr_core.errors import LimitError, ReadError
from mlr_core.reading.dialect import DELIMITERS, HEADER_LABEL, find_dialect
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.grid import Grid, Raw, check_width, trim
from mlr_core.reading.header import HEAD_ROWS, Header, Record, find_header, usual_length
from mlr_core.reading.levels import unguarded
from mlr_core.reading.lines import Lines, split_lines
from mlr_core.reading.numerals import is_number
from mlr_core.recipe import Reading

_SMALL_PIECE, _LARGE_PIECE = 2**18, 2**24
_MOST_FAULTS = 60


class TextFile:
    """Finds the dialect and the header at once; `pieces` reads the rows."""

    def __init__(self, lines: Lines, reading: Reading, findings: Findings) -> None:
        head = lines.peek(HEAD_ROWS + (reading.header_row or 0))
        if not any(map(trim, head)):
            raise ReadError("The file is empty.")
        if re.match(r'(?i)\s*(<(\?xml|!doctype|html|table)\b|\[?\s*\{\s*")', "".join(head[:3])):
            raise ReadError("The file is a web page, XML or JSON, not a table; save the table as CSV or .xlsx.")
        self._lines, self._keep_blank_rows = lines, reading.keep_blank_rows
        self.dialect, skipped = find_dialect(head, reading, findings)
        records, line = [], skipped + 1
        for fields, used in self.dialect.records(head[skipped:]):
            check_width(len(fields))
            records.append(Record(line, [trim(field) for field in fields], skipped + used))
            line = skipped + used + 1
        header = find_header(records, reading, findings)
        self.fields = usual_length(header.body) if header.body else len(header.names)
        self.names = self._names(header, head, findings)
        self._needed = max((at + 1 for at, name in enumerate(self.names) if name), default=len(self.names))
        self.first_rows = header.body
        self.top = "".join(head[: header.data_line - 1])
        """The text above the rows."""
        mark = self.dialect.delimiter
        self.is_delimited = mark != " " and mark.isascii() and not self.dialect.escape and self.fields >= self._needed
        lines.skip(header.data_line - 1)

    def _names(self, header: Header, head: list[str], findings: Findings) -> list[str]:
        if not header.names:
            return [""] * self.fields
        names = [unguarded(name) for name in header.names]
        is_label = names[0] == "#" or re.match(HEADER_LABEL, names[0])
        if self.dialect.delimiter == " " and is_label and len(names) == self.fields + 1:
            return names[1:]
        rows = [row for row in header.body if len(row.cells) == len(names) + 1]
        if self.fields != len(names) + 1 or not any(row.cells[-1] for row in rows):
            return names
        # R writes no name over its row names. Unquoted decimal commas also give one field too many.
        labels = [row.cells[0] for row in rows]
        quoted = all(head[row.line - 1].startswith('"') for row in rows)
        counted = labels == [str(number) for number in range(1, len(labels) + 1)] and len(labels) > 2
        worded = not any(map(is_number, labels)) and not self._splits_a_number(rows)
        if len(set(labels)) < len(labels) or not (quoted or counted or worded or self.dialect.delimiter != ","):
            return names
        findings.notes.append("The header is one name short, as R writes it, so the first column holds row names.")
        return ["", *names]

    @staticmethod
    def _splits_a_number(rows: list[Record]) -> bool:
        """Two neighbouring fields of digits in every row, and no decimal point anywhere."""
        lines = [",".join(row.cells) for row in rows]
        return all(re.search(r"\d,\d+(,|$)", line) and not re.search(r"\d\.\d", line) for line in lines)

    def pieces(self) -> Iterator[Grid]:
        """At least one, though it may hold no rows."""
        yield self._grid([], 0)
        size, faults = _LARGE_PIECE, 0
        while piece := self._lines.take(size):
            grid = self._regular(piece)
            if grid is None and size > _SMALL_PIECE:
                self._lines.give_back(piece)
                size = max(_SMALL_PIECE, min(size, len(piece)) // 8)
                continue
            if grid is None:
                grid = self._irregular(piece)
            else:
                size = min(2 * size, _LARGE_PIECE)
            if grid.faults and not faults:
                first_fault = grid.faults[min(grid.faults)]
            if (faults := faults + len(grid.faults)) > _MOST_FAULTS:
                raise first_fault
            yield grid

    def _grid(self, columns: list[pa.Array], rows: int) -> Grid:
        columns = columns[: len(self.names)] + [pa.nulls(rows, pa.string())] * (len(self.names) - len(columns))
        return Grid(self.names, [Raw(cells) for cells in columns], delimiter=self.dialect.delimiter)

    def _regular(self, piece: str) -> Grid | None:
        if not self.is_delimited or "\0" in piece:
            return None
        if self.fields > 50 and _count_lines(piece) * self.fields > 4 * len(piece):
            return None  # Arrow would fill each blank line with a whole row of cells
        quoted, data = self.dialect.quote in piece, pa.py_buffer(piece.encode(errors="replace"))
        table = self._parse(data, quoted) if not quoted or self.dialect.quotes_in_order(data) else None
        if table is None:
            return None
        self._lines.line += _count_lines(piece) if quoted else len(table)
        return self._grid(table.columns, len(table))

    def _parse(self, data: pa.Buffer, quoted: bool) -> pa.Table | None:
        """Rows that all have the usual number of fields, as text."""
        types = {str(at): pa.string() for at in range(self.fields)}
        layout = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.delimiter,
            quote_char=self.dialect.quote,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
        )
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=list(types), block_size=2**20),
                layout,
                pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
            )
        except pa.ArrowInvalid:
            return None
        return None if any(extra.null_count < len(table) for extra in table.columns[len(self.names) :]) else table

    def _irregular(self, piece: str) -> Grid:
        rows: list[list[str]] = []
        faults: dict[int, ReadError] = {}
        uneven: dict[int, tuple[int, str]] = {}
        width = len(self.names)
        for line, fields in self._records(piece):
            if not any(map(trim, fields)):
                rows += [[""]] if self._keep_blank_rows or not rows or rows[-1] != [""] else []
                continue
            short = len(fields) < self._needed
            if any(map(trim, fields[width:])) or (short and self.dialect.delimiter == " "):  # which cell is absent?
                faults[len(rows)] = self._misfit(line, len(fields))
            elif short or len(fields) > max(width, self.fields):
                uneven[len(rows)] = line, "few" if short else "many"
            rows.append(fields[:width])
        if len(rows) * width > limits.MAX_SHEET_CELLS:
            raise LimitError(
                f"Padding the short rows before line {self._lines.line:,} would fill over "
                f"{limits.MAX_SHEET_CELLS:,} cells; check the separator and the header row."
            )
        columns = [pa.array([cell or None for cell in cells], pa.string()) for cells in zip_longest(*rows)]
        return replace(self._grid(columns, len(rows)), faults=faults, uneven=uneven)

    def _records(self, piece: str) -> Iterator[tuple[int, list[str]]]:
        """Whole records with their line numbers. One that the piece cuts off is completed first."""
        while True:
            lines = split_lines(piece)
            # A record that is still in quotes at the end swallows this extra line.
            *records, (last, _) = self.dialect.records([*lines, "\n", "end"])
            if last == ["end"] or self.dialect.delimiter == " ":
                break
            opened = self._lines.line + (records[-1][1] if records else 0)
            if len("".join(lines[opened - self._lines.line :])) > limits.MAX_LINE_BYTES or self._lines.at_end():
                raise _open_quote(opened)
            piece += self._lines.take(max(2**12, len(piece) // 4))
        start, in_order = 0, len(records) > len(lines) or self.dialect.escape or self.dialect.is_well_quoted(lines)
        for fields, used in records:
            if start == len(lines):
                break
            if used - start > 1 and not in_order and not self.dialect.is_well_quoted(lines[start:used]):
                raise _open_quote(self._lines.line + start)
            yield self._lines.line + start, [field.replace("\0", "") for field in fields] if "\0" in piece else fields
            start = used
        self._lines.line += len(lines)

    def _misfit(self, line: int, fields: int) -> ReadError:
        delimiter = self.dialect.delimiter
        way_out = (
            "put quotes round a cell that holds spaces and NA in an empty one"
            if delimiter == " "
            else f"put quotes round any cell that holds a {DELIMITERS.get(delimiter, text.quoted(delimiter))}"
        )
        return OverridableError(
            f"There {'is' if fields == 1 else 'are'} {text.count(fields, 'field')} on line {line} but "
            f"{text.count(len(self.names), 'column')}; {way_out}, or choose another separator (--delimiter) "
            "or header row (--header-row).",
            "delimiter",
        )


def _count_lines(piece: str) -> int:
    return piece.count("\n") + (piece.count("\r") - piece.count("\r\n") if "\r" in piece else 0)


def _open_quote(line: int) -> ReadError:
    return ReadError(f"A quote opens on line {line} and is not closed where its cell ends; close it or take it out.")
