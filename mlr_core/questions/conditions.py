"""Conditions on a case's inputs, such as a budget, as margins that a search can follow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.base.values import Floats
from mlr_core.choices.expressions import Call, Name, Node, Text, evaluate, written
from mlr_core.choices.expressions.checking import checked_loosely
from mlr_core.choices.expressions.tree import is_condition
from mlr_core.questions.cases import Cases
from mlr_core.questions.inputs import Inputs

MOST_ALTERNATIVES = 16
Relation = Literal[">=", ">", "=="]
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and"}


@dataclass(frozen=True)
class Margin:
    """A simple condition, which is met where `amount` stands in this relation to zero."""

    amount: Node
    relation: Relation
    smooth: bool = True
    """False where the amount is only 1 or 0, as for a condition on a level."""

    def at(self, cases: Cases) -> Floats:
        return np.asarray(evaluate(self.amount, cases.read, cases.count))


@dataclass(frozen=True)
class Condition:
    """A condition on a case's inputs, in disjunctive normal form: alternatives that are each a list of margins."""

    tree: Node
    ways: list[list[Margin]]
    """It holds where all the margins of any one way are met."""

    @classmethod
    def of(cls, inputs: Inputs, typed: str) -> "Condition":
        """Read a typed condition, and check it against the model's inputs."""
        design = inputs.fit.own_design
        kinds: dict[str, str] = {name: each.kind for name, each in inputs.items()}
        kinds |= {name: kind for name, kind in design.kinds if name in kinds}
        kinds |= {
            each.name: each.kind for each in design.definitions if set(design.raw_columns(each.name)) <= set(kinds)
        }
        choices = {name: each.choices for name, each in design.input_of.items() if each.choices}
        tree, _ = checked_loosely(typed, kinds, choices.get, "input")
        if not is_condition(tree):
            raise ChoiceError(f"{text.quoted(typed)} is not a condition; compare it with something, as in a + b <= 50.")
        return cls(tree, _ways(tree, {name for name, kind in kinds.items() if kind not in ("number", "date")}))

    def __str__(self) -> str:
        return written(self.tree).replace("==", "=")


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
            return [[Margin(Call("-", (subject, option)), "==")] for option in options]
        case Call(">=" | ">" | "==" as relation, arguments):
            return [[Margin(Call("-", arguments), relation)]]
        case Call("<=" | "<" as relation, arguments):
            return [[Margin(Call("-", arguments[::-1]), ">=" if relation == "<=" else ">")]]
    return [[Margin(Call("abs", (node,)), ">", smooth=False)]]


def _is_text(node: Node, categories: set[str]) -> bool:
    if isinstance(node, Call):
        return node.function == "ifelse" and _is_text(node.arguments[1], categories)
    return isinstance(node, Text) or (isinstance(node, Name) and node.name in categories)
