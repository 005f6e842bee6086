"""Walk a checked tree over arrays."""

from collections.abc import Callable, Sequence

import numpy as np

from mlr_core.base.values import Floats, Labels, level_key
from mlr_core.choices.expressions.functions import function_of
from mlr_core.choices.expressions.tree import Call, Name, Node, Number, Text

Values = Floats | Labels


def evaluate(node: Node, column: Callable[[str], Values], rows: int) -> Values:
    """The value of a checked tree in each row. What is undefined, such as 1/0 or log(−1), is blank."""
    with np.errstate(all="ignore"):
        found = _walk(node, column)
    if isinstance(found, Labels):
        return Labels(np.broadcast_to(found.codes, rows), found.names)
    return np.broadcast_to(found, rows)


def _walk(node: Node, column: Callable[[str], Values]) -> Values:
    match node:
        case Number(value):
            return np.array([value])
        case Text(value):
            return Labels(np.zeros(1, dtype=np.intp), [value])
        case Name(name):
            values = column(name)
            return values if isinstance(values, Labels) else _finite(values)
        case _:
            return _call(node, [_walk(each, column) for each in node.arguments])


def _call(node: Call, arguments: Sequence[Values]) -> Values:
    """Apply a function to its arguments' values. Texts are numbered first, so that every function works on numbers."""
    if node.function == "number" and isinstance(codes := arguments[0], Labels):
        values = (key if isinstance(key := level_key(name), float) else np.nan for name in codes.names)
        return np.asarray(np.array([*values, np.nan])[codes.codes])
    if node.function == "exact":
        return arguments[0]
    texts = [each for each in arguments if isinstance(each, Labels)]
    code_of = {name: code for code, name in enumerate(dict.fromkeys(name for each in texts for name in each.names))}
    numbers = [
        np.array([*map(code_of.get, each.names), np.nan])[each.codes] if isinstance(each, Labels) else each
        for each in arguments
    ]
    result = _finite(function_of(node).apply(*numbers))
    if texts and node.function == "ifelse":
        return Labels(np.nan_to_num(result, nan=-1).astype(np.intp), list(code_of))
    return result


def _finite(values: Floats) -> Floats:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else np.asarray(values, dtype=float)
