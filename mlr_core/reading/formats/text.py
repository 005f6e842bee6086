"""A text file, a piece at a time. Arrow parses its separators and quotes."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mlr_core import limits
from mlr_core.errors import LimitError, ReadError
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats.aligned import find_alignment
from mlr_core.reading.formats.dialect import DELIMITERS, find_encoding, find_separator
from mlr_core.reading.grid import HEAD_ROWS, Cells, Grid, check_padding, check_width, row_facts
from mlr_core.recipe import Reading
from mlr_core.recipe.overrides import OverridableError

_ONE_COLUMN = "\x1f"
_FIRST_PIECE, _PIECE = 2**16, 2**23
_QUOTED = rb'"(?:[^"]++|"")*+"'
_FIELD = rb'(?:%b *+(?=[,\r\n])|"[^"\r\n]*"[^,\r\n]*|(?!")[^,\r\n]*+)' % _QUOTED
_WHOLE_ROWS = rb"(?:%b(?:,%b)*+(?:\r\n?|\n))*+" % (_FIELD, _FIELD)
"""Parsers run on after a stray quote, so a cell with line breaks must close where it ends."""


class TextFile:
    """Every line as a row of cells, titles and names too."""

    def __init__(self, stream: BinaryIO, reading: Reading, findings: Findings) -> None:
        self._encoding = encoding = find_encoding(stream, reading, findings)
        self._line, self._rest = 1, bytearray()
        self._stream: Any = stream if encoding == "utf-8" else codecs.getreader(encoding)(stream)
        head, wanted = self._take(_FIRST_PIECE).removeprefix(codecs.BOM_UTF8), HEAD_ROWS + (reading.header_row or 0)
        while _count_lines(head) < wanted and len(head) < _PIECE and (more := self._take(len(head) + 1)):
            head += more
        if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)\b|\[?\s*\{\s*")', head):
            raise ReadError("The file is a web page, XML or JSON, not a table; save the table as CSV or .xlsx.")
        self.lines = [line.decode(errors="replace") for line in head.splitlines()[:wanted]]
        announced = re.match(rb'"?sep=([^"\r\n])"?[,;\t ]*(?=[\r\n])', head)
        self._head = head[announced.end() :] if announced else head
        table = self.lines[max(bool(announced), (reading.header_row or 1) - 1) :] or self.lines
        self.delimiter = reading.delimiter or (announced[1].decode("latin-1") if announced else find_separator(table))
        if self.delimiter in '"\r\n':
            raise OverridableError("A quote or line end cannot part fields; choose another.", "delimiter")
        self._alignment = find_alignment(table) if self.delimiter == " " else None
        if self._alignment and self._alignment.fields == 1 and not reading.delimiter:
            self.delimiter, self._alignment = _ONE_COLUMN, None
        self._mark = self.delimiter.encode() if self.delimiter.isascii() else _ONE_COLUMN.encode()  # one byte
        self._is_padded = bool(re.search(rb'%b +"' % re.escape(self._mark), head))
        is_odd = self._is_padded or announced or any(line.count('"') % 2 for line in self.lines)
        self.is_regular = encoding == "utf-8" and self.delimiter in ",;\t|" and not is_odd
        self._width = 1 + int(np.median([line.count(self.delimiter) for line in table] or [0]))
        findings.choose("Separator", "delimiter", self.delimiter, DELIMITERS | {_ONE_COLUMN: "none (one column)"})

    def _take(self, size: int) -> bytearray:
        """About `size` bytes of whole lines in UTF-8; none at the end."""
        piece, self._rest = self._rest, bytearray()
        while len(piece) <= limits.MAX_LINE_BYTES:
            try:
                more = self._stream.read(size)
                piece += (more if isinstance(more, bytes) else more.encode()).replace(b"\0", b"")
                cut = (piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1) if more else len(piece)
                if not piece.isascii():
                    piece[:cut].decode()
            except UnicodeError:
                fault = f"The text from line {self._line} on is not all {self._encoding}"
                raise OverridableError(f"{fault}; choose its encoding.", "encoding") from None
            if cut or not more:
                self._rest = piece[cut:]
                del piece[cut:]
                return piece + b"\n" if piece and piece[-1] not in b"\r\n" else piece
        check_width(max(piece.count(mark) for mark in b",;\t|") + 1)
        raise LimitError(f"A line is longer than the limit of {limits.MAX_LINE_BYTES >> 20} MB; save one row a line.")

    def pieces(self) -> Iterator[Grid]:
        piece, self._head = self._head, bytearray()
        while piece:
            grid, unfinished = self.parsed(piece)
            yield from filter(len, [grid])
            piece = self._take(_PIECE)
            if unfinished and (not piece or len(unfinished) > limits.MAX_LINE_BYTES):
                raise ReadError(f"A quote opens on line {self._line} and does not close with its cell; mend that line.")
            piece[:0] = unfinished

    def parsed(self, piece: bytes | bytearray) -> tuple[Grid, bytes | bytearray]:
        """The whole rows, and what is left of one whose quote is still open."""
        if self._alignment:
            rows = [self._alignment.split(line.decode()) or [""] for line in piece.splitlines()]
            check_padding(len(rows), max(map(len, rows)))
            columns = [pa.array([cell or None for cell in cells], pa.string()) for cells in zip_longest(*rows)]
            return self._grid(columns, list(map(len, rows)), np.ones(len(rows), int)), b""
        mark = re.escape(self._mark)
        piece = piece if self.delimiter.isascii() else piece.replace(self.delimiter.encode(), self._mark)
        if self._is_padded:
            piece = re.sub(rb"(?<![^%b\r\n]) *(%b)" % (mark, _QUOTED), rb"\1", piece)
        table, fields = self._table(piece, lines := _count_lines(piece))
        if len(table) == lines and not piece[piece.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2:
            return self._grid(table.columns, fields, np.ones(lines, int)), b""
        end = whole.end() if (whole := re.match(_WHOLE_ROWS.replace(b",", mark), piece)) else 0
        if end < len(piece):
            table, fields = self._table(piece[:end], lines) if end else (table[:0], 0)
        breaks = (pc.count_substring_regex(cells, "\r\n?|\n").fill_null(0).to_numpy() for cells in table.columns)
        return self._grid(table.columns, fields, sum(breaks, np.ones(len(table), int))), piece[end:]

    def _grid(self, columns: list[Any], fields: Any, lines_in_row: Any) -> Grid:
        facts = row_facts(self._line + np.cumsum(lines_in_row) - lines_in_row, fields)
        self._line += int(lines_in_row.sum())
        return Grid([""] * len(columns), list(map(Cells, columns)), facts, self.delimiter)

    def _table(self, piece: bytes | bytearray, lines: int) -> tuple[pa.Table, Any]:
        """The rows, padded to one width, and the fields of each."""
        check_padding(lines, self._width)
        by_width: dict[int, list[Any]] = defaultdict(list)

        def set_aside(row: Any) -> str:
            by_width[row.actual_columns].append(row)
            return "skip"

        try:
            return self._arrow(piece, self._width), self._width
        except pa.ArrowInvalid:  # rows of another width are parsed with others like them, and put back in their places
            parts = [self._arrow(piece, self._width, set_aside)]
        check_padding(lines, max(by_width, default=0))
        for width, rows in by_width.items():
            parts.append(self._arrow("".join(f"{row.text}\n" for row in rows).encode(), width, lambda _: "skip"))
        odd = np.array([row.number - 1 for rows in by_width.values() for row in rows], int)
        order = np.argsort(np.append(np.delete(np.arange(len(parts[0]) + len(odd)), odd), odd))
        fields = np.repeat([part.num_columns for part in parts], [len(part) for part in parts])[order]
        self._width = max(parts, key=len).num_columns
        return pa.concat_tables(parts, promote_options="default").take(order), fields

    def _arrow(self, piece: bytes | bytearray, width: int, on_misfit: Any = None) -> pa.Table:
        """Only a single thread numbers the rows that it sets aside."""
        types, block = {str(at): pa.string() for at in range(width)}, len(piece) + 1 if on_misfit else 2**20
        layout = {"newlines_in_values": b'"' in piece, "ignore_empty_lines": False, "invalid_row_handler": on_misfit}
        return csv.read_csv(
            pa.BufferReader(pa.py_buffer(piece)),
            csv.ReadOptions(column_names=list(types), use_threads=not on_misfit, block_size=block),
            csv.ParseOptions(delimiter=self._mark.decode(), **layout),
            csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False),
        )


def _count_lines(piece: bytes | bytearray) -> int:
    codes = np.frombuffer(piece, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in piece:
        ends |= (codes == ord("\r")) & ~np.append(ends[1:], False)
    return int(np.count_nonzero(ends))
