"""A text file's encoding and separator. A library decides each, from the part of the file that can tell."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from mlr_core.reading.findings import Findings, OverridableError, excerpt
from mlr_core.reading.formats import aligned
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
DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "vertical bar", " ": "spaces"}
_MARKS = "\t;|,"
"""A comma comes last, since it also stands inside numbers and sentences."""
_IN_A_WORD = re.compile(rb"[\x80-\xff][A-Za-z\x80-\xff]|[A-Za-z][\x80-\xff]")
"""A lone sign, as in £5, tells no language."""
_QUOTED = re.compile(r'"[^"]*"')


def find_encoding(pieces: Iterable[bytes], reading: Reading, findings: Findings) -> str:
    """`pieces` are the file's bytes in order, of which the first that is not plain ASCII tells."""
    if reading.encoding is not None:
        encoding = _named(reading.encoding)
        findings.choose("Encoding", "encoding", encoding, ENCODINGS)
        return encoding
    import chardet

    piece = next((piece for piece in pieces if not piece.isascii() or b"\0" in piece[:100]), b"")
    foreign = list(islice((line for line in piece.splitlines() if not line.isascii()), 200))
    cells = [cell for line in foreign for cell in re.split(rb"[,;\t]", line) if not cell.isascii()]
    known = [*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"]
    telling = piece if piece[:1000].count(0) > 2 else b"\n".join(filter(_IN_A_WORD.search, cells))
    usual = "cp1252" if cells else "utf-8"
    found = chardet.detect(telling, include_encodings=known, compat_names=False, empty_input_encoding=usual)["encoding"]
    if found is None:
        raise OverridableError(
            "The file is not text, a workbook, Parquet, SPSS, Stata or SAS; save it as CSV or, if it is text, "
            "name its encoding (--encoding).",
            "encoding",
        )
    encoding = found.removesuffix("-sig")
    is_guess = not encoding.startswith("utf") and bool(cells)
    findings.choose("Encoding", "encoding", encoding, ENCODINGS, doubtful=is_guess)
    if is_guess:
        cell, name = excerpt(cells[0].decode(encoding, "replace").strip('"')), ENCODINGS.get(encoding, encoding)
        findings.note("encoding", f"The encoding was guessed to be {name}; if {cell} looks wrong, choose another.")
    return encoding


def _named(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise OverridableError(
            f"There is no encoding “{encoding}”; try utf-8 or cp1252 (--encoding).", "encoding"
        ) from None


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str = ""
    padded: bool = False
    """Spaces stand between a separator and a quote."""


def find_dialect(lines: list[str], chosen: str | None) -> Dialect:
    """`lines` are the first of the file."""
    if chosen in ('"', "\r", "\n"):
        raise OverridableError("A quote or line end cannot part fields; choose another (--delimiter).", "delimiter")
    delimiter = chosen or _separator(lines)
    head, edge = "\n".join(lines), f"[{re.escape(delimiter)}\n]"
    is_single_quoted = '"' not in head and delimiter != "'" and re.search(rf"{edge}'[^'\n]+'{edge}", head)
    is_escaped = delimiter != "\\" and re.search(rf'\\"(?!{edge}|"|$)', head) and not re.search(r'[^\\]""\w', head)
    is_padded = re.search(rf'{edge} +"', head)
    return Dialect(delimiter, "'" if is_single_quoted else '"', "\\" if is_escaped else "", bool(is_padded))


def _separator(lines: list[str]) -> str:
    table = _table_lines(lines)
    if not table:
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
    if not marked or (unmarked > marked.total() and not outlines[-1]):
        return []
    usual = max(marked, key=lambda outline: (marked[outline], len(set(outline)), len(outline)))
    first = outlines.index(usual)
    return [*lines[max(first - 1, 0) : first], *(line for line in lines if _outline(line) == usual)]
