"""The calculator's arithmetic: the model's equation, and the weighted sums of its columns that intervals need."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from mlr_core import progress
from mlr_core.base.values import Floats
from mlr_core.data.preparing import DesignColumn, Input
from mlr_core.exports.equation import Equation
from mlr_core.exports.tables import write_numbers
from mlr_core.exports.workbook.cells import EquationCells, in_one_formula
from mlr_core.exports.workbook.sheets import Sheets, stored
from mlr_core.model.fitting.column_space import ColumnSpace

_FIRST_WEIGHT_COLUMN = 3
_MAX_CELLS_IN_A_SUM = 100
"""A formula holds at most 8,192 characters."""


class ModelFormulas(Sheets):
    """Writes a model's equation, and sums over its columns, to the Workings sheet."""

    def __init__(self, book: Any, equation: Equation, inputs: Mapping[str, tuple[str, Input]]) -> None:
        """Write the coded inputs. `inputs` has each column's cell on the calculator, with the input that it holds."""
        super().__init__(book)
        self.equation = equation
        self.cells = EquationCells(self, inputs)
        self._design = equation.model.own_design
        self._leverages: list[tuple[ColumnSpace, str]] = []
        self.heading("Inputs, coded", "Value or level")
        codings = self._design.codings
        self.variables = {coding.variable: self.cells.cell(equation.variable(coding)) for coding in codings}
        """The cell of each variable: a number, or the position of its level from 1."""

    def in_own_units(self, fitted: str) -> str:
        """The formula that takes one on the fitted scale back to the target's own units."""
        any_number = self.equation.tree.read("number", self.equation.model.target.column)
        return in_one_formula(self.equation.in_own_units(any_number), fitted)

    def products(self, title: str, columns: Sequence[DesignColumn], shift: Floats, weights: Floats) -> dict[str, float]:
        """Write the sums of the columns, less `shift`, weighted by each column of `weights`.

        Returns the address of each sum's cell with its value.
        """
        nodes = [self.equation.column(column) for column in columns]
        if not all(map(self.cells.is_written, nodes)):
            self.heading("Columns of the model", "Value")
        cells = [self.cells.cell(node, column.name) for node, column in zip(nodes, columns, strict=True)]
        values = np.array([self.cells.value(node) for node in nodes]) - shift
        self.heading(title, "Value less shift", "Shift", "Weights")
        first = self.row
        for at, column in enumerate(progress.each(columns, "Writing the formulas")):
            write_numbers(self.sheet, self.row, _FIRST_WEIGHT_COLUMN - 1, np.append(shift[at], weights[at]))
            self.line(column.name, f"{cells[at]}-$C${self.row + 1}", values[at])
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
        """The cell with the case's leverage. That takes a square of cells, so it is written once for each space."""
        for known, cell in self._leverages:
            if known.columns == space.columns and np.allclose(known.whitener, space.whitener, rtol=1e-9, atol=0):
                return cell
        cell = self.length("Leverage", space.columns, space.shift, space.whitener)
        self._leverages.append((space, cell))
        return cell

    def unusable(self, column: str) -> str | None:
        """The test that an input cannot be used; None if no term reads it."""
        design = self._design
        direct = [cell for variable, cell in self.variables.items() if variable.column == column]
        if direct:
            return self._any_error(direct)
        if column not in design.input_of:
            return None
        readers = design.read_by(column)
        through = [cell for variable, cell in self.variables.items() if variable.column in readers]
        return f"AND({self._any_error(through)},{self.is_blank(column)})"

    def is_blank(self, column: str) -> str:
        """The test that an input's cell holds no value."""
        raw = self.equation.columns.raw(column)
        value = raw.given if raw.kind in ("number", "date") else raw.levels_given.present
        return f"ISERROR({self.cells.cell(value)})"

    def _any_error(self, cells: Sequence[str]) -> str:
        """A formula that tests whether any of the cells holds an error."""
        if len(cells) > _MAX_CELLS_IN_A_SUM:
            groups = (cells[at : at + _MAX_CELLS_IN_A_SUM] for at in range(0, len(cells), _MAX_CELLS_IN_A_SUM))
            cells = [self.line("An error if one of these is", f"0*({'+'.join(group)})", 0) for group in groups]
        return f"ISERROR({'+'.join(cells)})"
