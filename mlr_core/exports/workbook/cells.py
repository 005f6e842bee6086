"""An equation as cells of the Workings sheet. A blank is an error, and users' texts stay out of the formulas."""

import math
from collections.abc import Mapping
from typing import Any

from mlr_core.base.values import level_key
from mlr_core.choices.expressions.decimals import MILLISECONDS_A_DAY, SMALLEST_ROUNDED, SUM_DIGITS
from mlr_core.data.preparing import Input
from mlr_core.exports.equation.steps import needs_brackets
from mlr_core.exports.equation.tree import READINGS, Node, needed_by
from mlr_core.exports.workbook.sheets import Sheets
from mlr_core.questions.cases import numbers_in

_LONGEST_INLINE = 120
"""A longer formula gets a cell of its own, so that a sum of them stays under Excel's 8,192 characters."""
_LONGEST_CONSTANT = 15
"""Excel keeps this many digits of a number in a formula, and all of one in a cell."""
_SERIAL_OF_1970 = 25_569
_FIRST_TRUE_SERIAL = 61
"""Excel takes 1900 for a leap year, so its day counts are right only from 1 March 1900."""
_DAYS_IN_2000_YEARS = 730_485
# Excel has no dates before 1900, so a text is read 2,000 years on, where the calendar is the same.
_SERIAL_OF_TEXT = (
    f"DATEVALUE((LEFT({{0}},4)+2000)&MID({{0}},5,6))-{_DAYS_IN_2000_YEARS}+IFERROR(TIMEVALUE(MID({{0}},12,8)),0)"
)
_SERIAL = f"IF(ISNUMBER({{0}}),IF({{0}}>={_FIRST_TRUE_SERIAL},{{0}},NA()),{_SERIAL_OF_TEXT})"
_LOWERED = "LOWER(TRIM({0}))"
_TEMPLATES = {
    "number": "IF(ISNUMBER({0}),{0},NA())",
    "date": f"ROUND(({_SERIAL}-{_SERIAL_OF_1970})*{MILLISECONDS_A_DAY},0)/{MILLISECONDS_A_DAY}",
    "text": 'IF({0}="",NA(),{0}&"")',
    **{symbol: f"{{0}}{symbol}{{1}}" for symbol in "+-*/"},
    "plus": f"ROUND({{0}}+{{1}},MAX({SUM_DIGITS - 1}-INT(LOG10(MAX(ABS({{0}}),ABS({{1}}),{SMALLEST_ROUNDED:G}))),0))",
    "negative": "-{0}",
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "ln", "exp", "sqrt", "sin", "cos")},
    "floor": "INT({0})",
    "nearest": "ROUND({0},0)",
    "power": "IF(AND({0}=0,{1}=0),1,IF(AND({0}<0,{1}<>INT({1})),NA(),POWER({0},{1})))",
    "finite": "({0})",
    "fill": "IFERROR({0},{1})",
    "if_less": "IF({0}<{1},{2},{3})",
    "if_equal": "IF({0}={1},{2},{3})",
    "folded": f'LEFT({_LOWERED},LEN({_LOWERED})-IF(RIGHT({_LOWERED})=".",1,0))',
    "digits": 'IF(TRIM({0})="",NA(),_xlfn.NUMBERVALUE({0},".","_"))',  # with no mark for thousands
    "has_digit": "IF(SUMPRODUCT(--ISNUMBER(FIND({{0,1,2,3,4,5,6,7,8,9}},{0})))>0,1,0)",
    "same": "IF(EXACT({0},{1}),1,0)",
    # A plain MATCH would ignore case, and take * and ? for wildcards.
    "match": "INDEX({entries},MATCH(TRUE,EXACT({keys},{0}),0))+0*LEN({0})",
    "lookup": "INDEX({entries},MATCH({0},{keys},0))",
    "piece": "IF({0}<INDEX({keys},1),0,MATCH({0},{keys},1))",
}


