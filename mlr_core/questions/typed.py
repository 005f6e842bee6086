"""Claims and conditions as people type them, with or without backticks around names such as R&D Spend."""

import re
from collections.abc import Iterator, Mapping

from mlr_core.expressions import Call, ExpressionError, Node, Type, checked, quoted_name
from mlr_core.expressions.checking import Levels


def understood(typed: str, kinds: Mapping[str, str], levels: Levels | None, what: str) -> tuple[Node, Type]:
    """As `checked`. Only what cannot be read as it stands is read again with the known names quoted."""
    try:
        return checked(typed, kinds, levels, what)
    except ExpressionError:
        awkward = [name for name in kinds if quoted_name(name) != name and not re.fullmatch(r"[\d\W]*", name)]
        if not awkward:
            raise
    names = "|".join(map(re.escape, sorted(awkward, key=len, reverse=True)))
    pattern = rf"""(?<![\w.])({names})(?![\w.])|`[^`]*`|"[^"]*"|'[^']*'"""
    return checked(
        re.sub(pattern, lambda found: quoted_name(found[1]) if found[1] else found[0], typed), kinds, levels, what
    )


def joined_by(operator: str, node: Node) -> Iterator[Node]:
    """The parts of `a and b and c`."""
    if isinstance(node, Call) and node.function == operator:
        for each in node.arguments:
            yield from joined_by(operator, each)
    else:
        yield node
