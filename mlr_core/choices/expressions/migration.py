"""Expressions in files of version 0.2, rewritten with `exact()` wherever they would otherwise mean something else.

That version compared numbers as they are stored, took a bare date for its midnight and any number but 0 for true.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from mlr_core.base.errors import MlrError
from mlr_core.choices.expressions.checking import is_bare_date
from mlr_core.choices.expressions.parser import parse
from mlr_core.choices.expressions.tree import (
    COMPARISONS,
    Call,
    Node,
    Number,
    Text,
    is_condition,
    names_in,
    walk,
    written,
)


def keeping_its_meaning(expression: str, is_filter: bool = False) -> str:
    """An expression that is going to be fitted again: its dates and its truth values select the rows that they did."""
    try:
        tree = parse(expression)
    except MlrError:
        return expression  # it is refused where it is used, as it was then
    kept = _as_condition(_kept(tree)) if is_filter else _kept(tree)
    return expression if kept == tree else written(kept)


def keeping_their_values(expressions: Mapping[str, str], categories: Collection[str]) -> dict[str, str]:
    """The computed columns of a fitted model, in order. Each gives the values that the coefficients were fitted on.

    The last digits matter only to a comparison or to the `categories`, so other columns stay as they are.
    """
    decisive = set(categories)
    kept = {}
    for name, expression in reversed(list(expressions.items())):
        tree = parse(expression)
        if name in decisive or any(is_condition(part) for part in walk(tree)):
            decisive.update(names_in(tree))
            expression = f"exact({expression})"
        kept[name] = expression
    return {name: kept[name] for name in expressions}


def _kept(node: Node) -> Node:
    if not isinstance(node, Call):
        return node
    if _needs_midnight(node):
        return Call("exact", (node,))
    arguments = [_kept(each) for each in node.arguments]
    if node.function in ("and", "or", "not"):
        arguments = [_as_condition(each) for each in arguments]
    elif node.function == "ifelse":
        arguments[0] = _as_condition(arguments[0])
    return replace(node, arguments=tuple(arguments))


def _needs_midnight(call: Call) -> bool:
    """Whether it compares with a bare date. "From that day" and "before that day" are the same either way."""
    if call.function not in (*COMPARISONS, "in"):
        return False
    unchanged_side = {">=": 1, "<": 1, "<=": 0, ">": 0}.get(call.function)
    others = (each for side, each in enumerate(call.arguments) if side != unchanged_side)
    return any(isinstance(each, Text) and is_bare_date(each.value) for each in others)


def _as_condition(node: Node) -> Node:
    is_test = is_condition(node) and not (isinstance(node, Call) and node.function == "ifelse")
    return node if is_test else Call("!=", (node, Number(0.0)))
