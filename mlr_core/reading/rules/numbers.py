"""Numbers: their decimal mark, their unit, and the words that stray among them."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.reading.arrays import Floats, matches
from mlr_core.reading.cells import Cells
from mlr_core.reading.columns import Column
from mlr_core.reading.dates import Dates
from mlr_core.reading.findings import Answer, excerpt, numbered
from mlr_core.reading.numerals import Numbers, times
from mlr_core.recipe.reading import DecimalMark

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
    if found.units and len(found.units) == 1 and not column.kind and found.units[0] != column.cells.unit:
        _note_unit(column, found.units[0])
    if found.multiplied:
        column.note(
            "multiplier", f"In {column.quoted}, numbers such as {excerpt(found.multiplied)} were multiplied out."
        )
    if found.flags:
        column.note(
            "flags", f"In {column.quoted}, the flags after some numbers were dropped: {text.names(found.flags)}."
        )
    return settled(column, found)


def settled(column: Column, found: Numbers) -> Any:
    """The values, once the mark and the unit are decided or asked about."""
    mark, values = found.mark, found.values
    if found.clash and not column.rule("decimal") and found.clash[2] > max(2, len(values) / 10):
        mixed = (
            f"{column.quoted} mixes two decimal marks, as in {excerpt(found.clash[0])} and {excerpt(found.clash[1])}."
        )
        column.ask(
            f"{mixed} Which is its usual one? Cells that allow only the other keep theirs.", *mark_answers(column.name)
        )
    elif found.by_mark:
        mark = column.rule("decimal") or mark if found.clash else _open_mark(column, found)
        values = found.by_mark[mark or "."]
    if found.clash and not column.context.findings.questions:
        column.note(
            "mixed_marks",
            f"In {column.quoted}, both {excerpt(found.clash[0])} and {excerpt(found.clash[1])} were read as decimals.",
        )
    if mark:
        column.settled["decimal"] = mark
    if len(found.units) == 1:
        column.settled["unit"] = found.units[0]
    column.blank_unread(found.unread, "number")
    return _scaled(column, found, values)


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


def _ask_about_words(column: Column, found: Numbers) -> bool:
    """Many measurements among many words are neither surely numbers nor surely levels. Codes such as A/5 are words."""
    assert found.unread is not None
    strays, read = column.cells.strays(found.unread), found.values[~np.isnan(found.values)]
    are_codes = matches(strays, r"\pL.*\d|\d\pL").mean() > 0.5 and len(pc.unique(strays)) > len(strays) / 2
    is_outnumbered = len(strays) > len(read) and len(pc.unique(strays)) > 5
    if len(np.unique(read[:10_000])) <= _FEW_VALUES or are_codes or is_outnumbered:
        return False
    column.ask(
        f"{column.quoted} holds {text.count(len(read), 'number')} and {text.count(len(strays), 'other cell')}, "
        f"such as {excerpt(strays[0].as_py())}. What kind of column is it?",
        column.answer_kind("numbers, with the others blank", "number"),
        column.answer_kind("a category", "category"),
        column.answer_kind("text, which is set aside", "text"),
    )
    return True


def _note_unit(column: Column, unit: str) -> None:
    if column.cells.is_percent:
        column.note("percent", f"The percentages in {column.quoted} were read as they are shown, 15% as 15.")
    elif any(map(str.isalpha, unit)) and "$" not in unit:
        column.chose_kind("number", f"{column.quoted} was read as numbers in {text.quoted(unit)}.")


def mark_answers(column: str) -> tuple[Answer, ...]:
    return tuple(
        Answer.of(f"a decimal {word}", "--decimal", word, column, decimal=mark)
        for mark, word in zip(".,", ("point", "comma"), strict=True)
    )


def _open_mark(column: Column, found: Numbers) -> DecimalMark | None:
    """For a column whose cells read both ways."""
    context, has_point = column.context, "." in found.example
    chosen: DecimalMark | None = column.rule("decimal")
    if context.reading.borrowed_delimiter not in (None, context.delimiter) and context.delimiter in (",", ";"):
        chosen = None  # a file saved in another way need not have the other's mark
    usual = _USUAL_MARKS.get((context.delimiter, has_point), "." if has_point and context.delimiter != ";" else None)
    if has_point and "€" in found.units:  # 1.200 € is a rent as often as 1.659 € is a litre
        usual = None
    if (mark := chosen or context.decimal or usual) is None:
        column.ask(
            f"{excerpt(found.example)} in {column.quoted} could have a decimal mark or a thousands mark. "
            "Which mark do this file's decimals follow?",
            *mark_answers(column.name),
        )
        return None
    as_anyone_would = has_point and mark == "." and (context.decimal == "." or context.delimiter != "\t")
    if not as_anyone_would or (chosen and not context.reading.borrowed):
        doubtful = not chosen and (not context.decimal or (context.delimiter == "," and mark == ","))
        column.choose("Decimal mark", "decimal", mark, _MARKS, doubtful)
        if doubtful or (chosen and context.reading.borrowed):
            role = "decimal" if mark in found.example else "thousands"
            column.note(
                "decimal_mark", f"In {column.quoted}, the mark in {excerpt(found.example)} was read as a {role} mark."
            )
    return mark


def _scaled(column: Column, found: Numbers, values: Floats) -> Floats:
    """Two units in a column make its numbers meaningless, and among percentages a bare 0.2 may well mean 20%."""
    scale, bare = column.own.scale, np.zeros(0, bool)
    if found.units == ("%",) and not column.cells.is_percent:
        bare = (np.abs(values) > 0) & ~matches(column.cells.text(), "(?i)[%％]|pct|percent")
    if scale is not None:
        return np.where(bare, times(values, scale), values) if bare.any() else times(values, scale)
    if len(found.units) > 1:
        column.ask(
            f"{column.quoted} mixes the units {text.names(found.units)}, which are not converted; it is best to write "
            "them one way in the file. How should it be used?",
            column.answer_kind("as text, which is set aside", "text"),
            column.answer_kind("as a category", "category"),
            column.answer("as numbers, whatever the unit", "--scale", 1, scale=1),
        )
    elif bare.any():
        lacking = f"{column.quoted} holds percentages, but no % in {numbered('row', column.context.rows[bare])}"
        if np.abs(values[bare]).max() <= 1:
            column.ask(f"{lacking}. Are those fractions?", *fraction_answers(column.name))
        else:
            column.note("bare_percent", f"{lacking}; those numbers were read as percentages too.")
    return values


def fraction_answers(column: str) -> tuple[Answer, ...]:
    return (
        Answer.of("fractions: 0.3 is 30%", "--scale", 100, column, scale=100),
        Answer.of("percentages: 0.3 is 0.3%", "--scale", 1, column, scale=1),
    )
