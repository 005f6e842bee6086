"""An expression as a tree, and the tree as text again."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

KEYWORDS = ("and", "or", "not", "in")
BARE_NAME = r"(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*"
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
PRECEDENCE = {"or": 1, "and": 2, "not": 3, "in": 4, "+": 5, "-": 5, "*": 6, "/": 6, "negative": 7, "^": 8}
PRECEDENCE |= dict.fromkeys(COMPARISONS, 4)
_TIGHTEST = 9
Rule = Literal["decimal", "exact", "time", "day"]
"""How an operator takes its values: as decimals, as they are stored, to the millisecond, or by whole days."""


@dataclass(frozen=True)
class Number:
    """A number, or a date as its days since 1970."""

    value: float
    at: int = field(default=0, compare=False)
    """Its place in what was typed."""
    date: str | None = None
    """The text that it was typed as, if it is a date."""


@dataclass(frozen=True)
class Text:
    """A text in quotes, such as a level."""

    value: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Name:
    """A column, by its name."""

    name: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Call:
    """A function or an operator. `x in [a, b]` has the arguments x, a and b."""

    function: str
    arguments: tuple["Node", ...]
    at: int = field(default=0, compare=False)
    rule: Rule = field(default="decimal", compare=False)
    """Checking sets it, from the types of the arguments."""


Node = Number | Text | Name | Call


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, each before its arguments."""
    yield node
    for argument in node.arguments if isinstance(node, Call) else ():
        yield from walk(argument)


def names_in(node: Node) -> list[str]:
    """The columns that a tree reads, each once."""
    return list(dict.fromkeys(each.name for each in walk(node) if isinstance(each, Name)))


def is_condition(node: Node) -> bool:
    """Whether the outermost step of an expression can be a test, such as a comparison."""
    if not isinstance(node, Call):
        return False
    if node.function == "exact":
        return is_condition(node.arguments[0])
    return node.function in (*COMPARISONS, *KEYWORDS, "is_blank", "ifelse")


def renamed(node: Node, names: Mapping[str, str]) -> Node:
    if isinstance(node, Call):
        return replace(node, arguments=tuple(renamed(each, names) for each in node.arguments))
    return replace(node, name=names.get(node.name, node.name)) if isinstance(node, Name) else node


def quoted_name(name: str) -> str:
    """A column's name as it must be typed: in backticks, unless it is one plain word."""
    plain = re.fullmatch(BARE_NAME, name) and name.lower() not in KEYWORDS
    return name if plain else f"`{name.replace('`', '``')}`"


def written(node: Node) -> str:
    """The one spelling of a tree, which parses back to it."""
    match node:
        case Number(date=str(date)):
            return f'"{date}"'
        case Number(value):
            return repr(value).removesuffix(".0")
        case Text(value):
            return '"' + value.replace('"', '""') + '"'
        case Name(name):
            return quoted_name(name)
        case Call("in", (subject, *options)):
            return f"{_within(subject, PRECEDENCE['in'] + 1)} in [{', '.join(map(written, options))}]"
        case Call("not" | "negative" as operator, (operand,)):
            return f"{'not ' if operator == 'not' else '-'}{_within(operand, PRECEDENCE[operator])}"
        case Call("^", (left, right)):
            return f"{_within(left, _TIGHTEST)}^{_within(right, PRECEDENCE['negative'])}"
        case Call(operator, (left, right)) if operator in PRECEDENCE:
            own = PRECEDENCE[operator]
            return f"{_within(left, own + (operator in COMPARISONS))} {operator} {_within(right, own + 1)}"
        case _:
            return f"{node.function}({', '.join(map(written, node.arguments))})"


def _within(node: Node, least: int) -> str:
    """A node as text, in brackets if it binds less tightly than `least`."""
    own = PRECEDENCE.get(node.function, _TIGHTEST) if isinstance(node, Call) else _TIGHTEST
    if isinstance(node, Number) and str(node.value).startswith("-"):
        own = PRECEDENCE["negative"]
    return written(node) if own >= least else f"({written(node)})"
