"""Rows that add up others. A name alone proves nothing: the numbers must agree."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from mlr_core.reading.arrays import Floats, Mask, Positions, matches, spread
from mlr_core.reading.grid import Grid
from mlr_core.reading.header import cell_type

FOOTER_ROWS = 60
_TOTAL = r"(?:(?:grand|sub)[ -]?)?(?:total[es]?|totaal|sum(?:me|a)?|somme|gesamt\w*|итого|[合小][计計])"
_CALLED_TOTAL = rf"(?i)^{_TOTAL}(?:$|[:(]| \(| for | -)|\b(?:sub-?)?total:?$"
"""Alone, or after a group's name: "North Total"."""
_STARTS_TOTAL = rf"(?i)^{_TOTAL} "
"""As "Total North" does, and "Total Wine"."""
_SURELY_TOTAL = r"(?i)(grand|sub)[ -]?total|totals"
_MEANS = "mean|average|avg|mittelwert|moyenne|overall"
_SUMMARY = re.compile(rf"(?i)({_MEANS}|median|min(imum)?|max(imum)?|count|n|sd|std\.? ?dev\w*)[.:]?")
_LABEL_COLUMNS = 10
_NONE = np.arange(0)


class Found(NamedTuple):
    rows: Positions = _NONE
    called_total: Positions = _NONE
    doubtful: int | None = None
    """A last row that is called a total and looks like one, but does not add up."""


def label_of(cells: list[str]) -> str:
    words = [cell for cell in cells if cell_type(cell) == "word"]
    named = (word for word in words if re.search(f"{_CALLED_TOTAL}|{_STARTS_TOTAL[4:]}", word))
    return next(named, next(iter(words or filter(None, cells)), ""))


