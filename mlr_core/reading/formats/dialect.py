"""A text file's encoding and separator. A library decides each, from the part of the file that can tell."""

import codecs
import csv
import re
from collections import Counter
from itertools import islice
from typing import BinaryIO

from mlr_core import text
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats import aligned
from mlr_core.recipe import Reading
from mlr_core.recipe.overrides import OverridableError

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
DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "vertical bar", " ": "spaces"}
_MARKS = "\t;|,"
"""A comma comes last, since it also stands inside numbers and sentences."""
_IN_A_WORD = re.compile(rb"[\x80-\xff][A-Za-z\x80-\xff]|[A-Za-z][\x80-\xff]")
"""A lone sign, as in £5, tells no language."""
_QUOTED = re.compile(r'"[^"]*"')


def find_encoding(stream: BinaryIO, reading: Reading, findings: Findings) -> str:
    if reading.encoding is not None:
        try:
            "".encode(reading.encoding)
        except (LookupError, ValueError):
            raise OverridableError("There is no such encoding; try utf-8 or cp1252.", "encoding") from None
        findings.choose("Encoding", "encoding", name := codecs.lookup(reading.encoding).name, ENCODINGS)
        return name.removesuffix("-sig")
    import chardet

    # The cells that are not ASCII tell, wherever they stand: among digits, French is taken for Chinese.
    piece = next((part for part in iter(lambda: stream.read(2**20), b"") if not part.isascii() or 0 in part[:9]), b"")
    stream.seek(0)
    foreign = islice((line for line in piece.splitlines() if not line.isascii()), 200)
    cells = [cell for line in foreign for cell in re.split(rb"[,;\t]", line) if not cell.isascii()]
    telling = piece if piece[:1000].count(0) > 2 else b"\n".join(filter(_IN_A_WORD.search, cells))
    known, usual = [*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"], "cp1252" if cells else "utf-8"
    found = chardet.detect(telling, include_encodings=known, compat_names=False, empty_input_encoding=usual)["encoding"]
    if found is None:
        raise OverridableError("The file is not text or a table; save it as CSV, or choose its encoding.", "encoding")
    encoding, is_guess = found.removesuffix("-sig"), bool(cells) and not found.startswith("utf")
    findings.choose("Encoding", "encoding", encoding, ENCODINGS, doubtful=is_guess)
    if is_guess:
        cell, name = text.excerpt(cells[0].decode(encoding, "replace").strip('"')), ENCODINGS.get(encoding, encoding)
        findings.note("encoding", f"The encoding was guessed to be {name}; if {cell} looks wrong, choose another.")
    return encoding


def find_separator(lines: list[str]) -> str:
    """`lines` are the first of the file. A space stands for any run of them, or for a single column."""
    if not (table := _table_lines(lines)):
        return " "
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_MARKS)
    mark = sniffer.sniff("\n".join([_outline(table[0]), *[_outline(table[-1])] * 39]), _MARKS).delimiter
    return " " if aligned.is_spaced(table, mark) else mark


def _outline(line: str) -> str:
    return re.sub(f"[^{_MARKS}]+", "", line)


def _table_lines(lines: list[str]) -> list[str]:
    """The lines of the commonest outline, after the one above them. Titles, remarks and ragged rows are no evidence."""
    lines = [line for line in _QUOTED.sub("q", "\n".join(lines)).split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "```"))] or lines
    outlines = list(map(_outline, lines))
    marked = Counter(filter(None, outlines))
    unmarked = sum(not outline and bool(re.search(r"\d", line)) for line, outline in zip(lines, outlines, strict=True))
    if not marked or unmarked > (3 if outlines[-1] else 1) * marked.total():
        return []
    usual = max(marked, key=lambda outline: (marked[outline], len(set(outline)), len(outline)))
    first = outlines.index(usual)
    return [*lines[max(first - 1, 0) : first], *(line for line in lines if _outline(line) == usual)]
