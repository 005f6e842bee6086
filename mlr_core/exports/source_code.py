"""Comments, texts and long lists in the source code of Python and R, which read them alike."""

import textwrap
from collections.abc import Iterable

from mlr_core.base import text

LINE = 110
"""The width of a line, in characters."""


def comment(sentences: Iterable[str]) -> list[str]:
    """The sentences as lines of comment, which both Python and R read."""
    return [f"# {line}" for sentence in sentences for line in textwrap.wrap(text.for_terminal(sentence), LINE)]


def literal(plain: str) -> str:
    """The text as a string literal that both Python and R read."""
    escaped = plain.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return '"' + "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in escaped) + '"'


def wrapped(opening: str, items: Iterable[str], closing: str, joint: str = ",") -> str:
    """The items between two brackets, on as many lines as they need."""
    lines = [opening]
    for place, item in enumerate(items):
        if not place:
            lines[-1] += item
        elif len(lines[-1] + joint + item) < LINE:
            lines[-1] += f"{joint} {item}"
        else:
            lines[-1] += joint
            lines.append(f"    {item}")
    return "\n".join(lines) + closing
