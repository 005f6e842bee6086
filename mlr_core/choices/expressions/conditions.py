"""What may stand where a condition is needed: in a filter, beside `and`, `or` and `not`, and first in `ifelse`."""

from collections.abc import Callable, Mapping, Sequence

from mlr_core.base import text
from mlr_core.choices.expressions.tree import COMPARISONS, KEYWORDS, Call, Name, Node, Number, Text, walk, written

_TRUTH_VALUES = {"0", "1", "False", "True"}
_LONGEST_SHOWN = 60


def why_no_condition(
    node: Node, kinds: Mapping[str, str], levels: Callable[[str], Sequence[str] | None], beside: Sequence[Node] = ()
) -> str:
    """Why a checked expression is no condition, with a way out; '' if it is one.

    A column that holds only 0 and 1 is a condition, and so is one whose values are not known.
    `beside` are the expressions that it is joined with, from which the way out is worded.
    """

    def is_true_or_false(part: Node) -> bool:
        match part:
            case Number(value):
                return value in (0, 1) and part.date is None
            case Name(name):
                return kinds.get(name) in ("number", "category") and _TRUTH_VALUES.issuperset(levels(name) or ())
            case Call("ifelse", (_, *parts)) | Call("*" | "min" | "max" | "number", (*parts,)):
                return all(map(is_true_or_false, parts))
            case Call("-", (Number(1), opposite)):
                return is_true_or_false(opposite)
            case Call("exact", (inner,)):
                return is_true_or_false(inner)
            case Call(function):
                return function in (*COMPARISONS, *KEYWORDS, "is_blank")
        return False

    if not isinstance(node, Number) and is_true_or_false(node):
        return ""
    shown = text.quoted(written(node)[:_LONGEST_SHOWN])
    if isinstance(node, Number | Text):
        return f"{shown} is a value, not a condition; to test for several values, write {_as_list(node, beside)}"
    return f"{shown} is not a condition; compare it with something, as in x > 0 or x in [1, 2]"


def _as_list(value: Node, beside: Sequence[Node]) -> str:
    """What `x == 1 or 2` was meant to be: `x in [1, 2]`."""
    for part in (part for each in beside for part in walk(each)):
        match part:
            case Call("==" | "!=" as operator, (Name() as column, Number() | Text() as first)):
                keyword = "in" if operator == "==" else "not in"
                return f"{written(column)} {keyword} [{written(first)}, {written(value)}]"
    return "a list, as in x in [1, 2]"
