"""Where the table ends: totals and remarks under the data."""

import re
from dataclasses import dataclass, field

import numpy as np

from mlr_core import text
from mlr_core.reading.findings import Findings, Floats, Guess, OverridableError, excerpt
from mlr_core.reading.grid import Grid
from mlr_core.reading.header import CellType, cell_type, measured_columns
from mlr_core.reading.subtotals import ANY_TOTAL, TOTAL, readings, subtotals
from mlr_core.recipe import Reading

FOOTER_ROWS = 60
_MEANS = "mean|average|avg|mittelwert|moyenne|overall"
_MEAN = re.compile(rf"(?i)({_MEANS})[.:]?")
_SUMMARY = re.compile(rf"(?i)({_MEANS}|median|min(imum)?|max(imum)?|count|n|sd|std\.? ?dev\w*)[.:]?")
_REMARK = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|copyright|generated|exported|printed|downloaded|last updated|data from)\b"
    r"|[*†©]|# |```|end of |\(?\d+ rows?\b"
)


@dataclass
class Earlier:
    """The sums of the blocks before the last, which a totals row covers too."""

    sums: dict[int, float] = field(default_factory=dict)
    counts: dict[int, int] = field(default_factory=dict)

    def add(self, column: int, values: Floats) -> None:
        self.sums[column] = self.sums.get(column, 0) + float(np.nansum(values))
        self.counts[column] = self.counts.get(column, 0) + int(np.count_nonzero(~np.isnan(values)))


def data_rows(
    grid: Grid, reading: Reading, findings: Findings, earlier: Earlier | None = None, last: bool = True
) -> Grid:
    """Without blank rows, subtotals, repeats of the header and, at the end of the file, the footer."""
    whole, blank = grid, grid.blank_rows()
    grid = grid.without(blank)
    if last and len(grid):
        after_gap = set(np.unique(blank - np.arange(len(blank)))[-FOOTER_ROWS:].tolist()) - {0, len(grid)}
        grid = _without_totals(grid, after_gap, reading, findings, earlier or Earlier())
    if reading.keep_blank_rows and len(blank):
        filled = np.delete(np.arange(len(whole)), blank)[: len(grid)]
        if len(filled) < 4 or (np.diff(filled) != 2).any():
            grid = whole.rows(slice(filled.max(initial=-1) + 1)) if last else whole
    if grid.faults:
        raise grid.faults[min(grid.faults)]
    if len(grid.names) > 1 and any(cell_type(name) == "word" for name in grid.names):
        repeats = grid.rows_of(grid.names)
        if len(repeats):
            findings.notes.append(f"Left out {text.count(len(repeats), 'repeat')} of the column names among the rows.")
            grid = grid.without(repeats)
    return grid


def _without_totals(grid: Grid, after_gap: set[int], reading: Reading, findings: Findings, earlier: Earlier) -> Grid:
    size = _footer(grid, after_gap, reading, findings, earlier)
    grid = grid.rows(slice(len(grid) - size))
    if not earlier.counts and not reading.keep_blank_rows:
        grid = _without_subtotals(grid, reading, findings)
    label = "" if size or reading.footer_rows is not None else _label(grid.rows(slice(-1, None)).lists()[0])
    if doubtful := bool(re.match(TOTAL, label)):
        findings.notes.append(
            f"The last row is called {excerpt(label)} but is not the sum of the others, so it was kept as data."
        )
    findings.guesses.append(Guess("Footer rows left out", str(size or "none"), "footer_rows", size, doubtful=doubtful))
    return grid


def _footer(grid: Grid, after_gap: set[int], reading: Reading, findings: Findings, earlier: Earlier) -> int:
    size = reading.footer_rows
    if size is None:
        tail = _Tail(grid, after_gap, earlier)
        size = tail.size()
        tail.refuse_second_table(len(grid) - size)
    elif size >= len(grid) and not earlier.counts:
        raise OverridableError(
            f"Leaving out {text.count(size, 'footer row')} leaves no rows; leave out fewer (--footer-rows).",
            "footer_rows",
        )
    if size:
        _note_left_out(grid.rows(slice(-size, None)), "totals or remarks under the table", findings)
    return size


