"""Finding the rows that add up others. A label such as "Total" proves nothing alone: the numbers must agree."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from mlr_core.base.strings import matches, spread
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.reading.grid import Role
from mlr_core.reading.rows import CALLED_TOTAL, FOOTER_ROWS, STARTS_TOTAL, BodyRows

_MEANS = "(?i)(mean|average|avg|mittelwert|moyenne|overall)[.:]?"
_SUMMARY = rf"{_MEANS}|(median|min(imum)?|max(imum)?|count|n|sd|std\.? ?dev\w*)[.:]?"
_MOST_LABEL_COLUMNS = 10
_MOST_COLUMNS_SUMMED = 100


class Totals:
    """Marks the rows of totals in one block after another, carrying the running sums between blocks."""

    def __init__(self) -> None:
        self._earlier: dict[int, Floats] = defaultdict(lambda: np.zeros((2, 3)))
        """By column, for the rows since the last total and for all: their sum, values, and values that are not zero."""
        self._marks: dict[int, Any] = {}
        """By column, the decimal mark that the blocks so far have shown."""
        self._has_subtotals = False

    def mark(self, rows: BodyRows, last: bool) -> Positions:
        """Give totals and summaries their role, and return the rows that are called a total and yet stay data."""
        self._rows = rows
        self._counted = rows.roles == Role.DATA
        self._columns = rows.numeric[:_MOST_COLUMNS_SUMMED]
        called, starting, sure, unlabelled = map(np.flatnonzero, self._candidates() & self._counted)
        summaries = self._summaries(called) if last else called[:0]
        self._counted[summaries] = False
        total_rows = {*sure}
        end = np.flatnonzero(self._counted)[-1:]
        # A firm called Total may add up by chance, but not most of the time. Where most do, the rest are totals too.
        for candidates, tolerance in ((called, 1e-3), (starting, 1e-3), (unlabelled, 1e-9)):
            if len(candidates) and (
                candidates is not unlabelled or (len(candidates) > 1 and self.are_large(candidates))
            ):
                tested = np.union1d(called, candidates)
                sums, means, filled = self._agreement(tested, tolerance)
                adds_up = (sums > 0) & (sums + means >= filled / 2)
                if adds_up.sum() > np.count_nonzero(filled) / 2 or (self._has_subtotals and candidates is called):
                    total_rows |= {*tested[(filled > 0) & (adds_up | np.isin(tested, called))]}
        self._has_subtotals |= len(total_rows) > 1
        if last and len(rows.with_role(Role.DATA)) > 2 and self._last_adds_up(end, called, starting, unlabelled):
            total_rows |= {*end}
        if len(summaries):
            is_beside_a_total = not total_rows.isdisjoint({*end, *range(summaries[0], len(rows.roles))})
            if is_beside_a_total or self._are_means(summaries):
                total_rows |= {*summaries}
        totals = np.array(sorted(total_rows), int)
        rows.roles[totals] = Role.TOTAL
        if not last:
            self._carry_sums(totals)
        return np.setdiff1d(called, totals)

    def _carry_sums(self, totals: Positions) -> None:
        """Keep each column's running sums for the next block."""
        for column in self._columns:
            runs = self._runs(self._readings(column)[0], totals)
            since_total, earlier_blocks = self._earlier[column]
            since_total = runs[-1] if len(totals) else runs[-1] + since_total
            self._earlier[column] = np.array([since_total, earlier_blocks + runs.sum(axis=0)])

    def _candidates(self) -> Flags:
        """Four masks of rows: called a total, starting like one, surely a total, and without a label."""
        called, starting, sure, unlabelled = np.zeros((4, len(self._rows.roles)), bool)
        worded = [at for at in range(len(self._rows.grid.names)) if at not in self._rows.plain]
        for at in worded[:_MOST_LABEL_COLUMNS]:
            cells = self._rows.grid.columns[at]
            among_numbers = at in self._rows.numeric
            where: Any = np.flatnonzero(np.asarray(self._rows.numbers[at].unread)) if among_numbers else slice(None)
            spellings, places = (cells.rows(where) if among_numbers else cells).spellings
            surely = f"{CALLED_TOTAL}|{STARTS_TOTAL}" if among_numbers else r"(?i)^((grand|sub)[ -]?total|totals$)"
            for marks, pattern in ((called, CALLED_TOTAL), (starting, STARTS_TOTAL), (sure, surely)):
                fits = matches(spellings, pattern)
                if fits.any():
                    marks[where] |= spread(fits, places, False)
            unlabelled[where] |= at == worded[0] and not among_numbers and places < 0
        called |= sure
        return np.array([called, starting & ~called, sure, unlabelled & ~called])

    def _last_adds_up(self, end: Positions, called: Positions, starting: Positions, unlabelled: Positions) -> bool:
        """Whether the last row of data, at `end`, is the sum of the rows above it."""
        if end[0] in called or end[0] in starting:
            is_level = self._rows.label(end[0]) in map(self._rows.label, called[:-1][:20])
            [sums], [means], [filled] = self._agreement(end, 5e-3)
            return bool(sums and not is_level and (end[0] in called or sums + means > filled / 2))
        if len(self._counted) > 1000 and not self.are_large(end):
            return False
        # Doses of 1, 2, 3 and 6 are no total, so a row of nothing but numbers needs more rows above it.
        has_words = len(self._rows.numeric) < len(self._rows.grid.filled_columns())
        [sums], _, [filled] = self._agreement(end, 1e-9, terms=3 if has_words else 5)
        return bool(sums > filled / 2 and sums >= (1 if end[0] in unlabelled else 2))

    def _summaries(self, called: Positions) -> Positions:
        """The last rows that are called Mean, SD and so on, unless they are levels like any other."""
        data = self._rows.with_role(Role.DATA)
        labels = dict[int, str]()
        for at in data[:1:-1][:FOOTER_ROWS]:
            if at not in called and not re.fullmatch(_SUMMARY, self._rows.label(at)):
                break
            labels[at] = self._rows.label(at)
        above = (
            {cell for row in self._rows.grid.text_rows(slice(min(*labels, 200))) for cell in row} if labels else set()
        )
        summaries = sorted(at for at, label in labels.items() if at not in called and label not in above)
        if summaries and labels[summaries[0]] == "N":  # N is north, unless it follows another summary
            summaries = summaries[1:]
        return np.array(summaries, int)

    def _are_means(self, summaries: Positions) -> bool:
        """Whether the rows that are labelled Mean, SD and so on really summarise the data."""
        _, means, filled = self._agreement(summaries, 5e-3)
        is_mean = np.array([bool(re.fullmatch(_MEANS, self._rows.label(at))) for at in summaries])
        is_misplaced = self._rows.tally(summaries)[1].any()
        return bool(len(summaries) > 2 or is_misplaced or (is_mean & (means > filled / 2)).any())

    def _readings(self, column: int) -> list[Floats]:
        """A column's values: two arrays while cells such as 1.234 leave the decimal mark open, and otherwise one."""
        numbers = self._rows.numbers[column]
        mark = numbers.mark or self._marks.get(column)
        self._marks[column] = mark
        if mark:
            return [numbers.by_mark.get(mark, numbers.values)]
        return list(numbers.by_mark.values()) or [numbers.values]

    def are_large(self, rows: Positions, than: Any = np.mean) -> bool:
        """Whether the rows clearly exceed the statistic `than` of the other rows in at least half of the columns.

        Only the first thousand rows are looked at, so this is a cheap test before adding up.
        """
        others = np.setdiff1d(np.flatnonzero(self._counted[:1000]), rows)
        sizes = [np.nan_to_num(np.abs(self._readings(at)[0][np.append(rows, others)])) for at in self._columns]
        larger = (size[: len(rows)].mean() > 1.5 * than(size[len(rows) :]) for size in sizes if len(others))
        return bool(sum(larger) >= len(sizes) / 2)

    def _runs(self, values: Floats, rows: Positions) -> Floats:
        """For each run of data between the given rows: its sum, its count of values, and its count of nonzero ones."""
        counted = self._counted & np.isfinite(values)
        counted[rows] = False
        data = np.where(counted, values, 0.0)
        return np.array(
            [np.add.reduceat(quantity, [0, *rows], dtype=float) for quantity in (data, counted, data != 0)]
        ).T

    def _agreement(self, rows: Positions, tolerance: float, terms: int = 2) -> Positions:
        """Three counts of columns for each row: where it is a sum of other rows, their mean instead, and not zero.

        A sum needs at least `terms` nonzero values, and `tolerance` is relative.
        """
        counts = np.zeros((3, len(rows)), int)
        for column in self._columns:
            is_sum, is_mean = np.zeros((2, len(rows)), bool)
            for values in self._readings(column):
                runs = self._runs(values, rows)
                since_total, earlier_blocks = self._earlier[column]
                claimed = values[rows]
                so_far = np.cumsum(runs, axis=0) + earlier_blocks
                runs[0] += since_total
                # A total may add up the run above it, the run below it, all rows so far, or all rows.
                spans = np.array(np.broadcast_arrays(runs[:-1], runs[1:], so_far[:-1], so_far[-1]))
                total, count, nonzero = np.moveaxis(spans, 2, 0)
                is_sum |= ((np.abs(total - claimed) < tolerance * np.abs(claimed)) & (nonzero >= terms)).any(axis=0)
                rounded = np.array([np.round(total / count, places) for places in (0, 1, 2, 12)])
                is_mean |= ((np.abs(rounded - claimed) < tolerance * np.abs(claimed)) & (count > 1)).any(axis=(0, 1))
            counts += [is_sum, is_mean & ~is_sum, np.abs(claimed) > 0]
        return counts
