"""The calculator's arithmetic. Each formula is stored with its result, for viewers that do not recalculate."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from mlr_core.exports.tables import write_cell
from mlr_core.model import Model
from mlr_core.preparing import Coding, Column, Encoder
from mlr_core.preparing.encoding import labels_for, level_codes
from mlr_core.preparing.values import Floats, Labels
from mlr_core.transforms.dates import EXCEL_DAYS_MOVED

_FIRST_TRUE_SERIAL = 61
_FIRST_WEIGHT = 3


def moved_date(cell: str) -> str:
    """From a date, or from text such as 1850-06-30."""
    from_text = f"DATEVALUE((LEFT({cell},4)+2000)&MID({cell},5,6))"
    return f"IF(ISNUMBER({cell}),IF({cell}>={_FIRST_TRUE_SERIAL},{cell}+{EXCEL_DAYS_MOVED},NA()),{from_text})"


class Workings:
    """Fills the Workings and Levels sheets downwards. Methods return references to what they wrote."""

    def __init__(self, book: Any, model: Model, case: pd.DataFrame, inputs: Mapping[str, str]) -> None:
        """`inputs` gives each column's cell on the calculator, and `case` what stands there."""
        self.model, self.case = model, case
        self.sheet, self.lists = book.add_worksheet("Workings"), book.add_worksheet("Levels")
        self.bold = book.add_format({"bold": True})
        self.sheet.set_column(0, 0, 44)
        self.sheet.set_column(1, 3, 18)
        self.lists.set_column(0, 1, 30)
        self.lists.write_row(0, 0, ["Input", "Level", "Code"], self.bold)
        self.row, self.list_row = 0, 1
        self.choices: dict[str, str] = {}
        self.heading("Inputs, coded", "Value or level")
        self.variables = {each.variable: self._variable(each, inputs) for each in model.own_design.codings}

    def heading(self, *titles: str) -> None:
        self.row += bool(self.row)
        self.sheet.write_row(self.row, 0, titles, self.bold)
        self.row += 1

    def line(self, name: str, formula: str | None, value: float, *, array: bool = False) -> str:
        """A named value. Without a formula it is a constant."""
        write_cell(self.sheet, self.row, 0, name)
        if formula is None:
            write_cell(self.sheet, self.row, 1, float(value))
        else:
            self.sheet.write_formula(self.row, 1, f"{{={formula}}}" if array else f"={formula}", None, _stored(value))
        self.row += 1
        return f"Workings!$B${self.row}"

    def products(self, title: str, columns: Sequence[Column], shift: Floats, weights: Floats) -> list[str]:
        """The columns, less `shift`, times each column of `weights`: a cell for each sum."""
        self.heading(title, "Value less shift", "Shift", "Weights")
        values, first = Encoder(self.model.design, self.case, columns).matrix(shift=shift)[0], self.row
        for column, value, offset, row in zip(columns, values, shift.tolist(), weights, strict=True):
            write_cell(self.sheet, self.row, 2, offset)
            for place in np.flatnonzero(row).tolist():
                write_cell(self.sheet, self.row, _FIRST_WEIGHT + place, float(row[place]))
            self.line(column.name, f"{self._product(column)}-$C${self.row + 1}", value)
        self.sheet.write_string(self.row, 0, "Sum of value × weight", self.bold)
        coded, sums = xl_range_abs(first, 1, self.row - 1, 1), []
        for place, total in enumerate(values @ weights, _FIRST_WEIGHT):
            formula = f"=SUMPRODUCT({coded},{xl_range_abs(first, place, self.row - 1, place)})"
            self.sheet.write_formula(self.row, place, formula, None, _stored(total))
            sums.append(xl_rowcol_to_cell(self.row, place, True, True))
        self.row += 1
        return sums

    def length(self, title: str, name: str, columns: Sequence[Column], shift: Floats, weights: Floats) -> str:
        """The sum of the squares of `products`."""
        sums = self.products(title, columns, shift, weights)
        value = np.sum((Encoder(self.model.design, self.case, columns).matrix(shift=shift) @ weights) ** 2)
        return self.line(name, f"SUMSQ({sums[0]}:{sums[-1]})", float(value))

    def broken_lines(self, title: str, across: str, knots: Floats, **heights: Floats) -> list["BrokenLine"]:
        """A table with a column for the knots and one for each line through them."""
        self.heading(title, across, *heights)
        ranges = []
        for place, values in enumerate([knots, *heights.values()], 1):
            self.sheet.write_column(self.row, place, values.tolist())
            ranges.append(xl_range_abs(self.row, place, self.row + len(knots) - 1, place))
        self.row += len(knots)
        return [
            BrokenLine(self, name, knots, values, ranges[0], cells)
            for (name, values), cells in zip(heights.items(), ranges[1:], strict=True)
        ]

    def _product(self, column: Column) -> str:
        factors = []
        for variable, level in column.parts:
            cell = self.variables[variable.base].removeprefix("Workings!")
            if level is not None:
                factors.append(f"({cell}={self.model.design.coding_of[variable].levels.index(level) + 1})")
            else:
                factors.append(cell if variable.power == 1 else f"{cell}^{variable.power}")
        return "*".join(factors) or "1"

    def _variable(self, coding: Coding, inputs: Mapping[str, str]) -> str:
        """A number, or the position of a level from 1. What the model cannot use is an error, which spreads."""
        variable = coding.variable
        cell, source = inputs[variable.column], self.model.design.input_of[variable.column]
        if coding.levels:
            value = level_codes(coding, labels_for(variable, self.case, None))[0] + 1
        else:
            value = Encoder(self.model.design, self.case, [Column("", ((variable, None),))]).matrix()[0, 0]
        if source.kind == "category":
            formula = self._lookup(coding, source.choices, cell)
        else:
            formula = moved_date(cell) if source.kind == "date" else f"IF(ISNUMBER({cell}),{cell},NA())"
        return self.line(variable.name, self._transformed(coding, formula), value, array=source.kind == "category")

    def _transformed(self, coding: Coding, formula: str) -> str:
        function = coding.variable.function
        formula = function.excel.format(x=formula)
        if function.levels:
            return f"CHOOSE({formula},{','.join(str(code or 'NA()') for code in _codes(coding, function.levels))})"
        return f"({formula}-({coding.centre!r}))/{coding.scale!r}" if function.learns else formula

    def _lookup(self, coding: Coding, choices: Sequence[str], cell: str) -> str:
        """Exactly, else regardless of case and padding. A plain MATCH would take * and ? for wildcards."""
        first = self.list_row
        for choice, code in zip(choices, _codes(coding, choices), strict=True):
            for place, content in enumerate((coding.variable.column, choice, code)):
                write_cell(self.lists, self.list_row, place, content)
            self.list_row += 1
        names, codes = (f"Levels!{xl_range_abs(first, place, self.list_row - 1, place)}" for place in (1, 2))
        self.choices[coding.variable.column] = names
        alike = f"EXACT(LOWER(TRIM({names})),LOWER(TRIM({cell})))"
        loosely = f"IF(SUM(--{alike})=1,MATCH(TRUE,{alike},0),NA())"
        return f'IF({cell}="",NA(),INDEX({codes},IFERROR(MATCH(TRUE,EXACT({names},{cell}),0),{loosely})))'

    def cells_of(self, column: str) -> list[str]:
        return [cell for variable, cell in self.variables.items() if variable.column == column]