def _without_subtotals(grid: Grid, reading: Reading, findings: Findings) -> Grid:
    if not len(rows := subtotals(grid)):
        return grid
    options = {reading.footer_rows or None: "left out", 0: "data"}
    findings.choose("Subtotal rows", "footer_rows", reading.footer_rows, options)
    if reading.footer_rows == 0:
        return grid
    _note_left_out(grid.rows(rows), "subtotals", findings)
    return grid.without(rows)


def _note_left_out(rows: Grid, what: str, findings: Findings) -> None:
    labels = dict.fromkeys(excerpt(_label(row)) for row in rows.rows(slice(FOOTER_ROWS)).lists())
    findings.notes.append(f"Left out {text.count(len(rows), 'row')} of {what}: {text.listing(labels, most=4)}.")


def _label(row: list[str]) -> str:
    words = [cell for cell in row if cell_type(cell) == "word"]
    return next((word for word in words if re.search(ANY_TOTAL, word)), next(iter(words or filter(None, row)), ""))


class _Tail:
    """The last rows of a table, judged against those above them."""

    def __init__(self, grid: Grid, after_gap: set[int], earlier: Earlier) -> None:
        self.grid, self.after_gap, self.earlier = grid, after_gap, earlier
        start = max(1, len(grid) - FOOTER_ROWS)
        self.rows = dict(enumerate(grid.rows(slice(start, None)).lists(), start))
        self.head = grid.rows(slice(min(30, max(1, len(grid) * 2 // 3)))).lists()
        self.measured: dict[int, CellType] = measured_columns(self.head)
        self.numeric = [at for at, kind in self.measured.items() if kind == "number"]
        self.used = [at for at in range(len(grid.columns)) if any(row[at] for row in self.head)]
        self._values: dict[int, list[Floats]] = {}

    def size(self) -> int:
        """The footer starts at the first row that is surely not data and has no data under it."""
        start = len(self.grid)
        for at in reversed(self.rows):
            if self._is_remark(at) or self._is_total(at):
                start = at
            elif not self._may_be_footer(at):
                break
        return len(self.grid) - start

    def refuse_second_table(self, end: int) -> None:
        """Other names after a blank row: what follows would be read under the wrong ones."""
        for gap in sorted(self.after_gap):
            for row in self.grid.rows(slice(gap, min(gap + 2, end - 1))).lists():
                words = {row[column] for column in self.numeric if cell_type(row[column]) == "word"}
                if len(words) > 1 and gap > 1 and not self._values_in(row) and row != self.grid.names:
                    raise OverridableError(
                        f"A second table seems to start after row {gap}, at {excerpt(_label(row))}; keep one table in "
                        f"the file, or leave out the last {len(self.grid) - gap} rows (--footer-rows).",
                        "footer_rows",
                    )

    def _values_in(self, row: list[str]) -> int:
        return sum(cell_type(row[at]) == kind for at, kind in self.measured.items())

    def _may_be_footer(self, at: int) -> bool:
        row = self.rows[at]
        filled = sum(map(bool, row))
        labelled = _SUMMARY.fullmatch(_label(row)) or re.match(TOTAL, _label(row))
        return bool(labelled) or (filled <= 2 and filled < len(self.used) and cell_type(row[self.used[0]]) == "word")

    def _is_remark(self, at: int) -> bool:
        row = self.rows[at]
        filled = [cell for cell in row if cell]
        if not filled or cell_type(filled[0]) != "word" or not self.measured:
            return filled == ["```"]
        first = row.index(filled[0])
        if any(above[first] == filled[0] for above in self.head[:at]):
            return False
        values, sparse = self._values_in(row), len(filled) <= len(self.used) / 2
        if _REMARK.match(" ".join(filled)) and (not values or (len(filled) <= 2 and sparse)):
            return True
        if at in self.after_gap and len(self.after_gap) < 5:
            return (not values and (sparse or first in self.measured)) or (len(filled) == 2 and len(self.used) > 4)
        longest = max(len(above[first].split()) for above in self.head[:at])
        is_sentence = len(" ".join(filled).split()) > max(3, longest + 2)
        out_of_place = len(filled) == 1 and len(self.used) > 1 and first == self.used[0] and first in self.measured
        return not values and (out_of_place or (is_sentence and (sparse or at in self.grid.faults)))

    def _is_total(self, at: int) -> bool:
        row, label = self.rows[at], _label(self.rows[at])
        if not any(cell_type(row[column]) == "number" for column in self.numeric) or at in self.grid.faults:
            return False
        columns = [column for column in self.numeric if cell_type(row[column]) == "number"]
        is_total = bool(re.match(TOTAL, label))
        if not is_total and not _SUMMARY.fullmatch(label):
            return self._adds_up_unlabelled(at, columns)
        where = row.index(label)
        if any(above[where] == label for above in self.head[:at]):
            return False  # a level like any other
        if where in self.measured or re.match(r"(?i)grand|totals", label):
            return True
        if is_total:
            return any(self._equals(column, at, "sum", 0.005) for column in columns) or self._lacks_labels(row)
        means = sum(self._equals(column, at, "mean", 0.005) for column in columns)
        return bool(_MEAN.fullmatch(label)) and means > len(columns) / 2

    def _lacks_labels(self, row: list[str]) -> bool:
        """A column of words that is always filled above is blank here."""
        words = [column for column in self.used if column not in self.numeric]
        return any(not row[column] and all(above[column] for above in self.head) for column in words)

    def _adds_up_unlabelled(self, at: int, columns: list[int]) -> bool:
        """Exact sums, in enough columns that chance is ruled out."""
        needed = 1 if self._lacks_labels(self.rows[at]) or at in self.after_gap else 2
        # Doses of 1, 2, 3 and 6 are no total, so a row with a number in every cell needs more rows above it.
        terms = 3 if needed == 1 or len(columns) < len(self.used) else 5
        if at < 3 or (len(self.grid) > 10_000 and not self._towers(at, columns)):
            return False
        exact = sum(self._equals(column, at, "sum", 1e-9, terms) for column in columns)
        return exact >= max(needed, len(columns) / 2)

    def _towers(self, at: int, columns: list[int]) -> bool:
        """A cheap look before a long table is added up: some value dwarfs the first of its column."""
        ends = self.grid.rows(np.array([*range(50), at]))
        sizes = (np.abs(readings(ends.columns[column])[0]) for column in columns)
        return sum(size[-1] > 20 * np.fmax.reduce(size[:-1]) for size in sizes) >= len(columns) / 2

    def _equals(self, column: int, at: int, statistic: str, tolerance: float, terms: int = 2) -> bool:
        if column not in self._values:
            self._values[column] = readings(self.grid.columns[column])
        for values in self._values[column]:
            value, above, earlier_count = float(values[at]), values[:at], self.earlier.counts.get(column, 0)
            if value == 0 or np.count_nonzero(np.abs(above) > 0) + earlier_count < terms:
                continue
            with np.errstate(all="ignore"):
                total = float(np.nansum(above)) + self.earlier.sums.get(column, 0)
            count = int(np.count_nonzero(~np.isnan(above))) + earlier_count
            allowed = tolerance * abs(value)
            if statistic == "mean":  # which is written rounded
                decimals = re.search(r"[.,](\d+)\D*$", self.rows[at][column])
                allowed = max(allowed, 0.5 / 10 ** min(len(decimals[1]), 20) if decimals else 0)
            if abs(value - (total if statistic == "sum" else total / count)) <= allowed:
                return True
        return False
