"""The few operations that an equation is made of, and what each one means.

A value is a finite number, a text or a blank. An operation gives a blank where it does not exist, as for the root of
−1, and where an argument is blank. The exceptions are `fill`, `has_digit`, and the branch that a choice passes over.
"""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlr_core.base.text import spelling_key
from mlr_core.base.values import level_key
from mlr_core.choices.expressions import decimals

MOST_ADDENDS = 40
"""A longer sum is made of shorter ones, since databases and spreadsheets limit the size of one expression."""
READINGS = ("number", "date", "text")
"""The operations that read a column. A date becomes its days since 1970, and a number that is not finite a blank."""
_SMALL_POWERS = (2, 3, 4)


def _choice(test: Callable[[Any, Any], bool]) -> Callable[..., Any]:
    return lambda a, b, yes, no: math.nan if math.isnan(a + b) else yes if test(a, b) else no


def _plus(a: float, b: float) -> float:
    return float(decimals.rounded_sum(np.array([a + b]), np.array([a]), np.array([b]))[0])


MEANINGS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "sum": lambda *addends: sum(addends),
    "plus": _plus,  # a sum that is rounded at the 15th digit of its larger part
    "negative": np.negative,
    "abs": np.abs,
    "floor": np.floor,
    "nearest": np.rint,  # the nearest whole number; a half may go either way
    "ln": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "power": lambda x, y: math.nan if math.isnan(x + y) else np.power(x, y),
    "finite": lambda x: x,  # a blank in place of a product that overflowed
    "fill": lambda x, otherwise: otherwise if math.isnan(x) else x,
    "if_less": _choice(lambda a, b: a < b),
    "if_equal": _choice(lambda a, b: a == b),
    # These take texts. A blank text is None.
    "folded": lambda text: None if text is None else spelling_key(text),
    "digits": lambda text: key if text and isinstance(key := level_key(text), float) else math.nan,
    "has_digit": lambda text: float(any(letter in "0123456789" for letter in text or "")),  # 0 for a blank
    "same": lambda a, b: math.nan if a is None or b is None else float(a == b),
}
"""Each operation on single values, but for the `READINGS` and those with a table: `lookup`, `match` and `piece`."""


@dataclass(eq=False, repr=False)
class Node:
    """One operation of a tree. Equal operations on equal arguments are one node."""

    index: int
    """Its place in the tree, which comes after those of its arguments."""
    operation: str
    arguments: tuple["Node", ...] = ()
    data: Any = None
    """A constant's value, a reading's column, the pairs of a `lookup` or a `match`, or the edges of a `piece`."""
    label: str = ""
    """What a reader would call it, if it deserves a name."""

    @property
    def is_constant(self) -> bool:
        return self.operation in ("constant", "blank")

    def value(self, arguments: Sequence[Any]) -> Any:
        """Its value, given those of its arguments. A blank number is NaN."""
        if self.is_constant:
            return math.nan if self.data is None else self.data
        if self.operation in ("lookup", "match"):
            return dict(self.data).get(arguments[0], math.nan)
        if self.operation == "piece":
            return math.nan if math.isnan(arguments[0]) else float(sum(edge <= arguments[0] for edge in self.data))
        with np.errstate(all="ignore"):
            result = MEANINGS[self.operation](*arguments)
        if self.operation == "folded":
            return result
        return float(result) if math.isfinite(result) else math.nan


Operand = Node | float


class Tree:
    """Makes the nodes of one equation. What depends on no input is worked out at once."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def _node(self, operation: str, arguments: tuple[Node, ...] = (), data: Any = None) -> Node:
        key = (operation, arguments, data)
        if key in self._nodes:
            return self._nodes[key]
        node = Node(len(self._nodes), operation, arguments, data)
        if arguments and all(argument.is_constant for argument in arguments):
            return self.of(node.value([argument.value(()) for argument in arguments]))
        self._nodes[key] = node
        return node

    def of(self, operand: Operand) -> Node:
        """The node itself, or the constant for a number. NaN gives the blank."""
        if isinstance(operand, Node):
            return operand
        return self._node("constant", (), float(operand) + 0.0) if math.isfinite(operand) else self._node("blank")

    def read(self, reading: str, column: str) -> Node:
        """A column's value by one of the `READINGS`."""
        return labelled(self._node(reading, (), column), column)

    def call(self, operation: str, *operands: Operand) -> Node:
        """One of the operations in `MEANINGS`. Adding 0, and multiplying or dividing by 1, are left out."""
        assert operation in MEANINGS, operation
        arguments = tuple(map(self.of, operands))
        last = arguments[-1]
        neutral = {"+": 0.0, "-": 0.0, "*": 1.0, "/": 1.0, "power": 1.0}.get(operation)
        if last.operation == "constant" and last.data == neutral:
            return arguments[0]
        if operation == "power" and last.data in _SMALL_POWERS:  # a product needs none of a power's guards
            return self.call("*", self.call("power", arguments[0], last.data - 1), arguments[0])
        if operation == "fill" and last.operation == "blank":
            return arguments[0]
        return self._node(operation, arguments)

    def sum(self, operands: Iterable[Operand]) -> Node:
        """The sum of any number of values."""
        addends = [self.of(operand) for operand in operands] or [self.of(0.0)]
        while len(addends) > MOST_ADDENDS:
            starts = range(0, len(addends), MOST_ADDENDS)
            addends = [self.sum(addends[start : start + MOST_ADDENDS]) for start in starts]
        return addends[0] if len(addends) == 1 else labelled(self.call("sum", *addends), "sum of terms")

    def lookup(self, key: Node, table: Mapping[float, float]) -> Node:
        """The table's entry for a number; blank if it has none."""
        return self._table("lookup", key, {float(number): entry for number, entry in table.items()})

    def match(self, text: Node, table: Mapping[str, float]) -> Node:
        """The table's entry for exactly this text; blank if it has none."""
        return self._table("match", text, table)

    def _table(self, operation: str, key: Node, table: Mapping[Any, float]) -> Node:
        pairs = tuple((name, float(entry) + 0.0) for name, entry in table.items() if math.isfinite(entry))
        return self._node(operation, (key,), pairs) if pairs else self.of(math.nan)

    def piece(self, x: Node, edges: Iterable[float]) -> Node:
        """How many of some rising edges lie at or below a number."""
        return self._node("piece", (x,), tuple(map(float, edges)))


def labelled(node: Node, label: str) -> Node:
    """The node, with this label unless it has one."""
    node.label = node.label or label
    return node


def needed_by(roots: Iterable[Node], known: Container[Node] = ()) -> list[Node]:
    """These nodes and all that they depend on, each after its arguments, but for those that are `known` already."""
    found = {root for root in roots if root not in known}
    waiting = list(found)
    while waiting:
        new = {argument for argument in waiting.pop().arguments if argument not in found and argument not in known}
        found |= new
        waiting += new
    return sorted(found, key=lambda node: node.index)
