"""Bytes as lines of text."""

import codecs
import io
import re
from itertools import islice
from typing import BinaryIO

from mlr_core import limits
from mlr_core.errors import LimitError
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.grid import check_width
from mlr_core.recipe import Reading

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
_FOREIGN = re.compile(rb"[A-Za-z ]{0,20}[\x80-\xff][^\r\n\t,;]*")
_IN_A_WORD = rb"[\x80-\xff][A-Za-z\x80-\xff]|[A-Za-z][\x80-\xff]"
_DETECTED = [*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"]


def find_encoding(data: bytes, reading: Reading, findings: Findings) -> str:
    encoding = _detected(data) if reading.encoding is None else _named(reading.encoding)
    findings.choose("Encoding", "encoding", encoding, ENCODINGS)
    return encoding


def _detected(data: bytes) -> str:
    import chardet

    is_ascii = data.isascii()
    usual = "utf-8" if is_ascii else "cp1252"  # lone signs, as in £5, tell no language
    detected = chardet.detect(
        _telling(data[:4096] if is_ascii else data),
        include_encodings=_DETECTED,
        compat_names=False,
        empty_input_encoding=usual,
    )
    found = detected["encoding"]
    if found is None:
        raise OverridableError(
            "The file is not text, a workbook, Parquet, SPSS or Stata; save it as CSV or, if it is text, "
            "name its encoding (--encoding).",
            "encoding",
        )
    return "utf-8" if found == "utf-8-sig" else found


def _telling(data: bytes) -> bytes:
    """The words that are not ASCII, from anywhere in the file: among digits, chardet takes French for Japanese."""
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", data[:4096])) > 2 + len(data[:4096]) / 50:
        return data[: 2**16]  # UTF-16, or not text
    words: list[bytes] = []
    start = 0
    while start < len(data) and len(words) < 500:
        end = data.find(b"\n", start + 2**18) + 1 or len(data)
        if not (piece := data[start:end]).isascii():
            words += [match[0] for match in islice(_FOREIGN.finditer(piece), 500)]
        start = end
    return b" ".join(word for word in words if re.search(_IN_A_WORD, word))


def _named(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise OverridableError(
            f"There is no encoding “{encoding}”; try utf-8 or cp1252 (--encoding).", "encoding"
        ) from None


def split_lines(chunk: str) -> list[str]:
    """At the three kinds of line end and nowhere else, keeping them."""
    return io.StringIO(chunk, newline="").readlines()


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
