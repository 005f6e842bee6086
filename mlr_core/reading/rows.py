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
from mlr_core.reading.grid import Grid, Role
from mlr_core.reading.top_rows import cell_type

FOOTER_ROWS = 60
_SUM = r"total[es]?|totaal|sum(?:me|a)?|somme|ergebnis|gesamt\w*|итого|[合小][计計]|[Σ∑]"
_TOTAL = rf"(?:(?:grand|sub)[ -]?|zwischen|teil)?(?:{_SUM})"
CALLED_TOTAL = rf"(?i)^{_TOTAL}(?:$|[:(]| \(| for | -)|\b(?:(?:sub-?)?total|ergebnis)[:)]?$"
STARTS_TOTAL = rf"(?i:^(?:{_TOTAL}|all) |^all$| sum$)"
"""The first is a total's name, as "North Total" is. The second fits "Total North", and "Total Wine" too."""
_REMARK = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|copyright|generated|exported|printed|downloaded|last updated|data from)\b"
    r"|[*†©]|# |```|end of |\(?\d+ rows?\b"
)
_MOST_BREAKS = 500


class Rows:
    def __init__(self, grid: Grid) -> None:
        self.roles, self.is_spaced = np.zeros(len(grid), np.int8), grid.delimiter == " "
        self.grid, named = replace(grid, roles=self.roles), grid.columns[: len(grid.names)]
        grid.parse_ahead()
        self.numbers = {at: cells.numbers for at, cells in enumerate(named) if cells.numbers}
        self.plain = [at for at, each in self.numbers.items() if each.unread is None]
        filled = (at for at, each in self.numbers.items() if not np.isnan(each.values).all())
        self.numeric = [at for at in filled if named[at].is_numeric]
        # A column with a number in every row shows at once that no row is blank.
        self.is_full = any(not np.isnan(self.numbers[at].values).any() for at in self.plain)
        if not self.is_full:
            self.roles[grid.blank_rows()] = Role.BLANK
        needed = max((at + 1 for at, name in enumerate(grid.names) if name), default=len(grid.names))
        self.is_short = self.grid.fields < needed
        self.cells = cache(lambda at: grid.lists(slice(at, at + 1))[0])
        self._is_double_spaced = len(self.at(Role.BLANK)) >= max(len(grid) / 2 - 1, 3)

    def at(self, role: Role) -> Positions:
        return np.flatnonzero(self.roles == np.int8(role))

    def label(self, at: int) -> str:
        filled = list(filter(None, self.cells(at)))
        words = [cell for cell in filled if cell_type(cell) == "word"]
        totals = [word for word in words if re.search(f"{CALLED_TOTAL}|{STARTS_TOTAL}", word)]
        return " ".join(words or filled) if self.is_spaced else (totals or words or filled)[0]

    def tally(self, rows: Positions) -> Positions:
        """In the columns of numbers, how many cells of each row are numbers and how many are words."""
        counts = np.zeros((2, len(rows)), int)
        for found in map(self.numbers.__getitem__, self.numeric):
            counts[0] += np.isfinite(found.values[rows])
            counts[1] += False if found.unread is None else found.unread[rows]
        return counts

    def holds_values(self, rows: Positions) -> Flags:
        values, words = self.tally(rows)
        return np.asarray((values > 0) & ~(self.is_spaced & (words > 0) & self.is_short[rows]))  # "Table 2"

    def _after_gap(self, at: int) -> bool:
        return self.roles[at - 1] == Role.BLANK and not self._is_double_spaced

    def mark_repeated_names(self) -> None:
        types = set(map(cell_type, names := self.grid.names))
        if len(names) > 1 and "word" in types and ("number" in types or not self.is_full):
            self.roles[self.grid.rows_of(names)] = Role.NAMES

    def mark_uncalculated_totals(self) -> None:
        """A row that is called a total and holds formulas is one, though no results show that it adds up."""
        types = (cells.types for cells in self.grid.columns if cells.types is not None)
        formulas = [np.isin(each, [UNCALCULATED.encode(), UNCALCULATED_ZERO.encode()]) for each in types]
        if not formulas:
            return
        rows = np.flatnonzero(np.any(formulas, axis=0) & (self.roles == Role.DATA))
        for at in rows[~self.holds_values(rows)][-_MOST_BREAKS:]:
            if re.search(CALLED_TOTAL, self.label(at)):
                self.roles[at] = Role.TOTAL

    def mark_remarks(self) -> None:
        """From the first sure remark among the last rows. One that holds a value ends the search: it may be real."""
        data, width = self.at(Role.DATA), len(self.grid.names)
        tail, first = data[:0:-1][:FOOTER_ROWS], self.cells(data[0])
        for at, has_values in zip(tail, self.holds_values(tail), strict=True):
            filled = list(filter(None, cells := self.cells(at)))
            words, above = " ".join(filled), first[cells.index(filled[0])]
            says_so = _REMARK.match(words) and (not has_values or re.match(r"[\w ]+:|# |\(\d+ rows", words))
            if has_values and not says_so:
                break
            out_of_place = cell_type(above) in ("number", "date") and cell_type(filled[0]) == "word" and width > 1
            stands_out = out_of_place or self._after_gap(at) or len(words.split()) > max(3, len(above.split()) + 2)
            is_sparse = len(filled) <= width / 2 or any(cells[width:]) or self.is_spaced
            if words == "```" or (self.numeric and (says_so or (stands_out and is_sparse))):
                self.roles[data[data >= at]] = Role.REMARK

    def mark_other_table(self, findings: Findings, scoring: bool) -> bool:
        """Rows without values that have data both above and below them are a break in the table."""
        if not self.numeric or (self.is_full and {*self.numeric} <= {*self.plain} and not len(self.at(Role.NAMES))):
            return False
        data = self.at(Role.DATA)[self.holds_values(self.at(Role.DATA))]
        set_apart = (self.roles[data - 1] == Role.BLANK) | (self.roles.take(data + 1, mode="clip") == Role.NAMES)
        data = data[~np.isin(data, list(filter(self._is_year_alone, data[set_apart][:20])))]
        for before in np.flatnonzero(np.diff(data) > 1)[:_MOST_BREAKS]:
            between = [at for at in range(data[before] + 1, data[before + 1]) if self.roles[at] != Role.BLANK][:20]
            if (start := self._start_of_table(between, findings, scoring)) is not None:
                self.roles[start:][self.roles[start:] != Role.BLANK] = Role.OTHER_TABLE
                return True
        return False

    def _start_of_table(self, between: list[int], findings: Findings, scoring: bool) -> int | None:
        gap = next((at for at in between if self._after_gap(at)), None)
        if gap is None and len(between) < 2:
            return None
        names = next((at for at in between if self.roles[at] == Role.NAMES or self._are_names(at, gap)), None)
        titles = [at for at in between if (names is None or at < names) and self._is_title(at, gap)]
        is_new_page = re.search(r"(?i)\b(page|continued)\b", " ".join(map(self.label, titles)))
        if names is not None and self.roles[names] == Role.NAMES and (scoring or is_new_page or not titles):
            self.roles[titles] = Role.REMARK
        elif start := titles[0] if titles else gap and names:
            line, rest = self.grid.lines, int(np.count_nonzero(self.roles[start:] != Role.BLANK))
            where = f"on {self.grid.row_noun} {line[start]}, at {text.excerpt(self.label(start))}"
            if names is not None and (titles or scoring):
                sentence = f"Left out a second table {where}; to read it, choose {line[names]} as the header row."
                findings.note("other_table", sentence, severity="warning")
                return start
            if names is not None:
                way_out = f"keep one table in the file, or leave out the last {rest} rows"
                raise OverridableError(f"A second table seems to start {where}; {way_out}.", "footer_rows")
            if start == gap and not scoring and not findings.questions:
                answers = Answer.of("another table", footer_rows=rest), Answer.of("the same table", footer_rows=0)
                findings.ask(None, f"The rows break off {where}. Does another table start there?", *answers)
        return None

    def _is_year_alone(self, at: int) -> bool:
        """It is a title, though it stands where a value would."""
        return len(self.numeric) > 1 and bool(re.fullmatch(r"(19|20)\d\d,*", ",".join(self.cells(at))))

    def _are_names(self, at: int, gap: int | None) -> bool:
        cells, fields = self.cells(at), self.grid.fields
        words = {cells[column] for column in self.numeric if cell_type(cells[column]) == "word"}
        is_title = sum(map(bool, cells)) < 2 or (self.is_spaced and fields[at] != fields[at + 1])
        return len(words) >= (1 if gap is not None and at > gap else 2) and not is_title

    def _is_title(self, at: int, gap: int | None) -> bool:
        filled = list(filter(None, self.cells(at)))
        stands_out = (gap is not None and at >= gap) or " " in self.label(at) or self.cells(at)[self.numeric[0]]
        return bool(stands_out and (len(filled) == 1 or self.is_spaced) and cell_type(filled[0]))
