"""Where the table starts: titles, the names, and rows of units or descriptions under them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, compress, pairwise, takewhile, zip_longest
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.reading.dates import is_date
from mlr_core.reading.findings import Findings
from mlr_core.reading.grid import HEAD_ROWS, Cells, Grid, check_padding
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.units import KNOWN_UNIT
from mlr_core.recipe import Reading
from mlr_core.recipe.overrides import Guess, OverridableError

_JUDGED_COLUMNS = 100
_YEAR = re.compile(r"(1[89]|20)\d\d")
CellType = Literal["number", "date", "quantity", "word", ""]


@lru_cache(4096)
def cell_type(cell: str) -> CellType:
    """A quantity, such as 12 kW or 1:30:00, is a value in a column of them and a name above any other: "100m"."""
    if not cell or cell in NO_NUMBER:
        return ""
    if is_number(cell) or is_date(cell):
        return "number" if is_number(cell) else "date"
    return "quantity" if is_number(cell, worded=True) or re.match(r"\d+:\d\d", cell) else "word"


class _Row(NamedTuple):
    at: int
    line: int
    cells: list[str]
    filled: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return self.cells[0] == "#" or self.cells[0].startswith("# ")


class _Body:
    """What data rows look like, from rows that are well below any title."""

    def __init__(self, rows: list[_Row]) -> None:
        self.rows, self.filled = rows, sorted(len(row.filled) for row in rows)[len(rows) * 3 // 4]
        self.fields = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        self.measured: dict[int, CellType] = {}
        """The columns that hold mostly one type of value."""
        self._columns = list(zip_longest(*(row.cells[:_JUDGED_COLUMNS] for row in rows), fillvalue=""))
        for at, cells in enumerate(self._columns[: self.fields]):
            types = Counter(filter(None, map(cell_type, cells)))
            self.measured.update((at, kind) for kind, n in types.items() if kind != "word" and n > types.total() / 2)

    def below(self, row: _Row, column: int) -> list[str]:
        cells = self._columns[column] if column < len(self._columns) else ()
        return list(compress(cells, (other is not row for other in self.rows)) if row in self.rows else cells)

    def tally(self, row: _Row) -> tuple[int, int]:
        """In the measured columns, how many of the row's cells are values and how many are something else."""
        types = [(cell_type(row.cell(at)), kind) for at, kind in self.measured.items()]
        values = sum(found == kind or (found, kind) == ("number", "quantity") for found, kind in types)
        return values, sum(bool(found) for found, _ in types) - values

    def is_wide(self, row: _Row) -> bool:
        nameless_first = len(row.cells) == 2 and not row.cells[0]
        return len(row.filled) + nameless_first > self.filled / 2

    def is_data(self, row: _Row) -> bool:
        values, words = self.tally(row)
        return values > words and not row.is_comment and not self._numbers_are_names(row)

    def is_names(self, row: _Row) -> bool:
        return not self.is_data(row) and sum(self.tally(row)) > len(self.measured) / 2 and not self.recurring(row)

    def _numbers_are_names(self, row: _Row) -> bool:
        """1980, 1981, 1982 or 0, 1, 2 above columns of something else."""
        labels = {at: row.cell(at) for at in self.measured if cell_type(row.cell(at)) == "number"}
        numbers = [int(label) for label in labels.values() if label.isdecimal()]
        if not numbers or len(set(numbers)) < len(labels):
            return False
        steps = {after - before for before, after in pairwise(numbers)}
        unlike = sum(
            not any(cell.isdecimal() and len(cell) == len(label) for cell in self.below(row, at))
            for at, label in labels.items()
        )
        if all(map(_YEAR.fullmatch, labels.values())):
            below = [cell for at in labels for cell in self.below(row, at) if cell]
            in_order = len(numbers) > 1 and (min(steps) > 0 or max(steps) < 0) and max(map(abs, steps)) <= 10
            rare_below = sum(bool(_YEAR.fullmatch(cell)) for cell in below) < len(below) / 2
            return rare_below and (in_order or unlike == len(labels) or self.tally(row)[1] > 0)
        counts_up = len(steps) == 1 and (len(numbers) > 2 or numbers == [0, 1])
        return counts_up and (self.tally(row)[1] > 0 or (unlike > len(labels) / 2 and len(self.rows) > 3))

    def recurring(self, row: _Row) -> int:
        """How many of the row's words come again further down their column."""
        words = [(at, cell) for at, cell in enumerate(row.cells[:_JUDGED_COLUMNS]) if cell_type(cell) == "word"]
        return sum(cell in self.below(row, at) for at, cell in words)

    def _words(self, row: _Row) -> list[str]:
        """Those that stand where values belong, in a row that holds no value."""
        words = [row.cell(at) for at in self.measured if cell_type(row.cell(at))]
        return [] if self.tally(row)[0] or self.recurring(row) else words

    def is_units(self, row: _Row) -> bool:
        if set(row.filled) == {"-"} and not any("-" in other.cells for other in self.rows if other is not row):
            return len(row.filled) > 1  # "no unit", unless the file writes blanks so
        known = [bool(KNOWN_UNIT.fullmatch(word)) or word[0] in "([" for word in self._words(row)]
        return bool(known) and sum(known) >= len(known) / 2

    def describes(self, row: _Row) -> bool:
        """Question texts, tickers and the like. A label followed by "absent, absent" is a row of data."""
        words = self._words(row)
        unlabelled = not any(cell for at, cell in enumerate(row.cells) if at not in self.measured)
        is_long = any(len(word.split()) > 3 or word[0] == "{" for word in words)
        return is_long or len(set(words)) > 1 or (unlabelled and bool(words) and len(self.measured) > 1)


