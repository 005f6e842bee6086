"""A first look at each column on its own: is it numbers, dates or words?"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.reading.dates import Dates, as_dates, from_serials, names_a_date
from mlr_core.reading.findings import Mask, OverridableError, excerpt
from mlr_core.reading.grid import Raw, mask, sample, trimmed
from mlr_core.reading.levels import Words
from mlr_core.reading.numerals import NO_NUMBER, Numbers, as_numbers
from mlr_core.recipe import Kind


@dataclass(frozen=True)
class Survey:
    name: str
    raw: Raw
    forced: Kind | None
    found: Numbers | Dates | Words
    remark: str = ""
    """Why the kind may surprise."""

    @property
    def uses_na(self) -> bool:
        if not isinstance(self.found, Numbers) or self.found.unread is None:
            return False
        cells = trimmed(self.raw.rows(np.flatnonzero(self.found.unread)).text())
        return bool(pc.any(pc.equal(cells, "NA")).as_py())


def survey(name: str, raw: Raw, forced: Kind | None) -> Survey:
    found, remark = _forced(raw, forced) if forced else _guessed(name, raw)
    return Survey(name, raw, forced, found, remark)


def _forced(raw: Raw, kind: Kind) -> tuple[Numbers | Dates | Words, str]:
    found: Numbers | Dates | None = None
    if kind == "number":
        found = as_numbers(raw, forced=True)
    elif kind == "date":
        found = _stored_dates(raw) or _numbers_as_dates(raw, as_numbers(raw), True) or as_dates(raw.text(), True)
    return found or Words.of(raw.text()), ""


def _stored_dates(raw: Raw) -> Dates | None:
    return Dates(raw.stored) if raw.stored is not None and raw.stored.dtype.kind == "M" else None


def _numbers_as_dates(raw: Raw, numbers: Numbers | None, forced: bool) -> Dates | None:
    """Day counts such as 45322, and 20240131."""
    if numbers is None or numbers.signs or numbers.by_mark:
        return None
    if (moments := from_serials(numbers.values, forced)) is not None:
        return Dates(moments, numbers.unread)
    if not all(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample(raw.rows(slice(200)).text()) or [""]):
        return None
    dates = as_dates(raw.text())
    return dates if dates and few_strays(raw, dates) else None


def _guessed(name: str, raw: Raw) -> tuple[Numbers | Dates | Words, str]:
    column = text.quoted(name)
    if dates := _stored_dates(raw):
        return dates, ""
    if raw.levels is not None:
        return Words.of(raw.text()), ""
    numbers = as_numbers(raw)
    if numbers and few_strays(raw, numbers):
        if names_a_date(name) and (dates := _numbers_as_dates(raw, numbers, False)):
            return dates, f"The numbers in {column} were read as dates."
        if raw.declared_text and (words := _coded_levels(raw)):
            return words, f"{column} holds a few numbers stored as text, so it is a category."
        return numbers, ""
    if numbers and numbers.clash:
        _refuse_clash(name, raw, numbers, "decimal marks")
    cells = raw.text()
    dates = as_dates(cells)
    if dates and few_strays(raw, dates):
        return dates, ""
    if dates and dates.clash:
        _refuse_clash(name, raw, dates, "orders of day and month")
    words = Words.of(cells)
    nearly = numbers or dates
    if nearly and nearly.unread is not None and nearly.unread.sum() < np.count_nonzero(words.places >= 0) / 2:
        strays = _strays(raw, nearly.unread)
        why = f"{text.count(len(strays), 'cell')} such as {excerpt(strays[0].as_py())}"
        return words, f"{column} was not read as {'numbers' if numbers else 'dates'} because of {why}."
    return words, ""


def _coded_levels(raw: Raw) -> Words | None:
    """`astype(str)` on a few whole numbers is how a programmer says "category"."""
    if not all(re.fullmatch(r"-?\d+", cell) for cell in sample(raw.cells)):
        return None
    words = Words.of(raw.cells)
    return words if 0 < len(words.spellings) <= min(50, len(raw) / 4) else None


def _strays(raw: Raw, unread: Mask) -> pa.Array:
    """The unread cells that are more than a usual sign for no value."""
    cells = trimmed(raw.rows(np.flatnonzero(unread)).text())
    return cells.filter(~mask(pc.is_in(cells, pa.array(NO_NUMBER, cells.type)))).drop_null()


def few_strays(raw: Raw, found: Numbers | Dates) -> bool:
    """Whether the cells that did not read are accidents in a column of measurements."""
    if isinstance(found, Numbers) and found.by_mark:
        return any(few_strays(raw, each) for each in found.by_mark.values())
    if found.unread is None or not len(strays := _strays(raw, found.unread)):
        return True
    read = found.values[~np.isnan(found.values)]
    words, different = pc.unique(strays), len(np.unique(read[:10_000]))
    if isinstance(found, Dates) and pc.any(pc.match_substring_regex(words, r"^\d{4}.\d\d$")).as_py():
        return False  # seasons: 2011-12, 2012-13
    repeated = different <= 0.75 * len(read[:10_000])
    if different <= 12 and repeated and len(strays) > len(words) and len(strays) > len(read) / 50:
        return False  # levels: 1, 2, 3, 4+
    if len(strays) <= max(2, len(read) / 9):
        return len(read) >= 2 * len(strays) + 1
    most = len(read) if different > 20 else 0 if repeated else len(read) / 2
    return len(words) <= 5 and len(strays) <= most and not found.clash


def _refuse_clash(name: str, raw: Raw, found: Numbers | Dates, what: str) -> None:
    assert found.clash is not None and found.unread is not None
    strays = _strays(raw, found.unread)
    other_way = as_numbers(Raw(strays)) if isinstance(found, Numbers) else as_dates(strays)
    if other_way and few_strays(Raw(strays), other_way):
        raise OverridableError(
            f"{text.quoted(name)} mixes two {what}, as in {excerpt(found.clash[0])} and {excerpt(found.clash[1])}; "
            "write them one way in the file, or read the column as text (--kind).",
            "kinds",
            name,
        )
