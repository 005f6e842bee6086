"""Text files, piece by piece. Arrow parses every piece that is regular; Python's parser takes the rest."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlr_core import limits, text
from mlr_core.errors import LimitError, ReadError
from mlr_core.reading.dialect import DELIMITERS, find_dialect, split_lines
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.grid import Grid, Raw, check_width, trim
from mlr_core.reading.header import HEAD_ROWS, Header, Record, find_header, usual_length
from mlr_core.reading.numerals import is_number
from mlr_core.recipe import Reading

_SMALL_PIECE, _LARGE_PIECE = 2**18, 2**24
_MOST_FAULTS = 60


class Lines:
    """Decoded text, handed out in whole lines."""

    def __init__(self, stream: BinaryIO, encoding: str, errors: str = "strict") -> None:
        self._stream = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, errors, newline="")
        self._encoding, self._waiting = encoding, ""
        self.line = 1
        """The number of the next line."""

    def take(self, size: int) -> str:
        """About `size` characters; empty at the end."""
        piece, self._waiting = self._waiting[:size], self._waiting[size:]
        piece += self._read(size - len(piece), whole_line=False) if len(piece) < size else ""
        if piece.endswith("\n"):
            return piece
        end = re.search(r"\r\n?|\n", self._waiting)
        cut = end.end() if end else len(self._waiting)
        rest, self._waiting = self._waiting[:cut], self._waiting[cut:]
        rest += "" if end else self._read(limits.MAX_LINE_BYTES + 1, whole_line=True)
        if len(rest) > limits.MAX_LINE_BYTES:
            check_width(max(rest.count(mark) for mark in ",;\t|") + 1)
            raise LimitError(
                f"A line is longer than the limit of {limits.MAX_LINE_BYTES // 2**20} MB; "
                "save the table as CSV, one row a line."
            )
        return piece + rest

    def give_back(self, piece: str) -> None:
        self._waiting = piece + self._waiting

    def at_end(self) -> bool:
        self.give_back(piece := self.take(1))
        return not piece

    def _read(self, size: int, whole_line: bool) -> str:
        try:
            return self._stream.readline(size) if whole_line else self._stream.read(size)
        except UnicodeError:
            raise OverridableError(
                f"The text from line {self.line} on is not all {self._encoding}; choose its encoding (--encoding).",
                "encoding",
            ) from None

    def peek(self, count: int) -> list[str]:
        """Up to `count` lines, which stay to be taken."""
        piece = self.take(2**16)
        while len(lines := split_lines(piece)) < count and len(piece) < 2**22 and (more := self.take(len(piece) + 1)):
            piece += more
        self.give_back(piece)
        return lines[:count]

    def skip(self, count: int) -> None:
        while count and (lines := split_lines(self.take(2**16))):
            self.give_back("".join(lines[count:]))
            self.line += min(count, len(lines))
            count -= min(count, len(lines))


class TextFile:
    """Finds the dialect and the header at once; `pieces` reads the rows."""

    def __init__(self, lines: Lines, reading: Reading, findings: Findings) -> None:
        head = lines.peek(HEAD_ROWS + (reading.header_row or 0))
        if not any(map(trim, head)):
            raise ReadError("The file is empty.")
        if re.match(r'(?i)\s*(<(\?xml|!doctype|html|table)\b|\[?\s*\{\s*")', "".join(head[:3])):
            raise ReadError("The file is a web page, XML or JSON, not a table; save the table as CSV or .xlsx.")
        self._lines = lines
        self._dialect, skipped = find_dialect(head, reading, findings)
        records, line = [], skipped + 1
        for fields, used in self._dialect.records(head[skipped:]):
            check_width(len(fields))
            records.append(Record(line, [trim(field) for field in fields], skipped + used))
            line = skipped + used + 1
        header = find_header(records, reading, findings)
        self._fields = usual_length(header.body) if header.body else len(header.names)
        self.names = self._names(header, head, findings)
        self._needed = max((at + 1 for at, name in enumerate(self.names) if name), default=len(self.names))
        lines.skip(header.data_line - 1)

    def _names(self, header: Header, head: list[str], findings: Findings) -> list[str]:
        if not header.names:
            return [""] * self._fields
        names = header.names
        if self._dialect.delimiter == " " and names[0] == "#" and len(names) == self._fields + 1:
            return names[1:]
        rows = [row for row in header.body if len(row.cells) == len(names) + 1]
        if self._fields != len(names) + 1 or not any(row.cells[-1] for row in rows):
            return names
        # R writes no name over its row names. Unquoted decimal commas also give one field too many.
        labels = [row.cells[0] for row in rows]
        quoted = all(head[row.line - 1].startswith('"') for row in rows)
        counted = labels == [str(number) for number in range(1, len(labels) + 1)] and len(labels) > 2
        worded = not any(map(is_number, labels)) and not self._splits_a_number(rows)
        if len(set(labels)) < len(labels) or not (quoted or counted or worded or self._dialect.delimiter != ","):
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
        return Grid(self.names, [Raw(cells) for cells in columns], delimiter=self._dialect.delimiter)

    def _regular(self, piece: str) -> Grid | None:
        dialect = self._dialect
        if dialect.delimiter == " " or not dialect.delimiter.isascii() or dialect.escape or self._fields < self._needed:
            return None
        quoted, data = dialect.quote in piece, piece.encode(errors="replace")
        if "\0" in piece or (quoted and not self._quotes_in_order(data)):
            return None
        if self._fields > 50 and (piece.count("\n") + piece.count("\r")) * self._fields > 4 * len(piece):
            return None  # Arrow would fill each blank line with a whole row of cells
        keys = [str(at) for at in range(self._fields)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=keys, block_size=2**22),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(keys, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if any(extra.null_count < len(table) for extra in table.columns[len(self.names) :]):
            return None
        self._lines.line += data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n") if quoted else len(table)
        return self._grid(table.columns, len(table))

    def _quotes_in_order(self, data: bytes) -> bool:
        field = self._dialect.field_pattern
        pattern = rf"\A{field}(?:[{re.escape(self._dialect.delimiter)}\r\n]{field})*\z"
        return bool(pc.match_substring_regex(pa.array([data], pa.large_binary()), pattern)[0].as_py())

    def _irregular(self, piece: str) -> Grid:
        rows: list[list[str]] = []
        faults: dict[int, ReadError] = {}
        uneven: dict[int, tuple[int, str]] = {}
        width = len(self.names)
        for line, fields in self._records(piece):
            if not any(map(trim, fields)):
                rows += [[""]] if not rows or rows[-1] != [""] else []
                continue
            short = len(fields) < self._needed
            if any(map(trim, fields[width:])) or (short and self._dialect.delimiter == " "):  # which cell is absent?
                faults[len(rows)] = self._misfit(line, len(fields))
            elif short or len(fields) > max(width, self._fields):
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
            *records, (last, _) = self._dialect.records([*lines, "\n", "end"])
            if last == ["end"] or self._dialect.delimiter == " ":
                break
            opened = self._lines.line + (records[-1][1] if records else 0)
            if len("".join(lines[opened - self._lines.line :])) > limits.MAX_LINE_BYTES or self._lines.at_end():
                raise _open_quote(opened)
            piece += self._lines.take(max(2**12, len(piece) // 4))
        start = 0
        for fields, used in records:
            if start == len(lines):
                break
            if used - start > 1 and not self._dialect.escape and not self._spans_lines(lines[start:used]):
                raise _open_quote(self._lines.line + start)
            yield self._lines.line + start, [field.replace("\0", "") for field in fields] if "\0" in piece else fields
            start = used
        self._lines.line += len(lines)

    def _spans_lines(self, lines: list[str]) -> bool:
        """Whether these are one record with line breaks in a cell, not several caught between stray quotes."""
        delimiter = re.escape(self._dialect.delimiter)
        return self._quotes_in_order(re.sub(f" *({delimiter}) *", r"\1", "".join(lines)).encode(errors="replace"))

    def _misfit(self, line: int, fields: int) -> ReadError:
        delimiter = self._dialect.delimiter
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


def _open_quote(line: int) -> ReadError:
    return ReadError(f"A quote opens on line {line} and is not closed where its cell ends; close it or take it out.")
