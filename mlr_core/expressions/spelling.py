"""A checked tree in R and in Python, with the few helpers that give those languages our rules for blanks."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from mlr_core.expressions.functions import ALL
from mlr_core.expressions.tree import Name, Node, Number, Text, names_in

Language = Literal["r", "python"]

_HELPERS: dict[Language, dict[str, str]] = {
    "r": {
        "finite": "finite <- function(x) ifelse(is.finite(x), x, NA)",
        "power": "power <- function(x, y) ifelse(is.na(x + y), NA, x^y)",
        "among": "among <- function(x, ...) ifelse(is.na(x), NA, x %in% c(...))",
        "rounded": "rounded <- function(x, d = 0) sign(x) * floor(round(abs(x) * 10^trunc(d), 9) + 0.5) / 10^trunc(d)",
    },
    "python": {
        "either": "def either(a, b): return 1 - both(compare(np.equal, a, 0), compare(np.equal, b, 0))",
        "both": "def both(a, b): return compare(np.not_equal, a * b, 0).mask((column(a) == 0) | (column(b) == 0), 0)",
        "compare": (
            "def compare(test, a, b):\n    a, b = column(a), column(b)\n"
            "    return test(a, b).astype(float).mask(a.isna() | b.isna())"
        ),
        "among": "def among(x, *options): return column(x).isin(options).astype(float).mask(column(x).isna())",
        "ifelse": "def ifelse(test, a, b): return column(a).where(column(test) != 0, b).mask(column(test).isna())",
        "power": "def power(x, y): return (column(x) ** y).mask(column(x + y).isna())",
        "rounded": (
            "def rounded(x, digits=0):\n    unit = 10 ** np.trunc(digits)\n"
            "    return np.sign(x) * np.floor(np.round(np.abs(x) * unit, 9) + 0.5) / unit"
        ),
        "finite": "def finite(x): return column(x).where(np.isfinite)",
        "reduce": "from functools import reduce",
        "column": "def column(x): return pd.Series(x, index=data.index)",
    },
}


def spelled(node: Node, language: Language, column: Callable[[str], str], literal: Callable[[str], str]) -> str:
    """`column` spells a column's values, and `literal` a text."""
    match node:
        case Number(value):
            number = repr(value).removesuffix(".0") if language == "r" else repr(value)
            return f"({number})" if number.startswith("-") else number
        case Text(value):
            return literal(value)
        case Name(name):
            return column(name)
        case _:
            function = ALL[node.function]
            arguments = [spelled(each, language, column, literal) for each in node.arguments]
            if language == "python" and node.function == "/" and not names_in(node):
                arguments[0] = f"column({arguments[0]})"  # Python's own numbers raise where arrays give infinity
            call = str(getattr(function, language)).format(*arguments, all=", ".join(arguments))
            return call if function.total else f"finite({call})"


def helpers(lines: Iterable[str], language: Language) -> list[str]:
    """The definitions that these lines call, and those that they call in turn."""
    code, needed = "\n".join(lines), []
    for name, definition in _HELPERS[language].items():
        if re.search(rf"\b{name}\(", code):
            needed.append(definition)
            code += definition
    return needed[::-1]
