"""Text with italics. It is a plain `str` to all but the writers that can show them."""

from collections.abc import Callable, Iterable
from typing import Self

Run = tuple[str, bool]
"""Some text, and whether it is in italics."""


class Styled(str):
    runs: tuple[Run, ...]

    @classmethod
    def of(cls, runs: Iterable[Run]) -> Self:
        kept = tuple(run for run in runs if run[0])
        whole = cls("".join(words for words, _ in kept))
        whole.runs = kept
        return whole


def styled(template: str, *values: str) -> Styled:
    """Italics stand between underscores. Only the template is read for them, so the values stay as typed.

    >>> styled("_p_ = {}", "_x_").runs
    (('p', True), (' = ', False), ('_x_', False))
    """
    runs = list[Run]()
    waiting = iter(values)
    for place, stretch in enumerate(template.split("_")):
        first, *rest = stretch.split("{}")
        runs.append((first, place % 2 == 1))
        for words in rest:
            runs += [*runs_of(next(waiting)), (words, place % 2 == 1)]
    return Styled.of(runs)


def runs_of(words: str) -> tuple[Run, ...]:
    return words.runs if isinstance(words, Styled) else ((words, False),)


def joined(parts: Iterable[str], between: str = " ") -> Styled:
    runs = [run for part in parts if part for run in ((between, False), *runs_of(part))]
    return Styled.of(runs[1:])


def marked_up(words: str, inert: Callable[[str], str], before: str, after: str) -> str:
    """In a format's own spelling, with those marks around the italics."""
    return "".join(f"{before}{inert(part)}{after}" if italic else inert(part) for part, italic in runs_of(words))
