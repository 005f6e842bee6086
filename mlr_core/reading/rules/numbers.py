"""Numbers: their decimal mark, their unit, and the words that stray among them."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from mlr_core.base import text
from mlr_core.base.strings import matches
from mlr_core.base.values import Floats
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.choices.recipe.reading import DecimalMark
from mlr_core.reading.columns import SourceColumn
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


def propose(column: SourceColumn) -> Any:
    """The column as numbers, or None if it holds something else."""
    if column.kind not in (None, "number"):
        return None
    parsed = column.cells.numbers
    if parsed is None and column.kind:
        parsed = column.cells.as_numbers(forced=True)
    if parsed is None:
        return None
    is_numbers = column.kind or has_few_strays(column.cells, parsed)
    if not is_numbers and not _ask_about_words(column, parsed):
        return None
    if len(parsed.units) == 1 and any(map(str.isalpha, parsed.units[0])):
        column.record_kind("number", f"was read as numbers in {text.quoted(parsed.units[0])}")
    for remark in parsed.remarks:
        column.note("numerals", remark)
    return final_values(column, parsed)


def final_values(column: SourceColumn, parsed: Numbers) -> Any:
    """The column's values, once its decimal mark and its unit are decided or asked about."""
    mark = _decide_decimal_mark(column, parsed) if parsed.by_mark else parsed.mark
    if mark:
        column.settled["decimal"] = mark
    if len(parsed.units) == 1:
        column.settled["unit"] = parsed.units[0]
    column.blank(parsed.unread, "number")
    return _apply_scale(column, parsed, parsed.by_mark.get(mark or ".", parsed.values))


def has_few_strays(cells: Cells, parsed: Numbers | Dates) -> bool:
    """Whether the cells that did not read are accidents in a column of measurements."""
    if parsed.unread is None:
        return True
    strays = cells.strays(parsed.unread)
    if not len(strays):
        return True
    read = parsed.values[~np.isnan(parsed.values)]
    words = pc.unique(strays)
    distinct_count = len(np.unique(read[:10_000]))
    repeated = distinct_count <= 0.75 * len(read[:10_000])
    if distinct_count <= _FEW_VALUES and repeated and len(strays) > len(words) and len(strays) > len(read) / 50:
        return False  # levels: 1, 2, 3, 4+
    if len(strays) <= max(2, len(read) / 9):
        return len(read) >= 2 * len(strays) + 1
    if distinct_count > 20:
        most_strays = len(read)
    elif repeated:
        most_strays = 0
    else:
        most_strays = len(read) // 2
    return len(words) <= 5 and len(strays) <= most_strays and not matches(words, "[0-9]").any()  # <5 says something


def offer_other_answers(column: SourceColumn) -> None:
    """Offer the other kinds for a column of mixed units, or of numbers and words, whose kind the user chose."""
    reading = column.context.reading
    is_answered = column.kind or column.overrides.scale is not None
    is_passed_over = column.kind == "text" and reading.rest_as_text
    if not is_answered or is_passed_over or column.kind == "date":
        return
    parsed = column.cells.numbers
    if parsed is None:
        return
    kind = column.kind or "number"
    words = {"category": "a category", "text": "text"}
    if len(parsed.units) > 1 and (kind != "number" or column.overrides.scale is not None):
        scale = 1 if column.overrides.scale is None else column.overrides.scale
        column.choose("Mixed units", "kinds", kind, {"number": "numbers, unconverted", **words}, scale=scale)
    elif (
        column.kind
        and not reading.borrowed
        and not has_few_strays(column.cells, parsed)
        and _is_kind_in_doubt(column, parsed)
    ):
        column.choose("Numbers among words", "kinds", kind, {"number": "numbers, with the others blank", **words})


