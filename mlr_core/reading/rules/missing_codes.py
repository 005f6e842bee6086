"""Numbers that may stand for "no value". Only a negative one is ever blanked unasked: 999 can be a lease."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from mlr_core import text
from mlr_core.reading.arrays import Floats
from mlr_core.reading.columns import Column
from mlr_core.reading.findings import Answer

_NEGATIVE_NINES = (-99, -999, -9999, -99999, -999999, -9999999, -99.9, -99.99, -999.9, -999.99, -9999.9, -9999.99)
_OTHER_NEGATIVE = (-200, -9, -77, -88, -98, -777, -888, -997, -998, -7777, -8888, -9998)
_NINES = (99, 999, 9999, 99999, 999999, 9999999, 99999999, 999.9, 999.99, 9999.9, 9999.99)
_OTHER_POSITIVE = (77, 88, 97, 98, 777, 888, 997, 998, 8888, 9997, 9998, 99998)
CODES = frozenset(map(float, (*_NEGATIVE_NINES, *_OTHER_NEGATIVE, *_NINES, *_OTHER_POSITIVE)))


class Suspect(NamedTuple):
    code: float
    rows: int
    low: float
    high: float
    """The range of the column's other values."""
    verdict: Literal["code", "open", "odd", "real"]

    def described(self, column: str) -> str:
        others = f"{text.number(self.low)} to {text.number(self.high)}"
        rows = text.count(self.rows, "row")
        return f"{text.quoted(column)} holds {self.code:.12g} in {rows}, apart from its other values ({others})"


def suspects(values: Floats) -> list[Suspect]:
    """The conventional codes that lie outside a column's other values."""
    ends = (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))) if len(values) else (0, 0)
    if CODES.isdisjoint(ends) and ends[0] != -1:
        return []
    coded = np.isin(values, [*CODES, -1] if ends[0] == -1 else list(CODES))
    others = values[~coded & ~np.isnan(values)].astype(float)
    if not len(others):
        return []
    low, high = float(others.min()), float(others.max())
    counted = zip(*(each.tolist() for each in np.unique(values[coded], return_counts=True)), strict=True)
    return [
        Suspect(code, rows, low, high, (_negative if code < 0 else _positive)(code, rows, others, low, high))
        for code, rows in counted
        if not low <= code <= high
    ]


def _negative(code: float, rows: int, others: Floats, low: float, high: float) -> Any:
    span, gap = high - low, max(low - code, code - high)
    if code == -1:  # too often real to be asked about
        return (
            "odd" if rows > 2 and low >= 0 and np.median(others) >= 10 and len(np.unique(others[:1000])) > 4 else "real"
        )
    if code in _NEGATIVE_NINES:
        is_far = (low >= 0 and (code != -99 or gap > span / 2 or _stands_apart(gap, others))) or gap > 2 * span > 0
    else:
        is_far = span > 0 and (gap > 3 * span or (low >= 0 and code != -9 and _stands_apart(gap, others)))
    if not is_far:
        return "real"
    if low >= 0 and (rows > 1 or (code in _NEGATIVE_NINES and gap > span)):
        return "code"
    return "open" if rows > 1 or gap > span else "odd"


def _positive(code: float, rows: int, others: Floats, low: float, high: float) -> Any:
    span, gap = high - low, code - high
    if span == 0 or np.mean(np.floor(others) % 10 == 9) > 0.5:  # prices
        return "real"
    if code in _NINES and rows > 1:
        widest = np.diff(np.unique(others)).max()
        return "open" if gap > span or (gap > span / 4 and gap > 3 * widest) else "real"
    is_scale = bool((others == np.round(others)).all())
    return "open" if gap > 3 * span and (code in _NINES or is_scale) else "real"


