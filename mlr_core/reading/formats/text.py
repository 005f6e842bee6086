"""A text file, a piece at a time. Arrow is the one parser of separators and quotes."""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlr_core import limits
from mlr_core.errors import LimitError, ReadError
from mlr_core.reading.cells import Cells
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.formats.aligned import find_alignment
from mlr_core.reading.formats.dialect import DELIMITERS, find_dialect
from mlr_core.reading.grid import Grid, check_width, row_facts
from mlr_core.recipe import Reading

HEAD_ROWS = 200
ONE_COLUMN = "\x1f"
_FIRST_PIECE, _PIECE = 2**16, 2**23


class TextFile:
    """Every line as a row of cells, titles and names too."""

    def __init__(self, stream: BinaryIO, encoding: str, reading: Reading, findings: Findings) -> None:
        self._encoding, self._line, self._rest = encoding, 1, bytearray()
        self._read: Callable[[int], bytes] = stream.read
        if encoding != "utf-8":
            decoded = io.TextIOWrapper(stream, encoding, newline="")
            self._read = lambda size: decoded.read(size).encode(errors="replace")
        head = self._take(_FIRST_PIECE).removeprefix(codecs.BOM_UTF8)
        wanted = HEAD_ROWS + (reading.header_row or 0)
        while (
            _count_lines(head) < wanted
            and (reading.header_row or len(head) < 2**22)
            and (more := self._take(len(head) + 1))
        ):
            head += more
        if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)\b|\[?\s*\{\s*")', head):
            raise ReadError("The file is a web page, XML or JSON, not a table; save the table as CSV or .xlsx.")
        self._head = head
        self.lines = [line.decode(errors="replace") for line in head.splitlines()[:wanted]]
        announced = re.match(rb'"?sep=([^"\r\n])"?[,;\t ]*(?=[\r\n])', head)
        if announced:
            self._head = head[announced.end() :]
        table = self.lines[max(bool(announced), (reading.header_row or 1) - 1) :] or self.lines
        self._dialect = find_dialect(
            table, reading.delimiter or (announced[1].decode("latin-1") if announced else None)
        )
        self._alignment = find_alignment(table) if self._dialect.delimiter == " " else None
        is_one_column = self._alignment and self._alignment.fields == 1 and not reading.delimiter
        self.delimiter = ONE_COLUMN if is_one_column else self._dialect.delimiter
        if is_one_column and '"' in "".join(table):
            self._dialect, self._alignment = find_dialect(table, ONE_COLUMN), None
        self._width = 1 + int(np.median([line.count(self.delimiter) for line in table] or [0]))
        findings.choose("Separator", "delimiter", self.delimiter, DELIMITERS | {ONE_COLUMN: "none (one column)"})

    def _take(self, size: int) -> bytearray:
        """About `size` bytes of whole lines in UTF-8; none at the end."""
        piece, cut = self._rest, 0
        while not cut:
            if len(piece) > limits.MAX_LINE_BYTES:
                check_width(max(piece.count(mark) for mark in b",;\t|") + 1)
                raise LimitError(
                    f"A line is longer than the limit of {limits.MAX_LINE_BYTES // 2**20} MB; "
                    "save the table as CSV, one row a line."
                )
            try:
                more = self._read(size)
            except UnicodeError:
                raise self._other_encoding() from None
            if not more:
                self._rest = bytearray()
                return piece + b"\n" if piece and piece[-1] not in b"\r\n" else piece
            piece += more.replace(b"\0", b"")
            cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        self._rest = piece[cut:]
        del piece[cut:]
        return piece

    def _other_encoding(self) -> ReadError:
        return OverridableError(
            f"The text from line {self._line} on is not all {self._encoding}; choose its encoding (--encoding).",
            "encoding",
        )

    def pieces(self) -> Iterator[Grid]:
        piece, self._head = self._head, bytearray()
        while piece:
            try:
                grid, unfinished = (self._spaced(piece), b"") if self._alignment else self._delimited(piece)
            except UnicodeError:
                raise self._other_encoding() from None
            if len(grid):
                yield grid
            piece = self._take(_PIECE)
            if unfinished and (not piece or len(unfinished) > limits.MAX_LINE_BYTES):
                raise ReadError(
                    f"A quote opens on line {self._line} and does not close with its cell; close it or take it out."
                )
            piece[:0] = unfinished

    def first_lines(self, count: int) -> Grid:
        """For a preview, so no fault stops it."""
        piece = bytearray("\n".join([*self.lines[:count], ""]).encode())
        return self._spaced(piece) if self._alignment else self._delimited(piece)[0]

    def _grid(self, columns: list[Any], fields: Any, lines_in_row: Any) -> Grid:
        ends = self._line + np.cumsum(lines_in_row, dtype=np.int64)
        self._line = int(ends[-1]) if len(ends) else self._line
        facts = row_facts(ends - lines_in_row, fields)
        return Grid([""] * len(columns), list(map(Cells, columns)), facts, self.delimiter)

    def _spaced(self, piece: bytearray) -> Grid:
        assert self._alignment
        rows = [self._alignment.split(line.decode()) or [""] for line in piece.splitlines()]
        fields = list(map(len, rows))
        self._check_padding(len(rows), max(fields))
        columns = [pa.array([cell or None for cell in cells], pa.string()) for cells in zip_longest(*rows)]
        return self._grid(columns, fields, np.ones(len(rows), int))

    def _delimited(self, piece: bytes | bytearray) -> tuple[Grid, bytes | bytearray]:
        """The whole rows, and what is left of one whose quote is still open."""
        quote, mark = self._dialect.quote.encode(), self._dialect.delimiter.encode()
        if len(mark) > 1:  # Arrow takes one byte
            piece, mark = piece.replace(mark, ONE_COLUMN.encode()), ONE_COLUMN.encode()
        inside = (
            rb"(?:[^%b\\]|\\.|%b)*+" % (quote, 2 * quote)
            if self._dialect.escape
            else rb"(?:[^%b]++|%b)*+" % (quote, 2 * quote)
        )
        ends = rb"%b\r\n" % re.escape(mark)
        if self._dialect.padded:
            piece = re.sub(rb"(?<![^%b]) *(%b)" % (ends, quote + inside + quote), rb"\1", piece)
        lines, unfinished = _count_lines(piece), piece[:0]
        table, fields = self._parsed(piece, mark, lines)
        lines_in_row = np.ones(len(table), int)
        if len(table) < lines or piece[piece.rfind(b"\n", 0, -1) + 1 :].count(quote) % 2:
            # Parsers run on after a stray quote, so a cell with line breaks must close where it ends.
            field = rb"(?:%b *+(?=[%b])|%b[^%b\r\n]*%b[^%b]*|(?!%b)[^%b]*+)"
            field %= (quote + inside + quote, ends, quote, quote, quote, ends, quote, ends)
            whole = re.match(rb"(?:%b(?:%b%b)*+(?:\r\n?|\n))*+" % (field, re.escape(mark), field), piece)
            if whole and whole.end() < len(piece):
                piece, unfinished = piece[: whole.end()], piece[whole.end() :]
                table, fields = self._parsed(piece, mark, lines) if piece else (table[:0], 0)
            breaks = (pc.count_substring_regex(cells, "\r\n?|\n").fill_null(0).to_numpy() for cells in table.columns)
            lines_in_row = sum(breaks, np.ones(len(table), int))
        return self._grid(table.columns, fields, lines_in_row), unfinished

    def _parsed(self, piece: bytes | bytearray, mark: bytes, lines: int) -> tuple[pa.Table, Any]:
        """The rows, padded to one width, and the fields of each."""
        self._check_padding(lines, self._width)
        try:
            return self._arrow(piece, mark, self._width), self._width
        except pa.ArrowInvalid:
            piece.decode()
        # Rows of another width are set aside, parsed with others like them, and put back in their places.
        by_width: dict[int, list[Any]] = defaultdict(list)

        def set_aside(row: Any) -> str:
            by_width[row.actual_columns].append(row)
            return "skip"

        parts = [self._arrow(piece, mark, self._width, set_aside)]
        self._check_padding(lines, max(by_width, default=0))
        for width, rows in by_width.items():
            parts.append(
                self._arrow("\n".join(row.text for row in rows).encode() + b"\n", mark, width, lambda _: "skip")
            )
        odd = np.array([row.number - 1 for rows in by_width.values() for row in rows], int)
        order = np.argsort(np.append(np.delete(np.arange(len(parts[0]) + len(odd)), odd), odd))
        fields = np.repeat([part.num_columns for part in parts], [len(part) for part in parts])[order]
        self._width = max(parts, key=len).num_columns
        return pa.concat_tables(parts, promote_options="default").take(order), fields

    def _arrow(self, piece: bytes | bytearray, mark: bytes, width: int, on_misfit: Any = None) -> pa.Table:
        types = {str(at): pa.string() for at in range(width)}
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(piece)),
            # Only a single thread numbers the rows that it sets aside.
            pyarrow.csv.ReadOptions(
                column_names=list(types), use_threads=not on_misfit, block_size=len(piece) + 1 if on_misfit else 2**20
            ),
            pyarrow.csv.ParseOptions(
                delimiter=mark.decode(),
                quote_char=self._dialect.quote,
                escape_char=self._dialect.escape or False,
                newlines_in_values=self._dialect.quote.encode() in piece,
                ignore_empty_lines=False,
                invalid_row_handler=on_misfit,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )

    def _check_padding(self, rows: int, width: int) -> None:
        check_width(width)
        if rows * width > limits.MAX_SHEET_CELLS:
            raise too_much_padding(self._line)


def too_much_padding(line: int) -> LimitError:
    return LimitError(
        f"Padding the short rows from line {line:,} on would fill over {limits.MAX_SHEET_CELLS:,} cells; "
        "check the separator and the header row."
    )


def _count_lines(piece: bytes | bytearray) -> int:
    feeds = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
    return feeds + len(re.findall(rb"\r(?!\n)", piece)) if b"\r" in piece else feeds
