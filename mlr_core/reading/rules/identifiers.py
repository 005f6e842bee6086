"""Digits that name something rather than measure it: postal codes, 00123, 18-digit ids."""

import re
from typing import Any

import numpy as np

from mlr_core.reading.arrays import sample
from mlr_core.reading.columns import Column, kind_of
from mlr_core.reading.rules import words

_POSTAL = re.compile(
    r"(?<![a-z])(zip|zip ?code|zip5|post ?code|postal( ?code)?|plz|postleitzahl|cep|pin ?code|fips)(?![a-z])"
)
_CODE = re.compile(r"(?<![a-z])(?<!of )(code|id)$")
_EXACT_DIGITS = 15
_MOSTLY_DISTINCT = 0.95


def propose(column: Column) -> Any:
    found = column.cells.numbers
    if column.kind or found is None or not (why := _why(column)):
        return None
    if column.context.is_frame and column.cells.written is None:
        column.note(
            "code_as_number",
            f"{column.quoted} {why} but is stored as numbers; make it a category, or it gets a slope.",
        )
        return None
    values = words.as_words(column, blanks=True)
    column.as_numbers = found.values
    column.chose_kind(
        kind_of(values),
        f"{column.quoted} {why}, so its kind is {kind_of(values)}, not number.",
    )
    return values


def _why(column: Column) -> str:
    cells, found = column.cells, column.cells.numbers
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column.name).lower()
    is_named = _POSTAL.search(name) or _CODE.search(name)
    if found is None or (cells.written is None and column.context.is_frame and not is_named):
        return ""
    known = np.flatnonzero(np.isfinite(found.values[:5000]))[:200]
    some = sample(cells.rows(known).text()) if (found.values[known] % 1 == 0).all() else []
    if not some or not all(re.fullmatch("[0-9]+", cell) for cell in some):
        return ""
    widths = set(map(len, some))
    if _POSTAL.search(name) and min(widths) > 2:
        return "holds postal codes"
    if (
        min(widths) > _EXACT_DIGITS
        and (len(widths) == 1 or is_named)
        and not all(cell.endswith("000") for cell in some)
    ):
        return "holds long identifiers"
    if min(widths) > 2 and any(cell[0] == "0" for cell in some):
        return "holds codes with leading zeros"
    if is_named and 2 < len(np.unique(found.values)) < _MOSTLY_DISTINCT * np.isfinite(found.values).sum():
        return "is named as a code"
    is_declared = cells.arrow is not None and cells.stored is None
    if is_declared and len(cells.spellings[0]) <= min(50, len(cells) / 4):  # astype(str) says "category"
        return "holds a few numbers stored as text"
    return ""
