"""Computed columns and the filter as cells, one for each operation. Texts are numbered, and a blank is an error."""

from collections.abc import Mapping, Sequence

import numpy as np

from mlr_core.base.values import Labels
from mlr_core.choices.expressions import Call, Name, Node, Number, Text, evaluate, written
from mlr_core.choices.expressions.functions import excel_to_millisecond, function_of
from mlr_core.choices.expressions.tree import walk
from mlr_core.choices.transforms.dates import EXCEL_1970
from mlr_core.data.preparing.computing import in_order_of_computing
from mlr_core.exports.workbook.sheets import Sheets, moved_date
from mlr_core.questions.cases import Cases


class ExpressionCells:
    """Writes expressions to the Workings sheet, with a cell for each operation."""

    def __init__(self, sheets: Sheets, case: Cases, inputs: Mapping[str, str]) -> None:
        """Take each raw column's cell on the calculator from `inputs`, and its starting value from `case`."""
        design = case.fit.own_design
        self._sheets = sheets
        self._design = design
        self._case = case
        self._inputs = inputs
        self._trees = {definition.name: definition.filled_tree for definition in design.definitions}
        self.columns: dict[str, str] = {}
        trees = [*self._trees.values(), *filter(None, [design.condition])]
        typed = (node.value for tree in trees for node in walk(tree) if isinstance(node, Text))
        levels = (level for source in design.inputs for level in source.choices)
        self.texts = {name: code for code, name in enumerate(dict.fromkeys([*typed, *levels]), 1)}
        """The number that stands for each text in the formulas."""

    def column(self, name: str) -> str:
        """The cell that holds a column's value. Its ingredients are written first, however long their chain is."""
        if name not in self.columns:
            for definition in in_order_of_computing(name, self._design.definition_of, self.columns):
                formula = self.cell(self._trees[definition.name])
                self.columns[definition.name] = self._sheets.line(
                    definition.name, formula, self._value(Name(definition.name))
                )
            if name not in self._trees:
                self.columns[name] = self._sheets.line(name, self._raw(name), self._value(Name(name)), array=True)
        return self.columns[name]

    def cell(self, node: Node) -> str:
        """A constant, or the address of the cell that holds an expression's value, which is written first."""
        match node:
            case Number(value):
                return f"({value!r})"
            case Text(value):
                return str(self.texts[value])
            case Name(name):
                return self.column(name)
            case _:
                return self._sheets.line(written(node)[:200], self._call(node), self._value(node))

    def _call(self, node: Call) -> str:
        """The Excel formula of a function call, over the cells of its arguments."""
        match node:
            case Call("number", (Name(name),)) if name in self._inputs:
                return f'IF({self._inputs[name]}="",NA(),{self._inputs[name]}+0)'
            case Call("in", (subject, *options)):
                arguments = [self.cell(subject), self._options(subject, options)]
            case Call("round", (number,)):
                arguments = [self.cell(number), "0"]
            case _:
                arguments = [self.cell(argument) for argument in node.arguments]
        return function_of(node).excel.format(*arguments, all=",".join(arguments))

    def _options(self, subject: Node, options: Sequence[Node]) -> str:
        """The range of cells that holds a list, which may be too long for a formula."""
        values = np.array([self._value(argument) for argument in options])
        [cells] = self._sheets.table(f"The list for {written(subject)[:200]}", Option=values)
        return cells

    def _raw(self, name: str) -> str:
        """The formula that turns an input's cell into a number: days for a date, and the text's number for a level."""
        cell = self._inputs.get(name)
        if cell is None:
            return "NA()"
        match dict(self._design.kinds)[name]:
            case "number":
                return f'IF({cell}="",NA(),{cell}+0)'
            case "date":
                return excel_to_millisecond(f"{moved_date(cell)}-{EXCEL_1970}")
        known = self._design.known_levels(name)
        codes = [self.texts[level] for level in known]
        return f'IF({cell}="",NA(),IFERROR({self._sheets.lookup(name, known, codes, cell)[0]},0))'

    def _value(self, node: Node) -> float:
        """An expression's value for the starting case, which is stored with its formula."""
        value = evaluate(node, self._case.read, 1)
        if isinstance(value, Labels):
            return self.texts.get(value.names[value.codes[0]], 0) if value.codes[0] >= 0 else np.nan
        return float(value[0])
