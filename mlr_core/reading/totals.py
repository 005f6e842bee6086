"""Rows that add up others. A name alone proves nothing: the numbers must agree."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from mlr_core.base.strings import matches, spread
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.reading.grid import Role
from mlr_core.reading.rows import CALLED_TOTAL, FOOTER_ROWS, STARTS_TOTAL, Rows

_MEANS = "(?i)(mean|average|avg|mittelwert|moyenne|overall)[.:]?"
_SUMMARY = rf"{_MEANS}|(median|min(imum)?|max(imum)?|count|n|sd|std\.? ?dev\w*)[.:]?"
_LABEL_COLUMNS, _JUDGED_COLUMNS = 10, 100


class Totals:
    """Marks them in one block after another."""

    def __init__(self) -> None:
        self._earlier: dict[int, Floats] = defaultdict(lambda: np.zeros((2, 3)))
        """By column, for the rows since the last total and for all: their sum, values, and values that are not zero."""
        self._marks: dict[int, Any] = {}
        self._has_subtotals = False

    def mark(self, rows: Rows, last: bool) -> Positions:
        """Returns the rows that are called a total and yet stay."""
        self._rows, self._counted, self._columns = rows, rows.roles == Role.DATA, rows.numeric[:_JUDGED_COLUMNS]
        called, starting, sure, unlabelled = map(np.flatnonzero, self._candidates() & self._counted)
        self._counted[summaries := self._summaries(called) if last else called[:0]] = False
        found, end = {*sure}, np.flatnonzero(self._counted)[-1:]
        # A firm called Total may add up by chance, but not most of the time. Where most do, the rest are totals too.
        for others, tolerance in ((called, 1e-3), (starting, 1e-3), (unlabelled, 1e-9)):
            if len(others) and (others is not unlabelled or (len(others) > 1 and self.are_large(others))):
                sums, means, filled = self._agreement(among := np.union1d(called, others), tolerance)
                adds_up = (sums > 0) & (sums + means >= filled / 2)
                if adds_up.sum() > np.count_nonzero(filled) / 2 or (self._has_subtotals and others is called):
                    found |= {*among[(filled > 0) & (adds_up | np.isin(among, called))]}
        self._has_subtotals |= len(found) > 1
        if last and len(rows.at(Role.DATA)) > 2 and self._last_adds_up(end, called, starting, unlabelled):
            found |= {*end}
        if len(summaries) and (found & {*end, *range(summaries[0], len(rows.roles))} or self._are_means(summaries)):
            found |= {*summaries}
        rows.roles[totals := np.array(sorted(found), int)] = Role.TOTAL
        for column in () if last else self._columns:
            runs, (since, before) = self._runs(self._readings(column)[0], totals), self._earlier[column]
            self._earlier[column] = np.array([runs[-1] if found else runs[-1] + since, before + runs.sum(axis=0)])
        return np.setdiff1d(called, totals)

    def _candidates(self) -> Flags:
        """Rows that are called a total, that start so, that can be nothing else, and that lack a label."""
        called, starting, sure, unlabelled = found = np.zeros((4, len(self._rows.roles)), bool)
        worded = [at for at in range(len(self._rows.grid.names)) if at not in self._rows.plain]
        for at in worded[:_LABEL_COLUMNS]:
            cells, among_numbers = self._rows.grid.columns[at], at in self._rows.numeric
            where: Any = np.flatnonzero(np.asarray(self._rows.numbers[at].unread)) if among_numbers else slice(None)
            spellings, places = (cells.rows(where) if among_numbers else cells).spellings
            surely = f"{CALLED_TOTAL}|{STARTS_TOTAL}" if among_numbers else r"(?i)^((grand|sub)[ -]?total|totals$)"
            for marks, pattern in ((called, CALLED_TOTAL), (starting, STARTS_TOTAL), (sure, surely)):
                if (fits := matches(spellings, pattern)).any():
                    marks[where] |= spread(fits, places, False)
            unlabelled[where] |= at == worded[0] and not among_numbers and places < 0
        called |= sure
        found[1::2] &= ~called
        return found

    def _last_adds_up(self, end: Positions, called: Positions, starting: Positions, unlabelled: Positions) -> bool:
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
        data, labels = self._rows.at(Role.DATA), dict[int, str]()
        for at in data[:1:-1][:FOOTER_ROWS]:
            if at not in called and not re.fullmatch(_SUMMARY, self._rows.label(at)):
                break
            labels[at] = self._rows.label(at)
        above = {cell for row in self._rows.grid.lists(slice(min(*labels, 200))) for cell in row} if labels else set()
        found = sorted(at for at, label in labels.items() if at not in called and label not in above)
        return np.array(found[1:] if found and labels[found[0]] == "N" else found, int)  # north, unless it follows

    def _are_means(self, summaries: Positions) -> bool:
        _, means, filled = self._agreement(summaries, 5e-3)
        is_mean = np.array([bool(re.fullmatch(_MEANS, self._rows.label(at))) for at in summaries])
        is_misplaced = self._rows.tally(summaries)[1].any()
        return bool(len(summaries) > 2 or is_misplaced or (is_mean & (means > filled / 2)).any())

    def _readings(self, column: int) -> list[Floats]:
        """Both, while 1.234 leaves the decimal mark open."""
        found = self._rows.numbers[column]
        self._marks[column] = mark = found.mark or self._marks.get(column)
        return [found.by_mark.get(mark, found.values)] if mark else list(found.by_mark.values()) or [found.values]

    def are_large(self, rows: Positions, than: Any = np.mean) -> bool:
        """Whether the rows exceed the first others in most columns: a cheap look before adding up."""
        others = np.setdiff1d(np.flatnonzero(self._counted[:1000]), rows)
        sizes = [np.nan_to_num(np.abs(self._readings(at)[0][np.append(rows, others)])) for at in self._columns]
        larger = (size[: len(rows)].mean() > 1.5 * than(size[len(rows) :]) for size in sizes if len(others))
        return bool(sum(larger) >= len(sizes) / 2)

    def _runs(self, values: Floats, rows: Positions) -> Floats:
        """Before the first of the rows and after each: the sum, the values, and the values that are not zero."""
        counted = self._counted & np.isfinite(values)
        counted[rows] = False
        data = np.where(counted, values, 0.0)
        return np.array([np.add.reduceat(each, [0, *rows], dtype=float) for each in (data, counted, data != 0)]).T

    def _agreement(self, rows: Positions, tolerance: float, terms: int = 2) -> Positions:
        """For each row, the columns in which it is a sum of rows beside it, is their mean instead, and is not zero."""
        counts = np.zeros((3, len(rows)), int)
        for column in self._columns:
            is_sum, is_mean = np.zeros((2, len(rows)), bool)
            for values in self._readings(column):
                runs, (since, before), own = self._runs(values, rows), self._earlier[column], values[rows]
                so_far = np.cumsum(runs, axis=0) + before
                runs[0] += since
                spans = np.array(np.broadcast_arrays(runs[:-1], runs[1:], so_far[:-1], so_far[-1]))
                total, count, nonzero = np.moveaxis(spans, 2, 0)
                is_sum |= ((np.abs(total - own) < tolerance * np.abs(own)) & (nonzero >= terms)).any(axis=0)
                rounded = np.array([np.round(total / count, places) for places in (0, 1, 2, 12)])
                is_mean |= ((np.abs(rounded - own) < tolerance * np.abs(own)) & (count > 1)).any(axis=(0, 1))
            counts += [is_sum, is_mean & ~is_sum, np.abs(own) > 0]
        return counts
