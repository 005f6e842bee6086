"""The rows under a header, each with its role so far, and the rules that find remarks and other tables among them."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Flags, Positions
from mlr_core.choices.recipe.overrides import Answer, OverridableError
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats.unpack import UNCALCULATED, UNCALCULATED_ZERO
from mlr_core.reading.grid import CellGrid, Role
from mlr_core.reading.top_rows import cell_type

FOOTER_ROWS = 60
"""How many of the last rows may be a footer."""
_SUM = r"total[es]?|totaal|sum(?:me|a)?|somme|ergebnis|gesamt\w*|итого|[合小][计計]|[Σ∑]"
_TOTAL = rf"(?:(?:grand|sub)[ -]?|zwischen|teil)?(?:{_SUM})"
CALLED_TOTAL = rf"(?i)^{_TOTAL}(?:$|[:(]| \(| for | -)|\b(?:(?:sub-?)?total|ergebnis)[:)]?$"
"""A label that names a total, as "Total" and "North Total" do."""
STARTS_TOTAL = rf"(?i:^(?:{_TOTAL}|all) |^all$| sum$)"
"""A label that may name a total: it fits "Total North", but "Total Wine" too."""
_REMARK = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|copyright|generated|exported|printed|downloaded|last updated|data from)\b"
    r"|[*†©]|# |```|end of |\(?\d+ rows?\b"
)
_MOST_BREAKS = 500


class BodyRows:
    """The rows of a grid under its header. `roles` starts as data or blank, and the `mark_` methods refine it."""

    def __init__(self, grid: CellGrid) -> None:
        self.roles = np.zeros(len(grid), np.int8)
        self.is_spaced = grid.delimiter == " "
        self.grid = replace(grid, roles=self.roles)
        named = grid.columns[: len(grid.names)]
        grid.parse_ahead()
        self.numbers = {at: cells.numbers for at, cells in enumerate(named) if cells.numbers}
        self.plain = [at for at, numbers in self.numbers.items() if numbers.unread is None]
        """The columns in which every filled cell is a number."""
        filled = (at for at, numbers in self.numbers.items() if not np.isnan(numbers.values).all())
        self.numeric = [at for at in filled if named[at].is_numeric]
        """The columns that hold mostly numbers."""
        # A column with a number in every row shows at once that no row is blank.
        self.is_full = any(not np.isnan(self.numbers[at].values).any() for at in self.plain)
        if not self.is_full:
            self.roles[grid.blank_rows()] = Role.BLANK
        needed = max((at + 1 for at, name in enumerate(grid.names) if name), default=len(grid.names))
        self.is_short = self.grid.fields < needed
        self.cells = cache(lambda at: grid.text_rows(slice(at, at + 1))[0])
        self._is_double_spaced = len(self.with_role(Role.BLANK)) >= max(len(grid) / 2 - 1, 3)

    def with_role(self, role: Role) -> Positions:
        """The positions of the rows that have this role."""
        return np.flatnonzero(self.roles == np.int8(role))

    def label(self, at: int) -> str:
        """The cell by which a message names the row: a total's name, else its first word, else its first cell."""
        filled = list(filter(None, self.cells(at)))
        words = [cell for cell in filled if cell_type(cell) == "word"]
        totals = [word for word in words if re.search(f"{CALLED_TOTAL}|{STARTS_TOTAL}", word)]
        return " ".join(words or filled) if self.is_spaced else (totals or words or filled)[0]

    def tally(self, rows: Positions) -> Positions:
        """Two counts for each row: its numbers and its words, in the columns of numbers."""
        counts = np.zeros((2, len(rows)), int)
        for column in self.numeric:
            numbers = self.numbers[column]
            counts[0] += np.isfinite(numbers.values[rows])
            if numbers.unread is not None:
                counts[1] += numbers.unread[rows]
        return counts

    def holds_values(self, rows: Positions) -> Flags:
        """For each row, whether it has a number in a column of numbers and is not a short title."""
        values, words = self.tally(rows)
        return np.asarray((values > 0) & ~(self.is_spaced & (words > 0) & self.is_short[rows]))  # "Table 2"

    def _after_gap(self, at: int) -> bool:
        return self.roles[at - 1] == Role.BLANK and not self._is_double_spaced

    def mark_repeated_names(self) -> None:
        names = self.grid.names
        types = set(map(cell_type, names))
        if len(names) > 1 and "word" in types and ("number" in types or not self.is_full):
            self.roles[self.grid.rows_starting_with(names)] = Role.NAMES

    def mark_uncalculated_totals(self) -> None:
        """Mark rows that are called a total and hold formulas without results, so cannot be added up."""
        types = (cells.types for cells in self.grid.columns if cells.types is not None)
        formulas = [np.isin(letters, [UNCALCULATED.encode(), UNCALCULATED_ZERO.encode()]) for letters in types]
        if not formulas:
            return
        rows = np.flatnonzero(np.any(formulas, axis=0) & (self.roles == Role.DATA))
        for at in rows[~self.holds_values(rows)][-_MOST_BREAKS:]:
            if re.search(CALLED_TOTAL, self.label(at)):
                self.roles[at] = Role.TOTAL

    def mark_remarks(self) -> None:
        """Mark the last rows as remarks, from the first that surely is one.

        The search runs upward and ends at a row that holds a value, since that row may be real.
        """
        data = self.with_role(Role.DATA)
        width = len(self.grid.names)
        tail = data[:0:-1][:FOOTER_ROWS]
        first = self.cells(data[0])
        for at, has_values in zip(tail, self.holds_values(tail), strict=True):
            cells = self.cells(at)
            filled = list(filter(None, cells))
            words = " ".join(filled)
            above = first[cells.index(filled[0])]
            says_so = _REMARK.match(words) and (not has_values or re.match(r"[\w ]+:|# |\(\d+ rows", words))
            if has_values and not says_so:
                break
            out_of_place = cell_type(above) in ("number", "date") and cell_type(filled[0]) == "word" and width > 1
            stands_out = out_of_place or self._after_gap(at) or len(words.split()) > max(3, len(above.split()) + 2)
            is_sparse = len(filled) <= width / 2 or any(cells[width:]) or self.is_spaced
            if words == "```" or (self.numeric and (says_so or (stands_out and is_sparse))):
                self.roles[data[data >= at]] = Role.REMARK

    def mark_other_table(self, findings: Findings, scoring: bool) -> bool:
        """Mark all rows from the start of a second table, and return whether there is one.

        It can start only at a break: rows without values that have data both above and below them.
        """
        if not self.numeric or (
            self.is_full and {*self.numeric} <= {*self.plain} and not len(self.with_role(Role.NAMES))
        ):
            return False
        data = self.with_role(Role.DATA)[self.holds_values(self.with_role(Role.DATA))]
        set_apart = (self.roles[data - 1] == Role.BLANK) | (self.roles.take(data + 1, mode="clip") == Role.NAMES)
        data = data[~np.isin(data, list(filter(self._is_year_alone, data[set_apart][:20])))]
        for before in np.flatnonzero(np.diff(data) > 1)[:_MOST_BREAKS]:
            between = [at for at in range(data[before] + 1, data[before + 1]) if self.roles[at] != Role.BLANK][:20]
            start = self._start_of_table(between, findings, scoring)
            if start is not None:
                self.roles[start:][self.roles[start:] != Role.BLANK] = Role.OTHER_TABLE
                return True
        return False

    def _start_of_table(self, between: list[int], findings: Findings, scoring: bool) -> int | None:
        """The row at which a second table starts among the rows of a break, or None.

        A new page of the same table has its titles marked as remarks. An unclear break is refused or asked about.
        """
        gap = next((at for at in between if self._after_gap(at)), None)
        if gap is None and len(between) < 2:
            return None
        names_row = next((at for at in between if self.roles[at] == Role.NAMES or self._are_names(at, gap)), None)
        titles = [at for at in between if (names_row is None or at < names_row) and self._is_title(at, gap)]
        is_new_page = re.search(r"(?i)\b(page|continued)\b", " ".join(map(self.label, titles)))
        if names_row is not None and self.roles[names_row] == Role.NAMES and (scoring or is_new_page or not titles):
            self.roles[titles] = Role.REMARK
            return None
        if titles:
            start = titles[0]
        elif gap and names_row:
            start = names_row
        else:
            return None
        line = self.grid.lines
        rest = int(np.count_nonzero(self.roles[start:] != Role.BLANK))
        where = f"on {self.grid.row_noun} {line[start]}, at {text.excerpt(self.label(start))}"
        if names_row is not None and (titles or scoring):
            sentence = f"Left out a second table {where}; to read it, choose {line[names_row]} as the header row."
            findings.note("other_table", sentence, severity="warning")
            return start
        if names_row is not None:
            way_out = f"keep one table in the file, or leave out the last {rest} rows"
            raise OverridableError(f"A second table seems to start {where}; {way_out}.", "footer_rows")
        if start == gap and not scoring and not findings.questions:
            answers = Answer.of("another table", footer_rows=rest), Answer.of("the same table", footer_rows=0)
            findings.ask(None, f"The rows break off {where}. Does another table start there?", *answers)
        return None

    def _is_year_alone(self, at: int) -> bool:
        """Whether the row holds only a year, which is a title though it stands where a value would."""
        return len(self.numeric) > 1 and bool(re.fullmatch(r"(19|20)\d\d,*", ",".join(self.cells(at))))

    def _are_names(self, at: int, gap: int | None) -> bool:
        """Whether a row of a break has words over the columns of numbers. `gap` is the first row after a blank one."""
        cells = self.cells(at)
        fields = self.grid.fields
        words = {cells[column] for column in self.numeric if cell_type(cells[column]) == "word"}
        is_title = sum(map(bool, cells)) < 2 or (self.is_spaced and fields[at] != fields[at + 1])
        return len(words) >= (1 if gap is not None and at > gap else 2) and not is_title

    def _is_title(self, at: int, gap: int | None) -> bool:
        """Whether a row of a break is a single cell that stands out. `gap` is the first row after a blank one."""
        filled = list(filter(None, self.cells(at)))
        stands_out = (gap is not None and at >= gap) or " " in self.label(at) or self.cells(at)[self.numeric[0]]
        return bool(stands_out and (len(filled) == 1 or self.is_spaced) and cell_type(filled[0]))
