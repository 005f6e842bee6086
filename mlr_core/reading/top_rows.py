"""A file's first rows, and a sample of its data by which to tell what each of them is."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import compress, pairwise, zip_longest
from typing import Literal, NamedTuple

from mlr_core.base.errors import ReadError
from mlr_core.reading.dates import is_date
from mlr_core.reading.grid import CellGrid
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.units import KNOWN_UNIT

_MOST_COLUMNS_SAMPLED = 100
YEAR = re.compile(r"(1[89]|20)\d\d")
CellType = Literal["number", "date", "quantity", "word", ""]


@lru_cache(4096)
def cell_type(cell: str) -> CellType:
    """What a cell holds; "" if it is blank or a sign for no value.

    A quantity, such as 12 kW or 1:30:00, is a value in a column of them and a name above any other: "100m".
    """
    if not cell or cell in NO_NUMBER:
        return ""
    if is_number(cell):
        return "number"
    if is_date(cell):
        return "date"
    return "quantity" if is_number(cell, worded=True) or re.match(r"\d+:\d\d", cell) else "word"


class TopRow(NamedTuple):
    """One of a file's first rows, as trimmed text."""

    at: int
    """The row's position in the grid, where blank rows count too."""
    line: int
    """Its number in the file, as the user sees it."""
    cells: list[str]
    filled: list[str]
    """The cells that are not empty."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return self.cells[0] == "#" or self.cells[0].startswith("# ")


class CellCounts(NamedTuple):
    """How many of a row's cells in the measured columns are values of the column's type, and how many are not."""

    values: int
    words: int


class DataSample:
    """A sample of rows from well below any title, which shows what a row of data looks like."""

    def __init__(self, rows: list[TopRow]) -> None:
        self.rows = rows
        self.filled = sorted(len(row.filled) for row in rows)[len(rows) * 3 // 4]
        """The upper quartile of the number of filled cells in a row."""
        self.fields = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        """The most common number of fields in a row."""
        self.measured: dict[int, CellType] = {}
        """By position, the type of each column that holds mostly numbers, dates or quantities."""
        self._columns = list(zip_longest(*(row.cells[:_MOST_COLUMNS_SAMPLED] for row in rows), fillvalue=""))
        for at, cells in enumerate(self._columns[: self.fields]):
            types = Counter(filter(None, map(cell_type, cells)))
            for kind, count in types.items():
                if kind != "word" and count > types.total() / 2:
                    self.measured[at] = kind

    def column_without(self, row: TopRow, column: int) -> list[str]:
        """The sample's cells in a column, without that of the given row."""
        cells = self._columns[column] if column < len(self._columns) else ()
        if row not in self.rows:
            return list(cells)
        return list(compress(cells, (other is not row for other in self.rows)))

    def tally(self, row: TopRow) -> CellCounts:
        """Count the row's values and words in the measured columns."""
        types = [(cell_type(row.cell(at)), expected) for at, expected in self.measured.items()]
        values = sum(actual == expected or (actual, expected) == ("number", "quantity") for actual, expected in types)
        return CellCounts(values, sum(bool(actual) for actual, _ in types) - values)

    def is_wide(self, row: TopRow) -> bool:
        """Whether the row fills over half as many cells as a row of data does."""
        nameless_first = len(row.cells) == 2 and not row.cells[0]
        return len(row.filled) + nameless_first > self.filled / 2

    def is_data(self, row: TopRow) -> bool:
        """Whether the row has mostly values in the measured columns."""
        values, words = self.tally(row)
        return values > words and not row.is_comment and not self._numbers_are_names(row)

    def is_names(self, row: TopRow) -> bool:
        """Whether the row is no data, fills most measured columns, and has no word that recurs below it."""
        return not self.is_data(row) and sum(self.tally(row)) > len(self.measured) / 2 and not self.recurring_words(row)

    def _numbers_are_names(self, row: TopRow) -> bool:
        """Whether the row's numbers are labels, such as 1980, 1981, 1982 or 0, 1, 2, above unlike values."""
        labels = {at: row.cell(at) for at in self.measured if cell_type(row.cell(at)) == "number"}
        numbers = [int(label) for label in labels.values() if label.isdecimal()]
        if not numbers or len(set(numbers)) < len(labels):
            return False
        steps = {after - before for before, after in pairwise(numbers)}
        unlike = sum(
            not any(cell.isdecimal() and len(cell) == len(label) for cell in self.column_without(row, at))
            for at, label in labels.items()
        )
        if all(map(YEAR.fullmatch, labels.values())):
            below = [cell for at in labels for cell in self.column_without(row, at) if cell]
            in_order = len(numbers) > 1 and (min(steps) > 0 or max(steps) < 0) and max(map(abs, steps)) <= 10
            rare_below = sum(bool(YEAR.fullmatch(cell)) for cell in below) < len(below) / 2
            return rare_below and (in_order or unlike == len(labels) or self.tally(row).words > 0)
        counts_up = len(steps) == 1 and (len(numbers) > 2 or numbers == [0, 1])
        return counts_up and (self.tally(row).words > 0 or (unlike > len(labels) / 2 and len(self.rows) > 3))

    def recurring_words(self, row: TopRow) -> int:
        """How many of the row's words come again further down their column."""
        words = [(at, cell) for at, cell in enumerate(row.cells[:_MOST_COLUMNS_SAMPLED]) if cell_type(cell) == "word"]
        return sum(cell in self.column_without(row, at) for at, cell in words)

    def _words(self, row: TopRow) -> list[str]:
        """The row's words in the measured columns; none if it holds a value or a word that recurs."""
        words = [row.cell(at) for at in self.measured if cell_type(row.cell(at))]
        return [] if self.tally(row).values or self.recurring_words(row) else words

    def is_units(self, row: TopRow) -> bool:
        """Whether at least half of the row's words are units, such as "kg" or "(in years)"."""
        if set(row.filled) == {"-"} and not any("-" in other.cells for other in self.rows if other is not row):
            return len(row.filled) > 1  # "no unit", unless the file writes blanks so
        known = [bool(KNOWN_UNIT.fullmatch(word)) or word[0] in "([" for word in self._words(row)]
        return bool(known) and sum(known) >= len(known) / 2

    def describes(self, row: TopRow) -> bool:
        """Whether the row describes the columns, with question texts, tickers or the like.

        A label followed by "absent, absent" is a row of data.
        """
        words = self._words(row)
        unlabelled = not any(cell for at, cell in enumerate(row.cells) if at not in self.measured)
        is_long = any(len(word.split()) > 3 or word[0] == "{" for word in words)
        return is_long or len(set(words)) > 1 or (unlabelled and bool(words) and len(self.measured) > 1)


def first_rows(grid: CellGrid, count: int) -> list[TopRow]:
    """The grid's first `count` rows, without blank rows and ruled lines."""
    plain = replace(grid, columns=[replace(cells, format="") for cells in grid.columns])
    rows = [
        TopRow(at, int(grid.lines[at]), cells[: grid.fields[at]], list(filter(None, cells)))
        for at, cells in enumerate(plain.text_rows(slice(count)))
        if any(cells) and not is_rule(cells)
    ]
    if not rows:
        raise ReadError("The file is empty.")
    return rows


def is_rule(cells: list[str]) -> bool:
    """Whether the row is a code fence, or a ruled line such as the one under the names."""
    return any(cells) and all(re.fullmatch(r"```\w*|:?[-=_+]{3,}:?|", cell) for cell in cells)
