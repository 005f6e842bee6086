"""Which inputs of a bounded model are held to their range, and which go on beyond it.

A straight line and a logarithm stay sensible some way beyond the data, and a forecast has to leave the past. A curve, a
product of numbers, and a straight line under a log target can explode there, so their inputs are held.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.choices import transforms
from mlr_core.choices.expressions import Call, Name, Node
from mlr_core.choices.expressions.tree import COMPARISONS
from mlr_core.choices.recipe import Term, Variable
from mlr_core.data.preparing.definition import Definition
from mlr_core.data.preparing.input import Input
from mlr_core.data.preparing.summary import Summary

_NAMED_AS_TIME = re.compile(
    r"((fiscal|calendar|fin)[ _.]?)?"
    r"(t|time|trend|period|date|day|week|month|quarter|qtr|year|yr|fy|jahr|année|año|anno)"
    r"([ _.]?(no|nr|num|number|index|id))?"
)
_MIN_COUNTED_PERIODS = 8
_STEP_FUNCTIONS = {*COMPARISONS, "in", "not", "and", "or", "is_blank", "month", "weekday"}
_LINEAR_FUNCTIONS = {"+", "-", "negative", "abs", "round", "min", "max", "ifelse", "number", "exact", "days", "year"}


class Hold(NamedTuple):
    """How a bounded model treats the new values of one numeric input, whose range in the data is `low` to `high`."""

    low: float
    high: float
    log_edge: float | None = None
    """If given, the input goes on beyond its range. Only values up to this, which have no logarithm, become `low`."""

    def applied_to(self, values: Floats) -> Floats:
        """Return the values that the model uses in place of these."""
        if self.log_edge is None:
            return np.clip(values, self.low, self.high)
        return np.where(values <= self.log_edge, self.low, values)


class _Growth(IntEnum):
    """How fast an expression can grow as one input leaves its range."""

    LOGARITHMIC = 1
    LINEAR = 2
    EXPLOSIVE = 3


_Growths = dict[str, _Growth]
"""The growth of one expression along each input. An input along which it cannot grow is absent."""


def open_bounds(target: Summary, capped: bool) -> tuple[float | None, float | None]:
    """Return the lowest and the highest prediction of a model whose straight lines go on. An open end is None.

    A lowest value of exactly zero is the target's own floor, as for a balance or a count, and no limit of the data.
    """
    floor = 0.0 if target.low == 0 else None
    ceiling = target.high if capped else None
    return floor, ceiling


def counts_time(source: Input, rows: int) -> bool:
    """Return whether a numeric input counts time: its name says so, or it numbers the rows one by one."""
    if _NAMED_AS_TIME.fullmatch(text.words_of(source.column).strip()):
        return True
    periods = source.high - source.low + 1
    is_centred = source.typical == (source.low + source.high) / 2
    return source.whole and is_centred and periods == rows >= _MIN_COUNTED_PERIODS


def nonlinear_holds(
    terms: Sequence[Term], target: Variable | None, inputs: Sequence[Input], definitions: Sequence[Definition]
) -> dict[str, Hold]:
    """Return a hold for each numeric input that these terms could explode along, or that they take the log of."""
    numbers = {source.column: source for source in inputs if source.kind == "number"}
    # A column of two values only switches a slope, so a product with it is as straight as the other factor.
    switches = {name for name, source in numbers.items() if source.two_valued}
    growths: dict[str, _Growths] = {
        source.column: {source.column: _Growth.LINEAR} for source in inputs if source.kind != "category"
    }
    for definition in definitions:
        growths[definition.name] = _growth_of(definition.tree, growths, switches)
    products = (_product([_growth_of_variable(part, growths) for part in term.parts], switches) for term in terms)

    has_log_target = target is not None and isinstance(target.function, transforms.Logarithm)
    least_held = _Growth.LINEAR if has_log_target else _Growth.EXPLOSIVE
    holds = {}
    for part in (part for term in terms for part in term.parts):
        if isinstance(part.function, transforms.Logarithm) and (source := numbers.get(part.column)):
            holds[part.column] = Hold(source.low, source.high, log_edge=0.0 - part.function.offset)
    for name, growth in _fastest(products).items():
        if growth >= least_held and (source := numbers.get(name)):
            holds[name] = Hold(source.low, source.high)
    return holds


def _growth_of_variable(variable: Variable, columns: Mapping[str, _Growths]) -> _Growths:
    growths = columns.get(variable.column, {})
    if variable.function.levels:
        return {}
    if variable.spline or variable.power > 1:
        return dict.fromkeys(growths, _Growth.EXPLOSIVE)
    return _logarithm(growths) if isinstance(variable.function, transforms.Logarithm) else growths


def _growth_of(node: Node, columns: Mapping[str, _Growths], switches: set[str]) -> _Growths:
    """Return the growth of an expression, given that of each column."""
    if isinstance(node, Name):
        return columns.get(node.name, {})
    if not isinstance(node, Call) or node.function in _STEP_FUNCTIONS:
        return {}
    arguments = [_growth_of(argument, columns, switches) for argument in node.arguments]
    if node.function == "*":
        return _product(arguments, switches)
    growths = _fastest(arguments)
    divides_by_constant = node.function == "/" and not arguments[1]
    if node.function in _LINEAR_FUNCTIONS or node.function == "sqrt" or divides_by_constant:
        return growths
    if isinstance(transforms.TRANSFORMS.get(node.function), transforms.Logarithm):
        return _logarithm(growths)
    return dict.fromkeys(growths, _Growth.EXPLOSIVE)


def _logarithm(growths: _Growths) -> _Growths:
    return {name: _Growth.LOGARITHMIC if growth == _Growth.LINEAR else growth for name, growth in growths.items()}


def _product(factors: Sequence[_Growths], switches: set[str]) -> _Growths:
    growths = _fastest(factors)
    growing_factors = sum(bool(factor.keys() - switches) for factor in factors)
    return dict.fromkeys(growths, _Growth.EXPLOSIVE) if growing_factors > 1 else growths


def _fastest(expressions: Iterable[_Growths]) -> _Growths:
    fastest: _Growths = {}
    for growths in expressions:
        for name, growth in growths.items():
            fastest[name] = max(growth, fastest.get(name, growth))
    return fastest
