"""Word: real tables, pictures, and named styles that restyle the whole document."""

import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape, unescape
from itertools import groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor

from mlr_core import progress
from mlr_core.base import text
from mlr_core.model.printing.document import (
    Block,
    Column,
    Document,
    Figure,
    Items,
    Paragraph,
    Section,
    Table,
    flattened,
)
from mlr_core.model.printing.styled import joined, runs_of

DRAWS = True
_WIDTH = 6.5
"""In inches, between the margins."""
_ROWS_KEPT_TOGETHER = 30
_LONGEST_WORD = 24
_LETTERS_IN_A_LINE = 92
_PARAGRAPHS = {"plain": "Body Text", "lead": "Lead", "quiet": "Note", "equation": "Equation"}
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_RULE = 'w:val="single" w:sz="6" w:color="000000"'
_RULE_BELOW = f"<w:tcBorders><w:bottom {_RULE}/></w:tcBorders>"
_ITALIC = "<w:rPr><w:i/></w:rPr>"
# Size in points, and the points of space before and after.
_STYLES = {
    "Normal": (10.5, 0, 4),
    "Body Text": (10.5, 0, 5),
    "Title": (20, 0, 4),
    "Heading 1": (14, 14, 4),
    "Heading 2": (11.5, 8, 3),
    "Heading 3": (10.5, 6, 2),
    "Caption": (10, 8, 3),
    "Lead": (12, 4, 4),
    "Equation": (10, 2, 6),
    "Note": (9, 3, 8),
    "Table Text": (9, 1.5, 1.5),
    "Small Table Text": (7.5, 1.5, 1.5),
    "Key Figure": (14, 1, 1),
}


def write(document: Document) -> bytes:
    file = docx.Document()
    _set_styles(file, document)
    if document.title:
        _paragraph(file, document.title, "Title")
    if document.byline:
        _paragraph(file, document.byline, "Note")
    for place, outermost in enumerate(progress.each(document.blocks, "Writing for Word")):
        start = len(file.paragraphs)
        for are_small, some in groupby(flattened([outermost]), lambda each: getattr(each[0], "small", False)):
            if are_small:
                _in_pairs(file, [block for block, _ in some if isinstance(block, Figure)])
            else:
                for block, depth in some:
                    _add(file, block, depth)
        if place and getattr(document.blocks[place - 1], "own_page", False) and len(file.paragraphs) > start:
            file.paragraphs[start].paragraph_format.page_break_before = True
    sink = io.BytesIO()
    file.save(sink)
    return sink.getvalue()