def _is_kind_in_doubt(column: SourceColumn, parsed: Numbers) -> bool:
    """Whether the column has so many measurements and so many words that it is neither surely numbers nor levels.

    Codes such as A/5 count as words.
    """
    strays = column.cells.strays(parsed.unread)
    read = parsed.values[~np.isnan(parsed.values)]
    is_minor = len(strays) > len(read) or matches(strays, r"\pL.*\d|\d\pL").mean() > 0.5
    return len(np.unique(read[:10_000])) > _FEW_VALUES and not (is_minor and len(pc.unique(strays)) > 5)


def _ask_about_words(column: SourceColumn, parsed: Numbers) -> bool:
    """Ask what a column of many numbers and many words is, and return whether it was such a column."""
    if not _is_kind_in_doubt(column, parsed):
        return False
    strays = column.cells.strays(parsed.unread)
    read = parsed.values[~np.isnan(parsed.values)]
    held = f"{len(read):,} numbers and {len(strays):,} other cells, such as {text.excerpt(strays[0].as_py())}"
    column.ask(f"holds {held}. What is it?", Answer.of("numbers, with the others blank", kinds="number"), *_AS_WORDS)
    return True


def _decide_decimal_mark(column: SourceColumn, parsed: Numbers) -> DecimalMark | None:
    """The decimal mark of a column whose cells read both ways; None if the user has to be asked."""
    reading = column.context.reading
    delimiter = column.context.grid.delimiter
    has_point = "." in parsed.example
    chosen = column.rule("decimal")
    shown = column.context.shown["decimal"]
    example = text.excerpt(parsed.example)
    if reading.borrowed_delimiter not in (None, delimiter) and delimiter in (",", ";"):
        chosen = None  # a file saved in another way need not have the other's mark
    usual = _USUAL_MARKS.get((delimiter, has_point), "." if has_point and delimiter != ";" else None)
    if has_point and "€" in parsed.units:  # 1.200 € is a rent as often as 1.659 € is a litre
        usual = None
    mark: DecimalMark | None = chosen
    if not mark and not parsed.is_mixed:
        mark = shown or usual
    is_obvious = has_point and mark == "." and (shown == "." or delimiter != "\t")
    if mark is None:
        column.ask(f"holds {example}, with a decimal or a thousands mark. Which does this file have?", *MARK_ANSWERS)
    elif not is_obvious or (chosen and not reading.borrowed):
        doubtful = not chosen and (not shown or (delimiter == "," and mark == ","))
        column.choose("Decimal mark", "decimal", mark, _MARKS, doubtful)
        if doubtful or (chosen and reading.borrowed):
            role = "decimal" if mark in parsed.example else "thousands"
            column.note("decimal_mark", f"holds {example}, whose mark was read as a {role} mark")
    return mark


def _apply_scale(column: SourceColumn, parsed: Numbers, values: Floats) -> Floats:
    """The values times the scale that the user chose. Without one, ask about mixed units and bare percentages.

    Two units in a column make its numbers meaningless, and among percentages a bare 0.2 may well mean 20%.
    """
    scale = column.overrides.scale
    bare = np.zeros(0, bool)
    if parsed.units == ("%",) and not column.cells.is_percent:
        bare = (np.abs(values) > 0) & ~matches(column.cells.text(), "[%％]")
    if scale is not None:
        if bare.any():
            column.choose("Numbers without %", "scale", scale, {100: "fractions", 1: "percentages"})
        return np.where(bare, times(values, scale), values) if bare.any() else times(values, scale)
    if len(parsed.units) > 1:
        mixed = f"mixes the units {text.names(parsed.units)}; unless the file is mended, what should it be?"
        column.ask(mixed, *_AS_WORDS, Answer.of("numbers, unconverted", scale=1))
    elif bare.any():
        lacking = f"holds percentages, but no % in {text.numbered('row', column.context.rows[bare])}"
        if np.abs(values[bare]).max() <= 1:
            column.ask(f"{lacking}. Are those fractions?", *FRACTION_ANSWERS)
        else:
            column.note("bare_percent", f"{lacking}; those numbers were read as percentages too")
    return values
