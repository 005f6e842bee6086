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
    """Two, or more where a real effect or its error would print as 0.00."""
    size = se if se > 0 else abs(estimate)
    return 1 - math.floor(math.log10(size)) if 0 < size < 0.005 else 2


def number(value: float, decimals: int = 2) -> str:
    return text.fixed(value, decimals) if decimals <= _MOST_DECIMALS else text.number(value, 3)


def with_spread(found: Any) -> list[str]:
    """A coefficient's estimate, error and interval, all to the same decimals."""
    decimals = decimals_for(found.estimate, found.se)
    estimate, se, low, high = (number(each, decimals) for each in (found.estimate, found.se, found.low, found.high))
    return [estimate, se, f"[{low}, {high}]"]


def fraction(value: float, decimals: int = 2) -> str:
    """Of a figure that cannot pass 1, so it has no leading zero.

    >>> fraction(0.256), fraction(-0.5), fraction(0.004), fraction(0.998)
    ('.26', '−.50', '.004', '.998')
    """
    if 0.0005 <= min(abs(value), 1 - abs(value)) < 0.005:
        decimals = 3
    written = text.fixed(value, decimals)
    return written.replace("0.", ".", 1) if written.lstrip("−").startswith("0.") else written


def p_value(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else fraction(p, 3)


def p_statement(p: float) -> Styled:
    shown = p_value(p)
    return styled("_p_ {}", shown if shown[0] in "<>" else f"= {shown}")


def restyled(sentence: str) -> Styled:
    """A sentence that was written for the app, with each `text.p_statement` respelt."""
    first, *rest = _P_STATEMENT.split(sentence)
    return joined([first, *(styled("_p_ {} {}", *pair) for pair in zip(rest[::2], rest[1::2], strict=True))], "")


def stars(p: float) -> str:
    return "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def note(*sentences: str) -> list[str]:
    return [styled("_Note._"), *sentences]
