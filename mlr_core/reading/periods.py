"""Quarters and weeks as people write them. Each is read as its first day, and a week starts on Monday, as in ISO."""

import re
from datetime import date

import numpy as np

from mlr_core.base.strings import Strings, sample, spellings_of, spread
from mlr_core.reading.dates import NO_DATE, Dates, century_for
from mlr_core.reading.numerals import NO_NUMBER

_GAP = r"[-_/.:, ]*"
_FULL_YEAR = r"(?:[fc]y ?)?(?P<year>(?:1[6-9]|2[01])\d\d)"
_SHORT_YEAR = r"(?:[fc]y ?|['’])?(?P<year>\d\d)"
_QUARTER = r"(?:quarter|quartal|qtr|trim|q|t)\.? ?0?(?P<quarter>[1-4])"
_ORDINAL_QUARTER = r"(?P<quarter>[1-4])(?:st|nd|rd|th|\.)? ?(?:quarter|quartal|qtr|q|t)\.?(?: of)?"
_WEEK = r"(?:week|semaine|semana|wk|cw|kw|w)[-. ]*(?P<week>\d\d?)"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"{_FULL_YEAR}{_GAP}{_QUARTER}",
        rf"{_FULL_YEAR}{_GAP}{_ORDINAL_QUARTER}",
        rf"{_QUARTER}{_GAP}{_FULL_YEAR}",
        rf"{_ORDINAL_QUARTER}{_GAP}{_FULL_YEAR}",
        # With two digits, Q1-12 or T2 15 could be a question's or a trial's number, so those need a mark of a year.
        r"q(?P<quarter>[1-4])[- ]?(?:[fc]y ?|['’])(?P<year>\d\d)",
        rf"(?P<quarter>[1-4])q ?{_SHORT_YEAR}",
        r"(?:[fc]y ?|['’])(?P<year>\d\d)[- ]?q(?P<quarter>[1-4])",
        rf"{_FULL_YEAR}{_GAP}{_WEEK}",
        rf"{_WEEK}(?:[-_/.:, ]+| of ){_FULL_YEAR}",
    )
]
_UNMARKED_QUARTERS = [
    re.compile(r"q(?P<quarter>[1-4])[-/ ](?P<year>\d\d)"),
    re.compile(r"(?P<year>\d\d)[- ]?q(?P<quarter>[1-4])"),
]


def parse(cells: Strings, named_as_time: bool) -> Dates | None:
    """Read a column of quarters or weeks as dates; None if most of its cells are something else.

    Only in a column that is `named_as_time` does a spelling such as Q1-24 count.
    """
    patterns = [*_SPELLINGS, *_UNMARKED_QUARTERS] if named_as_time else _SPELLINGS
    sampled = [cell for cell in sample(cells, 20) if cell not in NO_NUMBER]
    if sum(_parts(cell, patterns) is not None for cell in sampled) <= len(sampled) / 2:
        return None
    spellings, places = spellings_of(cells)
    parsed = [_parts(cell, patterns) for cell in spellings.to_pylist()]
    short_years = {int(parts["year"]) for parts in parsed if parts and len(parts["year"]) == 2}
    first_year = century_for(short_years) if short_years else 0
    days = np.array([_first_day(parts, first_year) for parts in parsed], dtype="datetime64[us]")
    return Dates(spread(days, places, NO_DATE), spread(np.isnat(days), places, False))


def _parts(cell: str, patterns: list[re.Pattern[str]]) -> dict[str, str] | None:
    """A cell's year and its quarter or week; None if it has no known spelling of one."""
    if len(cell) > 30:
        return None
    matches = (pattern.fullmatch(cell.lower()) for pattern in patterns)
    return next((match.groupdict() for match in matches if match), None)


def _first_day(parts: dict[str, str] | None, first_year: int) -> date | None:
    if parts is None:
        return None
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = first_year + (year - first_year) % 100
    if "quarter" in parts:
        return date(year, 3 * int(parts["quarter"]) - 2, 1)
    try:
        return date.fromisocalendar(year, int(parts["week"]), 1)
    except ValueError:
        return None
