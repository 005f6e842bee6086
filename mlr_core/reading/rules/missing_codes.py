"""Numbers that may stand for "no value". Only a negative one is ever blank_codes unasked: 999 can be a lease."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.reading.columns import SourceColumn, kind_of

_NINES = {99, 999, 9999, 99999, 999999, 9999999, 99999999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99}
_OTHERS = {77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998}
CODES = frozenset(float(sign * code) for code in _NINES | _OTHERS for sign in (1, -1)) - {99.9, 99.99} | {-200.0, -9.0}


class Suspect(NamedTuple):
    """A conventional missing-value code, such as -999, that lies outside the other values of a column."""

    code: float
    rows: int
    low: float
    high: float
    """The range of the column's other values."""
    is_far: bool

    def is_code(self, elsewhere: set[float]) -> bool:
        """Whether the number is surely a code. `elsewhere` holds the codes that other columns leave no doubt about."""
        is_outside = self.low - self.code > self.high - self.low
        if self.code in elsewhere:
            return self.is_far or self.low >= 0 or is_outside
        return self.is_far and self.code < 0 <= self.low and (self.rows > 1 or (-self.code in _NINES and is_outside))

    def __str__(self) -> str:
        others = f"{text.number(self.low)} to {text.number(self.high)}"
        return f"holds {self.code:.12g} in {text.count(self.rows, 'row')}, apart from its other values ({others})"


def suspects(values: Floats) -> list[Suspect]:
    """The conventional codes that lie outside a column's other values."""
    if not len(values) or CODES.isdisjoint((float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))):
        return []
    coded = np.isin(values, list(CODES))
    others = np.sort(values[~coded & ~np.isnan(values)].astype(float))
    codes, counts = np.unique(values[coded], return_counts=True)
    counted = zip(codes.tolist(), counts.tolist(), strict=True)
    outside = [(code, rows) for code, rows in counted if len(others) and not others[0] <= code <= others[-1]]
    return [Suspect(code, rows, others[0], others[-1], _is_far(code, rows, others)) for code, rows in outside]


def _is_far(code: float, rows: int, others: Floats) -> bool:
    """Whether a code that fills this many rows lies too far from the `others`, which are sorted, to be one of them."""
    low = others[0]
    span = others[-1] - others[0]
    steps = np.diff(np.unique(others))
    gap = max(low - code, code - others[-1])
    is_nines = abs(code) in _NINES
    if code < 0:  # where values crowd against their lower end and then stop, a small gap will do
        stands_apart = len(steps) > 18 and gap > 3 * (np.quantile(others, 0.1) - low) and gap > 20 * np.median(steps)
        is_sure = (is_nines and (code != -99 or gap > span / 2)) or (gap > 0.75 * span if code == -9 else stands_apart)
        return bool((low >= 0 and is_sure) or gap > (2 if is_nines else 3) * span > 0)
    if not span or np.mean(np.floor(others) % 10 == 9) > 0.5:  # prices
        return False
    if is_nines and rows > 1:
        return bool(gap > span or gap > max(span / 4, 3 * steps.max()))
    return bool(gap > 3 * span and (is_nines or (others % 1 == 0).all()))


def notes_on(frame: pd.DataFrame) -> Iterator[Note]:
    """Warnings about possible codes in a DataFrame, whose numbers are never blank_codes unasked."""
    for name, column in frame.items():
        if kind_of(column) != "number":
            continue
        for suspect in suspects(column.to_numpy()):
            if suspect.is_far:
                sentence = f"{text.quoted(str(name))} {suspect}; it was kept, but may be a code for a missing value."
                yield Note(sentence, "possible_code", str(name), "warning")


def blank_codes(numbers: dict[SourceColumn, Any]) -> dict[str, Any]:
    """The columns of numbers with their missing-value codes blanked. A sure code in one column counts in all."""
    suspects_of = {
        column: [] if column.context.grid.is_frame else suspects(values) for column, values in numbers.items()
    }
    certain = {suspect.code for suspected in suspects_of.values() for suspect in suspected if suspect.is_code(set())}
    counts: dict[float, dict[str, int]] = defaultdict(dict)
    typed = {}
    for column, values in numbers.items():
        if codes := _codes_to_blank(column, values, suspects_of[column], certain):
            column.settled["missing_codes"] = codes
            coded = np.isin(values, codes)
            column.blank(coded)
            for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
                counts[code][column.name] = int(count)
            values = np.where(coded, np.nan, values)
        typed[column.name] = (
            values if column.context.grid.is_frame and column.cells.written is None else _integers_if_whole(values)
        )
    for code, by_column in counts.items():
        cells = f"{text.count(sum(by_column.values()), 'cell')} of {text.names(by_column)}"
        column.context.findings.note("missing_code", f"{code:.12g} was read as a missing-value code in {cells}.")
    return typed


def _codes_to_blank(
    column: SourceColumn, values: Floats, suspected: list[Suspect], certain: set[float]
) -> tuple[float, ...]:
    """The codes to blank in a column: those given and those that are sure. The user is asked about the rest."""
    given = {*column.context.reading.missing_codes, *column.overrides.missing_codes, *column.cells.missing}
    suspected = [
        suspect for suspect in suspected if suspect.code not in given and (suspect.is_far or suspect.is_code(certain))
    ]
    may_find = column.rule("find_missing_codes") is not False
    sure = [suspect.code for suspect in suspected if suspect.is_code(certain)]
    asked = [suspect for suspect in suspected if suspect.code not in sure]
    column_codes = (*column.overrides.missing_codes, *(sure if may_find else ()))
    codes = [suspect.code for suspect in asked]
    if sure and (may_find or not asked):
        label = text.listing(f"{code:.12g}" for code in sure)
        column.choose(label, "find_missing_codes", may_find, {True: "blank", False: "a number"})
    if not (may_find and asked):
        _offer_other_answers(
            column, values, column_codes, kept=[suspect.code for suspect in suspected] if asked else []
        )
    else:
        as_code = Answer.of("a code: read as blank", missing_codes=(*column_codes, *codes))
        as_real = Answer.of("a real value", missing_codes=column_codes, find_missing_codes=False)
        also = "".join(f", and {code:.12g} too" for code in codes[:-1])
        column.ask(f"{asked[-1]}{also}. Is that a code for a missing value?", as_code, as_real)
    return tuple(sorted(given.union(sure if may_find else ())))


def _offer_other_answers(column: SourceColumn, values: Floats, blank: tuple[float, ...], kept: list[float]) -> None:
    """Offer each number that the user called a code or a real value as the other. `blank` are the column's codes."""
    of_the_file = {*column.context.reading.missing_codes, *column.cells.missing}
    answered = [code for code in column.overrides.missing_codes if code not in of_the_file and (values == code).any()]
    for code in sorted({*answered, *kept}):
        as_blank = blank if code in blank else (*blank, code)
        as_number = tuple(other for other in blank if other != code)
        words = {as_blank: "blank", as_number: "a number"}
        column.choose(f"{code:.12g}", "missing_codes", blank, words, find_missing_codes=False)


def _integers_if_whole(values: Floats) -> Any:
    """The values as integers if every one is whole, and otherwise as they are."""
    parts = (values[:100], values) if values.dtype.kind == "f" else ()
    is_whole = all(((part == np.floor(part)) & (np.abs(part) < 2**53)).all() for part in parts)
    return values.astype(np.int64, copy=False) if is_whole and values.dtype != np.uint64 else values
