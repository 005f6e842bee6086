"""The calculator's arithmetic: from the input cells to the model's columns, and weighted sums of those."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from mlr_core import progress
from mlr_core.base.values import BLANK_LEVEL, LEVEL_DIGITS, MIN_LEVEL_DECIMALS, Floats, Labels
from mlr_core.choices.recipe import Variable
from mlr_core.choices.transforms import spline
from mlr_core.choices.transforms.dates import EXCEL_1970
from mlr_core.data.preparing import Coding, DesignColumn, Input
from mlr_core.data.preparing.encoding import coded_values, level_codes
from mlr_core.exports.tables import write_numbers
from mlr_core.exports.workbook.expressions import ExpressionCells
from mlr_core.exports.workbook.sheets import Sheets, moved_date, stored
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.questions.cases import Cases

_FIRST_WEIGHT = 3
_MAX_CELLS_IN_A_SUM = 100
"""A formula holds at most 8,192 characters."""
# As `values.label_of`: the level with every digit of the value, or else the one that the value rounds to.
_LEVEL_DECIMALS = f"MAX({LEVEL_DIGITS - 1}-INT(LOG10(MAX(ABS({{value}}),1E-290))),{MIN_LEVEL_DECIMALS})"
_NEAREST_LEVEL = f"IFERROR(MATCH({{value}},{{keys}},0),MATCH(ROUND({{value}},{_LEVEL_DECIMALS}),{{keys}},0))"


class ModelFormulas(Sheets):
    def __init__(self, book: Any, case: Cases, inputs: Mapping[str, str]) -> None:
        """`inputs` gives each column's cell on the calculator, and `case` what stands there."""
        super().__init__(book)
        self.model = model = case.fit
        self.case, self._inputs = case, dict(inputs)
        self.unseen: dict[str, str] = {}
        """In a bounded model, the test that a category has a level that the data lacks."""
        self._leverages: dict[tuple[DesignColumn, ...], str] = {}
        if model.design.bounds:
            self.heading("Inputs, held to the data", "Value")
            self._inputs |= {each.column: self._held(each) for each in model.own_design.inputs if each.kind != "date"}
        self.expressions = ExpressionCells(self, case, self._inputs)
        self.choices: dict[str, str] = {}
        """For each category among the inputs, the range that lists its levels."""
        self.heading("Inputs, coded", "Value or level")
        self.variables = {each.variable: self._variable(each) for each in model.own_design.codings}
        for each in model.own_design.inputs:
            if each.choices and each.column not in self.choices:
                self.choices[each.column] = self.lookup(each.column, each.choices, [0] * len(each.choices), "")[1]
        for coding in model.own_design.codings:
            self.variables |= self._spline(coding) if coding.knots else {}

    def _held(self, source: Input) -> str:
        """As `Design.held`. A blank stays an empty text, which the model cannot use."""
        cell = self._inputs[source.column]
        if source.choices:
            found, names = self.lookup(source.column, source.choices, range(1, len(source.choices) + 1), cell)
            typical = source.choices.index(str(source.typical)) + 1
            place = self.line(f"{source.column}: its level", found, typical, array=True)
            self.unseen[source.column] = f"ISERROR({place})"
            formula = f'IF({cell}="","",INDEX({names},IFERROR({place},{typical})))'
        else:
            formula = f'IF(ISNUMBER({cell}),MEDIAN({source.low!r},{cell},{source.high!r}),"")'
        return self.line(source.column, formula, source.typical)

    def products(self, title: str, columns: Sequence[DesignColumn], shift: Floats, weights: Floats) -> dict[str, float]:
        """The columns, less `shift`, times each column of `weights`: a cell for each sum, with its value."""
        self.heading(title, "Value less shift", "Shift", "Weights")
        values, first = self.case.encoder(columns).matrix(shift=shift)[0], self.row
        for at, column in enumerate(progress.each(columns, "Writing the formulas")):
            write_numbers(self.sheet, self.row, _FIRST_WEIGHT - 1, np.append(shift[at], weights[at]))
            self.line(column.name, f"{self._product(column)}-$C${self.row + 1}", values[at])
        self.sheet.write_string(self.row, 0, "Sum of value × weight", self.bold)
        coded, sums = xl_range_abs(first, 1, self.row - 1, 1), {}
        for place, total in enumerate(values @ weights, _FIRST_WEIGHT):
            formula = f"=SUMPRODUCT({coded},{xl_range_abs(first, place, self.row - 1, place)})"
            self.sheet.write_formula(self.row, place, formula, None, stored(total))
            sums[xl_rowcol_to_cell(self.row, place, True, True)] = total
        self.row += 1
        return sums

    def length(self, name: str, columns: Sequence[DesignColumn], shift: Floats, weights: Floats) -> str:
        """The sum of the squares of `products`."""
        cells, values = zip(*self.products(name, columns, shift, weights).items(), strict=True)
        return self.line(name, f"SUMSQ({cells[0]}:{cells[-1]})", float(np.square(values).sum()))

    def leverage(self, space: ColumnSpace) -> str:
        """The cell with the case's leverage. That takes a square of cells, so it is written once for these columns."""
        if (columns := space.columns) not in self._leverages:
            self._leverages[columns] = self.length("Leverage", columns, space.shift, space.whitener)
        return self._leverages[columns]

    def _product(self, column: DesignColumn) -> str:
        factors = []
        for variable, level in column.parts:
            cell = self.variables[variable if variable.basis else variable.base].removeprefix("Workings!")
            if level is not None:
                factors.append(f"({cell}={self.model.design.coding_of[variable].levels.index(level) + 1})")
            else:
                factors.append(cell if variable.power == 1 else f"{cell}^{variable.power}")
        return "*".join(factors) or "1"

    def _variable(self, coding: Coding) -> str:
        """A number, or the position of a level from 1. What the model cannot use is an error, which spreads."""
        variable, source = coding.variable, self.model.design.input_of[coding.variable.column]
        if source in self.model.design.derived:
            formula = self._computed(coding, source.kind, source.choices)
        elif source.kind == "category":
            codes, cell = _codes(coding, source.choices), self._inputs[source.column]
            formula, self.choices[source.column] = self.lookup(source.column, source.choices, codes, cell)
        else:
            cell = self._inputs[source.column]
            formula = moved_date(cell) if source.kind == "date" else f"IF(ISNUMBER({cell}),{cell},NA())"
        formula = self._transformed(coding, formula)
        return self.line(variable.straight.name, formula, self._value(coding), array=source.kind == "category")

    def _value(self, coding: Coding) -> float:
        """What the cell of a variable holds for the starting case: a number, or the position of a level from 1."""
        value = float(coded_values(self.model.design, coding, self.case)[0])
        return value + 1 if coding.levels else value

    def _computed(self, coding: Coding, kind: str, levels: Sequence[str]) -> str:
        name, expressions = coding.variable.column, self.expressions
        if kind != "category":
            return f"({expressions.column(name)}+{EXCEL_1970})" if kind == "date" else expressions.column(name)
        value = expressions.column(name)
        if isinstance(self.case.column(name), Labels):
            keys, place = (
                {level: float(expressions.texts.get(level, -1)) for level in levels},
                "MATCH({value},{keys},0)",
            )
        else:
            keys, place = {level: float(level) for level in levels if level != BLANK_LEVEL}, _NEAREST_LEVEL
        numbers, codes = np.array(list(keys.values())), np.array(_codes(coding, list(keys)))
        key_cells, code_cells = self.table(f"The levels of {name}", Level=numbers, Code=codes)
        return f"INDEX({code_cells},{place.format(value=value, keys=key_cells)})"

    def _transformed(self, coding: Coding, formula: str) -> str:
        function = coding.variable.function
        formula = function.excel.format(x=formula)
        if function.levels:
            return f"CHOOSE({formula},{','.join(str(code or 'NA()') for code in _codes(coding, function.levels))})"
        return f"({formula}-({coding.centre!r}))/{coding.scale!r}" if function.learns else formula

    def _spline(self, coding: Coding) -> dict[Variable, str]:
        """A cell for each of its columns, from the polynomial of the piece that the value is in."""
        x, value = self.variables[coding.variable], self._value(coding)
        starts, polynomials = spline.pieces(coding.knots)
        [froms] = self.table(f"The pieces of {coding.variable.name}", Start=starts)
        at = int(np.searchsorted(starts[1:], value, side="right"))
        piece = self.line("Piece", f"IF({x}<INDEX({froms},1),1,MATCH({x},{froms},1))", at + 1)
        gap = self.line("Distance into it", f"{x}-INDEX({froms},{piece})", value - starts[at])
        cells = {}
        for place, height in enumerate(spline.basis(np.array([value]), coding.knots)[:, 0]):
            column = coding.variable.but(basis=place + 1)
            powers = dict(zip(("Constant", "Linear", "Square", "Cube"), polynomials[:, :, place], strict=True))
            a, b, c, d = (f"INDEX({each},{piece})" for each in self.table(column.name, **powers))
            cells[column] = self.line(column.name, f"{a}+{gap}*({b}+{gap}*({c}+{gap}*{d}))", height)
        return cells

    def unusable(self, column: str) -> str | None:
        """The test that an input cannot be used; None if no term reads it."""
        design = self.model.own_design
        if direct := [cell for variable, cell in self.variables.items() if variable.column == column]:
            return self._any_error(direct)
        if column not in design.input_of:
            return None
        readers = design.read_by(column)
        through = [cell for variable, cell in self.variables.items() if variable.column in readers]
        return f"AND({self._any_error(through)},ISERROR({self.expressions.column(column)}))"

    def _any_error(self, cells: Sequence[str]) -> str:
        if len(cells) > _MAX_CELLS_IN_A_SUM:
            groups = (cells[at : at + _MAX_CELLS_IN_A_SUM] for at in range(0, len(cells), _MAX_CELLS_IN_A_SUM))
            cells = [self.line("An error if one of these is", f"0*({'+'.join(group)})", 0) for group in groups]
        return f"ISERROR({'+'.join(cells)})"


def _codes(coding: Coding, levels: Sequence[str]) -> list[int]:
    """From 1; 0 for a level that the model has not seen."""
    return list((level_codes(coding, Labels(np.arange(len(levels)), levels)) + 1).tolist())
