"""Every operator and function: what it does to arrays, and its spelling in the R and Python scripts.

Numbers, dates (days since 1970) and truth values (1 and 0) are all floats, and a blank is NaN.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from mlr_core.choices import transforms
from mlr_core.choices.expressions import decimals
from mlr_core.choices.expressions.tree import Call, Rule
from mlr_core.choices.transforms.base import Floats

_TESTS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


class Function(NamedTuple):
    """An operator or function: what it does to arrays, and its spelling in the R and Python scripts."""

    apply: Callable[..., Any]
    r: str
    python: str
    """In each spelling {0} is the first argument and {all} is all of them."""
    fewest: int = 1
    most: int = 1
    total: bool = True
    """Whether it has a value wherever its arguments do. If not, scripts must turn infinities into blanks."""


def _compare(test: np.ufunc) -> Callable[[Floats, Floats], Floats]:
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))


def _not(x: Floats) -> Floats:
    return np.where(np.isnan(x), np.nan, x == 0)


def _and(left: Floats, right: Floats) -> Floats:
    """Logical and. As in R, one side that is false settles it, even if the other is blank."""
    return np.where((left == 0) | (right == 0), 0.0, np.where(np.isnan(left) | np.isnan(right), np.nan, 1.0))


def _operator(symbol: str, apply: np.ufunc, total: bool = True) -> Function:
    plain = f"{{0}} {symbol} {{1}}"
    return Function(apply, f"({plain})", f"({plain})", 2, 2, total)


def _comparison(symbol: str, test: np.ufunc) -> Function:
    spellings = f"({{0}} {symbol} {{1}})", f"compare(np.{test.__name__}, {{all}})"
    return Function(_compare(test), *spellings, 2, 2)


def _decimal_comparison(symbol: str, test: np.ufunc) -> Function:
    return Function(
        lambda left, right: _compare(test)(decimals.gap(left, right), np.zeros(1)),
        f"(gap({{all}}) {symbol} 0)",
        f"compare(np.{test.__name__}, gap({{all}}), 0)",
        2,
        2,
    )


def _day_comparison(symbol: str, test: np.ufunc) -> Function:
    return Function(
        lambda left, right: _compare(test)(np.floor(left), np.floor(right)),
        f"(floor({{0}}) {symbol} floor({{1}}))",
        f"compare(np.{test.__name__}, np.floor({{0}}), np.floor({{1}}))",
        2,
        2,
    )


def _decimal_sum(symbol: str, apply: np.ufunc, helper: str) -> Function:
    return Function(
        lambda left, right: decimals.rounded_sum(apply(left, right), left, right),
        f"{helper}({{all}})",
        f"{helper}({{all}})",
        2,
        2,
    )


def _time_sum(symbol: str, apply: np.ufunc) -> Function:
    in_scripts = f"to_millisecond({{0}} {symbol} {{1}})"
    return Function(lambda left, right: decimals.to_millisecond(apply(left, right)), in_scripts, in_scripts, 2, 2)


def _in(apply: Callable[[Floats, Floats], Floats], helper: str) -> Function:
    """The operator `x in [...]`."""
    in_scripts = f"{helper}({{all}})"
    return Function(lambda x, *options: apply(x, np.concatenate(options)), in_scripts, in_scripts, 2, 10_000)


def _is_in(x: Floats, options: Floats) -> Floats:
    return np.where(np.isnan(x), np.nan, np.isin(x, options))


def _of_transform(name: str) -> Function:
    transform = transforms.named(name)
    return Function(transform.apply, transform.r.format(x="{0}"), transform.python.format(x="{0}"), total=False)


def _of_date(name: str, first: int, r: str, python: str) -> Function:
    part = transforms.named(name)
    in_r = f'as.numeric(format(as.Date(floor({{0}}), origin = "1970-01-01"), "{r}"))'
    in_python = f'(pd.to_datetime(column({{0}}) * 86400 // 1, unit="s").dt.{python})'
    return Function(lambda days: part.apply(days) + first, in_r, in_python)


def _extreme(name: str, pick: np.ufunc) -> Function:
    spellings = f"p{name}({{all}})", f"reduce(np.{pick.__name__}, [{{all}}])"
    return Function(lambda *values: reduce(pick, values), *spellings, 2, 100)


OPERATORS = {
    "+": _decimal_sum("+", np.add, "plus"),
    "-": _decimal_sum("-", np.subtract, "minus"),
    "*": _operator("*", np.multiply),
    "/": _operator("/", np.divide, total=False),
    "^": Function(
        lambda x, power: np.where(np.isnan(x + power), np.nan, np.power(x, power)),
        "power({all})",
        "power({all})",
        2,
        2,
        total=False,
    ),
    "negative": Function(np.negative, "(-{0})", "(-{0})"),
    **{symbol: _decimal_comparison(symbol, test) for symbol, test in _TESTS.items()},
    "in": _in(decimals.is_among, "among_numbers"),
    "not": Function(_not, "(!{0})", "compare(np.equal, {0}, 0)"),
    "and": Function(
        _and,
        "({0} & {1})",
        "both({all})",
        2,
        2,
    ),
    "or": Function(
        lambda left, right: _not(_and(_not(left), _not(right))),
        "({0} | {1})",
        "either({all})",
        2,
        2,
    ),
}
FUNCTIONS = {name: _of_transform(name) for name in transforms.FOR_TARGET} | {
    "exp": Function(np.exp, "exp({0})", "np.exp({0})", total=False),
    "abs": Function(np.abs, "abs({0})", "np.abs({0})"),
    "round": Function(decimals.round_half_away, "rounded({all})", "rounded({all})", 1, 2),
    "min": _extreme("min", np.minimum),
    "max": _extreme("max", np.maximum),
    "ifelse": Function(
        lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no)),
        "ifelse(rep_len({0}, nrow(data)), {1}, {2})",
        "ifelse({all})",
        3,
        3,
    ),
    "is_blank": Function(lambda x: np.isnan(x) * 1.0, "is.na({0})", "(column({0}).isna() * 1.0)"),
    "year": _of_date("year", 0, "%Y", "year"),
    "month": _of_date("month", 1, "%m", "month"),
    "weekday": _of_date("weekday", 1, "%u", "day_of_week + 1"),
    "number": Function(np.positive, "as.numeric({0})", "pd.to_numeric(column({0}), errors='coerce')"),
    "days": Function(np.positive, "{0}", "{0}"),
    "exact": Function(np.positive, "{0}", "{0}"),
}
ALL = OPERATORS | FUNCTIONS
_BY_RULE: dict[Rule, dict[str, Function]] = {
    "decimal": {},
    "exact": {
        "+": _operator("+", np.add),
        "-": _operator("-", np.subtract),
        **{symbol: _comparison(symbol, test) for symbol, test in _TESTS.items()},
        "in": _in(_is_in, "among"),
    },
    "time": {"+": _time_sum("+", np.add), "-": _time_sum("-", np.subtract)},
    "day": {
        **{symbol: _day_comparison(symbol, test) for symbol, test in _TESTS.items()},
        "in": _in(lambda x, days: _is_in(np.floor(x), days), "among_days"),
    },
}


def function_of(call: Call) -> Function:
    """The function that a call in a checked tree stands for, under its rule."""
    return _BY_RULE[call.rule].get(call.function, ALL[call.function])
