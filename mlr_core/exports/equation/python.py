"""An equation as a Python function that needs only the standard library. A blank number is NaN, a blank text None."""

import textwrap

from mlr_core.choices.expressions.decimals import SMALLEST_ROUNDED, SUM_DIGITS
from mlr_core.exports.equation.building import Equation
from mlr_core.exports.equation.steps import Language
from mlr_core.exports.equation.tree import Node
from mlr_core.exports.source_code import literal, wrapped

_TEMPLATES = {
    "number": "number({data})",
    "date": "days({data})",
    "text": "text({data})",
    **{symbol: f"{{0}} {symbol} {{1}}" for symbol in "+-*"},
    "/": "{0} / ({1} or math.nan)",
    "sum": "(\n    {0}\n)",
    "plus": "plus({0}, {1})",
    "negative": "-{0}",
    "abs": "abs({0})",
    "floor": "defined(math.floor, {0})",
    "nearest": "defined(round, {0})",
    "ln": "defined(math.log, {0})",
    **{name: f"defined(math.{name}, {{0}})" for name in ("exp", "sqrt", "sin", "cos")},
    "power": "defined(math.pow, {0}, {1})",
    "finite": "defined(float, {0})",
    "fill": "fill({0}, {1})",
    "if_less": "({2} if {0} < {1} else {3} if {0} >= {1} else math.nan)",
    "if_equal": "({2} if {0} == {1} else math.nan if math.isnan({0} + {1}) else {3})",
    "lookup": "{data}.get({0}, math.nan)",
    "match": "{data}.get({0}, math.nan)",
    "piece": "(0 * {0} + sum(edge <= {0} for edge in {data}))",
    "folded": "folded({0})",
    "digits": "number({0})",
    "has_digit": 'float(any(map(str.isdigit, {0} or "")))',
    "same": "(math.nan if None in ({0}, {1}) else float({0} == {1}))",
}
_HELPERS = {
    "folded": '''\
def folded(level):
    """A level without regard to case, spacing and a full stop."""
    import unicodedata

    return level and " ".join(unicodedata.normalize("NFKC", level).split()).casefold().removesuffix(".")''',
    "days": '''\
def days(value):
    """A date, or a text such as 2024-12-31, as days since 1970 by its own clock."""
    from datetime import datetime, timedelta

    try:
        moment = datetime.fromisoformat(text(value) or "")
    except ValueError:
        return math.nan
    return (moment.replace(tzinfo=None) - datetime(1970, 1, 1)) / timedelta(days=1)''',
    "number": '''\
def number(value):
    """A cell as a number. Going by its text widens single precision to its shortest decimal."""
    try:
        return defined(float, float({"True": 1, "False": 0}.get(text(value), text(value))))
    except (TypeError, ValueError):
        return math.nan''',
    "text": """\
def text(value):
    if isinstance(value, str):
        return value.strip() or None
    return None if str(value) in ("None", "nan", "NaT", "<NA>") else str(value)""",
    "plus": f'''\
def plus(a, b):
    """A sum that is rounded at the {SUM_DIGITS}th digit of its larger part, so that 0.7 - 0.4 is 0.3."""
    if not math.isfinite(a + b):
        return math.nan
    scale = 10.0 ** max({SUM_DIGITS - 1} - math.floor(math.log10(max(abs(a), abs(b), {SMALLEST_ROUNDED}))), 0)
    return round((a + b) * scale) / scale''',
    "fill": """\
def fill(x, otherwise):
    return otherwise if math.isnan(x) else x""",
    "defined": '''\
def defined(function, *numbers):
    """The function's value, or NaN where it has none."""
    try:
        return float(function(*numbers)) if all(map(math.isfinite, numbers)) else math.nan
    except (ValueError, OverflowError):
        return math.nan''',
    "cell": '''\
def cell(row, *names):
    """A row's value under the first of these names that it has: exactly, or else regardless of case."""
    for name in names:
        if name in row:
            return row[name]
    for name in names:
        alike = [key for key in row if str(key).casefold().split() == name.casefold().split()]
        if len(alike) == 1:
            return row[alike[0]]
    raise KeyError(names[0])''',
}


class _Python(Language):
    templates = _TEMPLATES
    helpers = _HELPERS
    assignment = "{0} = {1}"
    blank = "math.nan"
    addition = "\n    + "

    def __init__(self, equation: Equation) -> None:
        self._equation = equation

    def column(self, name: str) -> str:
        return f"cell(row, {', '.join(map(literal, self._equation.names_of(name)))})"

    def table(self, name: str, node: Node) -> str:
        if node.operation == "piece":
            return wrapped(f"{name} = [", map(repr, node.data), "]")
        spell = literal if node.operation == "match" else repr
        return wrapped(f"{name} = {{", (f"{spell(key)}: {entry!r}" for key, entry in node.data), "}")


def python_function(equation: Equation) -> str:
    """Source code that defines `predict(row)`, and before it the tables and helpers that it needs."""
    helpers, tables, steps, result = _Python(equation).statements(equation.prediction)
    body = [
        '"""The prediction for one row, given as a dict by column; None where the model has none."""',
        *steps,
        f"prediction = {result}",
        "return prediction if math.isfinite(prediction) else None",
    ]
    function = 'def predict(row: dict) -> "float | None":\n' + textwrap.indent("\n".join(body), "    ")
    opening = "\n\n".join(filter(None, ["import math", "\n".join(tables)]))
    return "\n\n\n".join([opening, *helpers, function]) + "\n"
