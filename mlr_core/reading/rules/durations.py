"""Durations and times of day, as seconds."""

import math
import re
from typing import Any

import numpy as np

from mlr_core.reading.arrays import sample, spread
from mlr_core.reading.columns import Column
from mlr_core.reading.findings import excerpt
from mlr_core.reading.numerals import NO_NUMBER, Numbers
from mlr_core.reading.rules import numbers

_CLOCK = re.compile(
    r"(?i)(?P<minus>-)?(?:(?P<days>\d+) days?,? \+?)?(?P<first>\d{1,6}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    r"(?P<fraction>[.,]\d+)? ?(?:(?P<half>[ap])\.?m\.?)?"
)
_PART = r"(?:(\d{1,9}(?:\.\d+)?) ?(?:%s)\.?,? ?)?"
_SPELLED = re.compile(
    "(?i)P?"
    + _PART % "d|days?"
    + "T?"
    + _PART % "h|hrs?|hours?"
    + _PART % "m|mins?|minutes?"
    + _PART % "s|secs?|seconds?"
)
_ORDERS = {False: "hours and minutes", True: "minutes and seconds"}


def propose(column: Column) -> Any:
    if column.kind not in (None, "number") or column.cells.written is None:
        return None
    if (plain := column.cells.numbers) and plain.unread is None and len(plain.units) < 2:
        return None
    some = [cell for cell in sample(column.cells.written) if cell not in NO_NUMBER]
    timed = [cell for cell in some if not math.isnan(seconds(cell))]
    if len(timed) <= len(some) / 2 or not any(re.search(r"\d\D+\d|^P", cell.replace(".", "")) for cell in timed):
        return None
    spellings, places = column.cells.spellings
    cells = spellings.to_pylist()
    minutes_first = _minutes_first(column, cells)
    values = np.array([seconds(cell, minutes_first) for cell in cells])
    found = Numbers(spread(values, places, np.nan), spread(np.isnan(values), places, False), units=("s",))
    if not column.kind and not numbers.few_strays(column.cells, found):
        return None
    example = f"{excerpt(timed[0])} is {seconds(timed[0], minutes_first):,.12g}"
    column.note("duration", f"The times in {column.quoted} were read as seconds: {example}.")
    return numbers.settled(column, found)


def seconds(cell: str, minutes_first: bool = False) -> float:
    """NaN for anything else.

    >>> seconds("1:30"), seconds("1:30", minutes_first=True), seconds("1:30 pm"), seconds("1h 5m")
    (5400.0, 90.0, 48600.0, 3900.0)
    """
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, rest = (int(clock[part] or 0) for part in ("first", "second", "third"))
        if clock["half"]:
            hours = hours % 12 + 12 * (clock["half"].lower() == "p")
        elif not clock["third"] and (minutes_first or clock["fraction"]):
            hours, minutes, rest = 0, hours, minutes
        time = 3600 * hours + 60 * minutes + rest + float((clock["fraction"] or "0").replace(",", "."))
        sign = -1 if clock["minus"] else 1
        return sign * 86_400 * int(clock["days"]) + time if clock["days"] else sign * time
    if (spelled := _SPELLED.fullmatch(cell)) and any(spelled.groups()):
        return sum(float(part or 0) * size for part, size in zip(spelled.groups(), (86_400, 3600, 60, 1), strict=True))
    return math.nan


def _minutes_first(column: Column, cells: list[str]) -> bool:
    """Whether 3:30 is minutes and seconds. A spreadsheet takes it for hours and minutes."""
    clocks = [clock for cell in cells if (clock := _CLOCK.fullmatch(cell))]
    short = [int(clock["first"]) for clock in clocks if not (clock["third"] or clock["half"] or clock["fraction"])]
    if not short:
        return False
    if (chosen := column.rule("minutes_first")) is None:
        says_hours = re.search(r"(?i)hour|hrs|h+:mm", column.name)
        says_minutes = re.search(r"(?i)\b(min(ute)?s?|m+:ss|pace|lap)\b", column.name.replace("_", " "))
        has_longer = any(not clock["half"] and (clock["third"] or clock["fraction"]) for clock in clocks)
        chosen = not says_hours and bool(says_minutes or max(short) > 24 or has_longer)
    column.settled["minutes_first"] = chosen
    column.choose("Times such as 3:30", "minutes_first", chosen, _ORDERS)
    return bool(chosen)
