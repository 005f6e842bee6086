"""Every operator and function: what it does to arrays, and its spelling in R, Python and Excel.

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
from mlr_core.choices.transforms.dates import EXCEL_1970

_TESTS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_IN_EXCEL = {"==": "=", "!=": "<>"}
_EXCEL_TOLERANCE = f"MIN({decimals.RELATIVE_TOLERANCE:G}*ABS({{1}}),{decimals.MAX_TOLERANCE})"
_EXCEL_ROUND = (
    f"ROUND({{0}}+SIGN({{0}})*MEDIAN({decimals.MIN_HALF_TOLERANCE:G},"
    f"{decimals.RELATIVE_TOLERANCE:G}*ABS({{0}})*10^TRUNC({{1}}),{decimals.MAX_TOLERANCE})/10^TRUNC({{1}}),{{1}})"
)


class Function(NamedTuple):
    """An operator or function: what it does to arrays, and its spelling in R, Python and Excel."""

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
    """Logical and. As in R, one side that is false settles it, even if the other is blank."""
    return np.where((left == 0) | (right == 0), 0.0, np.where(np.isnan(left) | np.isnan(right), np.nan, 1.0))


def _operator(symbol: str, apply: np.ufunc, total: bool = True) -> Function:
    plain = f"{{0}} {symbol} {{1}}"
    return Function(apply, f"({plain})", f"({plain})", plain, 2, 2, total)


def _comparison(symbol: str, test: np.ufunc) -> Function:
    spellings = f"({{0}} {symbol} {{1}})", f"compare(np.{test.__name__}, {{all}})"
    return Function(_compare(test), *spellings, f"N({{0}}{_IN_EXCEL.get(symbol, symbol)}{{1}})", 2, 2)


def _decimal_comparison(symbol: str, test: np.ufunc) -> Function:
    return Function(
        lambda left, right: _compare(test)(decimals.gap(left, right), np.zeros(1)),
        f"(gap({{all}}) {symbol} 0)",
        f"compare(np.{test.__name__}, gap({{all}}), 0)",
        f"N(IF(ABS({{0}}-{{1}})>{_EXCEL_TOLERANCE},{{0}}-{{1}},0){_IN_EXCEL.get(symbol, symbol)}0)",
        2,
        2,
    )


def _day_comparison(symbol: str, test: np.ufunc) -> Function:
    return Function(
        lambda left, right: _compare(test)(np.floor(left), np.floor(right)),
        f"(floor({{0}}) {symbol} floor({{1}}))",
        f"compare(np.{test.__name__}, np.floor({{0}}), np.floor({{1}}))",
        f"N(INT({{0}}){_IN_EXCEL.get(symbol, symbol)}INT({{1}}))",
        2,
        2,
    )


def _decimal_sum(symbol: str, apply: np.ufunc, helper: str) -> Function:
    size = f"MAX(ABS({{0}}),ABS({{1}}),{decimals.SMALLEST_ROUNDED:G})"
    return Function(
        lambda left, right: decimals.rounded_sum(apply(left, right), left, right),
        f"{helper}({{all}})",
        f"{helper}({{all}})",
        f"ROUND({{0}}{symbol}{{1}},MAX({decimals.SUM_DIGITS - 1}-INT(LOG10({size})),0))",
        2,
        2,
    )


def _time_sum(symbol: str, apply: np.ufunc) -> Function:
    in_scripts = f"to_millisecond({{0}} {symbol} {{1}})"
    in_excel = excel_to_millisecond(f"{{0}}{symbol}{{1}}")
    return Function(
        lambda left, right: decimals.to_millisecond(apply(left, right)), in_scripts, in_scripts, in_excel, 2, 2
    )


def excel_to_millisecond(days: str) -> str:
    """The Excel formula that rounds a number of days to the millisecond."""
    return f"ROUND(({days})*{decimals.MILLISECONDS_A_DAY},0)/{decimals.MILLISECONDS_A_DAY}"


def _in(apply: Callable[[Floats, Floats], Floats], helper: str, excel: str) -> Function:
    """`x in [...]`. In Excel, {1} is the range of cells that holds the options."""
    in_scripts = f"{helper}({{all}})"
    return Function(lambda x, *options: apply(x, np.concatenate(options)), in_scripts, in_scripts, excel, 2, 10_000)


def _is_in(x: Floats, options: Floats) -> Floats:
    return np.where(np.isnan(x), np.nan, np.isin(x, options))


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
    "+": _decimal_sum("+", np.add, "plus"),
    "-": _decimal_sum("-", np.subtract, "minus"),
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
    **{symbol: _decimal_comparison(symbol, test) for symbol, test in _TESTS.items()},
    "in": _in(
        decimals.is_among,
        "among_numbers",
        f"N(SUMPRODUCT((ABS({{0}}-{{1}})<={decimals.RELATIVE_TOLERANCE:G}*ABS({{1}}))"
        f"*(ABS({{0}}-{{1}})<={decimals.MAX_TOLERANCE}))>0)",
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
    "round": Function(decimals.round_half_away, "rounded({all})", "rounded({all})", _EXCEL_ROUND, 1, 2),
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
    "exact": Function(np.positive, "{0}", "{0}", "{0}"),
}
ALL = OPERATORS | FUNCTIONS
_BY_RULE: dict[Rule, dict[str, Function]] = {
    "decimal": {},
    "exact": {
        "+": _operator("+", np.add),
        "-": _operator("-", np.subtract),
        **{symbol: _comparison(symbol, test) for symbol, test in _TESTS.items()},
        "in": _in(_is_in, "among", "N(ISNUMBER(MATCH({0},{1},0)))+0*{0}"),
    },
    "time": {"+": _time_sum("+", np.add), "-": _time_sum("-", np.subtract)},
    "day": {
        **{symbol: _day_comparison(symbol, test) for symbol, test in _TESTS.items()},
        "in": _in(lambda x, days: _is_in(np.floor(x), days), "among_days", "N(ISNUMBER(MATCH(INT({0}),{1},0)))+0*{0}"),
    },
}


def function_of(call: Call) -> Function:
    """The function that a call in a checked tree stands for, under its rule."""
    return _BY_RULE[call.rule].get(call.function, ALL[call.function])