class Totals:
    """Finds them in one block after another."""

    def __init__(self) -> None:
        self._earlier: dict[int, Floats] = defaultdict(lambda: np.zeros((2, 3)))
        """By column, for the rows since the last total and for all: their sum, values, and values that are not zero."""
        self._marks: dict[int, Any] = {}
        self._has_subtotals = False

    def find(self, grid: Grid, numeric: list[int], is_data: Mask, last: bool) -> Found:
        self._grid, self._numeric, self._is_data = grid, numeric, is_data.copy()
        if not numeric or not is_data.any():
            return Found()
        called, starting, misplaced, unlabelled = self._candidates()
        summaries = self._summaries(called) if last else _NONE
        self._is_data[summaries] = False
        totals = self._among(called, starting, unlabelled)
        totals = np.union1d(
            totals, [at for at in called if at in misplaced or re.match(_SURELY_TOTAL, self._label(at))][-FOOTER_ROWS:]
        ).astype(np.intp)
        end, doubtful = int(np.flatnonzero(self._is_data).max(initial=0)), None
        if last and end > 1 and end not in totals:
            is_level = end in called and self._label(end) in map(self._label, np.setdiff1d(called, totals)[:-1][:20])
            if not is_level and self._last_adds_up(
                end, called=end in called, starting=end in starting, unlabelled=end in unlabelled
            ):
                totals = np.append(totals, end)
            elif end in called and self._towers(np.array([end]), np.nanmax):
                doubtful = end
        if len(summaries) and (end in totals or self._are_summaries(summaries, totals)):
            totals = np.union1d(totals, summaries)
        if not last:
            self._carry(totals)
        return Found(totals, called, doubtful)

    def _label(self, at: int) -> str:
        return label_of(self._grid.lists(slice(at, at + 1))[0])

    def _candidates(self) -> tuple[Positions, Positions, Positions, Positions]:
        """Rows called a total, starting so, called so where a number belongs, and lacking a label."""
        called, starting, misplaced, unlabelled = np.zeros((4, len(self._grid)), bool)
        worded = [
            (at, cells)
            for at, cells in enumerate(self._grid.columns[: len(self._grid.names)])
            if cells.numbers is None or cells.numbers.unread is not None
        ]
        for at, cells in worded[:_LABEL_COLUMNS]:
            if cells.numbers is not None and cells.numbers.unread is not None and at in self._numeric:
                rows = np.flatnonzero(cells.numbers.unread)
                spellings, places = cells.rows(rows).spellings
                misplaced[rows] |= spread(matches(spellings, f"{_CALLED_TOTAL}|{_STARTS_TOTAL[4:]}"), places, False)
                continue
            spellings, places = cells.spellings
            for found, pattern in ((called, _CALLED_TOTAL), (starting, _STARTS_TOTAL)):
                if (fits := matches(spellings, pattern)).any():
                    found |= spread(fits, places, False)
            if at == worded[0][0]:
                unlabelled = places < 0
        called |= misplaced
        a, b, c, d = (
            np.flatnonzero(rows & self._is_data)
            for rows in (called, starting & ~called, misplaced, unlabelled & ~called)
        )
        return a, b, c, d

    def _among(self, called: Positions, starting: Positions, unlabelled: Positions) -> Positions:
        """A firm called Total may add up by chance, but not most of the time. Where most do, the rest do too."""
        found = _NONE
        for others in (_NONE, starting, unlabelled):
            rows = np.union1d(called, others)
            if others is unlabelled and (len(others) < 2 or not self._towers(others, np.nanmean)):
                continue
            if not len(rows) or (others is starting and not len(others)):
                continue
            sums, means, filled = self._agreement(rows, 1e-9 if others is unlabelled else 1e-3)
            adds_up = (sums > 0) & (sums + means >= filled / 2)
            if adds_up.sum() > np.count_nonzero(filled) / 2 or (self._has_subtotals and others is _NONE):
                is_named = np.isin(rows, called) | self._names_a_group(rows, others is starting)
                found = np.union1d(found, rows[(filled > 0) & (adds_up | is_named)])
        self._has_subtotals |= len(found) > 1
        return found

    def _names_a_group(self, rows: Positions, may: bool) -> Mask | bool:
        """Whether each row is called "Total North" next to a row called "North"."""
        if not may:
            return False
        beside = self._grid.lists(np.clip(np.concatenate([rows - 1, rows + 1]), 0, len(self._grid) - 1))
        groups = [label_of(cells).partition(" ")[2] for cells in self._grid.lists(rows)]
        return np.array(
            [bool(group) and group in beside[at] + beside[at + len(rows)] for at, group in enumerate(groups)]
        )

    def _last_adds_up(self, end: int, called: bool, starting: bool, unlabelled: bool) -> bool:
        rows = np.array([end])
        if called or starting:
            [sums], [means], [filled] = self._agreement(rows, 5e-3 if called else 1e-3)
            return bool(sums > 0 and (called or sums + means > filled / 2))
        if len(self._grid) > 1000 and not self._towers(rows, np.nanmean):
            return False
        # Doses of 1, 2, 3 and 6 are no total, so a row of nothing but numbers needs more rows above it.
        has_words = len(self._numeric) < len(self._grid.filled_columns())
        [sums], _, [filled] = self._agreement(rows, 1e-9, terms=3 if has_words else 5)
        return bool(sums > filled / 2 and sums >= (1 if unlabelled else 2))

    def _summaries(self, called: Positions) -> Positions:
        """The last rows that are called Mean, SD and so on, if no row above is."""
        rows = np.flatnonzero(self._is_data)
        tail: list[int] = []
        for at in rows[:1:-1][:FOOTER_ROWS]:
            if at not in called and not _SUMMARY.fullmatch(self._label(at)):
                break
            tail.insert(0, at)
        above = (
            {cell for cells in self._grid.lists(rows[: len(rows) - len(tail)][:200]) for cell in cells}
            if tail
            else set()
        )
        if tail and self._label(tail[0]).lower() == "n":  # a point of the compass, unless it follows another
            tail.pop(0)
        return np.array([at for at in tail if at not in called and self._label(at) not in above], np.intp)

    def _are_summaries(self, rows: Positions, totals: Positions) -> bool:
        _, means, filled = self._agreement(rows, 5e-3)
        is_mean = np.array([bool(re.match(f"(?i){_MEANS}", self._label(at))) for at in rows])
        [first] = self._grid.lists(rows[:1])
        is_misplaced = any(_SUMMARY.fullmatch(first[at]) for at in self._numeric)
        return is_misplaced or len(rows) > 2 or bool((is_mean & (means > filled / 2)).any() or (totals > rows[0]).any())

    def _readings(self, column: int) -> list[Floats]:
        found = self._grid.columns[column].numbers
        assert found is not None
        self._marks[column] = mark = found.mark or self._marks.get(column)
        return [found.by_mark[mark]] if mark and found.by_mark else list(found.by_mark.values()) or [found.values]

    def _towers(self, rows: Positions, statistic: Any) -> bool:
        """Whether the rows are larger than the first others in most columns: a cheap look before adding up."""
        others = np.setdiff1d(np.flatnonzero(self._is_data[:1000]), rows)
        sizes = [np.nan_to_num(np.abs(self._readings(column)[0][np.append(rows, others)])) for column in self._numeric]
        larger = (
            sum(size[: len(rows)].mean() > 1.5 * statistic(size[len(rows) :]) for size in sizes) if len(others) else 0
        )
        return bool(larger >= len(sizes) / 2)

    def _runs(self, values: Floats, rows: Positions) -> Floats:
        """Before the first of the rows and after each: the sum, the values, and the values that are not zero."""
        counted = self._is_data & np.isfinite(values)
        counted[rows] = False
        data = np.where(counted, values, 0.0)
        return np.array([np.add.reduceat(each, [0, *rows], dtype=float) for each in (data, counted, data != 0)]).T

    def _agreement(self, rows: Positions, tolerance: float, terms: int = 2) -> tuple[Positions, Positions, Positions]:
        """For each row, the columns in which it is a sum of rows beside it, is their mean instead, and is not zero."""
        sums, means, filled = np.zeros((3, len(rows)), np.intp)
        for column in self._numeric:
            is_sum, is_mean = np.zeros((2, len(rows)), bool)
            for values in self._readings(column):
                with np.errstate(all="ignore"):
                    runs, (since, before), own = self._runs(values, rows), self._earlier[column], values[rows]
                    so_far = np.cumsum(runs, axis=0) + before
                    runs[0] += since
                    spans = np.array([runs[:-1], runs[1:], so_far[:-1], np.broadcast_to(so_far[-1], runs[1:].shape)])
                    total, count, nonzero = np.moveaxis(spans, 2, 0)
                    is_sum |= ((np.abs(total - own) < tolerance * np.abs(own)) & (nonzero >= terms)).any(axis=0)
                    rounded = np.array([total / count, *(np.round(total / count, places) for places in range(3))])
                    is_mean |= ((np.abs(rounded - own) < tolerance * np.abs(own)) & (count > 1)).any(axis=(0, 1))
            sums, means, filled = sums + is_sum, means + (is_mean & ~is_sum), filled + (np.abs(own) > 0)
        return sums, means, filled

    def _carry(self, totals: Positions) -> None:
        for column in self._numeric:
            with np.errstate(all="ignore"):
                runs, (since, before) = self._runs(self._readings(column)[0], totals), self._earlier[column]
                self._earlier[column] = np.array(
                    [runs[-1] if len(totals) else runs[-1] + since, before + runs.sum(axis=0)]
                )
