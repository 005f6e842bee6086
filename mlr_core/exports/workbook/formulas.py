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

_FIRST_WEIGHT_COLUMN = 3
_MAX_CELLS_IN_A_SUM = 100
"""A formula holds at most 8,192 characters."""
# As `values.label_of`: the level with every digit of the value, or else the one that the value rounds to.
_LEVEL_DECIMALS = f"MAX({LEVEL_DIGITS - 1}-INT(LOG10(MAX(ABS({{value}}),1E-290))),{MIN_LEVEL_DECIMALS})"
_NEAREST_LEVEL = f"IFERROR(MATCH({{value}},{{keys}},0),MATCH(ROUND({{value}},{_LEVEL_DECIMALS}),{{keys}},0))"


class ModelFormulas(Sheets):
    """Writes the formulas that code a model's inputs, and sums over its columns, to the Workings sheet."""

    def __init__(self, book: Any, case: Cases, inputs: Mapping[str, str]) -> None:
        """Write the coded inputs. `inputs` has each column's cell on the calculator, and `case` its starting value."""
        super().__init__(book)
        model = case.fit
        self.model = model
        self.case = case
        self._inputs = dict(inputs)
        self.unseen: dict[str, str] = {}
        """In a bounded model, the test that a category has a level that the data lacks."""
        self._leverages: dict[tuple[DesignColumn, ...], str] = {}
        if model.design.bounds:
            self.heading("Inputs, held to the data", "Value")
            for source in model.own_design.inputs:
                if source.choices or source.column in model.own_design.holds:
                    self._inputs[source.column] = self._write_bounded_input(source)
        self.expressions = ExpressionCells(self, case, self._inputs)
        self.choices: dict[str, str] = {}
        """For each category among the inputs, the range that lists its levels."""
        self.heading("Inputs, coded", "Value or level")
        self.variables = {coding.variable: self._variable(coding) for coding in model.own_design.codings}
        """The cell of each variable."""
        for source in model.own_design.inputs:
            if source.choices and source.column not in self.choices:
                no_codes = [0] * len(source.choices)
                _, self.choices[source.column] = self.lookup(source.column, source.choices, no_codes, "")
        for coding in model.own_design.codings:
            if coding.knots:
                self.variables |= self._spline(coding)

    def _write_bounded_input(self, source: Input) -> str:
        """Write a cell that holds an input as `Cases` does for a bounded model, and return its address.

        A blank stays an empty text, which the model cannot use.
        """
        cell = self._inputs[source.column]
        if source.choices:
            position_formula, names = self.lookup(
                source.column, source.choices, range(1, len(source.choices) + 1), cell
            )
            typical = source.choices.index(str(source.typical)) + 1
            place = self.line(f"{source.column}: its level", position_formula, typical, array=True)
            self.unseen[source.column] = f"ISERROR({place})"
            formula = f'IF({cell}="","",INDEX({names},IFERROR({place},{typical})))'
        else:
            low, high, log_edge = self.model.own_design.holds[source.column]
            held = f"MEDIAN({low!r},{cell},{high!r})" if log_edge is None else f"IF({cell}>{log_edge!r},{cell},{low!r})"
            formula = f'IF(ISNUMBER({cell}),{held},"")'
        return self.line(source.column, formula, source.typical)

    def products(self, title: str, columns: Sequence[DesignColumn], shift: Floats, weights: Floats) -> dict[str, float]:
        """Write the sums of the columns, less `shift`, weighted by each column of `weights`.

        Returns the address of each sum's cell with its value.
        """
        self.heading(title, "Value less shift", "Shift", "Weights")
        values = self.case.encoder(columns).matrix(shift=shift)[0]
        first = self.row
        for at, column in enumerate(progress.each(columns, "Writing the formulas")):
            write_numbers(self.sheet, self.row, _FIRST_WEIGHT_COLUMN - 1, np.append(shift[at], weights[at]))
            self.line(column.name, f"{self._product(column)}-$C${self.row + 1}", values[at])
        self.sheet.write_string(self.row, 0, "Sum of value × weight", self.bold)
        coded = xl_range_abs(first, 1, self.row - 1, 1)
        sums = {}
        for place, total in enumerate(values @ weights, _FIRST_WEIGHT_COLUMN):
            formula = f"=SUMPRODUCT({coded},{xl_range_abs(first, place, self.row - 1, place)})"
            self.sheet.write_formula(self.row, place, formula, None, stored(total))
            sums[xl_rowcol_to_cell(self.row, place, True, True)] = total
        self.row += 1
        return sums

    def length(self, name: str, columns: Sequence[DesignColumn], shift: Floats, weights: Floats) -> str:
        """Write the sum of the squares of the `products`, and return its address."""
        cells, values = zip(*self.products(name, columns, shift, weights).items(), strict=True)
        return self.line(name, f"SUMSQ({cells[0]}:{cells[-1]})", float(np.square(values).sum()))

    def leverage(self, space: ColumnSpace) -> str:
        """The cell with the case's leverage. That takes a square of cells, so it is written once for these columns."""
        columns = space.columns
        if columns not in self._leverages:
            self._leverages[columns] = self.length("Leverage", columns, space.shift, space.whitener)
        return self._leverages[columns]

    def _product(self, column: DesignColumn) -> str:
        """The formula for one column of the design matrix."""
        factors = []
        for variable, level in column.parts:
            cell = self.variables[variable if variable.basis else variable.base].removeprefix("Workings!")
            if level is not None:
                factors.append(f"({cell}={self.model.design.coding_of[variable].levels.index(level) + 1})")
            else:
                factors.append(cell if variable.power == 1 else f"{cell}^{variable.power}")
        return "*".join(factors) or "1"

    def _variable(self, coding: Coding) -> str:
        """Write a variable's cell, with a number or the position of a level from 1, and return its address.

        A value that the model cannot use gives an error, which spreads to the prediction.
        """
        variable = coding.variable
        source = self.model.design.input_of[coding.variable.column]
        if source in self.model.design.derived:
            formula = self._computed(coding, source.kind, source.choices)
        elif source.kind == "category":
            codes = _codes(coding, source.choices)
            cell = self._inputs[source.column]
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
        """The formula for a computed column's value or, if it is a category, for the position of its level."""
        name = coding.variable.column
        expressions = self.expressions
        if kind != "category":
            return f"({expressions.column(name)}+{EXCEL_1970})" if kind == "date" else expressions.column(name)
        value = expressions.column(name)
        if isinstance(self.case.column(name), Labels):
            keys = {level: float(expressions.texts.get(level, -1)) for level in levels}
            place = "MATCH({value},{keys},0)"
        else:
            keys = {level: float(level) for level in levels if level != BLANK_LEVEL}
            place = _NEAREST_LEVEL
        numbers = np.array(list(keys.values()))
        codes = np.array(_codes(coding, list(keys)))
        key_cells, code_cells = self.table(f"The levels of {name}", Level=numbers, Code=codes)
        return f"INDEX({code_cells},{place.format(value=value, keys=key_cells)})"

    def _transformed(self, coding: Coding, formula: str) -> str:
        """The formula with the variable's transform applied, and its centre and scale if it has them."""
        function = coding.variable.function
        formula = function.excel.format(x=formula)
        if function.levels:
            return f"CHOOSE({formula},{','.join(str(code or 'NA()') for code in _codes(coding, function.levels))})"
        return f"({formula}-({coding.centre!r}))/{coding.scale!r}" if function.learns else formula

    def _spline(self, coding: Coding) -> dict[Variable, str]:
        """Write a cell for each of a spline's columns, from the polynomial of the piece that the value is in."""
        x = self.variables[coding.variable]
        value = self._value(coding)
        starts, polynomials = spline.pieces(coding.knots)
        [start_cells] = self.table(f"The pieces of {coding.variable.name}", Start=starts)
        at = int(np.searchsorted(starts[1:], value, side="right"))
        piece = self.line("Piece", f"IF({x}<INDEX({start_cells},1),1,MATCH({x},{start_cells},1))", at + 1)
        gap = self.line("Distance into it", f"{x}-INDEX({start_cells},{piece})", value - starts[at])
        cells = {}
        for place, height in enumerate(spline.basis(np.array([value]), coding.knots)[:, 0]):
            column = coding.variable.but(basis=place + 1)
            powers = dict(zip(("Constant", "Linear", "Square", "Cube"), polynomials[:, :, place], strict=True))
            a, b, c, d = (f"INDEX({cell_range},{piece})" for cell_range in self.table(column.name, **powers))
            cells[column] = self.line(column.name, f"{a}+{gap}*({b}+{gap}*({c}+{gap}*{d}))", height)
        return cells

    def unusable(self, column: str) -> str | None:
        """The test that an input cannot be used; None if no term reads it."""
        design = self.model.own_design
        direct = [cell for variable, cell in self.variables.items() if variable.column == column]
        if direct:
            return self._any_error(direct)
        if column not in design.input_of:
            return None
        readers = design.read_by(column)
        through = [cell for variable, cell in self.variables.items() if variable.column in readers]
        return f"AND({self._any_error(through)},ISERROR({self.expressions.column(column)}))"

    def _any_error(self, cells: Sequence[str]) -> str:
        """A formula that tests whether any of the cells holds an error."""
        if len(cells) > _MAX_CELLS_IN_A_SUM:
            groups = (cells[at : at + _MAX_CELLS_IN_A_SUM] for at in range(0, len(cells), _MAX_CELLS_IN_A_SUM))
            cells = [self.line("An error if one of these is", f"0*({'+'.join(group)})", 0) for group in groups]
        return f"ISERROR({'+'.join(cells)})"


def _codes(coding: Coding, levels: Sequence[str]) -> list[int]:
    """The position of each level in the coding, from 1; 0 for a level that the model has not seen."""
    return list((level_codes(coding, Labels(np.arange(len(levels)), levels)) + 1).tolist())
