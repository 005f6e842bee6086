"""Detecting a text file's encoding and separator, each by one library call on the part of the file that shows it.

Digits mislead chardet, which takes French among them for Chinese; a title or a ragged row makes the Sniffer give up.
"""

import csv
import re
from itertools import filterfalse
from statistics import mode
from typing import BinaryIO

from mlr_core.base import text
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import OverridableError
from mlr_core.reading.findings import Findings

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
_CANDIDATES = [*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"]
_CELL_ENDS = re.compile(rb"[,;\t\r\n]|(?<![\x80-\xff])\|")
"""After such a byte, a bar may be the second half of a Japanese or Chinese character."""
_NON_ASCII_WORD = re.compile(rb"[\x80-\xff][A-Za-z\x80-\xff]|[A-Za-z][\x80-\xff]|[\0-\x08]")
"""A word that is not ASCII, or any cell of UTF-16. A lone sign, as in £5, tells no language."""
_UNIT_SIGN = re.compile(rb"(?<![\x80-\xff])(?:\xb0[CFNESW]|[\x80\xa3\xa5](?:[kKmM]|bn))(?![A-Za-z\x80-\xff])")
"""°C, £m and the like, which look like words and tell no language either."""
_WESTERN_SIGN = re.compile(
    rb"(?<![A-Za-z\x80-\xff])(?:[\xa3\xa5](?:[kKmM]|bn)?|[ck]?m\xb3|[\xbc-\xbe])(?![A-Za-z\x80-\xff]|\.\D)"
)
_POLISH_LETTER = re.compile(rb"[\xa3\xa5\xb3\xb9\xbc\xbe][a-z\x80-\xff]{2}|[A-Za-z\x80-\xff]{2}[\xa3\xa5\xb3\xb9]")
"""The bytes of £, ¥, ³ and ¾ are Ł, Ą, ł and ľ in Windows-1250, which shares é, á and ü with Windows-1252. It is no
candidate where those bytes stand as signs and never inside a word."""
_SEPARATORS = "\t;|,"
"""A comma comes last, since it also stands inside numbers and sentences."""
_OTHER_BYTES = bytes(set(range(256)) - set(_SEPARATORS.encode()))


def find_encoding(stream: BinaryIO, start: int, reading: Reading, findings: Findings) -> str:
    """Guess the encoding from the first words after `start` that are not ASCII, and record the guess."""
    import chardet

    stream.seek(start)
    stretch = next(filterfalse(bytes.isascii, iter(lambda: stream.read(2**16), b"")), b"")
    cells = _CELL_ENDS.split(stretch + stream.readline(2**16).removesuffix(b"\n"))
    words = list(filter(_NON_ASCII_WORD.search, cells))
    candidates = _CANDIDATES
    if not reading.first_edition:
        words = [cell for cell in words if _NON_ASCII_WORD.search(_UNIT_SIGN.sub(b"", cell))]
        if any(map(_WESTERN_SIGN.search, cells)) and not any(map(_POLISH_LETTER.search, words)):
            candidates = [name for name in _CANDIDATES if name != "cp1250"]
    encoding = chardet.detect(
        b"\n".join(words),
        include_encodings=candidates,
        compat_names=False,
        empty_input_encoding="cp1252",
    )["encoding"]
    if encoding is None:
        raise OverridableError("The file is not text or a table; save it as CSV, or choose its encoding.", "encoding")
    is_guess = not encoding.startswith("utf")
    encoding = encoding.removesuffix("-sig")
    sample = next(filterfalse(bytes.isascii, cells), None)
    if sample:  # plain ASCII leaves nothing to choose
        findings.choose("Encoding", "encoding", encoding, ENCODINGS, doubtful=is_guess)
    if sample and is_guess:
        cell = text.excerpt(sample.decode(encoding, "replace").strip('"'))
        name = ENCODINGS.get(encoding, encoding)
        findings.note("encoding", f"The encoding was guessed to be {name}; if {cell} looks wrong, choose another.")
    return encoding


def find_separator(lines: list[str]) -> str | None:
    """The separator of these lines, or None if they show none.

    The Sniffer sees only the separators of a usual row and of the line above the first such row. That line holds the
    names, which may be one short.
    """
    marks_by_line = (line.encode().translate(None, _OTHER_BYTES).decode() for line in lines)
    marks = list(filter(None, marks_by_line)) or [""]
    usual = mode(marks[::-1])
    header = marks[max(marks.index(usual) - 1, 0)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff("\n".join([header, *[usual] * 39]), _SEPARATORS).delimiter
    except csv.Error:
        return None
