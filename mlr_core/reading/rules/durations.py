"""Durations and times of day, as seconds."""

import math
import re
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.strings import sample, spread
from mlr_core.reading.columns import Column
from mlr_core.reading.numerals import NO_NUMBER, Numbers
from mlr_core.reading.rules import numbers

_CLOCK = re.compile(
    r"(?i)(-)?(?:(\d+) days?,? \+?)?(\d{1,6})(?:[:h]([0-5]\d)(?::([0-5]\d))?([.,]\d+)?|(?= ?[ap]\.?m))"
    r" ?(?:([ap])\.?m\.?|uhr|hrs|[hz])?"
)
_UNITS = {"d|days?": 86_400, "h|hrs?|hours?": 3600, "m|mins?|minutes?": 60, "s|secs?|seconds?": 1}
_SPELLED = re.compile("(?i)P?" + "".join(rf"(?:T?(\d{{1,9}}(?:\.\d+)?) ?(?:{unit})\.?,? ?)?" for unit in _UNITS))
_ORDERS = {False: "hours and minutes", True: "minutes and seconds"}


def propose(column: Column) -> Any:
    plain = column.cells.numbers
    if column.kind not in (None, "number") or (plain and plain.unread is None and len(plain.units) < 2):
        return None
    some = [cell for cell in sample(column.cells.text(), 60) if cell not in NO_NUMBER]
    timed = [cell for cell in some if not math.isnan(seconds(cell))]
    if len(timed) <= len(some) / 2 or not any(re.search(r"\d[^\d.]+\d|^P|\d ?(?i:a\.?m)", cell) for cell in timed):
        return None
    spellings, places = column.cells.spellings
    minutes_first = _minutes_first(column, cells := spellings.to_pylist())
    values = np.array([seconds(cell, minutes_first) for cell in cells])
    found = Numbers(spread(values, places, np.nan), spread(np.isnan(values), places, False), units=("s",))
    if not column.kind and not numbers.few_strays(column.cells, found):
        return None
    column.chose_kind(
        "number", f"was read as seconds: {text.excerpt(timed[0])} is {seconds(timed[0], minutes_first):,.12g}"
    )
    return numbers.settled(column, found)


def seconds(cell: str, minutes_first: bool = False) -> float:
    """NaN for what is neither 1:30:00, 1:30 pm nor 1h 30m."""
    if clock := _CLOCK.fullmatch(cell):
        minus, days, first, second, third, fraction, half = clock.groups("")
        hours = int(first) % 12 + 12 * (half in "pP") if half else int(first)
        is_minutes = not (third or half) and (minutes_first or fraction)
        time = (60 * hours + int(second or 0)) * (1 if is_minutes else 60) + int(third or 0)
        exact, sign = time + float(f"0{fraction}".replace(",", ".")), -1 if minus else 1
        return sign * 86_400 * int(days) + exact if days else sign * exact
    parts = spelled.groups("0") if (spelled := _SPELLED.fullmatch(cell)) and spelled.lastindex else ["nan"]
    return sum(float(part) * size for part, size in zip(parts, _UNITS.values(), strict=False))


def _minutes_first(column: Column, cells: list[str]) -> bool:
    """Whether 3:30 is minutes and seconds. A spreadsheet takes it for hours and minutes."""
    if not (short := [int(cell[:-3]) for cell in cells if re.fullmatch(r"\d+:\d\d", cell)]):
        return False
    if (chosen := column.rule("minutes_first")) is None:
        says_minutes = re.search(r"(?i)(?<![a-z])(min(ute)?s?|m+:ss|pace|lap)(?![a-z])", column.name)
        has_longer = any(re.search(r":\d\d[:.]\d+$", cell) for cell in cells)
        chosen = not re.search("(?i)hour|hrs|h:mm", column.name) and bool(says_minutes or max(short) > 24 or has_longer)
    column.settled["minutes_first"] = chosen
    column.choose("Times such as 3:30", "minutes_first", chosen, _ORDERS)
    return bool(chosen)
