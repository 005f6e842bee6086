"""A text file as cells, a piece at a time: every line is a row, titles and names too. Arrow parses the fields."""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mlr_core.base import limits
from mlr_core.base.errors import LimitError, ReadError
from mlr_core.base.parallel import begun
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import OverridableError
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats.aligned import find_alignment, is_spaced
from mlr_core.reading.formats.dialect import ENCODINGS, find_encoding, find_separator
from mlr_core.reading.formats.quoting import Quoting, without_quoted
from mlr_core.reading.grid import HEAD_ROWS, CellGrid, Cells, check_padding, check_width

_ONE_COLUMN = "\x1f"
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "vertical bar", " ": "spaces"}
_HEAD_BYTES = 2**20
_PIECE_BYTES = 2**22
_ParsedRows = tuple[pa.Table, Any, Any]
"""Rows padded to one width, the fields in each, and the lines that each takes."""


def from_text(stream: BinaryIO, size: int, reading: Reading, findings: Findings) -> Iterator[CellGrid]:
    """Read a text file of `size` bytes as consecutive grids, with a row for every line, titles and names included."""
    encoding = _checked_encoding(reading.encoding, findings) if reading.encoding else None
    pieces = _pieces(stream, size, encoding, reading, findings)
    head, share = next(pieces, (b"", 1.0))
    head = head.removeprefix(codecs.BOM_UTF8)
    if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)\b|\[?\s*\{\s*")', head):
        raise ReadError("The file is a web page, XML or JSON, not a table; save the table as CSV or .xlsx.")
    announced = re.match(rb'"?sep=([!#-~\t ])"?[,;\t ]*(?=[\r\n])', head)  # Excel's first line, such as sep=;
    delimiter = reading.delimiter
    above = max((reading.header_row or 0) - (reading.name_rows or 1), 0)
    if announced:
        head = head[announced.end() :]
        delimiter = delimiter or announced[1].decode()
        above = max(above, 1)
    lines = [line.rstrip("\n") for line in islice(io.TextIOWrapper(io.BytesIO(head), "utf-8"), above + HEAD_ROWS)]
    parser = _TextParser(lines[above:] or lines, delimiter, reading.first_edition)
    findings.choose("Separator", "delimiter", parser.delimiter, _SEPARATORS | {_ONE_COLUMN: "none (one column)"})
    line = 1
    unfinished = b""
    headings = parser.heading_lines(lines)
    if not head:
        return
    # Later pieces are parsed ahead in other threads, which is wasted only where a quote is left open.
    later = begun(lambda piece_and_share: parser.parse(piece_and_share[0]), pieces)
    for (piece, share_read), parsed in chain([((head, share), None)], later):
        rows = parsed.result() if parsed and not unfinished else parser.parse(unfinished + piece)
        (table, fields, lines_in_row), unfinished = rows
        if len(table):
            ends = line + np.cumsum(np.broadcast_to(lines_in_row, len(table)))
            columns = list(map(Cells, table.columns))
            line = int(ends[-1])
            fields = np.broadcast_to(fields, len(table))
            names = [""] * len(columns)
            starts = ends - lines_in_row
            yield CellGrid(
                names, columns, starts, fields, parser.delimiter, share_read=share_read, heading_lines=headings
            )
        if len(unfinished) > limits.MAX_LINE_BYTES:
            break
    if unfinished:
        raise ReadError(f"A quote opens on line {line} and does not close with its cell; mend that line.")


def _checked_encoding(encoding: str, findings: Findings) -> str:
    """Check the encoding that the user chose, record it, and return its standard name."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise OverridableError("There is no such encoding; try utf-8 or cp1252.", "encoding") from None
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    findings.choose("Encoding", "encoding", name, ENCODINGS)
    return name


def _pieces(
    stream: BinaryIO, size: int, encoding: str | None, reading: Reading, findings: Findings
) -> Iterator[tuple[bytes, float]]:
    """The file in pieces of whole lines in UTF-8, each with the share of the file that has been read."""
    decoder = None
    rest = b""
    stop = 0
    while stop < size:
        start = stop
        stream.seek(start + (_PIECE_BYTES if start else min(_HEAD_BYTES, _PIECE_BYTES)))
        stop = min(stream.tell() + len(stream.readline(limits.MAX_LINE_BYTES)), size)
        stream.seek(start)
        piece = stream.read(stop - start)
        if len(piece) < stop - start:
            raise ReadError("The file changed while it was being read; run again once it is complete.")
        if encoding not in (None, "utf-8", "cp1252") or not piece.isascii() or b"\0" in piece:
            encoding = encoding or find_encoding(stream, start, reading, findings)
            decoder = decoder or codecs.getincrementaldecoder(encoding)()
            try:
                piece = decoder.decode(piece, final=stop == size).encode().replace(b"\0", b"")
            except UnicodeError:
                raise OverridableError(f"The text is not all {encoding}; choose its encoding.", "encoding") from None
        piece = rest + piece
        end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        rest = piece[end:]
        if len(rest) > limits.MAX_LINE_BYTES:
            check_width(max(rest.count(mark) for mark in b",;\t|") + 1)
            raise LimitError(f"A line is longer than the limit of {limits.MAX_LINE_BYTES >> 20} MB; save a row a line.")
        if stop == size and rest:
            yield piece + b"\n", 1.0
        elif end:
            yield piece[:end], stop / size


class _TextParser:
    """Cuts the pieces of one text file into rows and cells."""

    def __init__(self, lines: list[str], chosen: str | None, first_edition: bool) -> None:
        """Settle the separator from the table's first `lines`, unless one is `chosen`.

        A space stands for any run of them.
        """
        bare = [line for line in without_quoted("\n".join(lines)).split("\n") if line.strip()]
        bare = [line for line in bare if not line.startswith(("# ", "```"))] or bare
        if chosen:
            self.delimiter = chosen
        elif is_spaced(bare):
            self.delimiter = " "
        else:
            self.delimiter = find_separator(bare) or " "
        if self.delimiter in '"\r\n':
            raise OverridableError("A quote or line end cannot part fields; choose another.", "delimiter")
        self._alignment = find_alignment(lines, first_edition) if self.delimiter == " " else None
        if self._alignment and self._alignment.fields == 1 and not chosen:
            self.delimiter = _ONE_COLUMN
            self._alignment = None
        self._separator_byte = self.delimiter if self.delimiter.isascii() else _ONE_COLUMN  # Arrow takes one byte
        self._quoting = Quoting(self._separator_byte, backslashes=not first_edition)
        self._is_padded = any(re.search(f'{re.escape(self.delimiter)} +"', line) for line in lines if ' "' in line)
        self._width = 1 + int(np.median([line.count(self.delimiter) for line in bare] or [0]))

    def heading_lines(self, lines: list[str]) -> tuple[int, ...]:
        """The numbers of the comment lines that were cut by the positions of the columns under them."""
        headings = dict(self._alignment.comments) if self._alignment else {}
        numbers = (lines.index(line) + 1 for line in lines if line.rstrip() in headings)
        return tuple(dict.fromkeys(numbers))

    def parse(self, piece: bytes) -> tuple[_ParsedRows, bytes]:
        """The complete rows in a piece, and the bytes of a last row whose quote is still open."""
        if self._alignment:
            rows = [self._alignment.split(line.decode()) or [""] for line in piece.splitlines()]
            check_padding(len(rows), max(map(len, rows)))
            columns = [pa.array([cell or None for cell in cells], pa.string()) for cells in zip_longest(*rows)]
            return (pa.table(columns, names=[""] * len(columns)), list(map(len, rows)), 1), b""
        piece = (
            piece if self.delimiter.isascii() else piece.replace(self.delimiter.encode(), self._separator_byte.encode())
        )
        if self._is_padded:
            piece = self._quoting.unpadded(piece)
        lines = _count_lines(piece)
        if not self._quoting.has_escapes(piece):
            table, fields = self._table(piece, lines)
            if len(table) == lines and not _has_open_quote(piece):
                return (table, fields, 1), b""
        end = self._quoting.end_of_whole_rows(piece)
        if not end:
            return (pa.table({}), 0, 1), piece
        table, fields = self._table(self._quoting.doubled(piece[:end]), lines)
        breaks = (pc.count_substring_regex(cells, "\r\n?|\n").fill_null(0).to_numpy() for cells in table.columns)
        return (table, fields, sum(breaks, 1)), piece[end:]

    def _table(self, piece: bytes, lines: int) -> tuple[pa.Table, Any]:
        """Parse a piece into a table, and give the number of fields in each row.

        Rows of an unusual width are parsed with others of that width, and put back in their places.
        """
        usual_width = self._width
        check_padding(lines, usual_width)
        with suppress(pa.ArrowInvalid):
            return self._arrow(piece, usual_width), usual_width
        by_width: dict[int, list[Any]] = defaultdict(list)

        def set_aside(row: Any) -> str:
            by_width[row.actual_columns].append(row)
            return "skip"

        parts = [self._arrow(piece, usual_width, set_aside)]
        check_padding(lines, max(by_width, default=0))
        for width, rows in by_width.items():
            parts.append(self._arrow("".join(f"{row.text}\n" for row in rows).encode(), width, lambda _: "skip"))
        odd_positions = np.array([row.number - 1 for rows in by_width.values() for row in rows], int)
        usual_positions = np.delete(np.arange(len(parts[0]) + len(odd_positions)), odd_positions)
        order = np.argsort(np.append(usual_positions, odd_positions), kind="stable")
        fields = np.repeat([part.num_columns for part in parts], [len(part) for part in parts])[order]
        self._width = max(parts, key=len).num_columns
        return pa.concat_tables(parts, promote_options="default").take(order), fields

    def _arrow(self, piece: bytes, width: int, on_misfit: Any = None) -> pa.Table:
        """Parse rows of one width with Arrow, handing any other row to `on_misfit`.

        They go as one block, since Arrow's own threads take twice the work and do not number the rows that they set
        aside.
        """
        types = {str(at): pa.string() for at in range(width)}
        layout = {"ignore_empty_lines": False, "invalid_row_handler": on_misfit}
        return csv.read_csv(
            pa.BufferReader(piece),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(piece) + 1),
            csv.ParseOptions(delimiter=self._separator_byte, quote_char='"' if b'"' in piece else False, **layout),
            csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False),
        )


def _has_open_quote(piece: bytes) -> bool:
    """Whether the piece's last line has an odd number of quotes."""
    return piece.count(b'"', piece.rfind(b"\n", 0, -1) + 1) % 2 == 1


def _count_lines(piece: bytes) -> int:
    """Count the line ends, in parts that fit the processor's cache, which is far faster than `bytes.count`."""
    codes = np.frombuffer(piece, np.uint8)
    lines = sum(np.count_nonzero(codes[at : at + 2**17] == ord("\n")) for at in range(0, len(codes), 2**17))
    returns = np.flatnonzero(codes == ord("\r")) if b"\r" in piece else np.zeros(0, int)
    return int(lines + np.count_nonzero(codes.take(returns + 1, mode="clip") != ord("\n")))
