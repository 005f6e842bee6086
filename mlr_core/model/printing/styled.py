"""Text with italics or bold type. It is a plain `str` to all but the writers that can show them."""

from collections.abc import Callable, Iterable
from typing import Self

Run = tuple[str, bool]
"""Some text, and whether it is in italics."""


class Styled(str):
    """A string that remembers which of its stretches are in italics."""

    runs: tuple[Run, ...]

    @classmethod
    def of(cls, runs: Iterable[Run]) -> Self:
        kept = tuple((words, italic) for words, italic in runs if words)
        whole = cls("".join(words for words, _ in kept))
        whole.runs = kept
        return whole


class Strong(Styled):
    """A string whose marked stretches are in bold type instead."""


def styled(template: str, *values: str) -> Styled:
    """Fill a template in which italics stand between underscores. The values stay as typed.

    >>> styled("_p_ = {}", "_x_").runs
    (('p', True), (' = ', False), ('_x_', False))
    """
    runs = list[Run]()
    waiting = iter(values)
    for place, stretch in enumerate(template.split("_")):
        first, *rest = stretch.split("{}")
        italic = place % 2 == 1
        runs.append((first, italic))
        for words in rest:
            runs += [*runs_of(next(waiting)), (words, italic)]
    return Styled.of(runs)


def runs_of(words: str) -> tuple[Run, ...]:
    return words.runs if isinstance(words, Styled) else ((words, False),)


def joined(parts: Iterable[str], between: str = " ") -> Styled:
    """Join the parts that are not empty, keeping their italics."""
    runs = list[Run]()
    for part in parts:
        if part:
            runs += [(between, False), *runs_of(part)]
    return Styled.of(runs[1:])


def marked_up(
    words: str, inert: Callable[[str], str], before: str, after: str, bold: tuple[str, str] = ("", "")
) -> str:
    """Write text for a format: `inert` escapes it, `before` and `after` go around italics, and `bold` around bold."""
    if isinstance(words, Strong):
        before, after = bold
    return "".join(f"{before}{inert(part)}{after}" if italic else inert(part) for part, italic in runs_of(words))
