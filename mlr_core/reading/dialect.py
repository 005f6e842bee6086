"""How a line of text falls into fields."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import limits
from mlr_core.errors import ReadError
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.numerals import is_number
from mlr_core.recipe import Reading

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "vertical bar", " ": "spaces"}
HEADER_LABEL = r"\S+:(\s|$)"
"""Before the names in aligned text: "Data:  y  x"."""
_ONE_COLUMN = "\x1f"
_TOKEN = re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t]+)')
csv.field_size_limit(max(csv.field_size_limit(), 16 * limits.MAX_LINE_BYTES))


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

    def quotes_in_order(self, data: pa.Buffer) -> bool:
        """Whether every field that opens with a quote closes with one. Parsers pass over those that do not."""
        quote, ends = re.escape(self.quote), f"{re.escape(self.delimiter)}\r\n"
        field = f"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}| *(?:[^{quote} {ends}][^{ends}]*)?)"
        offsets = pa.array([0, data.size], pa.int64()).buffers()[1]
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, data])
        return bool(pc.match_substring_regex(whole, rf"\A{field}(?:[{ends}]{field})*\z")[0].as_py())

    def is_well_quoted(self, lines: list[str]) -> bool:
        """Padding aside. Tells a cell with line breaks from several rows caught between stray quotes."""
        unpadded = re.sub(f" *({re.escape(self.delimiter)}) *", r"\1", "".join(lines))
        return self.quotes_in_order(pa.py_buffer(unpadded.encode(errors="replace")))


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
    titles = len(filled) // 4 if len(filled) >= 8 else 0  # they are no evidence
    if sum(line.count('"') for line in filled[:titles]) % 2:  # inside a cell with line breaks
        titles = 0
    count = min(30, max(4, 4000 // len(filled[titles])))
    some = "".join(filled[titles : titles + count])[:20_000].replace("\0", "")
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
    usual, spare = {}, (0, 1, -1) if re.match(HEADER_LABEL, table[0]) else (0, 1)
    for dialect in (runs, gaps):
        header, *rows = [len(dialect._aligned(line)) for line in table]
        usual[dialect] = Counter(rows or [header]).most_common(1)[0][0]
        joins_numbers = dialect is gaps and any(map(_joins_numbers, table[1:]))
        if not joins_numbers and len(set(rows)) <= 1 and usual[dialect] > 1 and usual[dialect] - header in spare:
            return dialect
    cuts = _gutters(table)
    return Dialect(" ", cuts=cuts) if cuts and len(cuts) + 1 >= min(usual[runs], max(usual[gaps], 2)) else runs


def _joins_numbers(line: str) -> bool:
    """R prints columns one space apart, and "6 160.0" must not become 6160."""
    cells = (cell.split(" ") for cell in re.split(r"[ \t]{2,}|\t", line.strip()))
    return any(len(words) > 1 and all(map(is_number, words)) for words in cells)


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
