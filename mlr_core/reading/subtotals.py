"""Rows among the data that add up others, as a spreadsheet's subtotals do."""

import numpy as np
import pyarrow.compute as pc

from mlr_core.reading.findings import Floats, Mask, Positions
from mlr_core.reading.grid import Grid, Raw, mask, trimmed
from mlr_core.reading.header import measured_columns
from mlr_core.reading.numerals import as_numbers

TOTAL = (
    r"(?i)^(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|итого|合计|合計)(?:$|[ :(])"
)
ANY_TOTAL = rf"{TOTAL}|\b(?:sub-?)?total$"
"""Also after a group's name: "North Total"."""
_FIRST_ROWS = 2_000
_LABEL_COLUMNS = 10
_TOLERANCE = 1e-3


def subtotals(grid: Grid) -> Positions:
    """The rows that are called a total, if most are the sum of rows beside them. A lone last one is the footer's."""
    first = grid.rows(slice(_FIRST_ROWS))
    labels = [at for at, raw in enumerate(first.columns[:_LABEL_COLUMNS]) if len(_called_total(raw))]
    rows = np.unique(np.concatenate([np.arange(0), *(_called_total(grid.columns[at]) for at in labels)]))
    if not len(rows) or rows[0] == len(grid) - 1:
        return rows[:0]
    measured = measured_columns(first.rows(slice(30)).lists())
    columns = [readings(grid.columns[at]) for at, kind in measured.items() if kind == "number"]
    filled, matched = np.zeros((2, len(rows)), dtype=int)
    for ways in columns:
        filled += np.abs(ways[0][rows]) > 0
        matched += np.any([_add_up(values, rows) for values in ways], axis=0)
    # A firm called Total may match by chance, but not most of the time. Where most do, the rest span other rows.
    sums = np.count_nonzero(matched >= np.maximum(filled / 2, 1))
    return rows[filled > 0] if sums > np.count_nonzero(filled) / 2 else rows[:0]


def _called_total(raw: Raw) -> Positions:
    if raw.cells is None:
        return np.arange(0)
    return np.flatnonzero(mask(pc.match_substring_regex(trimmed(raw.cells), ANY_TOTAL)))


def _add_up(values: Floats, rows: Positions) -> Mask:
    """Whether each of the rows is the sum of two or more values: those since the one before, up to the next, or all."""
    data = np.nan_to_num(values)
    data[rows] = 0
    with np.errstate(all="ignore"):
        close = np.abs(_sums_beside(data, rows) - values[rows]) < _TOLERANCE * np.abs(values[rows])
    return np.asarray((close & (_sums_beside(np.abs(np.sign(data)), rows) >= 2)).any(axis=0))


def _sums_beside(data: Floats, rows: Positions) -> Floats:
    runs = np.add.reduceat(data, [0, *rows])
    return np.array([runs[:-1], runs[1:], np.full(len(rows), runs.sum())])


def readings(raw: Raw) -> list[Floats]:
    """The column as numbers; both ways where 1.234 leaves the decimal mark open."""
    found = as_numbers(raw, forced=True)
    assert found is not None
    return [each.values for each in found.by_mark.values()] if found.by_mark else [found.values]
