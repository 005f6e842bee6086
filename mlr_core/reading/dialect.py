"""How a text file is written: its encoding, and how a line falls into fields."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from mlr_core import limits
from mlr_core.errors import ReadError
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.numerals import is_number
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
_FOREIGN = re.compile(rb"[A-Za-z ]{0,20}[\x80-\xff][^\r\n\t,;]*")
_IN_A_WORD = rb"[\x80-\xff][A-Za-z\x80-\xff]|[A-Za-z][\x80-\xff]"
_DETECTED = [*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"]
_ONE_COLUMN = "\x1f"
_TOKEN = re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t]+)')
csv.field_size_limit(max(csv.field_size_limit(), 16 * limits.MAX_LINE_BYTES))


def find_encoding(data: bytes, reading: Reading, findings: Findings) -> str:
    encoding = _detected(data) if reading.encoding is None else _named(reading.encoding)
    findings.choose("Encoding", "encoding", encoding, ENCODINGS)
    return encoding


def _detected(data: bytes) -> str:
    import chardet

    usual = "utf-8" if data.isascii() else "cp1252"  # lone signs, as in £5, tell no language
    detected = chardet.detect(
        _telling(data), include_encodings=_DETECTED, compat_names=False, empty_input_encoding=usual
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


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None
    wide_gaps: bool = False
    """Aligned text whose cells hold single spaces."""
    cuts: tuple[int, ...] = ()
    """Aligned text with empty cells: the positions that are blank on every line."""

    def records(self, lines: list[str]) -> Iterator[tuple[list[str], int]]:
        """Each record's fields, and how many lines have been used."""
        if self.delimiter == " ":
            yield from ((self._aligned(line.rstrip("\r\n")), used) for used, line in enumerate(lines, 1))
            return
        reader = csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote, escapechar=self.escape, skipinitialspace=True
        )
        try:
            yield from ((fields, reader.line_num) for fields in reader)
        except csv.Error as error:
            raise ReadError(f"The file is not a table of text ({error}); save it again as CSV.") from None

    def _aligned(self, line: str) -> list[str]:
        if self.cuts and not any(line[cut : cut + 1].strip() for cut in self.cuts):
            return [line[a:b].strip() for a, b in zip((0, *self.cuts), (*self.cuts, None), strict=True)]
        if self.wide_gaps:
            return re.split(r"[ \t]{2,}|\t", line.strip())
        if '"' in line:
            return [bare or quoted.replace('""', '"') for quoted, bare in _TOKEN.findall(line)]
        return line.split() if line.isascii() else re.findall(r"[^ \t]+", line)

    @cached_property
    def field_pattern(self) -> str:
        """A field whose quotes are in order, for Python and for Arrow."""
        quote, ends = re.escape(self.quote), f"{re.escape(self.delimiter)}\r\n"
        return f"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}| *(?:[^{quote} {ends}][^{ends}]*)?)"


def find_dialect(lines: list[str], reading: Reading, findings: Findings) -> tuple[Dialect, int]:
    """The dialect, and how many of the first lines only announce it."""
    announced = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', lines[0])
    skipped = 1 if announced else 0
    lines = lines[max(skipped, (reading.header_row or 1) - 1) :] or lines
    chosen = reading.delimiter or (announced[1] if announced else None)
    if chosen in ('"', "\r", "\n"):
        raise OverridableError("A quote or line end cannot part fields; choose another (--delimiter).", "delimiter")
    dialect = Dialect(" ") if chosen == " " else _detect(lines, chosen)
    if dialect.delimiter == " ":
        dialect = _alignment(lines)
    findings.choose("Separator", "delimiter", dialect.delimiter, DELIMITERS | {_ONE_COLUMN: "none (one column)"})
    return dialect, skipped


