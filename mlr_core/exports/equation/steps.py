"""From a tree to a list of named steps, and those as the statements of a language with templates."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

from mlr_core.exports.equation.tree import Node, needed_by

_MAX_DEPTH = 6
"""The most operations inside one another in a step. SQL Server nests ten choices at most, and R 50 brackets."""
_PRECEDENCE = {"sum": 1, "+": 1, "-": 1, "*": 2, "/": 2, "negative": 3}
_TIGHTEST = 4


def steps_of(root: Node, uses: Callable[[Node, int], int], wants_name: Callable[[Node], bool]) -> dict[Node, str]:
    """The name of each node that needs a step of its own: one that is wanted, is used twice, or lies too deep.

    `uses` says how often a node's spelling has its argument at some place. The root gets no name.
    """
    nodes = needed_by([root])
    counts = Counter[Node]()
    for node in nodes:
        for place, argument in enumerate(node.arguments):
            counts[argument] += uses(node, place)
    names: dict[Node, str] = {}
    depths: dict[Node, int] = {}
    for node in nodes[:-1]:
        depths[node] = 1 + max((depths[argument] for argument in node.arguments), default=0)
        if not node.is_constant and (wants_name(node) or counts[node] > 1 or depths[node] >= _MAX_DEPTH):
            names[node] = f"{_plain(node.label) or 'step'}_{len(names) + 1}"
            depths[node] = 0
    return names


def _plain(label: str) -> str:
    """A label in letters, digits and underscores, which every language takes for a name."""
    return "_".join(re.findall("[a-z0-9]+", label.lower())).lstrip("0123456789_")[:30].rstrip("_")


def needs_brackets(node: Node, place: int) -> bool:
    """Whether the argument at this place must be in brackets, unless it has a name."""
    argument = node.arguments[place]
    if node.operation not in _PRECEDENCE:
        return False
    if argument.operation == "constant":
        return argument.data < 0 and (place > 0 or node.operation == "negative")
    own = _PRECEDENCE.get(argument.operation, _TIGHTEST)
    is_on_the_right = place > 0 or node.operation == "negative"
    return own < _PRECEDENCE[node.operation] + is_on_the_right


class Language(ABC):
    """A language of assignments and function calls. A new one gives these few spellings."""

    templates: ClassVar[Mapping[str, str]]
    """Each operation, with {0}, {1}… for its arguments and {data} for its column or table."""
    helpers: ClassVar[Mapping[str, str]]
    """The definitions of the functions that the templates call, each before those that it calls itself."""
    assignment: ClassVar[str]
    blank: ClassVar[str]
    addition: ClassVar[str]
    """What stands between two addends of a long sum, with the line break."""

    @abstractmethod
    def column(self, name: str) -> str:
        """The code for a column's cells."""

    @abstractmethod
    def table(self, name: str, node: Node) -> str:
        """The statement that defines the table of a `lookup`, a `match` or a `piece`."""

    def statements(self, root: Node) -> tuple[list[str], list[str], list[str], str]:
        """The helpers, the tables and the steps that a value needs, and then the code for that value."""
        names = steps_of(root, self._uses, lambda node: bool(node.label))
        tables: list[str] = []
        steps = []
        code: dict[Node, str] = {}
        called = set()
        for node in needed_by([root]):
            arguments = [
                f"({code[argument]})" if argument not in names and needs_brackets(node, place) else code[argument]
                for place, argument in enumerate(node.arguments)
            ]
            code[node] = self._code(node, arguments, tables)
            called.add(self.templates.get(node.operation, ""))
            if node in names:
                steps.append(self.assignment.format(names[node], code[node]))
                code[node] = names[node]
        return self._helpers_for(called), tables, steps, code[root]

    def _uses(self, node: Node, place: int) -> int:
        return self.templates[node.operation].count(f"{{{place}}}") if node.operation != "sum" else 1

    def _code(self, node: Node, arguments: Sequence[str], tables: list[str]) -> str:
        """The code for one operation. Any table that it needs is added to `tables`."""
        if node.is_constant:
            return self.blank if node.data is None else repr(node.data)
        if node.operation == "sum":
            return self.templates["sum"].format(self.addition.join(arguments))
        data = ""
        if isinstance(node.data, str):
            data = self.column(node.data)
        elif node.data:
            data = f"TABLE_{len(tables) + 1}"
            tables.append(self.table(data, node))
        return self.templates[node.operation].format(*arguments, data=data)

    def _helpers_for(self, templates: Iterable[str]) -> list[str]:
        code = " ".join([self.column(""), *templates])
        needed = []
        for name, definition in self.helpers.items():
            if re.search(rf"(?<![\w.]){name}\(", code):
                needed.append(definition)
                code += definition
        return needed[::-1]
