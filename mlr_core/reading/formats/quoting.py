r"""The grammar of quoted cells. A quote inside one is doubled, or follows a backslash: "5"" disk" or "5\" disk".

The patterns use atomic groups, since possessive quantifiers match wrongly in Python 3.11.2.
"""

import re

_DOUBLED = rb'"(?>(?:[^"]+|"")*)"'
_ESCAPED = rb'"(?>(?:[^"\\]+|\\[\s\S])*)"'
_CELL_END = rb"(?> *)(?=[,\r\n])"
_UNQUOTED = rb'(?!")(?>[^,\r\n]*)'
"""In these patterns a comma stands for the separator."""


class Quoting:
    r"""Finds the cells in text with a given separator. "C:\data\" is a whole cell, since no other quote closes it."""

    def __init__(self, mark: str, backslashes: bool) -> None:
        def compiled(pattern: bytes) -> re.Pattern[bytes]:
            return re.compile(pattern.replace(b",", re.escape(mark.encode())))

        self._backslashes = backslashes
        # A cell in which no quote follows a backslash reads the same in both ways.
        escaped = rb'(?=(?>"[^"]*)(?<=\\)")' + _ESCAPED + _CELL_END if backslashes else rb"(?!)"
        no_backslash_before = rb"(?<!\\)" if backslashes else b""
        partly_quoted = rb'"[^"\r\n]*%b"[^,\r\n]*' % no_backslash_before
        field = rb"(?>%b|%b%b|%b|%b)" % (escaped, _DOUBLED, _CELL_END, partly_quoted, _UNQUOTED)
        self._whole_rows = compiled(rb"(?>%b(?>(?:,%b)*)(?:\r\n?|\n))*" % (field, field))
        self._padding = compiled(rb"(?<![^,\r\n]) *(%b|%b)" % (escaped, _DOUBLED))
        unquoted = rb'(?!")(?=[^,\r\n]*\\")[^,\r\n]*'
        self._with_quotes = compiled(rb"(?<![^,\r\n])(?:(%b)|%b|(%b))" % (escaped, _DOUBLED, unquoted))

    def has_escapes(self, piece: bytes) -> bool:
        return self._backslashes and b"\\" in piece and b'\\"' in piece

    def unpadded(self, piece: bytes) -> bytes:
        """The text without spaces before the quoted cells."""
        return self._padding.sub(rb"\1", piece)

    def end_of_whole_rows(self, piece: bytes) -> int:
        """The position after the last complete row.

        Parsers run on after a stray quote, so a cell with line breaks counts only if its quote closes where it ends.
        """
        whole = self._whole_rows.match(piece)
        return whole.end() if whole else 0

    def doubled(self, rows: bytes) -> bytes:
        """Whole rows with their escaped quotes written as Arrow reads them."""
        return self._with_quotes.sub(_doubled_cell, rows) if self.has_escapes(rows) else rows


def _doubled_cell(cell: re.Match[bytes]) -> bytes:
    """A matched cell with its backslash escapes rewritten as doubled quotes."""
    escaped = cell[1] or cell[2]
    if not escaped:
        return cell[0]
    content = escaped.rstrip(b" ")[1:-1] if cell[1] else escaped
    return b'"%b"' % re.sub(rb'\\(["\\])', rb"\1", content).replace(b'"', b'""')


def without_quoted(lines: str) -> str:
    """The text with a letter in place of each quoted cell, so that only the marks between cells are left."""
    return re.sub(r'\\"|"(?:[^"\\]|\\.)*"(?![^,;|\s])|"[^"]*"', "q", lines)
