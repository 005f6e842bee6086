"""A file's first rows, and a sample of its data by which to tell what each of them is."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import compress, pairwise, zip_longest
from typing import Literal, NamedTuple

from mlr_core.base.errors import ReadError
from mlr_core.reading.dates import is_date
from mlr_core.reading.grid import Grid
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.units import KNOWN_UNIT

_JUDGED_COLUMNS = 100
YEAR = re.compile(r"(1[89]|20)\d\d")
CellType = Literal["number", "date", "quantity", "word", ""]


@lru_cache(4096)
def cell_type(cell: str) -> CellType:
    """A quantity, such as 12 kW or 1:30:00, is a value in a column of them and a name above any other: "100m"."""
    if not cell or cell in NO_NUMBER:
        return ""
    if is_number(cell) or is_date(cell):
        return "number" if is_number(cell) else "date"
    return "quantity" if is_number(cell, worded=True) or re.match(r"\d+:\d\d", cell) else "word"


class Row(NamedTuple):
    at: int
    line: int
    cells: list[str]
    filled: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return self.cells[0] == "#" or self.cells[0].startswith("# ")


class Sample:
    """What data rows look like, from rows that are well below any title."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.filled = rows, sorted(len(row.filled) for row in rows)[len(rows) * 3 // 4]
        self.fields = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        self.measured: dict[int, CellType] = {}
        """The columns that hold mostly one type of value."""
        self._columns = list(zip_longest(*(row.cells[:_JUDGED_COLUMNS] for row in rows), fillvalue=""))
        for at, cells in enumerate(self._columns[: self.fields]):
            types = Counter(filter(None, map(cell_type, cells)))
            self.measured.update((at, kind) for kind, n in types.items() if kind != "word" and n > types.total() / 2)

    def below(self, row: Row, column: int) -> list[str]:
        cells = self._columns[column] if column < len(self._columns) else ()
        return list(compress(cells, (other is not row for other in self.rows)) if row in self.rows else cells)

    def tally(self, row: Row) -> tuple[int, int]:
        """In the measured columns, how many of the row's cells are values and how many are something else."""
        types = [(cell_type(row.cell(at)), kind) for at, kind in self.measured.items()]
        values = sum(found == kind or (found, kind) == ("number", "quantity") for found, kind in types)
        return values, sum(bool(found) for found, _ in types) - values

    def is_wide(self, row: Row) -> bool:
        nameless_first = len(row.cells) == 2 and not row.cells[0]
        return len(row.filled) + nameless_first > self.filled / 2

    def is_data(self, row: Row) -> bool:
        values, words = self.tally(row)
        return values > words and not row.is_comment and not self._numbers_are_names(row)

    def is_names(self, row: Row) -> bool:
        return not self.is_data(row) and sum(self.tally(row)) > len(self.measured) / 2 and not self.recurring(row)

    def _numbers_are_names(self, row: Row) -> bool:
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
        if all(map(YEAR.fullmatch, labels.values())):
            below = [cell for at in labels for cell in self.below(row, at) if cell]
            in_order = len(numbers) > 1 and (min(steps) > 0 or max(steps) < 0) and max(map(abs, steps)) <= 10
            rare_below = sum(bool(YEAR.fullmatch(cell)) for cell in below) < len(below) / 2
            return rare_below and (in_order or unlike == len(labels) or self.tally(row)[1] > 0)
        counts_up = len(steps) == 1 and (len(numbers) > 2 or numbers == [0, 1])
        return counts_up and (self.tally(row)[1] > 0 or (unlike > len(labels) / 2 and len(self.rows) > 3))

    def recurring(self, row: Row) -> int:
        """How many of the row's words come again further down their column."""
        words = [(at, cell) for at, cell in enumerate(row.cells[:_JUDGED_COLUMNS]) if cell_type(cell) == "word"]
        return sum(cell in self.below(row, at) for at, cell in words)

    def _words(self, row: Row) -> list[str]:
        """Those that stand where values belong, in a row that holds no value."""
        words = [row.cell(at) for at in self.measured if cell_type(row.cell(at))]
        return [] if self.tally(row)[0] or self.recurring(row) else words

    def is_units(self, row: Row) -> bool:
        if set(row.filled) == {"-"} and not any("-" in other.cells for other in self.rows if other is not row):
            return len(row.filled) > 1  # "no unit", unless the file writes blanks so
        known = [bool(KNOWN_UNIT.fullmatch(word)) or word[0] in "([" for word in self._words(row)]
        return bool(known) and sum(known) >= len(known) / 2

    def describes(self, row: Row) -> bool:
        """Question texts, tickers and the like. A label followed by "absent, absent" is a row of data."""
        words = self._words(row)
        unlabelled = not any(cell for at, cell in enumerate(row.cells) if at not in self.measured)
        is_long = any(len(word.split()) > 3 or word[0] == "{" for word in words)
        return is_long or len(set(words)) > 1 or (unlabelled and bool(words) and len(self.measured) > 1)


def first_rows(grid: Grid, count: int) -> list[Row]:
    plain = replace(grid, columns=[replace(cells, format="") for cells in grid.columns])
    rows = [
        Row(at, int(grid.lines[at]), cells[: grid.fields[at]], list(filter(None, cells)))
        for at, cells in enumerate(plain.lists(slice(count)))
        if any(cells) and not is_rule(cells)
    ]
    if not rows:
        raise ReadError("The file is empty.")
    return rows


def is_rule(cells: list[str]) -> bool:
    """A code fence, or a line under the names."""
    return any(cells) and all(re.fullmatch(r"```\w*|:?[-=_+]{3,}:?|", cell) for cell in cells)
