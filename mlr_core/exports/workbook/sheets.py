"""The Workings and Levels sheets, filled downwards. Each formula is stored with its result."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs

from mlr_core.base.values import Floats
from mlr_core.exports.tables import write_cell


class Sheets:
    """Fills the Workings and Levels sheets downwards. Each method returns the address of what it wrote."""

    def __init__(self, book: Any) -> None:
        self.sheet = book.add_worksheet("Workings")
        self.lists = book.add_worksheet("Levels")
        self.bold = book.add_format({"bold": True})
        self.sheet.set_column(0, 0, 44)
        self.sheet.set_column(1, 3, 18)
        self.lists.set_column(0, 1, 30)
        self.lists.write_row(0, 0, ["Table", "Level or key", "Entry"], self.bold)
        self.row = 0
        self.list_row = 1

    def heading(self, *titles: str) -> None:
        if self.row:
            self.row += 1  # a blank row above each heading
        for place, title in enumerate(titles):
            write_cell(self.sheet, self.row, place, title, self.bold)
        self.row += 1

    def line(self, name: str, formula: str | None, value: float | str, *, array: bool = False) -> str:
        """Write a name and a formula with its stored value. Without a formula, the value is a constant."""
        write_cell(self.sheet, self.row, 0, name)
        if formula is None:
            write_cell(self.sheet, self.row, 1, float(value))
        else:
            self.sheet.write_formula(self.row, 1, f"{{={formula}}}" if array else f"={formula}", None, stored(value))
        self.row += 1
        return f"Workings!$B${self.row}"

    def table(self, title: str, **columns: Floats) -> list[str]:
        """Write equally long columns of constants under a heading, and return the range of each."""
        self.heading(title, *columns)
        ranges = []
        rows = len(next(iter(columns.values())))
        for place, values in enumerate(columns.values(), 1):
            self.sheet.write_column(self.row, place, values.tolist())
            ranges.append(xl_range_abs(self.row, place, self.row + rows - 1, place))
        self.row += rows
        return ranges

    def interpolated(self, name: str, knots: Floats, heights: Floats, cell: str, value: float) -> str:
        """Write the linear interpolation at a cell whose stored value is `value`, flat beyond the knots as `np.interp`
        is.
        """
        if len(knots) == 1:
            return self.line(name, None, heights[0])
        xs, ys = self.table(name, Knot=knots, Height=heights)
        x = f"MEDIAN(MIN({xs}),{cell},MAX({xs}))"
        last = len(knots) - 1
        before = min(max(int(np.searchsorted(knots, value, "right")), 1), last)
        at = self.line("Between this knot and the next", f"MIN(MATCH({x},{xs},1),{last})", before)
        slope = f"(INDEX({ys},{at}+1)-INDEX({ys},{at}))/(INDEX({xs},{at}+1)-INDEX({xs},{at}))"
        formula = f"INDEX({ys},{at})+{slope}*({x}-INDEX({xs},{at}))"
        return self.line(f"{name}, here", formula, float(np.interp(value, knots, heights)))

    def listed(self, title: str, pairs: Sequence[tuple[str | float, float]]) -> tuple[str, str]:
        """Write pairs of a key and its entry to the Levels sheet, and return the range of each."""
        first = self.list_row
        for pair in pairs:
            for place, content in enumerate((title, *pair)):
                write_cell(self.lists, self.list_row, place, content)
            self.list_row += 1
        keys, entries = (f"Levels!{xl_range_abs(first, place, self.list_row - 1, place)}" for place in (1, 2))
        return keys, entries


def stored(value: float | str) -> float | str:
    """A value as XlsxWriter stores it with a formula: #N/A if it is not finite."""
    if isinstance(value, str):
        return value
    return float(value) if np.isfinite(value) else "#N/A"
