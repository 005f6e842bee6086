"""Claims and conditions as people type them, with or without backticks around names such as R&D Spend."""

import re
from collections.abc import Iterable, Iterator, Mapping

from mlr_core.expressions import Call, ExpressionError, Node, Type, checked, quoted_name
from mlr_core.expressions.checking import Levels


def understood(typed: str, kinds: Mapping[str, str], levels: Levels | None, what: str) -> tuple[Node, Type]:
    """As `checked`. Only what cannot be read as it stands is read again with the known names quoted."""
    for attempt in (typed, _with_backticks(typed, kinds)):
        try:
            return checked(attempt, kinds, levels, what)
        except ExpressionError as error:
            fault = error
    if re.fullmatch(r"\d,\d", fault.typed[fault.at - 1 : fault.at + 2]):
        raise ExpressionError.where(fault.typed, fault.at, "write a number without commas, as in 300000.5")
    raise fault


def _with_backticks(typed: str, names: Iterable[str]) -> str:
    awkward = [name for name in names if quoted_name(name) != name and not re.fullmatch(r"[\d\W]*", name)]
    longest_first = "|".join(map(re.escape, sorted(awkward, key=len, reverse=True))) or "(?!)"
    pattern = rf"""(?<![\w.])({longest_first})(?![\w.])|`[^`]*`|"[^"]*"|'[^']*'"""
    return re.sub(pattern, lambda found: quoted_name(found[1]) if found[1] else found[0], typed)


def joined_by(operator: str, node: Node) -> Iterator[Node]:
    """The parts of `a and b and c`."""
    if isinstance(node, Call) and node.function == operator:
        for each in node.arguments:
            yield from joined_by(operator, each)
    else:
        yield node
