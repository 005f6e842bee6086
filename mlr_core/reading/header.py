"""Where the table starts: titles, the names, and a row of units."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.reading.dates import is_date
from mlr_core.reading.findings import Findings, Guess, OverridableError, excerpt, numbered
from mlr_core.reading.numerals import NO_NUMBER, is_number, sign_around
from mlr_core.recipe import Reading

HEAD_ROWS = 200
_JUDGED_COLUMNS = 100
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[%$€£¥‰°#]|[°º]?[cfk]|[kcmµμn]?(m|g|l|s|w|v|a|j|n|pa|hz|wh|mol|cal)[23²³]?|\S{1,6}/\S{1,6}"
    r"|[km]?(usd|eur|gbp|chf|\$|€)|euros?|dollars?|in|ft2?|sq ?ft|mi|lbs?|oz|t|ha|h|hrs?|min|sec|yrs?|pct|percent"
    r"|(year|month|week|day|hour|minute|second|unit|point|met(er|re)|tonne|person)s?|pp[mb]|mph|mpg|hp|psi|bar"
    r"|deg\w*|count|pcs|mmhg|hpa|bpm|rpm|db"
)
_YEAR = re.compile(r"(1[89]|20)\d\d")
CellType = Literal["number", "date", "word", ""]


class Record(NamedTuple):
    line: int
    cells: list[str]
    """Trimmed."""
    last_line: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@lru_cache(4096)
def cell_type(cell: str) -> CellType:
    if not cell or cell in NO_NUMBER:
        return ""
    return "number" if is_number(cell) else "date" if is_date(cell) else "word"


def forget_cells() -> None:
    """Drop the cells of earlier files that are remembered for speed."""
    cell_type.cache_clear()
    sign_around.cache_clear()


def measured_columns(rows: list[list[str]]) -> dict[int, CellType]:
    """The columns that hold mostly numbers, or mostly dates."""
    found: dict[int, CellType] = {}
    for column in range(min(max(map(len, rows), default=0), _JUDGED_COLUMNS)):
        types = Counter(cell_type(row[column]) for row in rows if column < len(row))
        del types[""]
        for kind, count in types.most_common(1):
            if kind != "word" and count > types.total() / 2:
                found[column] = kind
    return found


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty when the file has none."""
    data_line: int
    """Data rows start at or after this line."""
    body: list[Record]
    """The first data rows."""


