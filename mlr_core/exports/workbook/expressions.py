"""Computed columns and the filter as cells, one for each operation. Texts are numbered, and a blank is an error."""

from collections.abc import Mapping

import numpy as np

from mlr_core.exports.workbook.sheets import Sheets, moved_date
from mlr_core.expressions import Call, Name, Node, Number, Text, evaluate, written
from mlr_core.expressions.functions import ALL
from mlr_core.expressions.tree import walk
from mlr_core.questions.cases import Cases
from mlr_core.transforms.dates import EXCEL_1970
from mlr_core.values import Labels


class ExpressionCells:
    def __init__(self, sheets: Sheets, case: Cases, inputs: Mapping[str, str]) -> None:
        """`inputs` gives each raw column's cell on the calculator, and `case` what stands there."""
        design = case.fit.own_design
        self._sheets, self._design, self._case, self._inputs = sheets, design, case, inputs
        self._trees = {each.name: each.filled_tree for each in design.definitions}
        self.columns: dict[str, str] = {}
        trees = [*self._trees.values(), *filter(None, [design.condition])]
        typed = (node.value for tree in trees for node in walk(tree) if isinstance(node, Text))
        levels = (level for each in design.inputs for level in each.choices)
        self.texts = {name: code for code, name in enumerate(dict.fromkeys([*typed, *levels]), 1)}

    def column(self, name: str) -> str:
        if name not in self.columns:
            formula = self.cell(self._trees[name]) if name in self._trees else self._raw(name)
            self.columns[name] = self._sheets.line(
                name, formula, self._value(Name(name)), array=name not in self._trees
            )
        return self.columns[name]

    def cell(self, node: Node) -> str:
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
        match node:
            case Call("number", (Name(name),)) if name in self._inputs:
                return f'IF({self._inputs[name]}="",NA(),{self._inputs[name]}+0)'
        arguments = [self.cell(each) for each in node.arguments]
        if node.function == "in":
            options = ",".join(each.strip("()") for each in arguments[1:])
            return f"N(ISNUMBER(MATCH({arguments[0]},{{{options}}},0)))+0*{arguments[0]}"
        if node.function == "round":
            arguments = [*arguments, "0"][:2]
        return ALL[node.function].excel.format(*arguments, all=",".join(arguments))

    def _raw(self, name: str) -> str:
        if (cell := self._inputs.get(name)) is None:
            return "NA()"
        match dict(self._design.kinds)[name]:
            case "number":
                return f'IF({cell}="",NA(),{cell}+0)'
            case "date":
                return f"{moved_date(cell)}-{EXCEL_1970}"
        known = self._design.known_levels(name)
        codes = [self.texts[level] for level in known]
        return f'IF({cell}="",NA(),IFERROR({self._sheets.lookup(name, known, codes, cell)[0]},0))'

    def _value(self, node: Node) -> float:
        found = evaluate(node, self._case.read, 1)
        if isinstance(found, Labels):
            return self.texts.get(found.names[found.codes[0]], 0) if found.codes[0] >= 0 else np.nan
        return float(found[0])
