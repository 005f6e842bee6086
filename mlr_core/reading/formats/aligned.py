"""Cutting lines into cells where spaces separate them, or where they stand in aligned columns."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

from mlr_core.reading.formats.headings import Heading, headings_in_comments
from mlr_core.reading.numerals import is_number

_TOKEN = re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t]+)')
_ESCAPED_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"(?!\S)|' + _TOKEN.pattern)
"""R's write.table puts a backslash before a quote inside a cell."""
_OTHER_SEPARATOR = re.compile("[,;|]")
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")


def is_spaced(lines: list[str]) -> bool:
    """Whether spaces alone separate the cells in the lower rows and in the names above them."""
    with_digits = [at for at, line in enumerate(lines) if re.search(r"\d", line)]  # remarks seldom have any
    rows = with_digits if len(with_digits) > len(lines) / 3 else range(len(lines))
    lower = rows[len(rows) // 2 :][:20]
    spaced = [at for at in lower if _is_only_spaced(lines[at])]
    if len(spaced) <= len(lower) / 2:
        return False
    *_, names = takewhile(_is_only_spaced, lines[spaced[0] :: -1])
    return "," not in names or (names == lines[0] and len(names.split()) > 1)


def _is_only_spaced(line: str) -> bool:
    """Whether the line has no separator but spaces.

    A comma may stand inside a number, and a tab beside the spaces between numbers.
    """
    if "\t" in line and not any(_joins_numbers(cell) and not is_number(cell) for cell in line.split("\t")):
        return False
    return all(word[-1] != "," and is_number(word) for word in line.split() if _OTHER_SEPARATOR.search(word))


def _joins_numbers(cell: str) -> bool:
    """Whether the text holds several numbers with spaces between them, and so is more than one cell."""
    return " " in cell.replace("\t", " ") and sum(map(is_number, cell.split())) > 1 and is_number(cell.split()[-1])


@dataclass(frozen=True)
class Alignment:
    """How the lines of a space-separated table are cut into cells."""

    fields: int = 0
    """The number of cells in most rows."""
    wide_gaps: bool = False
    """Whether only two spaces or a tab separate cells, because cells hold single spaces."""
    cuts: tuple[int, ...] = ()
    """The positions at which to cut every line. They are needed where some cells are empty."""
    backslashes: bool = False
    """Whether a backslash may escape a quote."""
    comments: tuple[Heading, ...] = ()
    """The comment lines whose words stand over the columns, each with its words by column."""

    def split(self, line: str) -> list[str]:
        """The cells of one line. A comment that names the columns keeps its # in the first cell."""
        if "#" in line:
            names = dict(self.comments).get(line.rstrip())
            if names:
                return [f"# {names[0]}".strip(), *names[1:]]
        cells = self._cells(line)
        if line.lstrip().startswith("#"):
            words = self._cells(line.replace("#", " ", 1))
            names_every_column = len(words) == self.fields > 0
            if names_every_column and (line.lstrip()[1].isalpha() or len(cells) > len(words)):
                return [f"# {words[0]}", *words[1:]]
        has_data_label = len(cells) == self.fields + 1 > 1 and cells[0] == "Data:"
        return cells[1:] if has_data_label else cells

    def _cells(self, line: str) -> list[str]:
        if self.cuts and not any(line[cut : cut + 1].strip() for cut in self.cuts):
            return [line[a:b].strip() for a, b in zip((0, *self.cuts), (*self.cuts, None), strict=True)]
        if self.wide_gaps:
            return _WIDE_GAP.split(line.strip())
        if self.backslashes and '\\"' in line:
            tokens = _ESCAPED_TOKEN.findall(line)
            return [
                quoted.replace('""', '"') or (bare or escaped).replace('\\"', '"') for escaped, quoted, bare in tokens
            ]
        if '"' in line:
            return [bare or quoted.replace('""', '"') for quoted, bare in _TOKEN.findall(line)]
        return line.split() if line.isascii() else re.findall(r"[^ \t]+", line)


def find_alignment(lines: list[str], first_edition: bool) -> Alignment:
    """How to cut these lines, the first of a table, into cells."""
    alignment = _alignment_of_rows(lines, backslashes=not first_edition)
    if first_edition:
        return alignment
    return replace(alignment, backslashes=True, comments=headings_in_comments(lines, alignment.fields))


def _alignment_of_rows(lines: list[str], backslashes: bool) -> Alignment:
    """The alignment that the rows of data show.

    Any run of spaces separates cells, unless only wider gaps or fixed positions give every row the same number.
    """
    paragraphs = re.split(r"\n\s*\n", "\n".join(line.rstrip() for line in lines if not line.startswith(("#", "```"))))
    table = max(paragraphs, key=lambda paragraph: paragraph.count("\n")).strip("\n").split("\n")
    are_split = (_joins_numbers(line) or _WIDE_GAP.search(line.strip()) for line in table[1:] if not is_number(line))
    if len(table[0].split()) == 1 and not any(are_split):
        return Alignment(1, wide_gaps=True)
    usual_fields = {}
    for wide_gaps in (False, True):
        header, *rows = map(Alignment(wide_gaps=wide_gaps, backslashes=backslashes).split, table)
        fields = Counter(map(len, rows or [header])).most_common(1)[0][0]
        usual_fields[wide_gaps] = fields
        names = len(header) - (header[:1] == ["Data:"])
        if wide_gaps and any(map(_joins_numbers, (cell for row in rows for cell in row))):
            continue  # R prints columns one space apart, and "6 160.0" must not become 6160
        if all(_has_fields(row, fields) for row in rows) and fields > 1 and fields - names in (0, 1):
            return Alignment(fields, wide_gaps)
    cuts = _gutters(table)
    if cuts and len(cuts) + 1 >= min(usual_fields[False], max(usual_fields[True], 2)):
        return Alignment(len(cuts) + 1, cuts=cuts)
    worded = [line for line in table[1:] if is_number(line.strip()) or not any(map(is_number, line.split()))]
    is_one_column = usual_fields[True] == 1 and len(worded) > len(table[1:]) / 2
    return Alignment(1, wide_gaps=True) if is_one_column else Alignment(usual_fields[False])


def _has_fields(row: list[str], fields: int) -> bool:
    """Whether the row has this many fields, apart from a remark after its last number."""
    return len(row) == fields or (len(row) > fields > 0 and is_number(row[fields - 1]) and not is_number(row[fields]))


def _gutters(table: list[str]) -> tuple[int, ...]:
    """Positions that are blank on every line, between stretches that have both a name and cells."""
    inked = {at for line in table for at, character in enumerate(line[:10_000]) if character != " "}
    outline = "".join("x" if at in inked else " " for at in range(max(inked, default=0) + 1))
    spans = [match.span() for match in re.finditer("x+", outline)]
    cuts = []
    has_cells = False
    for index, (start, end) in enumerate(spans):
        named = table[0][start:end].strip()
        filled = any(line[start:end].strip() for line in table[1:])
        gap = start - spans[index - 1][1] if index else 0
        if index and (gap > 1 or (named and filled and has_cells)):
            cuts.append(start - 1)
            has_cells = False
        has_cells = has_cells or filled
    return tuple(cuts)
