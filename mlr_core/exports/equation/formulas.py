"""Functions that are made of the tree's operations, so that no language has to spell them."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from mlr_core.base.values import DAYS_IN_THE_CALENDAR
from mlr_core.choices import expressions
from mlr_core.choices.expressions.decimals import (
    MAX_TOLERANCE,
    MILLISECONDS_A_DAY,
    MIN_HALF_TOLERANCE,
    RELATIVE_TOLERANCE,
)
from mlr_core.exports.equation.tree import Node, Operand, Tree

_FIRST_DAY, _LAST_DAY = DAYS_IN_THE_CALENDAR
_PARAMETERS = "xyz"
FUNCTIONS = {
    "min": "if_less(x, y, x, y)",
    "max": "if_less(x, y, y, x)",
    "mod": "x - y * floor(x / y)",
    "is_blank": "fill(0 * x, 1)",
    "not": "if_equal(x, 0, 1, 0)",
    # One side settles these even if the other is blank.
    "and": "if_equal(fill(x, 1), 0, 0, if_equal(fill(y, 1), 0, 0, 0 * (x + y) + 1))",
    "or": "if_equal(fill(x, 0), 0, if_equal(fill(y, 0), 0, x + y, 1), 1)",
    "ifelse": "if_equal(x, 0, z, y)",
    # The twins of `decimals`. In `round_at`, y is the number's size in units of the last digit, and z a power of ten.
    "tolerance": f"min({RELATIVE_TOLERANCE} * abs(x), {MAX_TOLERANCE})",
    "round": "round_at(x, abs(x) * power(10, truncated(y)), power(10, truncated(y)))",
    "round_at": (
        "if_less(x, 0, -1, 1)"
        f" * (floor(y) + if_less(y - floor(y), 0.5 - max(tolerance(y), {MIN_HALF_TOLERANCE}), 0, 1)) / z"
    ),
    "truncated": "if_less(x, 0, -floor(-x), floor(x))",
    "to_millisecond": f"nearest(x * {MILLISECONDS_A_DAY}) / {MILLISECONDS_A_DAY}",
    "to_moment": f"if_less(x, {_FIRST_DAY}, blank, if_less(x, {_LAST_DAY + 1}, nearest(x * 86400) / 86400, blank))",
    # The months since 1970. Days are counted from 1 March of the year 0, so that a leap day ends its year. The leap
    # days that three centuries in four skip are put back, after which every four years have 1,461 days.
    "months": "months_of_day(with_leap_days(floor(x) + 719468))",
    "with_leap_days": "x + floor((4 * x + 3) / 146097) - floor(floor((4 * x + 3) / 146097) / 4)",
    "months_of_day": "months_in_year(x, floor((4 * x + 3) / 1461))",
    "months_in_year": "12 * (y - 1970) + floor((5 * (x - floor(y * 365.25)) + 2) / 153) + 2",
}
"""Each function in the language of expressions, with x, y and z for its arguments."""

_parsed = lru_cache(maxsize=256)(expressions.parse)


def formula(tree: Tree, written: str, *operands: Operand) -> Node:
    """The node of a formula in x, y and z, which may call the tree's operations and the `FUNCTIONS`."""
    known = dict(zip(_PARAMETERS, operands, strict=False)) | {"blank": math.nan}

    def built(part: expressions.Node) -> Node:
        if isinstance(part, expressions.Call):
            return call(tree, part.function, *map(built, part.arguments))
        if isinstance(part, expressions.Name):
            return tree.of(known[part.name])
        return tree.of(float(part.value))

    return built(_parsed(written))


def call(tree: Tree, function: str, *operands: Operand) -> Node:
    """The node of one of the tree's operations or one of the `FUNCTIONS`."""
    if function in FUNCTIONS:
        return formula(tree, FUNCTIONS[function], *operands)
    return tree.call(function, *operands)


def near(tree: Tree, x: Node, numbers: Sequence[tuple[float, float, float]]) -> Node:
    """The entry of the number that x is near, or blank. Each is given as the number, its tolerance and its entry."""
    if not numbers:
        return tree.of(math.nan)
    ordered = sorted({number: (number, tolerance, entry) for number, tolerance, entry in numbers}.values())
    if all(number.is_integer() for number, _, _ in ordered):
        whole = formula(tree, "if_less(tolerance(x), abs(x - nearest(x)), x, nearest(x))", x)
        return tree.lookup(whole, {number: entry for number, _, entry in ordered})
    halfway = [-math.inf, *((low[0] + high[0]) / 2 for low, high in pairwise(ordered)), math.inf]
    edges = []
    for (number, tolerance, _), (least, most) in zip(ordered, pairwise(halfway), strict=True):
        # Zero has no tolerance, but its piece needs a width.
        edges += [max(number - tolerance, least), min(number + (tolerance or 1e-300), most)]
    entries = {2.0 * place + 1: entry for place, (_, _, entry) in enumerate(ordered)}
    return tree.lookup(tree.piece(x, edges), entries)