def _set_styles(file: Any, document: Document) -> None:
    about, page = file.core_properties, file.sections[0]
    about.title, about.author, about.comments = _inert(document.title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page.left_margin = page.right_margin = Inches(1)
    page.top_margin = page.bottom_margin = Inches(1 if document.apa else 0.8)
    number = (page.header if document.apa else page.footer).paragraphs[0]
    number.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    number._p.append(_xml("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr="PAGE"'))
    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        for inherited in style.element.xpath("w:rPr/w:rFonts | w:pPr/w:pBdr"):  # the template's theme and rule
            inherited.getparent().remove(inherited)
        style.font.name = "Times New Roman" if document.apa else "Calibri"
        style.font.size = Pt(size if not document.apa else 12 if size >= 10 else size + 1)
        style.font.color.rgb = RGBColor(0x5B, 0x65, 0x77) if name == "Note" and not document.apa else RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    file.styles["Caption"].paragraph_format.keep_with_next = file.styles["Title"].font.bold = True
    if document.apa:
        body = file.styles["Body Text"].paragraph_format
        body.line_spacing, body.first_line_indent, body.space_after = 2.0, Inches(0.5), Pt(0)
        for name in ("Title", "Heading 1"):
            file.styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    ruled = file.styles.add_style("Ruled Table", WD_STYLE_TYPE.TABLE)
    ruled.base_style = file.styles["Normal Table"]
    rules = f"<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
    padding = '<w:tblCellMar><w:left w:w="50" w:type="dxa"/><w:right w:w="50" w:type="dxa"/></w:tblCellMar>'
    ruled.element.append(_xml("tblPr", rules + padding))


def _add(file: Any, block: Block, depth: int) -> None:
    match block:
        case Section():
            _paragraph(file, block.title, f"Heading {min(depth, 3)}")
        case Paragraph():
            _paragraph(file, block.text, _PARAGRAPHS[block.style])
        case Items():
            style = "List Number" if block.numbered else "Note" if block.style == "quiet" else "List Bullet"
            for line in block.lines:
                _paragraph(file, line, style)
        case Table():
            _caption(file, block)
            _table(file, block)
            _paragraph(file, joined(block.notes), "Note")  # even if empty, or Word would join two tables
        case Figure():
            _picture(file, file.add_paragraph(), block, _WIDTH)


def _caption(file: Any, block: Table) -> None:
    if block.label:
        _paragraph(file, block.label, "Caption").paragraph_format.space_before = Pt(14)
    if block.caption:
        for run in _paragraph(file, block.caption, "Caption").runs:
            run.bold, run.italic = not block.label, bool(block.label)


def _table(file: Any, table: Table) -> None:
    least, most = zip(*map(_letters, table.columns), strict=True)
    is_wide = sum(least) > _LETTERS_IN_A_LINE
    small = file.styles["Small Table Text" if is_wide else "Table Text"].style_id
    large = file.styles["Key Figure"].style_id if table.tiles else small
    widths = _widths(least, most, _LETTERS_IN_A_LINE * (1.2 if is_wide else 1))
    together = len(table) < _ROWS_KEPT_TOGETHER and sum(most) < 1.3 * _LETTERS_IN_A_LINE
    keeping = "<w:keepNext/>" if together else ""
    grid = file.add_table(0, len(table.columns), "Ruled Table")
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(width)
    # As XML, since python-docx takes ten times as long over each cell.
    for place, cells in enumerate([table.headings, *table.rows]):
        rule = _RULE_BELOW if place in (0, table.summary_from) and not table.tiles else ""
        row = f"<w:trPr><w:cantSplit/>{'' if place else '<w:tblHeader/>'}</w:trPr>"
        for words, column, width in zip(cells, table.columns, widths, strict=True):
            side = "center" if table.tiles else column.side
            look = f'<w:pStyle w:val="{large if place else small}"/>{keeping}<w:jc w:val="{side}"/>'
            frame = f'<w:tcW w:type="dxa" w:w="{Inches(width).twips}"/>{rule}'
            row += f"<w:tc><w:tcPr>{frame}</w:tcPr><w:p><w:pPr>{look}</w:pPr>{_runs(words)}</w:p></w:tc>"
        grid._tbl.append(_xml("tr", row))


def _letters(column: Column) -> tuple[int, int]:
    """The room that it needs so that no number or word is broken, and the room that it would like."""
    pieces = (piece for cell in column.texts for piece in re.split(", | to " if column.numeric else " ", cell))
    least = min(max(map(len, [*pieces, *column.heading.split()]), default=0), _LONGEST_WORD)
    return least + 3, max(least, min(column.width, 2 * _LETTERS_IN_A_LINE)) + 3


def _widths(least: Sequence[int], most: Sequence[int], room: float) -> list[float]:
    share = min(1, max(0, (room - sum(least)) / max(sum(most) - sum(least), 1)))
    sizes = [low + share * (high - low) for low, high in zip(least, most, strict=True)]
    return [_WIDTH * size / sum(sizes) for size in sizes]


def _in_pairs(file: Any, figures: list[Figure]) -> None:
    grid = file.add_table(0, 2)
    for start in range(0, len(figures), 2):
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(_xml("cantSplit"))
        for cell, figure in zip(row.cells, figures[start : start + 2], strict=False):
            _picture(cell, cell.paragraphs[0], figure, _WIDTH / 2 - 0.16)


def _picture(place: Any, paragraph: Any, figure: Figure, inches: float) -> None:
    from mlr_core.charts.png import png  # a table alone does not wait for Matplotlib

    progress.pulse()
    picture = paragraph.add_run().add_picture(io.BytesIO(png(figure.chart, inches)), Inches(inches))
    picture._inline.docPr.set("descr", _inert(unescape(figure.chart.layout.title.text or figure.caption)))
    if figure.caption:
        _paragraph(place, figure.caption, "Note")


def _paragraph(place: Any, words: str, style: str) -> Any:
    paragraph = place.add_paragraph(style=style)
    paragraph._p.extend(_xml("p", _runs(words)))
    return paragraph


def _runs(words: str) -> str:
    """The one way by which text gets into the XML."""
    runs = ((_ITALIC if italic else "", escape(_inert(part))) for part, italic in runs_of(words) if part)
    return "".join(f'<w:r>{look}<w:t xml:space="preserve">{part}</w:t></w:r>' for look, part in runs)


def _inert(plain: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text.for_terminal(plain))


def _xml(tag: str, inside: str = "", attributes: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")
