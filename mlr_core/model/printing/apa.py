"""Numbers as APA 7 writes them."""

import math
import re
from typing import Any

from mlr_core.base import text
from mlr_core.model.printing.styled import Styled, joined, styled

STARS_NOTE = styled("*_p_ < .05. **_p_ < .01. ***_p_ < .001.")
_MOST_DECIMALS = 10
_P_STATEMENT = re.compile(r"\bp ([<=]) 0(?=\.\d{3}\b)")


def decimals_for(estimate: float, se: float) -> int:
    """The number of decimals to show: two, or more where a real effect or its error would print as 0.00."""
    size = se if se > 0 else abs(estimate)
    if 0 < size < 0.005:
        return 1 - math.floor(math.log10(size))
    return 2


def number(value: float, decimals: int = 2) -> str:
    return text.fixed(value, decimals) if decimals <= _MOST_DECIMALS else text.number(value, 3)


def with_spread(coefficient: Any) -> list[str]:
    """A coefficient's estimate, error and interval, all to the same decimals."""
    decimals = decimals_for(coefficient.estimate, coefficient.se)
    figures = (coefficient.estimate, coefficient.se, coefficient.low, coefficient.high)
    estimate, se, low, high = (number(figure, decimals) for figure in figures)
    return [estimate, se, f"[{low}, {high}]"]


def fraction(value: float, decimals: int = 2) -> str:
    """Write a figure that cannot pass 1, and so has no leading zero.

    >>> fraction(0.256), fraction(-0.5), fraction(0.004), fraction(0.998)
    ('.26', '−.50', '.004', '.998')
    """
    if 0.0005 <= min(abs(value), 1 - abs(value)) < 0.005:
        decimals = 3
    written = text.fixed(value, decimals)
    return written.replace("0.", ".", 1) if written.lstrip("−").startswith("0.") else written


def p_value(p: float) -> str:
    if p < 0.001:
        return "< .001"
    if p > 0.999:
        return "> .999"
    return fraction(p, 3)


def p_statement(p: float) -> Styled:
    shown = p_value(p)
    return styled("_p_ {}", shown if shown[0] in "<>" else f"= {shown}")


def restyled(sentence: str) -> Styled:
    """A sentence that was written for the app, with each `text.p_statement` respelt."""
    first, *rest = _P_STATEMENT.split(sentence)
    signs_and_tails = zip(rest[::2], rest[1::2], strict=True)
    return joined([first, *(styled("_p_ {} {}", sign, tail) for sign, tail in signs_and_tails)], "")


def stars(p: float) -> str:
    return "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def note(*sentences: str) -> list[str]:
    """The sentences of a table's note, after the word "Note." in italics."""
    return [styled("_Note._"), *sentences]