def _detect(lines: list[str], chosen: str | None) -> Dialect:
    import clevercsv

    filled = [line for line in lines if line.strip() and not line.startswith(("# ", "```"))] or lines
    shown = filled if len(filled) < 8 else filled[len(filled) // 4 :][:30]  # titles are no evidence
    start = sum(line.count('"') for line in filled[: len(filled) // 4]) % 2
    some = "".join(filled[:30] if start else shown)[:20_000].replace("\0", "")
    found = clevercsv.Detector().detect(some, delimiters=[chosen] if chosen else list(",;\t|")) if some else None
    delimiter = chosen or (found and found.delimiter) or _commonest(filled)
    dialect = Dialect(delimiter or _ONE_COLUMN)
    if found and found.quotechar == "'" and '"' not in some and delimiter not in ("'", _ONE_COLUMN):
        dialect = replace(dialect, quote="'")
    if found and found.escapechar == "\\" and '\\"' in some and delimiter != "\\":
        dialect = replace(dialect, escape="\\")
    return dialect if chosen else _unless_inside_cells(dialect, filled)


def _commonest(lines: list[str]) -> str | None:
    """Ragged rows show no dialect, and should still be told apart by line."""
    return next((mark for mark in "\t;,|" if sum(mark in line for line in lines) > len(lines) / 2), None)


def _unless_inside_cells(dialect: Dialect, lines: list[str]) -> Dialect:
    """A comma may be the decimal or thousands mark of numbers that spaces, semicolons or nothing at all keep apart."""
    if dialect.delimiter not in (",", _ONE_COLUMN):
        return dialect
    first, body = lines[0], lines[len(lines) // 3 + 1 :][:30] or lines
    if dialect.delimiter == ",":
        if re.search(r"(?<!\d),|,(?!\d)", re.sub(r'"[^"]*"', "", "".join([first, *body]))) and "," in first:
            return dialect
        for mark in "\t;":
            if len({line.count(mark) for line in body}) == 1 and mark in body[0] and mark in first:
                return replace(dialect, delimiter=mark)
        if re.search(r"(?<!\d),|,(?!\d)", "".join(body)) or any(
            "," in line and _has_names(line) for line in lines[:30]
        ):
            return dialect
    rows = [Dialect(" ")._aligned(line.strip()) for line in body]
    spaced = sum(len(row) > 1 and any(map(is_number, row)) and not is_number(" ".join(row)) for row in rows)
    if spaced > len(rows) / 2 or (all(len(row) > 1 for row in rows) and len(first.split()) == len(rows[0]) > 2):
        return Dialect(" ") if len(first.split()) > 1 or len(rows[0]) > 2 else Dialect(_ONE_COLUMN)
    one_number = "," not in first and all(is_number(line.strip()) for line in body)
    return Dialect(_ONE_COLUMN) if one_number else dialect


def _has_names(line: str) -> bool:
    return not any(map(is_number, line.split())) and not is_number(line.strip()) and ", " not in line


def _alignment(lines: list[str]) -> Dialect:
    """Any run of spaces parts cells, unless only wider gaps or fixed positions give every row the same number."""
    paragraphs = re.split(r"\n\s*\n", "\n".join(line.rstrip() for line in lines if not line.startswith(("#", "```"))))
    table = max(paragraphs, key=lambda paragraph: paragraph.count("\n")).strip("\n").split("\n")
    runs, gaps = Dialect(" "), Dialect(" ", wide_gaps=True)
    usual = {}
    for dialect in (runs, gaps):
        header, *rows = [len(dialect._aligned(line)) for line in table]
        usual[dialect] = Counter(rows or [header]).most_common(1)[0][0]
        if len(set(rows)) <= 1 and usual[dialect] > 1 and usual[dialect] - header in (0, 1):
            return dialect
    cuts = _gutters(table)
    return Dialect(" ", cuts=cuts) if cuts and len(cuts) + 1 >= min(usual[runs], max(usual[gaps], 2)) else runs


def _gutters(table: list[str]) -> tuple[int, ...]:
    """Positions that are blank on every line, between stretches that have both a name and cells."""
    inked = {at for line in table for at, character in enumerate(line[:10_000]) if character != " "}
    outline = "".join("x" if at in inked else " " for at in range(max(inked, default=0) + 1))
    spans = [match.span() for match in re.finditer("x+", outline)]
    cuts, has_cells = [], False
    for index, (start, end) in enumerate(spans):
        named, filled = table[0][start:end].strip(), any(line[start:end].strip() for line in table[1:])
        gap = start - spans[index - 1][1] if index else 0
        if index and (gap > 1 or (named and filled and has_cells)):
            cuts.append(start - 1)
            has_cells = False
        has_cells = has_cells or filled
    return tuple(cuts)