def _stands_apart(gap: float, others: Floats) -> bool:
    """Values crowd against their lower end, and then there is nothing until the code."""
    different = np.unique(others)
    if len(different) < 20:
        return False
    return bool(gap > 3 * (np.quantile(others, 0.1) - different[0]) and gap > 20 * np.median(np.diff(different)))


def blanked(columns: list[Column], numbers: Mapping[str, Floats]) -> dict[str, Any]:
    """The columns of numbers without their codes, which takes a look at all of them."""
    found = {c.name: [] if c.context.is_frame else suspects(numbers[c.name]) for c in columns}
    certain = {each.code for each_column in found.values() for each in each_column if each.verdict == "code"}
    counts: dict[float, dict[str, int]] = defaultdict(dict)
    typed = {}
    for column in columns:
        values = numbers[column.name]
        if codes := _codes(column, [_beside(each, certain) for each in found[column.name]]):
            column.settled["missing_codes"] = codes
            column.blank(coded := np.isin(values, codes))
            for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
                counts[code][column.name] = int(count)
            values = np.where(coded, np.nan, values)
        typed[column.name] = values if column.context.is_frame and column.cells.written is None else _whole(values)
    for code, by_column in counts.items():
        cells = f"{text.count(sum(by_column.values()), 'cell')} of {text.names(by_column)}"
        columns[0].context.findings.note(
            "missing_code", f"{code:.12g} was taken as a code for a missing value and read as blank in {cells}."
        )
    return typed


def _beside(suspect: Suspect, certain: set[float]) -> Suspect:
    is_clear = suspect.low >= 0 or suspect.low - suspect.code > suspect.high - suspect.low or suspect.verdict == "open"
    return suspect._replace(verdict="code") if suspect.code in certain and is_clear else suspect


def _codes(column: Column, found: list[Suspect]) -> tuple[float, ...]:
    given = {*column.context.reading.missing_codes, *column.own.missing_codes, *column.cells.missing}
    found = [each for each in found if each.code not in given and each.verdict != "real"]
    sure = [each.code for each in found if each.verdict == "code"]
    find = column.rule("find_missing_codes") is not False
    if shown := [each.code for each in found if each.verdict == "code" or not find]:
        label = text.listing(f"{code:.12g}" for code in shown)
        column.choose(label, "find_missing_codes", find, {True: "blank" if sure else "ask again", False: "a number"})
    if not find:
        return tuple(sorted(given))
    own = (*column.own.missing_codes, *sure)
    if asked := [each for each in found if each.verdict == "open"]:
        codes = [each.code for each in asked]
        codes = [each.code for each in asked]
        more = f", and {text.listing(f'{code:.12g}' for code in codes[:-1])} too" if codes[:-1] else ""
        as_codes = " ".join(column.answer("", "--missing-code", f"{code:.12g}").option for code in codes)
        as_real = " ".join(
            column.answer("", "--missing-code", code).option for code in [*(f"{c:.12g}" for c in sure), "none"]
        )
        column.ask(
            f"{asked[-1].described(column.name)}{more}. Is that a code for a missing value?",
            Answer("a code: read as blank", as_codes, column.name, (("missing_codes", (*own, *codes)),)),
            Answer("a real value", as_real, column.name, (("find_missing_codes", False), ("missing_codes", own))),
        )
    for each in found:
        if each.verdict == "odd":
            column.note(
                "possible_code", f"{each.described(column.name)}; it was kept, but may be a code for a missing value."
            )
            column.choose(
                f"{each.code:.12g}", "missing_codes", own, {own: "a number", (*own, each.code): "blank"}, True
            )
    return tuple(sorted(given.union(sure)))


def _whole(values: Floats) -> Any:
    """As integers, when every value is one."""
    if values.dtype.kind == "u" and values.max(initial=0) >= 2**63:
        return values
    for part in (values[:100], values) if values.dtype.kind == "f" else ():
        if not ((part == np.floor(part)) & (np.abs(part) < 2**53)).all():
            return values
    return values.astype(np.int64, copy=False)
