"""A block's column as numbers or as labels, whatever its dtype."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core.base import text

Floats = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]
Positions = npt.NDArray[np.intp]
At = Positions | slice
"""Which rows of a block. A slice costs no copy."""

EVERY_ROW = slice(None)
BLANK_LEVEL = "(blank)"
LEVEL_DIGITS, MIN_LEVEL_DECIMALS = 13, 3
DAYS_IN_THE_CALENDAR = (-719_162, 2_932_896)
_EPOCH = np.datetime64("1970-01-01")
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Labels:
    """A column of levels, as a code for each row and a name for each code."""

    codes: npt.NDArray[np.integer[Any]]
    """Positions in `names`; −1 is blank."""
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def filled(self, label: str) -> "Labels":
        """The same labels with this one in place of each blank."""
        names = list(self.names) if label in self.names else [*self.names, label]
        return Labels(np.where(self.codes < 0, np.int32(names.index(label)), self.codes), names)

    def spelt_as(self, known: Sequence[str]) -> "Labels":
        """The same labels, with each name in the spelling of the known level that it matches, if any."""
        matches = Labels(np.arange(len(self.names)), self.names).looked_up({name: at for at, name in enumerate(known)})
        return Labels(
            self.codes, [known[at] if at >= 0 else name for name, at in zip(self.names, matches, strict=True)]
        )

    def counts(self, at: At = EVERY_ROW) -> dict[str, int]:
        """The number of rows of each level that occurs among the rows `at`."""
        counts = np.bincount(self.codes[at].astype(np.intp) + 1, minlength=len(self.names) + 1)[1:]
        return {self.names[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}

    def looked_up(self, table: dict[str, int]) -> npt.NDArray[np.int32]:
        """Each row's entry in `table`, matched exactly or else by `level_key`; −1 where there is none."""
        loosely: dict[str | float, int] = {}
        if any(name not in table for name in self.names):
            for label, entry in table.items():
                key = level_key(label)
                is_ambiguous = loosely.get(key, entry) != entry  # 'aa' is neither 'AA' nor 'Aa'
                loosely[key] = -1 if is_ambiguous else entry
        entries = [table[name] if name in table else loosely.get(level_key(name), -1) for name in self.names]
        return np.array([*entries, -1], dtype=np.int32).take(self.codes)


def numbers_of(column: pd.Series) -> Floats:
    """A column as floats, with dates as days since 1970. A blank is not finite."""
    if column.dtype.kind == "M":
        return np.asarray((column.to_numpy() - _EPOCH) / _DAY, dtype=np.float64)
    return column.to_numpy(dtype=np.float64)


def date_of(days: float) -> pd.Timestamp:
    """The moment that lies this many days after the start of 1970, to the second."""
    return pd.Timestamp(_EPOCH + np.timedelta64(round(days * 86_400), "s"))


def dates_of(days: Floats) -> npt.NDArray[np.datetime64]:
    """Days since 1970 as dates. A day outside the years 1 to 9999 is blank."""
    first, last = DAYS_IN_THE_CALENDAR
    seconds = np.where((days >= first) & (days < last + 1), np.round(days * 86_400), np.nan)
    return np.asarray(seconds.astype("timedelta64[s]") + _EPOCH)


def labels_of(column: pd.Series, known: Collection[str] = ()) -> Labels:
    """A column as levels. Numbers that differ only by rounding are one level, unless `known` levels tell them apart."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Labels(cast(pd.Categorical, column.array).codes, column.dtype.categories.tolist())
    if column.dtype.kind != "f":
        codes, distinct = pd.factorize(column)
        return Labels(codes, [label_of(value) for value in distinct.tolist()])
    codes, distinct = pd.factorize(column.where(np.isfinite(column)))
    known = set(known)
    names = [label_of(value, known) for value in distinct.tolist()]
    code_of = {name: code for code, name in enumerate(dict.fromkeys(names))}
    if len(code_of) < len(names):
        codes = np.array([*(code_of[name] for name in names), -1])[codes]
    return Labels(codes, list(code_of))


def codes_of(column: pd.Series) -> tuple[Positions, pd.Index]:
    """Each row's place among a column's sorted distinct values, and those values. A blank is −1.

    The values are not turned into text, so this is quicker than `labels_of` where they are many.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.asarray(column.cat.codes, dtype=np.intp), column.cat.categories
    if column.dtype.kind == "i" and len(column) and int(column.max()) - int(low := column.min()) < 2 * len(column):
        offsets = column.to_numpy(dtype=np.intp) - low
        present = np.bincount(offsets) > 0
        return (np.cumsum(present) - 1)[offsets], pd.Index(np.flatnonzero(present) + low)
    codes, distinct = pd.factorize(column.where(np.isfinite(column)) if column.dtype.kind == "f" else column, sort=True)
    if column.dtype.kind == "f" and (distinct.to_numpy() % 1).any():
        levels, places = np.unique([as_level(value) for value in distinct.tolist()], return_inverse=True)
        return np.append(places, -1)[codes], pd.Index(levels)
    return np.asarray(codes, dtype=np.intp), pd.Index(distinct)


def as_level(number: float) -> float:
    """A number without the noise of binary arithmetic: 13 significant digits, and never fewer than 3 decimals."""
    if not math.isfinite(number) or number.is_integer():
        return number
    decimals = LEVEL_DIGITS - 1 - math.floor(math.log10(abs(number)))
    return round(float(number), max(decimals, MIN_LEVEL_DECIMALS))


def label_of(value: object, known: Collection[str] = ()) -> str:
    """A cell as a level's name: 4.0 is '4', and 0.30000000000000004 is '0.3' unless a `known` level has every digit."""
    if not isinstance(value, float):
        return str(value)
    if known and (in_full := str(value)) in known:
        return in_full
    return str(as_level(value) + 0.0).removesuffix(".0")


def blanks_of(column: pd.Series) -> Flags:
    """Which cells of a column are blank. An infinite number counts as blank."""
    return ~np.isfinite(column.to_numpy()) if column.dtype.kind == "f" else column.isna().to_numpy()


def _as_number(label: str) -> float | None:
    return float(label) if re.fullmatch(r"[+-]?(\d{1,15}\.?\d*|\.\d+)(e[+-]?\d\d?)?", label, re.ASCII) else None


def level_key(label: str) -> str | float:
    """A key that is equal for the spellings of one level: 'Paris' and ' paris', or '4' and '4.0'."""
    plain = text.spelling_key(label)
    number = _as_number(plain)
    return plain if number is None else as_level(number)


def in_order(levels: Iterable[str]) -> list[str]:
    """Levels sorted: numbers by value, then words ignoring case, then the level that holds the blanks."""

    def rank(level: str) -> tuple[bool, bool, str | float, str]:
        key = level_key(level)
        return level == BLANK_LEVEL, isinstance(key, str), key, level

    return sorted(levels, key=rank)


def sorted_quantiles(ordered: Floats, shares: npt.ArrayLike) -> Floats:
    """The quantiles (type 7) of values that are in order already, which `np.quantile` would search through again."""
    places = np.asarray(shares) * (len(ordered) - 1)
    below = places.astype(np.intp)
    lower, upper = ordered[below], ordered[np.minimum(below + 1, len(ordered) - 1)]
    return np.asarray(lower + (places - below) * (upper - lower))
