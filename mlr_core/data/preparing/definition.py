"""A computed column that has been checked, and its values in some rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from mlr_core.base.values import level_key
from mlr_core.choices.expressions import Call, Name, Node, Number, Text, Values, evaluate, names_in, written
from mlr_core.choices.expressions.history import History
from mlr_core.choices.expressions.tree import walk
from mlr_core.choices.recipe import Kind
from mlr_core.data.series import Timeline
from mlr_core.data.series.timeline import taken

ColumnFills = tuple[tuple[str, float | str], ...]
"""Pairs of a column and the value that fills its blanks."""


@dataclass(frozen=True)
class Definition:
    """A computed column, checked against the columns before it."""

    name: str
    tree: Node
    """The expression as the user wrote it; for a column with `history`, its value in a steady state."""
    kind: Kind
    fills: ColumnFills = ()
    """What stands in for a blank in the columns that it reads: a number, or a level where the column holds text."""
    history: History | None = None
    """How it is worked out from earlier periods, if it is."""

    @cached_property
    def reads(self) -> list[str]:
        """The columns that its expression names."""
        return names_in(self.tree)

    @cached_property
    def tested_for_blanks(self) -> set[str]:
        """The columns that it asks `is_blank` about."""
        tests = (node for node in walk(self.tree) if isinstance(node, Call) and node.function == "is_blank")
        return {name for test in tests for name in names_in(test)}

    @property
    def fillable(self) -> list[str]:
        """The columns that it reads, but for those whose blanks it deals with itself through `is_blank`."""
        return [name for name in self.reads if name not in self.tested_for_blanks]

    @property
    def tolerates_blanks(self) -> bool:
        """Whether it can have a value in a row where a column that it reads is blank."""
        calls = (node.function for node in walk(self.tree) if isinstance(node, Call))
        return not {"is_blank", "ifelse", "and", "or"}.isdisjoint(calls)

    def with_fills(self, fills: Mapping[str, float | str], kinds: Mapping[str, Kind]) -> "Definition":
        """The same column, reading these fills in place of blanks. A number has no value for a new level."""
        usable = [
            (name, fills[name])
            for name in self.fillable
            if name in fills and (kinds[name] != "number" or _as_number(fills[name]) is not None)
        ]
        typed = ((name, _as_number(fill) if kinds[name] == "number" else fill) for name, fill in usable)
        return replace(self, fills=cast(ColumnFills, tuple(typed)))

    @cached_property
    def filled_tree(self) -> Node:
        """The expression as it is evaluated, with its fills written into it."""
        return _with_fills(self.tree, dict(self.fills)) if self.fills else self.tree

    @property
    def is_lag(self) -> bool:
        """Whether it reads nothing of a row's own period."""
        return self.history is not None and self.history.function == "lag"

    @property
    def fits_rate(self) -> bool:
        return self.history is not None and self.history.fits_rate

    def with_rate(self, rate: float) -> "Definition":
        """The same carry-over at another rate."""
        assert self.history is not None
        history = replace(self.history, rate=rate)
        return replace(self, tree=history.steady, history=history)

    @property
    def expression_in_time(self) -> str:
        """The expression that gives its values in a series, with any fills and any fitted rate written in."""
        if self.history is None:
            return written(self.filled_tree)
        return written(replace(self.history, of=self.looks_back_at).settled_call)

    @cached_property
    def looks_back_at(self) -> Node:
        """The expression whose earlier values it reads, with its fills written into it."""
        assert self.history is not None
        return _with_fills(self.history.of, dict(self.fills))

    def values(self, column: Callable[[str], Values], rows: int, timeline: Timeline | None = None) -> Values:
        """Its value in each row, given the other columns. A column with `history` needs the rows' timeline."""
        if self.history is None:
            return evaluate(self.filled_tree, column, rows)
        assert timeline is not None
        now = evaluate(self.looks_back_at, column, rows)
        if self.history.function == "adstock":
            return timeline.carried_over(np.asarray(now), self.history.rate)
        before = taken(now, timeline.earlier(self.history.periods))
        return before if self.is_lag else np.asarray(now) - np.asarray(before)


def _as_number(fill: float | str) -> float | None:
    number = level_key(fill) if isinstance(fill, str) else fill
    return None if isinstance(number, str) else number


def _with_fills(node: Node, fills: Mapping[str, float | str]) -> Node:
    match node:
        case Name(name) if name in fills:
            fill = fills[name]
            return _unless_blank(name, node, Text(fill) if isinstance(fill, str) else Number(fill))
        case Call("number", (Name(name),)) if name in fills:
            number = _as_number(fills[name])
            return node if number is None else _unless_blank(name, node, Number(number))
        case Call(_, arguments):
            return replace(node, arguments=tuple(_with_fills(each, fills) for each in arguments))
    return node


def _unless_blank(column: str, value: Node, fill: Node) -> Node:
    return Call("ifelse", (Call("is_blank", (Name(column),)), fill, value))
