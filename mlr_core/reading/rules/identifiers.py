"""Digits that name something rather than measure it: postal codes, 00123, 18-digit ids."""

import re
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.strings import sample
from mlr_core.base.values import Floats
from mlr_core.reading.columns import SourceColumn, kind_of
from mlr_core.reading.rules import words

_POSTAL = re.compile(
    r"(?<![a-z])(zip(code)?|post ?(code|nr|nummer)|postal(code)?|plz|postleitzahl|cep|pin ?code|fips)(?![a-z])"
)
_CODE = re.compile(r"(?<![a-z])(?<!of )(code|id|sku)$")
_EXACT_DIGITS = 15


def propose(column: SourceColumn) -> Any:
    """The column as a category or text, or None unless its digits are identifiers."""
    if column.kind:
        return None
    numbers = column.cells.numbers
    if numbers is None:
        return None
    why = _reason_for_identifiers(column, numbers.values)
    if not why:
        return None
    if column.context.grid.is_frame and column.cells.written is None:
        column.note("code_as_number", f"{why} but is stored as numbers; unless it is made a category, it gets a slope")
        return None
    values = words.as_words(column, among_digits=True)
    column.codes = numbers.values
    column.record_kind(kind_of(values), f"{why}, so its kind is {kind_of(values)} and not number")
    return values


def _reason_for_identifiers(column: SourceColumn, values: Floats) -> str:
    """Why the column's numbers are identifiers, as the predicate of a sentence; "" if they are measurements."""
    cells = column.cells
    name = text.words_of(column.name).replace("_", " ")
    known = np.flatnonzero(np.isfinite(values[:5000]))[:60]
    is_named = _POSTAL.search(name) or _CODE.search(name)
    may_be_code = is_named or cells.written is not None or cells.format or (values[known] >= 10**_EXACT_DIGITS).any()
    sampled = sample(cells.rows(known).text()) if may_be_code and (values[known] % 1 == 0).all() else []
    widths = set(map(len, sampled))
    if not widths or not all(map(str.isdecimal, sampled)):
        return ""
    if _POSTAL.search(name) and min(widths) > 2:
        return "holds postal codes"
    if min(widths) > _EXACT_DIGITS and (len(widths) == 1 or is_named) and any(cell[-3:] != "000" for cell in sampled):
        return "holds long identifiers"
    if min(widths) > 2 and any(cell[0] == "0" for cell in sampled):
        return "holds codes with leading zeros"
    most_distinct = np.isfinite(values).sum() / (
        2 if name.endswith("id") else 1
    )  # distinct ids are set aside as numbers
    if is_named and 2 < len(np.unique(values[np.isfinite(values)])) <= most_distinct:
        return "is named as a code"
    is_astype_str = cells.arrow is not None and cells.stored is None  # how a programmer says "category"
    return "holds a few numbers as text" if is_astype_str and len(cells.spellings[0]) <= min(50, len(cells) / 4) else ""
