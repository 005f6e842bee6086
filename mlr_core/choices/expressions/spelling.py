"""A checked tree in R and in Python, with the few helpers that give those languages our blanks and decimals."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from mlr_core.choices.expressions.decimals import (
    MAX_TOLERANCE,
    MILLISECONDS_A_DAY,
    MIN_HALF_TOLERANCE,
    RELATIVE_TOLERANCE,
    SMALLEST_ROUNDED,
    SUM_DIGITS,
)
from mlr_core.choices.expressions.functions import function_of
from mlr_core.choices.expressions.tree import Call, Name, Node, Number, Text, names_in

Language = Literal["r", "python"]

_MAX_DEPTH_IN_A_LINE = 8
"""R reads at most 50 brackets inside one another, and one call can take four."""
_GAP = "# a less b, or 0 where they differ only by the rounding of binary numbers."
_PLUS = f"# rounded at the {SUM_DIGITS}th digit, so that 0.7 - 0.4 is 0.3"
# Each helper stands before those that it calls.
_HELPERS: dict[Language, dict[str, str]] = {
    "r": {
        "finite": "finite <- function(x) ifelse(is.finite(x), x, NA)",
        "power": "power <- function(x, y) ifelse(is.na(x + y), NA, x^y)",
        "among_numbers": (
            "among_numbers <- function(x, ...) Reduce(`|`, lapply(c(...), function(option) gap(x, option) == 0))"
        ),
        "among_days": "among_days <- function(x, ...) among(floor(x), ...)",
        "among": "among <- function(x, ...) ifelse(is.na(x), NA, x %in% c(...))",
        "rounded": (
            "rounded <- function(x, digits = 0) {  # a half goes away from zero\n"
            "    size <- abs(x) * 10^trunc(digits)\n"
            f"    tolerance <- pmin(pmax({RELATIVE_TOLERANCE} * size, {MIN_HALF_TOLERANCE}), {MAX_TOLERANCE})\n"
            "    sign(x) * (floor(size) + (size - floor(size) >= 0.5 - tolerance)) / 10^trunc(digits)\n}"
        ),
        "gap": (
            f"{_GAP}\n"
            f"gap <- function(a, b) (a - b) * (abs(a - b) > pmin({RELATIVE_TOLERANCE} * abs(b), {MAX_TOLERANCE}))"
        ),
        "minus": "minus <- function(a, b) plus(a, -b)",
        "plus": (
            f"plus <- function(a, b) {{  {_PLUS}\n"
            f"    size <- pmax(abs(a), abs(b), {SMALLEST_ROUNDED})\n"
            f"    scale <- 10^pmax({SUM_DIGITS - 1} - floor(log10(size)), 0)\n"
            "    round((a + b) * scale) / scale\n}"
        ),
        "to_millisecond": f"to_millisecond <- function(days) round(days * {MILLISECONDS_A_DAY}) / {MILLISECONDS_A_DAY}",
    },
    "python": {
        "among_numbers": (
            "def among_numbers(x, *options):\n"
            "    return np.sign(sum(compare(np.equal, gap(x, option), 0) for option in options))"
        ),
        "among_days": "def among_days(x, *days): return among(np.floor(x), *days)",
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
            "def rounded(x, digits=0):  # a half goes away from zero\n"
            "    size = np.abs(x) * 10 ** np.trunc(digits)\n"
            f"    tolerance = np.clip({RELATIVE_TOLERANCE} * size, {MIN_HALF_TOLERANCE}, {MAX_TOLERANCE})\n"
            "    return np.sign(x) * (np.floor(size) + (size % 1 >= 0.5 - tolerance)) / 10 ** np.trunc(digits)"
        ),
        "gap": (
            f"{_GAP}\ndef gap(a, b): "
            f"return (a - b) * (np.abs(a - b) > np.minimum({RELATIVE_TOLERANCE} * np.abs(b), {MAX_TOLERANCE}))"
        ),
        "minus": "def minus(a, b): return plus(a, -b)",
        "plus": (
            f"def plus(a, b):  {_PLUS}\n"
            f"    size = np.maximum(np.maximum(np.abs(a), np.abs(b)), {SMALLEST_ROUNDED})\n"
            f"    scale = 10 ** np.maximum({SUM_DIGITS - 1} - np.floor(np.log10(size)), 0)\n"
            "    return np.rint((a + b) * scale) / scale"
        ),
        "to_millisecond": (
            f"def to_millisecond(days): return np.rint(days * {MILLISECONDS_A_DAY}) / {MILLISECONDS_A_DAY}"
        ),
        "finite": "def finite(x): return column(x).where(np.isfinite)",
        "reduce": "from functools import reduce",
        "column": "def column(x): return pd.Series(x, index=data.index)",
    },
}


class Speller:
    """Writes assignments. R and Python limit how deeply brackets nest, so a deep expression takes several lines."""

    def __init__(self, language: Language, column: Callable[[str], str], literal: Callable[[str], str]) -> None:
        """`column` spells a column's values, and `literal` a text."""
        self._language = language
        self._column = column
        self._literal = literal
        self._steps: list[str] = []

    def lines(self, node: Node, before: str, after: str = "") -> list[str]:
        """Any intermediate steps, and then a statement with the expression between `before` and `after`."""
        self._steps = []
        code, _ = self._spelled(node)
        return [*self._steps, before + code + after]

    def _spelled(self, node: Node) -> tuple[str, int]:
        """The code, and the number of calls inside one another in it."""
        match node:
            case Number(value):
                number = repr(value).removesuffix(".0") if self._language == "r" else repr(value)
                return f"({number})" if number.startswith("-") else number, 0
            case Text(value):
                return self._literal(value), 0
            case Name(name):
                return self._column(name), 0
            case _:
                return self._call(node)

    def _call(self, node: Call) -> tuple[str, int]:
        """The code of a call and its depth. A call that lies too deep becomes a step of its own."""
        parts = [self._spelled(each) for each in node.arguments]
        arguments = [code for code, _ in parts]
        depth = 1 + max(depth for _, depth in parts)
        if self._language == "python" and node.function == "/" and not names_in(node):
            arguments[0] = f"column({arguments[0]})"  # Python's own numbers raise where arrays give infinity
        function = function_of(node)
        code = str(getattr(function, self._language)).format(*arguments, all=", ".join(arguments))
        if not function.total:
            code = f"finite({code})"
        if depth < _MAX_DEPTH_IN_A_LINE:
            return code, depth
        step = f"step{len(self._steps) + 1}"
        self._steps.append(f"{step} {'<-' if self._language == 'r' else '='} {code}")
        return step, 0


def helpers(lines: Iterable[str], language: Language) -> list[str]:
    """The definitions that these lines call, and those that they call in turn."""
    code = "\n".join(lines)
    needed = []
    for name, definition in _HELPERS[language].items():
        if re.search(rf"\b{name}\(", code):
            needed.append(definition)
            code += definition
    return needed[::-1]
