"""`lag`, `diff` and `adstock`: the functions that read earlier periods, and so cannot be worked out row by row."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self

from mlr_core.base.errors import ChoiceError
from mlr_core.choices.expressions.tree import Call, Name, Node, Number, written

HISTORY_FUNCTIONS = ("lag", "diff", "adstock")
MAX_LAG = 10_000
MAX_RATE = 0.99
MENTIONS_HISTORY = re.compile(rf"\b(?:{'|'.join(HISTORY_FUNCTIONS)})\s*\(")
"""A quick test that spares most expressions a parse."""
_STARTING_RATE = 0.5


def is_history(node: Node) -> bool:
    """Whether the outermost step of an expression reads earlier periods."""
    return isinstance(node, Call) and node.function in HISTORY_FUNCTIONS


@dataclass(frozen=True)
class History:
    """One call of a function of earlier periods."""

    function: Literal["lag", "diff", "adstock"]
    of: Node
    periods: int = 1
    """How far a lag or a difference reaches back."""
    rate: float = _STARTING_RATE
    """The share of an adstock that carries over to the next period."""
    fits_rate: bool = False
    """Whether the rate was left to be fitted."""

    @classmethod
    def of_call(cls, call: Node) -> Self:
        """Read a call, and refuse arguments that its function cannot take."""
        assert isinstance(call, Call)
        match call.function, call.arguments:
            case "lag" | "diff" as function, (of,):
                return cls("lag" if function == "lag" else "diff", of)
            case "lag" | "diff" as function, (of, Number(periods)) if periods in range(1, MAX_LAG + 1):
                return cls("lag" if function == "lag" else "diff", of, int(periods))
            case "adstock", (of,):
                return cls("adstock", of, fits_rate=True)
            case "adstock", (of, Number(rate)) if 0 <= rate <= MAX_RATE:
                return cls("adstock", of, rate=rate)
            case "adstock", _:
                raise ChoiceError(
                    f"adstock() takes a column and the share that carries over, from 0 to {MAX_RATE}, as in "
                    "adstock(tv, 0.7); leave the share out to have it fitted."
                )
        raise ChoiceError(
            f"{call.function}() takes a column and a whole number of periods from 1 to {MAX_LAG:,}, "
            f"as in {call.function}(price, 1)."
        )

    @property
    def call(self) -> Call:
        """The call in its one spelling, which names its column."""
        is_bare = self.fits_rate or (self.function == "diff" and self.periods == 1)
        return Call(self.function, (self.of,)) if is_bare else self.settled_call

    @property
    def settled_call(self) -> Call:
        """The call with its number of periods or its rate, even if that was fitted."""
        amount = self.rate if self.function == "adstock" else float(self.periods)
        return Call(self.function, (self.of, Number(amount)))

    @property
    def steady(self) -> Node:
        """Its value once its columns have stayed as they are for a long time, which is how a made-up case has it."""
        if self.function == "lag":
            return self.of
        if self.function == "diff":
            return Call("*", (Number(0.0), self.of))
        return Call("/", (self.of, Number(round(1 - self.rate, 12))))


def hoisted(tree: Node) -> tuple[Node, dict[str, Node]]:
    """A tree whose inner calls of history are replaced by columns, and those columns by name, the innermost first."""
    columns: dict[str, Node] = {}

    def within(node: Node) -> Node:
        return replace(node, arguments=tuple(map(as_column, node.arguments))) if isinstance(node, Call) else node

    def as_column(node: Node) -> Node:
        if not is_history(node):
            return within(node)
        name = written(History.of_call(node).call)
        columns[name] = within(node)
        return Name(name, node.at)

    return within(tree), columns
