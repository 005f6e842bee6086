"""Every operator and function: what it does to arrays, and its spelling in R, Python and Excel.

Numbers, dates (days since 1970) and truth values (1 and 0) are all floats, and a blank is NaN.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from mlr_core import transforms
from mlr_core.transforms.base import Floats
from mlr_core.transforms.dates import EXCEL_1970


class Function(NamedTuple):
    apply: Callable[..., Any]
    r: str
    python: str
    excel: str
    """In each spelling {0} is the first argument and {all} is all of them. In Excel a blank is an error."""
    fewest: int = 1
    most: int = 1
    total: bool = True
    """Whether it has a value wherever its arguments do. If not, scripts must turn infinities into blanks."""


def _compare(test: np.ufunc) -> Callable[[Floats, Floats], Floats]:
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))


def _not(x: Floats) -> Floats:
    return np.where(np.isnan(x), np.nan, x == 0)


def _and(left: Floats, right: Floats) -> Floats:
    """As in R, one side that is false settles it, even if the other is blank."""
    return np.where((left == 0) | (right == 0), 0.0, np.where(np.isnan(left) | np.isnan(right), np.nan, 1.0))


def _round(x: Floats, digits: Floats | float = 0.0) -> Floats:
    """A half goes away from zero, as in a spreadsheet."""
    unit = 10.0 ** np.trunc(digits)
    return np.asarray(np.sign(x) * np.floor(np.round(np.abs(x) * unit, 9) + 0.5) / unit)


def _operator(symbol: str, apply: np.ufunc, total: bool = True) -> Function:
    plain = f"{{0}} {symbol} {{1}}"
    return Function(apply, f"({plain})", f"({plain})", plain, 2, 2, total)


def _comparison(symbol: str, test: np.ufunc) -> Function:
    in_excel = {"==": "=", "!=": "<>"}.get(symbol, symbol)
    spellings = f"({{0}} {symbol} {{1}})", f"compare(np.{test.__name__}, {{all}})", f"N({{0}}{in_excel}{{1}})"
    return Function(_compare(test), *spellings, 2, 2)


def _of_transform(name: str) -> Function:
    transform = transforms.named(name)
    spellings = (each.format(x="{0}") for each in (transform.r, transform.python, transform.excel))
    r, python, excel = spellings
    return Function(transform.apply, r, python, excel, total=False)


def _of_date(name: str, first: int, r: str, python: str) -> Function:
    part = transforms.named(name)
    in_r = f'as.numeric(format(as.Date(floor({{0}}), origin = "1970-01-01"), "{r}"))'
    in_python = f'(pd.to_datetime(column({{0}}) * 86400 // 1, unit="s").dt.{python})'
    return Function(lambda days: part.apply(days) + first, in_r, in_python, part.excel.format(x=f"{{0}}+{EXCEL_1970}"))


def _extreme(name: str, pick: np.ufunc) -> Function:
    spellings = f"p{name}({{all}})", f"reduce(np.{pick.__name__}, [{{all}}])", f"{name.upper()}({{all}})"
    return Function(lambda *values: reduce(pick, values), *spellings, 2, 100)


OPERATORS = {
    "+": _operator("+", np.add),
    "-": _operator("-", np.subtract),
    "*": _operator("*", np.multiply),
    "/": _operator("/", np.divide, total=False),
    "^": Function(
        lambda x, power: np.where(np.isnan(x + power), np.nan, np.power(x, power)),
        "power({all})",
        "power({all})",
        "IF(AND({0}=0,{1}=0),1,POWER({all}))",
        2,
        2,
        total=False,
    ),
    "negative": Function(np.negative, "(-{0})", "(-{0})", "-{0}"),
    "==": _comparison("==", np.equal),
    "!=": _comparison("!=", np.not_equal),
    "<": _comparison("<", np.less),
    "<=": _comparison("<=", np.less_equal),
    ">": _comparison(">", np.greater),
    ">=": _comparison(">=", np.greater_equal),
    "in": Function(
        lambda x, *options: np.where(np.isnan(x), np.nan, np.isin(x, options)),
        "among({all})",
        "among({all})",
        "",
        2,
        10_000,
    ),
    "not": Function(_not, "(!{0})", "compare(np.equal, {0}, 0)", "N({0}=0)"),
    "and": Function(
        _and,
        "({0} & {1})",
        "both({all})",
        "IF(OR(IFERROR({0}=0,FALSE),IFERROR({1}=0,FALSE)),0,N({0}*{1}<>0))",
        2,
        2,
    ),
    "or": Function(
        lambda left, right: _not(_and(_not(left), _not(right))),
        "({0} | {1})",
        "either({all})",
        "IF(OR(IFERROR({0}<>0,FALSE),IFERROR({1}<>0,FALSE)),1,{0}+{1})",
        2,
        2,
    ),
}
FUNCTIONS = {name: _of_transform(name) for name in transforms.FOR_TARGET} | {
    "exp": Function(np.exp, "exp({0})", "np.exp({0})", "EXP({0})", total=False),
    "abs": Function(np.abs, "abs({0})", "np.abs({0})", "ABS({0})"),
    "round": Function(_round, "rounded({all})", "rounded({all})", "ROUND({all})", 1, 2),
    "min": _extreme("min", np.minimum),
    "max": _extreme("max", np.maximum),
    "ifelse": Function(
        lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no)),
        "ifelse(rep_len({0}, nrow(data)), {1}, {2})",
        "ifelse({all})",
        "IF({0}<>0,{1},{2})",
        3,
        3,
    ),
    "is_blank": Function(lambda x: np.isnan(x) * 1.0, "is.na({0})", "(column({0}).isna() * 1.0)", "N(ISERROR({0}))"),
    "year": _of_date("year", 0, "%Y", "year"),
    "month": _of_date("month", 1, "%m", "month"),
    "weekday": _of_date("weekday", 1, "%u", "day_of_week + 1"),
    "number": Function(np.positive, "as.numeric({0})", "pd.to_numeric(column({0}), errors='coerce')", "{0}"),
    "days": Function(np.positive, "{0}", "{0}", "{0}"),
}
ALL = OPERATORS | FUNCTIONS