class BrokenLine(NamedTuple):
    workings: Workings
    name: str
    knots: Floats
    heights: Floats
    knot_cells: str
    height_cells: str

    def at(self, name: str, cell: str, value: float) -> str:
        """As `np.interp`: straight between the knots, and flat beyond them."""
        work, xs, ys, last = self.workings, self.knot_cells, self.height_cells, len(self.knots)
        if last == 1:
            return work.line(name, None, self.heights[0])
        x = f"MEDIAN(MIN({xs}),{cell},MAX({xs}))"
        before = min(max(int(np.searchsorted(self.knots, value, "right")), 1), last - 1)
        at = work.line("Between this knot and the next", f"MIN(MATCH({x},{xs},1),{last - 1})", before)
        slope = f"(INDEX({ys},{at}+1)-INDEX({ys},{at}))/(INDEX({xs},{at}+1)-INDEX({xs},{at}))"
        formula = f"INDEX({ys},{at})+{slope}*({x}-INDEX({xs},{at}))"
        return work.line(name, formula, float(np.interp(value, self.knots, self.heights)))


def _codes(coding: Coding, levels: Sequence[str]) -> list[int]:
    """From 1; 0 for a level that the model has not seen."""
    return list((level_codes(coding, Labels(np.arange(len(levels)), levels)) + 1).tolist())


def _stored(value: float) -> float | str:
    return float(value) if np.isfinite(value) else "#N/A"