@dataclass(frozen=True)
class _Body:
    """What data rows look like, from rows that are well below any title."""

    rows: list[Record]

    @cached_property
    def measured(self) -> dict[int, CellType]:
        return measured_columns([row.cells for row in self.rows])

    @cached_property
    def filled(self) -> int:
        return sorted(len(row.filled) for row in self.rows)[len(self.rows) * 3 // 4]

    @cached_property
    def fields(self) -> int:
        return usual_length(self.rows)

    def cells(self, column: int, besides: Record) -> list[str]:
        return [row.cell(column) for row in self.rows if row is not besides]

    def tally(self, row: Record) -> tuple[int, int]:
        """In the columns of measurements, how many of the row's cells are one and how many are something else."""
        fits = [found == kind for at, kind in self.measured.items() if (found := cell_type(row.cell(at)))]
        return sum(fits), len(fits) - sum(fits)

    def is_wide(self, row: Record) -> bool:
        nameless_first = len(row.cells) == 2 and not row.cells[0]
        return len(row.filled) + nameless_first > self.filled / 2

    def is_data(self, row: Record) -> bool:
        values, words = self.tally(row)
        return values > words and not self._numbers_are_names(row)

    def is_names(self, row: Record) -> bool:
        values, words = self.tally(row)
        return not self.is_data(row) and values + words > len(self.measured) / 2

    def _numbers_are_names(self, row: Record) -> bool:
        """1980, 1981, 1982 or 0, 1, 2 above columns of something else."""
        labels = {at: row.cell(at) for at in self.measured if cell_type(row.cell(at)) == "number"}
        numbers = [int(label) for label in labels.values() if label.isdecimal()]
        if not numbers or len(set(numbers)) < len(labels):
            return False
        steps = {after - before for before, after in pairwise(numbers)}
        unlike = sum(self._is_unlike(row, at) for at in labels)
        if all(map(_YEAR.fullmatch, labels.values())):
            below = [cell for at in labels for cell in self.cells(at, row) if cell]
            in_order = len(numbers) > 1 and (min(steps) > 0 or max(steps) < 0) and max(map(abs, steps)) <= 10
            rare_below = sum(bool(_YEAR.fullmatch(cell)) for cell in below) < len(below) / 2
            return rare_below and (in_order or unlike == len(labels) or self.tally(row)[1] > 0)
        counts_up = len(steps) == 1 and (len(numbers) > 2 or numbers == [0, 1])
        return counts_up and (self.tally(row)[1] > 0 or (unlike > len(labels) / 2 and len(self.rows) > 3))

    def _is_unlike(self, row: Record, column: int) -> bool:
        """No cell below is a whole number of as many digits."""
        return not any(cell.isdecimal() and len(cell) == len(row.cell(column)) for cell in self.cells(column, row))

    def recurring(self, row: Record) -> int:
        """How many of the row's words come again further down their column."""
        words = [(at, cell) for at, cell in enumerate(row.cells[:_JUDGED_COLUMNS]) if cell_type(cell) == "word"]
        return sum(cell in self.cells(at, row) for at, cell in words)

    def is_units(self, row: Record, known_only: bool = False) -> bool:
        words = [row.cell(at) for at in self.measured if cell_type(row.cell(at)) == "word"]
        if set(row.filled) == {"-"} and not any("-" in other.cells for other in self.rows if other is not row):
            return len(row.filled) > 1  # "no unit", unless the file writes blanks so
        if not words or self.tally(row)[0] or self.recurring(row):
            return False
        if sum(bool(_UNIT.fullmatch(word)) for word in words) >= len(words) / 2:
            return True
        unlabelled = not any(cell for at, cell in enumerate(row.cells) if at not in self.measured)
        return not known_only and len(words) > 1 and (len(set(words)) > 1 or unlabelled)


def usual_length(rows: list[Record]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def find_header(records: list[Record], reading: Reading, findings: Findings, noun: str = "line") -> Header:
    """`records` are the first rows of the file; `noun` is what its users call one."""
    rows = [record for record in records if record.filled and not _is_decoration(record)]
    if not rows:
        raise ReadError("The file is empty.")
    below = [row for row in rows if row.line > reading.header_row] if reading.header_row else rows[1:]
    tables = [row for row in below if len(row.filled) > 1]
    below = tables if len(tables) > len(below) / 4 else below
    body = _Body(below[len(below) // 3 :][:40] or rows)
    if reading.header_row is not None:
        at = _chosen(rows, reading.header_row, noun)
    elif (at := _known(rows, reading)) is None:
        at = _guess(rows, body)
    if at is None:
        start = next((i for i, row in enumerate(rows) if body.is_wide(row) or body.is_data(row)), 0)
        start = 0 if reading.header_row == 0 and not body.measured else start
        if reading.header_row is None:
            findings.notes.append(f"No {noun} holds column names, so the columns are numbered; you can rename them.")
        findings.guesses.append(Guess("Column names", "none", "header_row", 0))
        _note_titles(rows[:start], findings, noun)
        return Header([], rows[start].line, rows[start:])
    header, rest = rows[at], rows[at + 1 :]
    findings.guesses.append(Guess("Column names", f"{noun} {header.line}", "header_row", header.line))
    _note_titles(rows[:at], findings, noun)
    if reading.header_row is None and body.tally(header)[0] and not body.tally(header)[1]:
        findings.notes.append(f"The numbers in {noun} {header.line} were taken as column names, not as data.")
    last = header
    if rest and (reading.units_row is not None or (len(rest) > 1 and body.is_units(rest[0], reading.borrowed))):
        is_units = reading.units_row is not False
        findings.choose(f"{noun.capitalize()} {rest[0].line}", "units_row", is_units, {True: "units", False: "data"})
        if is_units:
            last, rest = rest[0], rest[1:]
            units = text.listing(map(excerpt, last.filled), most=4)
            findings.notes.append(f"{noun.capitalize()} {last.line} holds units ({units}) and was left out.")
    rules = (row for row in records if last.last_line < row.line <= last.last_line + 1 and _is_decoration(row))
    return Header(_names(header, rows[at - 1] if at else None), next(rules, last).last_line + 1, rest)


def _is_decoration(row: Record) -> bool:
    """A code fence, or a rule under the names."""
    return bool(row.filled) and all(re.fullmatch(r"```\w*|:?[-=_+]{3,}:?", cell) for cell in row.filled)


def _chosen(rows: list[Record], line: int, noun: str) -> int | None:
    at = next((index for index, row in enumerate(rows) if row.line == line), None)
    if at is None and line:
        raise OverridableError(
            f"{noun.capitalize()} {line} holds no column names; choose another header row (--header-row).", "header_row"
        )
    return at


def _known(rows: list[Record], reading: Reading) -> int | None:
    """The row with the most names from the file that this one is read after."""
    names = {text.folded(name) for name, _ in (*reading.kinds, *reading.renames)} if reading.borrowed else set()
    found = [len(names.intersection(map(text.folded, row.cells))) for row in rows[:30]] if names else [0]
    at = found.index(max(found))
    return at if found[at] > len(rows[at].filled) / 2 and found[at] > 1 else None


def _guess(rows: list[Record], body: _Body) -> int | None:
    """The position of the row of names."""
    wide = [at for at, row in enumerate(rows) if body.is_wide(row)] or [0]
    if not body.measured:
        best = max(wide[:10], key=lambda at: (len(rows[at].cells) == body.fields, len(rows[at].filled) >= body.filled))
        first = wide[0] if body.recurring(rows[best]) or len(rows[wide[0]].filled) >= body.filled - 1 else best
        return None if body.recurring(rows[first]) == len(rows[first].filled) > 1 else first
    start = _first_data_row(rows, wide, body)
    candidates = [at for at in wide if at < start]
    if not candidates:
        return _narrow_header(rows, start, body)
    best = candidates[0]
    for at in candidates[1:]:
        if _displaces(rows[at], rows[best], rows[at - 1], body):
            best = at
    return best


def _first_data_row(rows: list[Record], wide: list[int], body: _Body) -> int:
    start = next((at for at in wide if body.is_data(rows[at]) and not _is_comment(rows[at])), len(rows))
    for at in range(start, min(len(rows) - 1, 30)):  # "Exported,2024-01-31" above the names is not data
        row = rows[at]
        set_apart = len(row.filled) > 2 or (at > start and row.line > rows[at - 1].last_line + 1 and at < len(rows) / 2)
        if set_apart and body.is_names(row) and not body.recurring(row) and row.cells != rows[0].cells:
            return next((later for later in wide if later > at and body.is_data(rows[later])), start)
        if len(row.filled) > 2:
            break
    return start


def _is_comment(row: Record) -> bool:
    return row.cells[0] == "#" or row.cells[0].startswith("# ")


def _displaces(row: Record, best: Record, before: Record, body: _Body) -> bool:
    """Whether a later row is a better header than the best so far."""

    def merit(row: Record) -> tuple[bool, int]:
        return abs(len(row.cells) - body.fields) <= 1, len(row.filled)

    if not body.is_names(row) or body.recurring(row):
        return False
    if _is_comment(best) or not body.is_names(best):
        return not body.is_units(row, known_only=True) or len(row.filled) > len(best.filled) + 1
    if body.is_units(row, known_only=True) and len(row.filled) <= len(set(best.filled)) + 1:
        return False
    if merit(row) != merit(best):
        return merit(row) > merit(best) and (len(body.measured) > 1 or not _row_names(best, row))
    groups = len(set(best.filled)) < len(set(row.filled)) and len(body.measured) > 1
    return groups or (_apart(row, before) and (len(body.measured) > 1 or before is not best))


def _row_names(header: Record, row: Record) -> bool:
    """The row is fuller only because the first column has no name."""
    return len(row.filled) == len(header.filled) + 1 and not header.cells[0]


def _apart(row: Record, before: Record) -> bool:
    return row.line > before.last_line + 1


def _narrow_header(rows: list[Record], start: int, body: _Body) -> int | None:
    """A header with few names, as against a title over a table with none."""
    above = [at for at in range(start) if not body.is_data(rows[at]) and not _is_comment(rows[at])]
    if above and (len(rows[above[-1]].filled) > 1 or body.filled <= 2):
        return above[-1]
    return None


def _names(header: Record, above: Record | None) -> list[str]:
    names = header.cells
    if above and len(above.filled) > 1 and not _apart(header, above):  # names merged over two rows
        names = [name or above.cell(at) for at, name in enumerate(names)]
    return names


def _note_titles(titles: list[Record], findings: Findings, noun: str) -> None:
    if titles:
        where = numbered(noun, [row.line for row in titles])
        findings.notes.append(f"Left out above the table: {where}, starting {excerpt(titles[0].filled[0])}.")
