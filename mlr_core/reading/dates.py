"""Dates in their usual spellings. A time zone is dropped: the time is the one on the clock there."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Any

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
_NAME, _DAY, _YEAR = r"(?P<m>[^\W\d_]{3,10})\.?", r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<y>\d{4}|\d\d)"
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


def _parts(cell: str) -> tuple[str, int, int, bool, list[int]] | None:
    """The year as written, the month, the day, whether those two could be the other way round, and the time."""
    cell = _WEEKDAY.sub("", cell.lower()) if len(cell) < 60 else ""
    if compact := _COMPACT.fullmatch(cell):
        month, day, *clock = (int(part or 0) for part in compact.groups()[1:])
        return compact[1], month, day, False, clock
    clock = []
    if time := _TIME.search(cell):
        hour, minute, second, fraction, half = time.groups(default="")
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        clock = [hours, int(minute), int(second or 0), int(fraction[:6].ljust(6, "0"))]
        cell = cell[: time.start()]
    match = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "a" in parts:
        return parts["y"], int(parts["a"]), int(parts["b"]), True, clock
    month = int(parts["m"]) if parts["m"].isdecimal() else _MONTHS.get(parts["m"], 0)
    return (parts["y"], month, int(parts.get("d", 1)), False, clock) if month else None


def _moment(parts: Any, day_first: bool, first_year: int = 1950) -> datetime | None:
    if parts is None:
        return None
    written, month, day, may_swap, clock = parts
    year = first_year + (int(written) - first_year) % 100 if len(written) == 2 else int(written)
    try:
        return datetime(year, day, month, *clock) if may_swap and day_first else datetime(year, month, day, *clock)
    except ValueError:
        return None


def is_date(cell: str) -> bool:
    parts = _parts(cell)
    return bool(_moment(parts, True) or _moment(parts, False))


def century_for(years: set[int]) -> int:
    """The first of the hundred years around the shortest span that holds these; of two, the one nearer 2000."""
    ring = sorted(years)
    spans = [(start, end + 100 - start) for end, start in pairwise([*ring, ring[0] + 100])]
    middles = [(length, century + start + length // 2) for start, length in spans for century in (1800, 1900, 2000)]
    return min(middles, key=lambda each: (each[0], abs(each[1] - 2000)))[1] - 50


@dataclass(frozen=True)
class Dates:
    values: Moments
    unread: Flags | None = None
    day_first: bool | None = None
    """Set where a cell shows the order."""
    by_order: dict[bool, Moments] = field(default_factory=dict)
    """Both readings, where some cells allow both and the others do not tell which: 01/02/2024."""
    example: str = ""
    is_mixed: bool = False
    """Such a cell, and whether others show both orders."""
    first_year: int | None = None
    """Two-digit years were read as lying in the hundred years from this one."""


def parse(cells: Strings, forced: bool = False, first_year: int | None = None) -> Dates | None:
    """None for a column that is plainly something else."""
    some = [cell for cell in sample(cells, 60) if cell not in NO_NUMBER]
    if not forced and (
        sum(n for cell, n in Counter(some).items() if is_date(cell)) <= len(some) / 2 or _are_days_of_a_month(some)
    ):
        return None
    if all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in some) and (iso := _iso(cells)):
        return iso
    spellings, places = spellings_of(cells)
    words = spellings.to_pylist()
    parsed = list(map(_parts, words))
    short = {int(parts[0]) for parts in parsed if parts and len(parts[0]) == 2}
    first_year = (first_year or century_for(short)) if short else None
    days, months = (
        np.asarray(pa.array([_moment(parts, order, first_year or 0) for parts in parsed], pa.timestamp("us")))
        for order in (True, False)
    )
    only_days, only_months = ~np.isnat(days) & np.isnat(months), np.isnat(days) & ~np.isnat(months)
    for_days, for_months = (int(spread(only, places, False).sum()) for only in (only_days, only_months))
    days, months = np.where(only_months, months, days), np.where(only_days, days, months)
    both = {True: spread(days, places, NO_DATE), False: spread(months, places, NO_DATE)}
    found = Dates(both[for_days > for_months], spread(np.isnat(days), places, False), first_year=first_year)
    is_mixed, either = min(for_days, for_months) > max(1, len(cells) / 50), ~np.isnat(days) & (days != months)
    if either.any() and (is_mixed or not for_days + for_months):
        return replace(found, by_order=both, example=words[either.argmax()], is_mixed=is_mixed)
    return replace(found, day_first=for_days > for_months if for_days + for_months and not is_mixed else None)


def _are_days_of_a_month(some: list[str]) -> bool:
    """Jan-21 is a month of 2021, unless Jan-22 and Jan-23 follow until Feb-01."""
    found = [match.groups() for cell in some if (match := re.fullmatch(r"(\D+)(\d\d)", cell))]
    steps = sum(a == b and int(after) == int(before) + 1 for (a, before), (b, after) in pairwise(found))
    return steps > len(some) / 2 and len({month for month, _ in found}) > 1 and max(int(day) for _, day in found) <= 31


def _iso(cells: Strings) -> Dates | None:
    if (values := cast(cells, pa.timestamp("us"))) is not None:
        return Dates(values)
    cells = trimmed(cells)
    bare = pc.if_else(among(cells, NO_NUMBER), None, cells)
    if any(len(cell) > 16 and re.search(f"(?i){_ZONE}$", cell) for cell in sample(bare, 60)):
        bare = pc.replace_substring_regex(bare, rf"(?i)(:\d\d(?:\.\d+)?) *{_ZONE}$", r"\1")
    values = cast(bare, pa.timestamp("us"))
    return None if values is None else Dates(values, np.isnat(values) & mask(pc.is_valid(cells)))
