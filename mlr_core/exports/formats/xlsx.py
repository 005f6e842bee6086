"""Excel: a sheet for each section, with numbers as numbers. It draws no figures."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from mlr_core import progress
from mlr_core.base import text
from mlr_core.exports.tables import workbook, write_cell
from mlr_core.model.printing.document import Block, Column, Document, Items, Kind, Paragraph, Section, Table, flattened

GREY = "#5b6577"
TITLE = {"bold": True, "font_size": 15}
_PATTERNS: dict[Kind, str] = {
    "statistic": "#,##0.00",
    "fraction": "0.000",
    "percent": "0.0%",
    "p": '[<0.001]"< 0.001";0.000',
}
# Widths are in characters.
_NUMBER_WIDTH = 13
_LABEL_WIDTH = 32
_PROSE_WIDTH = 70
_COLUMNS_UNDER_A_PARAGRAPH = 7
_LINE_HEIGHT = 15
_LONGEST_SHEET_NAME = 31


def write(document: Document) -> bytes:
    """The document as the bytes of an .xlsx file."""
    blocks = list(document.blocks)
    first = blocks[0] if blocks else None
    if document.title and isinstance(first, Section):  # the title heads the first sheet
        top = Section(document.title, [Paragraph(document.byline)])
        blocks[0] = Section(first.title or "Summary", [top, *first.blocks])
    return workbook(lambda book: add_sheets(book, blocks))


def add_sheets(book: Any, blocks: Sequence[Block]) -> None:
    """Add a sheet for each block, named after its title or caption."""
    for block in progress.each(blocks):
        title = (block.label or block.caption) if isinstance(block, Table) else getattr(block, "title", "")
        name = re.sub(r"[\[\]:*?/\\']", " ", text.for_terminal(title))[:_LONGEST_SHEET_NAME]
        is_taken = any(sheet.name.lower() == name.lower() for sheet in book.worksheets())
        sheet = book.add_worksheet(None if is_taken else name or None)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        sheet.set_landscape()
        parts = [part for part, depth in flattened([block]) if depth > 1 or not isinstance(part, Section)]
        _fill_sheet(book, sheet, parts)


def _fill_sheet(book: Any, sheet: Any, blocks: Sequence[Block]) -> None:
    """Write the blocks down a sheet, whose columns are made wide enough for all of its tables."""
    tables = [block for block in blocks if isinstance(block, Table)]
    widths = [
        max((_width(table.columns[place]) for table in tables if place < len(table.columns)), default=_PROSE_WIDTH)
        for place in range(max([2, *(len(table.columns) for table in tables)]))
    ]
    for place, width in enumerate(widths):
        sheet.set_column(place, place, width)
    row = 0
    for block in blocks:
        title, lines = _words_of(block)
        if title:
            write_cell(sheet, row, 0, title, book.add_format(TITLE))
            row += 1
        for line in lines:
            write_paragraph(book, sheet, row, widths[:_COLUMNS_UNDER_A_PARAGRAPH], line)
            row += 1
        if isinstance(block, Table):
            _write_table(book, sheet, row + 1, block, widths)
            row += len(block) + 3


def _words_of(block: Block) -> tuple[str, Sequence[str]]:
    """A block's title and its lines of text. A table's notes stand above it, where a long table cannot hide them."""
    match block:
        case Section():
            return block.title, []
        case Paragraph():
            return "", [block.text]
        case Items():
            return "", block.lines
        case Table():
            return block.caption, block.notes
    return "", []


def _write_table(book: Any, sheet: Any, top: int, table: Table, widths: Sequence[int]) -> None:
    """Write a table from the row `top` down, with its numbers as numbers in the column's format."""
    for row, cells in enumerate(table.rows, top + 1):
        sheet.set_row(row, max(map(_height, cells, widths)))
    for place, column in enumerate(table.columns):
        alignment = {"align": column.side} if column.numeric else {"align": "left", "indent": min(place, 1)}
        write_cell(sheet, top, place, column.heading, book.add_format(alignment | {"bold": True, "bottom": 1}))
        for row, cell in enumerate(column.cells, top + 1):
            if isinstance(cell, str):
                style: dict[str, object] = {"text_wrap": True}
            elif math.isnan(cell):
                continue
            else:
                style = {"num_format": _PATTERNS.get(column.kind) or _five_digit_pattern(cell)}
            if row - top - 1 == table.summary_from:
                style["top"] = 1
            write_cell(sheet, row, place, cell, book.add_format(alignment | style | {"valign": "top"}))


def write_paragraph(book: Any, sheet: Any, row: int, widths: Sequence[float], words: str, colour: str = GREY) -> None:
    """Write wrapped text in one cell that is merged across columns of these widths."""
    style = book.add_format({"font_color": colour, "text_wrap": True, "valign": "top"})
    sheet.merge_range(row, 0, row, len(widths) - 1, "", style)
    write_cell(sheet, row, 0, words, style)
    sheet.set_row(row, _height(words, sum(widths)))


def _width(column: Column) -> int:
    longest = column.width + 3
    if column.numeric:
        return max(_NUMBER_WIDTH, longest)
    return min(longest, _PROSE_WIDTH if longest > 2 * _LABEL_WIDTH else _LABEL_WIDTH)


def _height(words: str, width: float) -> float:
    """The height of a row of wrapped text, which spreadsheets do not reliably work out themselves."""
    if len(words) <= width:
        return _LINE_HEIGHT
    lines = textwrap.wrap(words, int(1.05 * width))
    return _LINE_HEIGHT * max(len(lines), 1)


def _five_digit_pattern(value: float) -> str:
    """An Excel number format that shows about five significant digits of the value."""
    if value and not 1e-7 <= abs(value) < 1e15:
        return "0.000E+00"
    decimals = 0 if value == round(value) else max(0, 4 - math.floor(math.log10(abs(value))))
    pattern = number_pattern(decimals)
    return pattern.removeprefix("#,##") if isinstance(value, text.Ungrouped) else pattern


def number_pattern(decimals: int) -> str:
    return f"#,##0.{'0' * decimals}".rstrip(".")
