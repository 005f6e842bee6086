"""One small language for filters, computed columns, `I()`, claims and conditions. Nothing is evaluated as Python."""

from mlr_core.choices.expressions.checking import Type, checked
from mlr_core.choices.expressions.evaluation import Values, evaluate
from mlr_core.choices.expressions.parser import ExpressionError, parse, parse_definition
from mlr_core.choices.expressions.tree import Call, Name, Node, Number, Text, names_in, quoted_name, renamed, written

__all__ = [
    "Call",
    "ExpressionError",
    "Name",
    "Node",
    "Number",
    "Text",
    "Type",
    "Values",
    "checked",
    "evaluate",
    "names_in",
    "parse",
    "parse_definition",
    "quoted_name",
    "renamed",
    "written",
]