class EquationCells:
    """Writes the nodes of an equation as they are asked for, each formula with its value for the typical case."""

    def __init__(self, sheets: Sheets, inputs: Mapping[str, tuple[str, Input]]) -> None:
        """`inputs` has each column's cell on the calculator, with the input that it holds. Any other is blank."""
        self._sheets = sheets
        self._inputs = inputs
        self._code: dict[Node, str] = {}
        self._values: dict[Node, Any] = {}
        self._addresses: dict[Node, str] = {}

    def cell(self, node: Node, name: str = "") -> str:
        """The address of the cell that holds a node's value. It is written first, after all that it needs."""
        for part in needed_by([node], known=self._code):
            self._values[part] = self._value(part)
            self._code[part] = self._formula(part)
            longest = _LONGEST_CONSTANT if part.is_constant else _LONGEST_INLINE
            if part.label or part.operation == "match" or len(self._code[part]) > longest:
                self._write(part, name if part is node else "")
        return self._write(node, name)

    def is_written(self, node: Node) -> bool:
        return node in self._addresses

    def value(self, node: Node) -> float:
        """What the cell of a number holds for the typical case."""
        self.cell(node)
        return float(self._values[node])

    def _write(self, node: Node, name: str = "") -> str:
        """Give a node a cell, unless it has one, and return its address."""
        if node not in self._addresses:
            value = self._values[node]
            self._addresses[node] = self._sheets.line(
                name or node.label or _description(node),
                None if node.operation == "constant" else self._code[node],
                math.nan if value is None else value,
                array=node.operation == "match",
            )
            if not node.is_constant or len(self._code[node]) > _LONGEST_CONSTANT:
                self._code[node] = self._addresses[node]
        return self._addresses[node]

    def _value(self, node: Node) -> Any:
        if node.operation not in READINGS:
            return node.value([self._values[argument] for argument in node.arguments])
        if node.data not in self._inputs:
            return None if node.operation == "text" else math.nan
        source = self._inputs[node.data][1]
        if node.operation == "text":
            return str(source.start)
        if node.operation == "date":
            return float(numbers_in([str(source.start)], is_date=True)[0])
        number = level_key(source.typical) if isinstance(source.typical, str) else source.typical
        return math.nan if isinstance(number, str) else number

    def _formula(self, node: Node) -> str:
        """One operation's formula, over the code of its arguments."""
        if node.operation in READINGS:
            return self._reading(node)
        arguments = []
        for place, argument in enumerate(node.arguments):
            if _TEMPLATES.get(node.operation, "").count(f"{{{place}}}") > 1 and not argument.is_constant:
                self._write(argument)
            is_bare = self._code[argument] == self._addresses.get(argument) or not needs_brackets(node, place)
            arguments.append(self._code[argument] if is_bare else f"({self._code[argument]})")
        return _spelled(node, arguments, **self._table(node))

    def _reading(self, node: Node) -> str:
        """The formula that reads an input's cell. That of a category holds text, even if its levels are numbers."""
        if node.data not in self._inputs:
            return "NA()"
        cell, source = self._inputs[node.data]
        formula = _TEMPLATES[node.operation].format(cell)
        if node.operation == "number" and source.kind == "category":
            return f"IFERROR({formula},{_TEMPLATES['digits'].format(cell)})"
        return formula

    def _table(self, node: Node) -> dict[str, str]:
        """Write the table of a node that has one, and return the ranges of its keys and its entries."""
        if node.operation not in ("match", "lookup", "piece"):
            return {}
        pairs = [(edge, at) for at, edge in enumerate(node.data, 1)] if node.operation == "piece" else node.data
        keys, entries = self._sheets.listed(node.label or _subject(node), pairs)
        return {"keys": keys, "entries": entries}


def _subject(node: Node) -> str:
    """The label of the nearest value that a node is made from; '' if none has one."""
    nearest = list(node.arguments)
    for part in nearest:
        if part.label:
            return part.label
        nearest += part.arguments
    return ""


def _description(node: Node) -> str:
    """A name for the cell of a node that has no label."""
    step = {"constant": "constant", "folded": "in lower case", "match": "looked up"}.get(node.operation, "a step")
    return ": ".join(filter(None, [_subject(node), step]))


def _spelled(node: Node, arguments: list[str], **table: str) -> str:
    if node.is_constant:
        return "NA()" if node.data is None else repr(node.data).removesuffix(".0").upper()
    return "+".join(arguments) if node.operation == "sum" else _TEMPLATES[node.operation].format(*arguments, **table)


def in_one_formula(node: Node, x: str) -> str:
    """A small tree without tables as one formula, with the formula `x` in the place of the column that it reads."""
    if node.operation in READINGS:
        return f"({x})"
    arguments = [in_one_formula(argument, x) for argument in node.arguments]
    return _spelled(node, [f"({code})" if needs_brackets(node, at) else code for at, code in enumerate(arguments)])