def under_header(pieces: Iterator[Grid], reading: Reading, findings: Findings) -> Iterator[Grid]:
    """The pieces of a text file or the one of a sheet, from the first row of data on and under the names."""
    first = next(pieces, Grid([], []))
    rows = _first_rows(first, HEAD_ROWS + (reading.header_row or 0))
    below = [row for row in rows if row.line > reading.header_row] if reading.header_row else rows[1:]
    tables = [row for row in below if len(row.filled) > 1]
    below = tables if len(tables) > len(below) / 4 else below
    body = _Body(below[len(below) // 3 :][:40] or rows)
    names, units, noun = [""] * body.fields, dict[int, str](), first.row_noun
    at = _names_row(rows, body, reading, noun)
    if at is None:
        at = next((at for at, row in enumerate(rows) if body.is_wide(row) or body.is_data(row)), 0)
        at = 0 if reading.header_row == 0 and not body.measured else at
        start = rows[at].at
        findings.guesses.append(Guess("Column names", "none", "header_row", 0))
        if reading.header_row is None:
            findings.note("no_names", f"No {noun} holds column names, so the columns are numbered.")
    else:
        header = rows[at]
        findings.guesses.append(Guess("Column names", f"{noun} {header.line}", "header_row", header.line))
        under = _under_names(rows[at + 1 :], body, reading, findings, noun)
        names = _names(rows[: at + 1], under, body, first.delimiter, findings)
        units = {at: cell.strip("()[]-") for row in under if body.is_units(row) for at, cell in enumerate(row.cells)}
        start = (under or [header])[-1].at + 1
        start += any(map(_is_rule, first.lists(slice(start, start + 1))))
        if reading.header_row is None and body.tally(header)[0] and not body.tally(header)[1]:
            findings.note("numbers_as_names", f"The numbers in {noun} {header.line} were taken as column names.")
    if titles := rows[:at]:
        where, words = text.numbered(noun, [row.line for row in titles]), text.excerpt(" ".join(titles[0].filled))
        findings.note("titles", f"Left out above the table: {where}, starting {words}.")
    for piece in chain([first.rows(slice(start, None))], pieces):
        yield replace(piece, names=names, units=units, columns=_fitted(piece, len(names)))


def _first_rows(grid: Grid, count: int) -> list[_Row]:
    plain = replace(grid, columns=[replace(cells, format="") for cells in grid.columns])
    rows = [
        _Row(at, int(grid.lines[at]), cells[: grid.fields[at]], list(filter(None, cells)))
        for at, cells in enumerate(plain.lists(slice(count)))
        if any(cells) and not _is_rule(cells)
    ]
    if not rows:
        raise ReadError("The file is empty.")
    return rows


def _is_rule(cells: list[str]) -> bool:
    """A code fence, or a line under the names."""
    return any(cells) and all(re.fullmatch(r"```\w*|:?[-=_+]{3,}:?|", cell) for cell in cells)


def _fitted(piece: Grid, width: int) -> list[Cells]:
    """A column for each name and, in text, one for all that spills past them."""
    if not piece.delimiter:
        return piece.columns
    check_padding(len(piece), width)
    spill = nothing = Cells(pa.nulls(len(piece), pa.string()))
    if extra := [cells.written for cells in piece.columns[width:]]:
        joined = pc.binary_join_element_wise(*extra, piece.delimiter, null_handling="replace")
        spill = Cells(pc.utf8_rtrim(joined, f"{piece.delimiter} "))
    return [*piece.columns[:width], *[nothing] * (width - len(piece.columns)), spill]


def _names_row(rows: list[_Row], body: _Body, reading: Reading, noun: str) -> int | None:
    if (line := reading.header_row) is not None:
        at = next((at for at, row in enumerate(rows) if row.line == line), None)
        if at is None and line:
            way_out = "choose another header row"
            raise OverridableError(f"{noun.capitalize()} {line} holds no column names; {way_out}.", "header_row")
        return at
    if reading.borrowed:  # the row with the most names from the file that this one is read after
        names = {text.folded(name) for name, _ in (*reading.kinds, *reading.renames)}
        found = [len(names.intersection(map(text.folded, row.cells))) for row in rows[:30]]
        if max(found) > max(1, len(rows[at := found.index(max(found))].filled) / 2):
            return at
    wide = [at for at, row in enumerate(rows) if body.is_wide(row)] or [0]
    if not body.measured:
        full = [at for at in wide[:10] if len(rows[at].filled) >= body.filled - 1]
        at = next((at for at in full if len(rows[at].cells) == body.fields), wide[0])
        return None if body.recurring(rows[at]) == len(rows[at].filled) > 1 else at
    start = _first_data_row(rows, wide, body)
    narrow = [at for at, row in enumerate(rows[:start]) if len(row.filled) > 1 or body.filled <= 2]
    return max([at for at in wide if at < start] or narrow[-1:], key=lambda at: _merit(rows, at, body), default=None)


def _first_data_row(rows: list[_Row], wide: list[int], body: _Body) -> int:
    start = next((at for at in wide if body.is_data(rows[at])), len(rows))
    for at in range(start, min(len(rows) - 1, 30)):  # "Exported,2024-01-31" above the names is not data
        row = rows[at]
        set_apart = len(row.filled) > 2 or (start < at < len(rows) / 2 and row.at > rows[at - 1].at + 1)
        if set_apart and body.is_names(row) and row.cells != rows[0].cells:
            return next((later for later in wide if later > at and body.is_data(rows[later])), start)
        if len(row.filled) > 2:
            break
    return start


def _merit(rows: list[_Row], at: int, body: _Body) -> tuple[float, ...]:
    """The names are the fullest row that fits the data; of equals, the first after the last gap or the last comment."""
    row = rows[at]
    over_row_names = not row.cells[0] and len(body.measured) < 2
    return (
        abs(len(row.cells) - body.fields) <= 1,
        not body.is_units(row),
        not body.is_data(row) and not body.recurring(row),
        min(len(set(row.filled)) + over_row_names, body.fields),
        not row.is_comment,
        row.at - at,
        at if row.is_comment else -at,
    )


def _under_names(rest: list[_Row], body: _Body, reading: Reading, findings: Findings, noun: str) -> list[_Row]:
    """The rows that still belong to the header."""
    scoring = reading.keep_every_row
    found = list(takewhile(lambda row: body.is_units(row) or (body.describes(row) and not scoring), rest[:-1][:3]))
    if rest and (found or reading.units_row is not None):
        is_header = reading.units_row is not False
        findings.choose(f"{noun.capitalize()} {rest[0].line}", "units_row", is_header, {True: "units", False: "data"})
        found = (found or rest[:1]) if is_header else []
    for row in found:
        what, cells = (
            "units" if body.is_units(row) else "descriptions",
            text.listing(map(text.excerpt, row.filled), most=4),
        )
        findings.note("units_row", f"{noun.capitalize()} {row.line} holds {what} ({cells}) and was left out.")
    return found


def _names(rows: list[_Row], under: list[_Row], body: _Body, delimiter: str | None, findings: Findings) -> list[str]:
    *titles, header = rows
    names = list(map(text.from_spreadsheet, header.cells))
    if header.is_comment and names[0] != "#" and (delimiter == " " or not names[0].startswith("# of ")):
        names[0] = names[0][2:].strip()
    elif titles and len(titles[-1].filled) > 1 and titles[-1].at == header.at - 1:  # names merged over two rows
        names = [name or titles[-1].cell(at) for at, name in enumerate(names)]
    if under and under[-1].filled == under[-1].cells[:1]:  # pandas writes its index's name in a row of its own
        names[0] = under[-1].cells[0]
    if body.fields == len(names) + 1 and _has_row_names(body, delimiter):
        findings.note("row_names", "The header is one name short, as R writes it, so the first column holds row names.")
        return ["", *names]
    return names


def _has_row_names(body: _Body, delimiter: str | None) -> bool:
    """A closing separator and unquoted decimal commas also give one field too many."""
    rows = [row for row in body.rows if len(row.cells) == body.fields]
    labels = [row.cells[0] for row in rows]
    if not any(row.cells[-1] for row in rows) or len(set(labels)) < len(labels):
        return False
    lines = [",".join(row.cells) for row in rows]
    splits_a_number = all(re.search(r"\d,\d+(,|$)", line) and not re.search(r"\d\.\d", line) for line in lines)
    counted = len(labels) > 2 and all(map(str.isdecimal, labels)) and labels == sorted(labels, key=int)
    return delimiter != "," or counted or not splits_a_number
