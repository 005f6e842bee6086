"""Numbers: their decimal mark, their unit, and the words that stray among them."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from mlr_core.base import text
from mlr_core.base.strings import matches
from mlr_core.base.values import Floats
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.choices.recipe.reading import DecimalMark
from mlr_core.reading.columns import Column
from mlr_core.reading.dates import Dates
from mlr_core.reading.grid import Cells
from mlr_core.reading.numerals import Numbers, times

MARK_ANSWERS = Answer.of("a decimal point", decimal="."), Answer.of("a decimal comma", decimal=",")
_AS_WORDS = Answer.of("a category", kinds="category"), Answer.of("text, which is set aside", kinds="text")
FRACTION_ANSWERS = Answer.of("fractions: 0.3 is 30%", scale=100), Answer.of("percentages: 0.3 is 0.3%", scale=1)
_MARKS = {".": "point (1,234.5)", ",": "comma (1.234,5)"}
_USUAL_MARKS: dict[tuple[str | None, bool], DecimalMark] = {(",", True): ".", (",", False): ".", (";", False): ","}
"""By the separator, and whether the number in doubt holds a point."""
_FEW_VALUES = 12


def propose(column: Column) -> Any:
    if column.kind not in (None, "number"):
        return None
    found = column.cells.numbers or (column.cells.as_numbers(forced=True) if column.kind else None)
    if found is None or not (column.kind or few_strays(column.cells, found) or _ask_about_words(column, found)):
        return None
    if len(found.units) == 1 and any(map(str.isalpha, found.units[0])):
        column.chose_kind("number", f"was read as numbers in {text.quoted(found.units[0])}")
    for remark in found.remarks:
        column.note("numerals", remark)
    return settled(column, found)


def settled(column: Column, found: Numbers) -> Any:
    """The values, once the mark and the unit are decided or asked about."""
    if mark := _open_mark(column, found) if found.by_mark else found.mark:
        column.settled["decimal"] = mark
    if len(found.units) == 1:
        column.settled["unit"] = found.units[0]
    column.blank(found.unread, "number")
    return _scaled(column, found, found.by_mark.get(mark or ".", found.values))


def few_strays(cells: Cells, found: Numbers | Dates) -> bool:
    """Whether the cells that did not read are accidents in a column of measurements."""
    if found.unread is None or not len(strays := cells.strays(found.unread)):
        return True
    read = found.values[~np.isnan(found.values)]
    words, different = pc.unique(strays), len(np.unique(read[:10_000]))
    repeated = different <= 0.75 * len(read[:10_000])
    if different <= _FEW_VALUES and repeated and len(strays) > len(words) and len(strays) > len(read) / 50:
        return False  # levels: 1, 2, 3, 4+
    if len(strays) <= max(2, len(read) / 9):
        return len(read) >= 2 * len(strays) + 1
    most = len(read) if different > 20 else 0 if repeated else len(read) / 2
    return len(words) <= 5 and len(strays) <= most and not matches(words, "[0-9]").any()  # <5 says something


def offer_other_answers(column: Column) -> None:
    """Where the user has said what a column of mixed units, or of numbers and words, is: the other answers."""
    reading, is_answered = column.context.reading, column.kind or column.own.scale is not None
    is_passed_over = column.kind == "text" and reading.rest_as_text
    if not is_answered or is_passed_over or column.kind == "date" or (found := column.cells.numbers) is None:
        return
    kind, words = column.kind or "number", {"category": "a category", "text": "text"}
    if len(found.units) > 1 and (kind != "number" or column.own.scale is not None):
        scale = 1 if column.own.scale is None else column.own.scale
        column.choose("Mixed units", "kinds", kind, {"number": "numbers, unconverted", **words}, scale=scale)
    elif column.kind and not reading.borrowed and not few_strays(column.cells, found) and _is_open(column, found):
        column.choose("Numbers among words", "kinds", kind, {"number": "numbers, with the others blank", **words})


def _is_open(column: Column, found: Numbers) -> bool:
    """Many measurements among many words are neither surely numbers nor surely levels. Codes such as A/5 are words."""
    strays, read = column.cells.strays(found.unread), found.values[~np.isnan(found.values)]
    is_minor = len(strays) > len(read) or matches(strays, r"\pL.*\d|\d\pL").mean() > 0.5
    return len(np.unique(read[:10_000])) > _FEW_VALUES and not (is_minor and len(pc.unique(strays)) > 5)


def _ask_about_words(column: Column, found: Numbers) -> bool:
    """Ask what a column of many numbers and many words is, and return whether it was such a column."""
    if not _is_open(column, found):
        return False
    strays, read = column.cells.strays(found.unread), found.values[~np.isnan(found.values)]
    held = f"{len(read):,} numbers and {len(strays):,} other cells, such as {text.excerpt(strays[0].as_py())}"
    column.ask(f"holds {held}. What is it?", Answer.of("numbers, with the others blank", kinds="number"), *_AS_WORDS)
    return True


def _open_mark(column: Column, found: Numbers) -> DecimalMark | None:
    """For a column whose cells read both ways."""
    reading, delimiter, has_point = column.context.reading, column.context.grid.delimiter, "." in found.example
    chosen, shown, example = column.rule("decimal"), column.context.shown["decimal"], text.excerpt(found.example)
    if reading.borrowed_delimiter not in (None, delimiter) and delimiter in (",", ";"):
        chosen = None  # a file saved in another way need not have the other's mark
    usual = _USUAL_MARKS.get((delimiter, has_point), "." if has_point and delimiter != ";" else None)
    if has_point and "€" in found.units:  # 1.200 € is a rent as often as 1.659 € is a litre
        usual = None
    mark: DecimalMark | None = chosen or (None if found.is_mixed else shown or usual)
    if mark is None:
        column.ask(f"holds {example}, with a decimal or a thousands mark. Which does this file have?", *MARK_ANSWERS)
    elif not (has_point and mark == "." and (shown == "." or delimiter != "\t")) or (chosen and not reading.borrowed):
        doubtful = not chosen and (not shown or (delimiter == "," and mark == ","))
        column.choose("Decimal mark", "decimal", mark, _MARKS, doubtful)
        if doubtful or (chosen and reading.borrowed):
            role = "decimal" if mark in found.example else "thousands"
            column.note("decimal_mark", f"holds {example}, whose mark was read as a {role} mark")
    return mark


def _scaled(column: Column, found: Numbers, values: Floats) -> Floats:
    """Two units in a column make its numbers meaningless, and among percentages a bare 0.2 may well mean 20%."""
    scale, bare = column.own.scale, np.zeros(0, bool)
    if found.units == ("%",) and not column.cells.is_percent:
        bare = (np.abs(values) > 0) & ~matches(column.cells.text(), "[%％]")
    if scale is not None:
        if bare.any():
            column.choose("Numbers without %", "scale", scale, {100: "fractions", 1: "percentages"})
        return np.where(bare, times(values, scale), values) if bare.any() else times(values, scale)
    if len(found.units) > 1:
        mixed = f"mixes the units {text.names(found.units)}; unless the file is mended, what should it be?"
        column.ask(mixed, *_AS_WORDS, Answer.of("numbers, unconverted", scale=1))
    elif bare.any():
        lacking = f"holds percentages, but no % in {text.numbered('row', column.context.rows[bare])}"
        if np.abs(values[bare]).max() <= 1:
            column.ask(f"{lacking}. Are those fractions?", *FRACTION_ANSWERS)
        else:
            column.note("bare_percent", f"{lacking}; those numbers were read as percentages too")
    return values
