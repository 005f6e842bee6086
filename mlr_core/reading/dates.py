"""Dates in their usual spellings. A time zone is dropped: the time is the one on the clock there."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.reading.findings import Floats, Mask
from mlr_core.reading.grid import Cells, distinct, mask, sample, spread, trimmed
from mlr_core.reading.numerals import NO_NUMBER

Moments = npt.NDArray[np.datetime64]
NO_DATE: Any = np.datetime64("NaT", "us")

_MONTH_NAMES = (
    "jan january januar janvier janv enero ene janeiro",
    "feb february februar février févr febrero fevereiro fev",
    "mar march märz mär mrz mars marzo março",
    "apr april avril avr abril abr",
    "may mai mayo maio",
    "jun june juni juin junio junho",
    "jul july juli juillet juil julio julho",
    "aug august août agosto ago",
    "sep sept september septembre septiembre setembro set",
    "oct october oktober okt octobre octubre outubro out",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dezembro",
)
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
        rf"{_NAME}[-/ ](?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
        r"(?P<m>\d\d)/(?P<y>(?:19|20)\d\d)",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일]",
    )
]
_DATE_NAME = re.compile(r"(?i)(?<!to.)(?<![a-z])(date|datum|fecha|dob)$|^date(?![a-z])|^(day|timestamp)$")


def _parse(cell: str) -> tuple[datetime | None, datetime | None]:
    """The cell read day first and month first."""
    cell = _WEEKDAY.sub("", cell.lower()) if len(cell) < 60 else ""
    if compact := _COMPACT.fullmatch(cell):
        moment = _moment(*(int(part or 0) for part in compact.groups()))
        return moment, moment
    clock = [0, 0, 0, 0]
    if time := _TIME.search(cell):
        hour, minute, second, fraction, half = time.groups(default="")
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        clock = [hours, int(minute), int(second or 0), int(fraction[:6].ljust(6, "0"))]
        cell = cell[: time.start()]
    match = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if match is None:
        return None, None
    parts = match.groupdict()
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 1900 if year >= 69 else 2000
    if "a" in parts:
        a, b = int(parts["a"]), int(parts["b"])
        return _moment(year, b, a, *clock), _moment(year, a, b, *clock)
    month = int(parts["m"]) if parts["m"].isdecimal() else _MONTHS.get(parts["m"], 0)
    moment = _moment(year, month, int(parts.get("d", 1)), *clock)
    return moment, moment


def _moment(*parts: Any) -> datetime | None:
    try:
        return datetime(*parts)
    except ValueError:
        return None


def is_date(cell: str) -> bool:
    return any(_parse(cell))


@dataclass(frozen=True)
class Dates:
    values: Moments
    unread: Mask | None = None
    day_first: bool | None = None
    """Set where a cell shows the order."""
    by_order: dict[bool, Moments] | None = None
    """Both readings, where every cell allows both: 01/02/2024."""
    example: str = ""
    clash: tuple[str, str] | None = None
    """A cell that can only be day first, and one that can only be month first."""


def as_dates(cells: Cells, forced: bool = False) -> Dates | None:
    """None for a column that is plainly something else."""
    some = [cell for cell in sample(cells, 60) if cell not in NO_NUMBER]
    if not forced and sum(map(is_date, some)) <= len(some) / 2:
        return None
    if all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in some) and (iso := _iso(cells)):
        return iso
    spellings, places = distinct(trimmed(cells))
    words = spellings.to_pylist()
    parsed = [_parse(cell) for cell in words]
    days, months = (np.asarray(pa.array([pair[i] for pair in parsed], pa.timestamp("us"))) for i in (0, 1))
    only_days, only_months = ~np.isnat(days) & np.isnat(months), np.isnat(days) & ~np.isnat(months)
    for_days, for_months = (int(spread(only, places, False).sum()) for only in (only_days, only_months))
    values = days if for_days > for_months else months
    found = Dates(spread(values, places, NO_DATE), spread(np.isnat(values), places, False))
    if for_days or for_months:
        clash = (words[only_days.argmax()], words[only_months.argmax()]) if for_days and for_months else None
        return replace(found, day_first=for_days > for_months, clash=clash)
    either = ~np.isnat(days) & (days != months)
    if not either.any():
        return found
    both = {True: spread(days, places, NO_DATE), False: found.values}
    return replace(found, by_order=both, example=words[either.argmax()])


def _iso(cells: Cells) -> Dates | None:
    if (values := _timestamps(cells)) is not None:
        return Dates(values)
    cells = trimmed(cells)
    bare = pc.if_else(pc.is_in(cells, pa.array(NO_NUMBER, cells.type)), None, cells)
    if any(len(cell) > 16 and re.search(f"(?i){_ZONE}$", cell) for cell in sample(bare, 60)):
        bare = pc.replace_substring_regex(bare, rf"(?i)(:\d\d(?:\.\d+)?) *{_ZONE}$", r"\1")
    values = _timestamps(bare)
    return None if values is None else Dates(values, np.isnat(values) & mask(pc.is_valid(cells)))


def _timestamps(cells: Cells) -> Moments | None:
    try:
        pc.cast(cells[:500], pa.timestamp("us"))  # failing on a long column is slow
        return np.asarray(pc.cast(cells, pa.timestamp("us")))
    except pa.ArrowInvalid:
        return None


def likely_order(both: dict[bool, Moments]) -> bool | None:
    """Day first or not, where only one reading looks like a calendar: all firsts of a month, or in order."""
    known = {order: values[~np.isnat(values)] for order, values in both.items()}
    if len(np.unique(known[True].astype("datetime64[Y]"))) > 1:
        for order, values in known.items():
            if (values.astype("datetime64[D]") == values.astype("datetime64[M]")).all():
                return order
    in_order = [order for order, values in known.items() if (values[1:] >= values[:-1]).all()]
    return in_order[0] if len(in_order) == 1 and len(known[True]) >= 6 else None


def names_a_date(name: str) -> bool:
    return bool(_DATE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def from_serials(values: Floats, forced: bool) -> Moments | None:
    """A spreadsheet's day counts as dates; unless forced, only those of 1954 to 2064."""
    known = values[~np.isnan(values)]
    low, high = (10_000, 100_000) if forced else (20_000, 60_000)
    if not len(known) or known.min() < low or known.max() > high:
        return None
    seconds = np.round(values * 86_400).astype("timedelta64[s]")
    return np.asarray(np.datetime64("1899-12-30", "us") + seconds)
