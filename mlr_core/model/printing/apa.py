"""Numbers as APA 7 writes them."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.model.printing.styled import Styled, joined, styled

STAR_LEVELS = (0.05, 0.01, 0.001)
_MOST_DECIMALS = 10
_P_STATEMENT = re.compile(r"\bp ([<=]) 0(?=\.\d{3}\b)")


def decimals_for(estimate: float, se: float, usual: int = 2) -> int:
    """The number of decimals to show: the `usual`, or more where a real effect or its error would print as zero."""
    size = se if se > 0 else abs(estimate)
    if 0 < size < 0.5 * 10**-usual:
        return 1 - math.floor(math.log10(size))
    return usual


def decimals_of(coefficient: Any) -> int:
    """The decimals of a coefficient: one more than `decimals_for` where an interval only seems to reach zero."""
    decimals = decimals_for(coefficient.estimate, coefficient.se)
    nearest_end = max(coefficient.low, -coefficient.high)
    return decimals + 1 if 0 < nearest_end < 0.5 * 10**-decimals else decimals


def number(value: float, decimals: int = 2) -> str:
    return text.fixed(value, decimals) if decimals <= _MOST_DECIMALS else text.number(value, 3)


def with_spread(coefficient: Any, decimals: int | None = None) -> list[str]:
    """A coefficient's estimate, error and interval, all to the same decimals."""
    if decimals is None:
        decimals = decimals_of(coefficient)
    figures = (coefficient.estimate, coefficient.se, coefficient.low, coefficient.high)
    estimate, se, low, high = (number(figure, decimals) for figure in figures)
    return [estimate, se, f"[{low}, {high}]"]


def odds_ratio(coefficient: Any) -> tuple[str, str]:
    """The odds ratio of a logistic model's coefficient and its interval, to the coefficient's decimals."""
    with np.errstate(over="ignore"):
        ratios = np.exp([coefficient.estimate, coefficient.low, coefficient.high]).tolist()
    ratio, low, high = (number(figure, decimals_of(coefficient)) for figure in ratios)
    return ratio, f"[{low}, {high}]"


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
    if isinstance(sentence, Styled):
        return sentence
    first, *rest = _P_STATEMENT.split(sentence)
    signs_and_tails = zip(rest[::2], rest[1::2], strict=True)
    return joined([first, *(styled("_p_ {} {}", sign, tail) for sign, tail in signs_and_tails)], "")


def stars(p: float, levels: Sequence[float] = STAR_LEVELS) -> str:
    return "*" * sum(p < level for level in levels)


def stars_note(levels: Sequence[float] = STAR_LEVELS, leading_zero: bool = False) -> Styled:
    """The key to the stars, for significance levels from the highest down."""
    written = (np.format_float_positional(level, min_digits=2) for level in levels)
    figures = (figure if leading_zero else figure.removeprefix("0") for figure in written)
    return joined(styled("{}_p_ < {}.", "*" * count, figure) for count, figure in enumerate(figures, 1))


STARS_NOTE = stars_note()


def note(*sentences: str) -> list[str]:
    """The sentences of a table's note, after the word "Note." in italics."""
    return [styled("_Note._"), *sentences]
