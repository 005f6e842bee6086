"""Dates in their usual spellings. A time zone is dropped: the time is the one on the clock there."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base.strings import Strings, among, cast, mask, sample, spellings_of, spread, trimmed
from mlr_core.base.values import Flags
from mlr_core.reading.numerals import NO_NUMBER

Moments = npt.NDArray[np.datetime64]
NO_DATE: Any = np.datetime64("NaT", "us")

_MONTH_NAMES = [
    "jan january januar janvier janv enero ene janeiro",
    " feb february februar février févr febrero fevereiro fev",
    "mar march märz mär mrz mars marzo março",
    " apr april avril avr abril abr",
    " may mai mayo maio",
    "jun june juni juin junio junho",
    " jul july juli juillet juil julio julho",
    " aug august août agosto ago",
    "sep sept september septembre septiembre setembro set",
    " oct october oktober okt octobre octubre outubro out",
    "nov november novembre noviembre novembro",
    " dec december dezember dez décembre déc diciembre dic dezembro",
]
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_ZONE = r"(?:z|utc|gmt|[+-]\d\d:?\d\d|[+-]\d\d)"
_TIME = re.compile(rf"(?:t|,? +|:)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(?:([ap])\.?m\.?)? *{_ZONE}?$")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t(\d\d)(\d\d)(\d\d)z?)?")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_NAME = r"(?P<m>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        rf"(?P<a>\d\d?)([-/])(?P<b>\d\d?)\2{_YEAR}",
        r"(?P<a>\d\d?)\. ?(?P<b>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<y>\d\d)",
        rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        rf"{_NAME}(?:[-/ ]|,? ?['’]|, |){_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}",
        r"(?P<y>(?:19|20)\d\d)[-/m](?P<m>\d\d)",
        r"(?P<m>\d\d)[-/.](?P<y>(?:19|20)\d\d)",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일]",
    )
]


class _DateParts(NamedTuple):
    """The parts of one written date, before its century and its order of day and month are known."""

    year: str
    """As written, with two digits or four."""
    month: int
    day: int
    may_swap: bool
    """Whether the month and the day could be the other way round."""
    clock: list[int]
    """The hour, minute, second and microsecond, as far as they are given."""


def _parts(cell: str) -> _DateParts | None:
    """Split a cell into the parts of a date; None if it has no known spelling of one."""
    cell = _WEEKDAY.sub("", cell.lower()) if len(cell) < 60 else ""
    if compact := _COMPACT.fullmatch(cell):
        month, day, *clock = (int(part or 0) for part in compact.groups()[1:])
        return _DateParts(compact[1], month, day, False, clock)
    clock = []
    if time := _TIME.search(cell):
        hour, minute, second, fraction, am_or_pm = time.groups(default="")
        hours = int(hour) % 12 + 12 * (am_or_pm == "p") if am_or_pm else int(hour)
        clock = [hours, int(minute), int(second or 0), int(fraction[:6].ljust(6, "0"))]
        cell = cell[: time.start()]
    match = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "a" in parts:
        return _DateParts(parts["y"], int(parts["a"]), int(parts["b"]), True, clock)
    month = int(parts["m"]) if parts["m"].isdecimal() else _MONTHS.get(parts["m"], 0)
    return _DateParts(parts["y"], month, int(parts.get("d", 1)), False, clock) if month else None


def _moment(parts: _DateParts | None, day_first: bool, first_year: int = 1950) -> datetime | None:
    """The datetime that the parts give in this order of day and month; None if there is no such date."""
    if parts is None:
        return None
    written, month, day, may_swap, clock = parts
    year = first_year + (int(written) - first_year) % 100 if len(written) == 2 else int(written)
    if may_swap and day_first:
        month, day = day, month
    time: list[Any] = clock
    try:
        return datetime(year, month, day, *time)
    except ValueError:
        return None


def is_date(cell: str) -> bool:
    parts = _parts(cell)
    return bool(_moment(parts, True) or _moment(parts, False))


def century_for(years: set[int]) -> int:
    """The year from which to count two-digit years, so that these lie as close together as they can.

    Of the centuries that would do so, the one nearest to 2000 is taken.
    """
    ring = sorted(years)
    spans = [(start, end + 100 - start) for end, start in pairwise([*ring, ring[0] + 100])]
    middles = [(length, century + start + length // 2) for start, length in spans for century in (1800, 1900, 2000)]
    _, middle = min(middles, key=lambda candidate: (candidate[0], abs(candidate[1] - 2000)))
    return middle - 50


@dataclass(frozen=True)
class Dates:
    """A column read as dates, with what its cells leave open."""

    values: Moments
    unread: Flags | None = None
    """The filled cells that gave no date."""
    day_first: bool | None = None
    """Set where a cell shows the order."""
    by_order: dict[bool, Moments] = field(default_factory=dict)
    """Both readings, where some cells allow both and the others do not tell which: 01/02/2024."""
    example: str = ""
    """A cell that can be read in both orders."""
    is_mixed: bool = False
    """Whether some cells can only be day first and others only month first."""
    first_year: int | None = None
    """Two-digit years were read as lying in the hundred years from this one."""


def parse(cells: Strings, forced: bool = False, first_year: int | None = None) -> Dates | None:
    """Read a column of text as dates. Unless `forced`, give None if it is plainly something else."""
    sampled = [cell for cell in sample(cells, 60) if cell not in NO_NUMBER]
    if not forced:
        date_count = sum(count for cell, count in Counter(sampled).items() if is_date(cell))
        if date_count <= len(sampled) / 2 or _are_days_of_a_month(sampled):
            return None
    if all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in sampled):
        iso = _parse_iso(cells)
        if iso:
            return iso
    spellings, places = spellings_of(cells)
    words = spellings.to_pylist()
    parsed = list(map(_parts, words))
    two_digit_years = {int(parts.year) for parts in parsed if parts and len(parts.year) == 2}
    first_year = (first_year or century_for(two_digit_years)) if two_digit_years else None
    as_day_first, as_month_first = (
        np.asarray(pa.array([_moment(parts, order, first_year or 0) for parts in parsed], pa.timestamp("us")))
        for order in (True, False)
    )
    only_day_first = ~np.isnat(as_day_first) & np.isnat(as_month_first)
    only_month_first = np.isnat(as_day_first) & ~np.isnat(as_month_first)
    day_first_rows, month_first_rows = (
        int(spread(only, places, False).sum()) for only in (only_day_first, only_month_first)
    )
    # A cell that fits only one order is read that way in both.
    as_day_first = np.where(only_month_first, as_month_first, as_day_first)
    as_month_first = np.where(only_day_first, as_day_first, as_month_first)
    both = {True: spread(as_day_first, places, NO_DATE), False: spread(as_month_first, places, NO_DATE)}
    is_day_first = day_first_rows > month_first_rows
    dates = Dates(both[is_day_first], spread(np.isnat(as_day_first), places, False), first_year=first_year)
    is_mixed = min(day_first_rows, month_first_rows) > max(1, len(cells) / 50)
    is_ambiguous = ~np.isnat(as_day_first) & (as_day_first != as_month_first)
    shows_order = day_first_rows + month_first_rows > 0
    if is_ambiguous.any() and (is_mixed or not shows_order):
        return replace(dates, by_order=both, example=words[is_ambiguous.argmax()], is_mixed=is_mixed)
    return replace(dates, day_first=is_day_first if shows_order and not is_mixed else None)


def _are_days_of_a_month(cells: list[str]) -> bool:
    """Whether cells such as Jan-21 are days, as Jan-22, Jan-23 and Feb-01 show, and not months of a year."""
    matches = (re.fullmatch(r"(\D+)(\d\d)", cell) for cell in cells)
    days = [match.groups() for match in matches if match]
    steps = sum(a == b and int(after) == int(before) + 1 for (a, before), (b, after) in pairwise(days))
    return steps > len(cells) / 2 and len({month for month, _ in days}) > 1 and max(int(day) for _, day in days) <= 31


def _parse_iso(cells: Strings) -> Dates | None:
    """Read ISO dates the quick way, with Arrow; None if any cell is written otherwise."""
    values = cast(cells, pa.timestamp("us"))
    if values is not None:
        return Dates(values)
    cells = trimmed(cells)
    bare = pc.if_else(among(cells, NO_NUMBER), None, cells)
    if any(len(cell) > 16 and re.search(f"(?i){_ZONE}$", cell) for cell in sample(bare, 60)):
        bare = pc.replace_substring_regex(bare, rf"(?i)(:\d\d(?:\.\d+)?) *{_ZONE}$", r"\1")
    values = cast(bare, pa.timestamp("us"))
    return None if values is None else Dates(values, np.isnat(values) & mask(pc.is_valid(cells)))
