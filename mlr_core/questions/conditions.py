"""Conditions on a case's inputs, such as a budget, as margins that a search can follow."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.base.values import Floats
from mlr_core.choices.expressions import Call, Name, Node, Number, Text, evaluate, names_in, written
from mlr_core.choices.expressions.checking import checked_loosely
from mlr_core.choices.expressions.tree import is_condition
from mlr_core.questions.goal_models import GoalModels, JointCases

MOST_ALTERNATIVES = 16
Relation = Literal[">=", ">", "=="]
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and"}


@dataclass(frozen=True)
class Margin:
    """A simple condition, which is met where the amount `at` a case stands in this relation to zero."""

    at: Callable[[JointCases], Floats]
    relation: Relation
    smooth: bool = True
    """False where the amount is only 1 or 0, as for a condition on a level."""

    @classmethod
    def of(cls, amount: Node, relation: Relation, smooth: bool = True) -> "Margin":
        """The margin whose amount is an expression."""
        return cls(partial(_evaluated, amount), relation, smooth)


def _evaluated(amount: Node, cases: JointCases) -> Floats:
    return np.asarray(evaluate(amount, cases.read, cases.count))


class Budget(NamedTuple):
    """An amount that some inputs add up to: `exact`ly, or else at the most."""

    columns: tuple[str, ...]
    amount: float
    exact: bool


@dataclass(frozen=True)
class Condition:
    """A condition on a case, in disjunctive normal form: alternatives that are each a list of margins."""

    words: str
    """The condition as a sentence names it."""
    names: tuple[str, ...]
    """The inputs that decide whether it holds."""
    ways: list[list[Margin]]
    """It holds where all the margins of any one way are met."""
    budgets: tuple[Budget, ...] = ()
    origin: Literal["typed", "shares", "data"] = "typed"
    expression: str = ""
    """The condition in its standard spelling, with backticks where names need them."""

    @classmethod
    def of(cls, models: GoalModels, typed: str) -> "Condition":
        """Read a typed condition, and check it against the models' inputs and targets."""
        tree, _ = checked_loosely(typed, models.kinds, models.levels, "input")
        if not is_condition(tree):
            raise ChoiceError(f"{text.quoted(typed)} is not a condition; compare it with something, as in a + b <= 50.")
        categories = {name for name, kind in models.kinds.items() if kind not in ("number", "date")}
        names = dict.fromkeys(raw for name in names_in(tree) for raw in models.inputs_behind(name))
        words = text.quoted(written(tree).replace("==", "="))
        return cls(words, tuple(names), _ways(tree, categories), tuple(_budgets(tree)), expression=written(tree))

    def __str__(self) -> str:
        return self.words


def _budgets(node: Node) -> Iterator[Budget]:
    """The parts of a condition that limit a plain sum of inputs, such as a + b <= 50."""
    match node:
        case Call("and", arguments):
            for argument in arguments:
                yield from _budgets(argument)
        case Call("<=" | "<" | "==" as relation, (Call("+") as total, Number(amount))) | Call(
            ">=" | ">" | "==" as relation, (Number(amount), Call("+") as total)
        ):
            addends = _addends(total)
            names = tuple(dict.fromkeys(addend.name for addend in addends if isinstance(addend, Name)))
            if len(names) == len(addends):
                yield Budget(names, amount, relation == "==")


def _addends(node: Node) -> list[Node]:
    if isinstance(node, Call) and node.function == "+":
        return [addend for argument in node.arguments for addend in _addends(argument)]
    return [node]


def together(parts: Sequence[list[list[Margin]]]) -> list[list[Margin]]:
    """The ways in which several conditions can all hold."""
    if math.prod(map(len, parts)) > MOST_ALTERNATIVES:
        raise LimitError(f"The conditions can be met in over {MOST_ALTERNATIVES} separate ways; use fewer with “or”.")
    return [[margin for way in ways for margin in way] for ways in product(*parts)]


def _ways(node: Node, categories: set[str]) -> list[list[Margin]]:
    """A condition as alternatives, each a list of margins that must all be met."""
    match node:
        case Call("and", arguments):
            return together([_ways(each, categories) for each in arguments])
        case Call("or", arguments):
            return [way for each in arguments for way in _ways(each, categories)]
        case Call("not", (Call(function, arguments) as negated,)) if function in _OPPOSITES:
            parts = tuple(Call("not", (each,)) for each in arguments) if function in ("and", "or") else arguments
            return _ways(replace(negated, function=_OPPOSITES[function], arguments=parts), categories)
        case Call(_, arguments) if any(_is_text(each, categories) for each in arguments):
            pass
        case Call("in", (subject, *options)):
            return [[Margin.of(Call("-", (subject, option)), "==")] for option in options]
        case Call(">=" | ">" | "==" as relation, arguments):
            return [[Margin.of(Call("-", arguments), relation)]]
        case Call("<=" | "<" as relation, arguments):
            return [[Margin.of(Call("-", arguments[::-1]), ">=" if relation == "<=" else ">")]]
    return [[Margin.of(Call("abs", (node,)), ">", smooth=False)]]


def _is_text(node: Node, categories: set[str]) -> bool:
    if isinstance(node, Call):
        return node.function == "ifelse" and _is_text(node.arguments[1], categories)
    return isinstance(node, Text) or (isinstance(node, Name) and node.name in categories)
