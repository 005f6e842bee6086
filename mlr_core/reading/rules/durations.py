"""Durations and times of day, as seconds."""

import math
import re
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.strings import sample, spread
from mlr_core.reading.columns import SourceColumn
from mlr_core.reading.numerals import NO_NUMBER, Numbers
from mlr_core.reading.rules import numbers

_CLOCK = re.compile(
    r"(?i)(-)?(?:(\d+) days?,? \+?)?(\d{1,6})(?:[:h]([0-5]\d)(?::([0-5]\d))?([.,]\d+)?|(?= ?[ap]\.?m))"
    r" ?(?:([ap])\.?m\.?|uhr|hrs|[hz])?"
)
_UNITS = {"d|days?": 86_400, "h|hrs?|hours?": 3600, "m|mins?|minutes?": 60, "s|secs?|seconds?": 1}
_SPELLED = re.compile("(?i)P?" + "".join(rf"(?:T?(\d{{1,9}}(?:\.\d+)?) ?(?:{unit})\.?,? ?)?" for unit in _UNITS))
_ORDERS = {False: "hours and minutes", True: "minutes and seconds"}


def propose(column: SourceColumn) -> Any:
    """The column as seconds, or None unless it holds durations or times of day."""
    plain = column.cells.numbers
    if column.kind not in (None, "number") or (plain and plain.unread is None and len(plain.units) < 2):
        return None
    sampled = [cell for cell in sample(column.cells.text(), 60) if cell not in NO_NUMBER]
    timed = [cell for cell in sampled if not math.isnan(seconds(cell))]
    if len(timed) <= len(sampled) / 2 or not any(re.search(r"\d[^\d.]+\d|^P|\d ?(?i:a\.?m)", cell) for cell in timed):
        return None
    spellings, places = column.cells.spellings
    cells = spellings.to_pylist()
    minutes_first = _minutes_first(column, cells)
    values = np.array([seconds(cell, minutes_first) for cell in cells])
    parsed = Numbers(spread(values, places, np.nan), spread(np.isnan(values), places, False), units=("s",))
    if not column.kind and not numbers.has_few_strays(column.cells, parsed):
        return None
    column.record_kind(
        "number", f"was read as seconds: {text.excerpt(timed[0])} is {seconds(timed[0], minutes_first):,.12g}"
    )
    return numbers.final_values(column, parsed)


def seconds(cell: str, minutes_first: bool = False) -> float:
    """The seconds in a cell such as 1:30:00, 1:30 pm or 1h 30m; NaN for anything else."""
    if clock := _CLOCK.fullmatch(cell):
        minus, days, first, second, third, fraction, am_or_pm = clock.groups("")
        hours = int(first) % 12 + 12 * (am_or_pm in "pP") if am_or_pm else int(first)
        is_minutes = not (third or am_or_pm) and (minutes_first or fraction)
        time = (60 * hours + int(second or 0)) * (1 if is_minutes else 60) + int(third or 0)
        exact = time + float(f"0{fraction}".replace(",", "."))
        sign = -1 if minus else 1
        return sign * 86_400 * int(days) + exact if days else sign * exact
    spelled = _SPELLED.fullmatch(cell)
    if not spelled or not spelled.lastindex:
        return math.nan
    return sum(float(part) * size for part, size in zip(spelled.groups("0"), _UNITS.values(), strict=True))


def _minutes_first(column: SourceColumn, cells: list[str]) -> bool:
    """Whether 3:30 is minutes and seconds. A spreadsheet takes it for hours and minutes."""
    leading_parts = [int(cell[:-3]) for cell in cells if re.fullmatch(r"\d+:\d\d", cell)]
    if not leading_parts:
        return False
    chosen = column.rule("minutes_first")
    if chosen is None:
        says_minutes = re.search(r"(?i)(?<![a-z])(min(ute)?s?|m+:ss|pace|lap)(?![a-z])", column.name)
        has_longer = any(re.search(r":\d\d[:.]\d+$", cell) for cell in cells)
        chosen = not re.search("(?i)hour|hrs|h:mm", column.name) and bool(
            says_minutes or max(leading_parts) > 24 or has_longer
        )
    column.settled["minutes_first"] = chosen
    column.choose("Times such as 3:30", "minutes_first", chosen, _ORDERS)
    return bool(chosen)
