"""Word: real tables, pictures, and named styles that restyle the whole document."""

import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape, unescape
from itertools import groupby, pairwise
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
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
from mlr_core.model.printing.styled import Strong, joined, runs_of

DRAWS = True
_TEXT_WIDTH = 6.5
"""The inches between the margins."""
_ROWS_KEPT_TOGETHER = 30
_ROWS_OF_A_LONG_TABLE = 60
_LONGEST_WORD = 24
_LETTERS_IN_A_LINE = 92
_LETTERS_OF_AN_ENDING = 6 * _LETTERS_IN_A_LINE
_LINE_END = 20
"""The letters that the end of a paragraph or a cell counts for."""
_PARAGRAPH_STYLES = {"plain": "Body Text", "lead": "Lead", "quiet": "Note", "equation": "Equation"}
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_RULE = 'w:val="single" w:sz="6" w:color="000000"'
_RULE_BELOW = f"<w:tcBorders><w:bottom {_RULE}/></w:tcBorders>"
_BOLD = "<w:rPr><w:b/></w:rPr>"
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
    """The document as the bytes of a .docx file."""
    file = docx.Document()
    _set_styles(file, document)
    if document.title:
        _add_paragraph(file, document.title, "Title")
    if document.byline:
        _add_paragraph(file, document.byline, "Note")
    for place, outermost in enumerate(progress.each(document.blocks, "Writing for Word")):
        start = len(file.paragraphs)
        for are_small, entries in groupby(flattened([outermost]), lambda entry: getattr(entry[0], "small", False)):
            if are_small:
                _add_figure_pairs(file, [block for block, _ in entries if isinstance(block, Figure)])
            else:
                for block, depth in entries:
                    _add_block(file, block, depth)
        if place and getattr(document.blocks[place - 1], "own_page", False) and len(file.paragraphs) > start:
            file.paragraphs[start].paragraph_format.page_break_before = True
    _keep_endings_together(file)
    sink = io.BytesIO()
    file.save(sink)
    return sink.getvalue()


def _keep_endings_together(file: Any) -> None:
    """Keep the last few lines before each page break and the end together, so that no page has only a line or two."""
    body = [element for element in file.element.body if element.tag != qn("w:sectPr")]
    breaks = [place for place, element in enumerate(body) if element.xpath("w:pPr/w:pageBreakBefore")]
    for start, end in pairwise([0, *breaks, len(body)]):
        paragraphs = [paragraph for element in body[start:end] for paragraph in element.iter(qn("w:p"))]
        letters = 0
        for place, paragraph in enumerate(reversed(paragraphs)):
            if letters >= _LETTERS_OF_AN_ENDING:
                break
            properties = paragraph.get_or_add_pPr()
            properties.keepLines_val = True
            properties.keepNext_val = place > 0
            letters += _LETTERS_OF_AN_ENDING if paragraph.xpath(".//w:drawing") else len(paragraph.text) + _LINE_END


def _set_styles(file: Any, document: Document) -> None:
    """Set the file's properties, margins, page numbers and named styles, for a report or for APA."""
    properties = file.core_properties
    page = file.sections[0]
    properties.title = _inert(document.title)[:255]
    properties.author = ""
    properties.comments = ""
    properties.created = datetime.now(UTC)
    properties.modified = properties.created
    page.left_margin = page.right_margin = Inches(1)
    page.top_margin = page.bottom_margin = Inches(1 if document.apa else 0.8)
    page_number = (page.header if document.apa else page.footer).paragraphs[0]
    page_number.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    page_number._p.append(_xml("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr="PAGE"'))
    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        for inherited in style.element.xpath("w:rPr/w:rFonts | w:pPr/w:pBdr"):  # the template's theme and rule
            inherited.getparent().remove(inherited)
        style.font.name = "Times New Roman" if document.apa else "Calibri"
        style.font.size = Pt(_apa_size(size) if document.apa else size)
        style.font.color.rgb = RGBColor(0x5B, 0x65, 0x77) if name == "Note" and not document.apa else RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before = Pt(before)
        spacing.space_after = Pt(after)
        spacing.line_spacing = 1.0
        spacing.widow_control = True
    file.styles["Caption"].paragraph_format.keep_with_next = True
    file.styles["Title"].font.bold = True
    if document.apa:
        body = file.styles["Body Text"].paragraph_format
        body.line_spacing = 2.0
        body.first_line_indent = Inches(0.5)
        body.space_after = Pt(0)
        for name in ("Title", "Heading 1"):
            file.styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    ruled = file.styles.add_style("Ruled Table", WD_STYLE_TYPE.TABLE)
    ruled.base_style = file.styles["Normal Table"]
    rules = f"<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
    padding = '<w:tblCellMar><w:left w:w="50" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>'
    ruled.element.append(_xml("tblPr", rules + padding))


def _apa_size(points: float) -> float:
    """APA sets all text in 12 points. Tables and notes may be smaller."""
    return 12 if points >= 10 else points + 1


def _add_block(file: Any, block: Block, depth: int) -> None:
    """Add one block to the file. A section adds only its heading, at the level `depth`."""
    match block:
        case Section():
            _add_paragraph(file, block.title, f"Heading {min(depth, 3)}")
        case Paragraph():
            _add_paragraph(file, block.text, _PARAGRAPH_STYLES[block.style])
        case Items():
            if block.numbered:
                style = "List Number"
            elif block.style == "quiet":
                style = "Note"
            else:
                style = "List Bullet"
            for line in block.lines:
                _add_paragraph(file, line, style)
        case Table():
            _add_caption(file, block.label, block.caption)
            _add_table(file, block)
            _add_paragraph(file, joined(block.notes), "Note")  # even if empty, or Word would join two tables
        case Figure():
            _add_caption(file, block.label, block.heading)
            _add_picture(file, file.add_paragraph(), block, _TEXT_WIDTH)


def _add_caption(file: Any, label: str, caption: str) -> None:
    if label:
        _add_paragraph(file, label, "Caption").paragraph_format.space_before = Pt(14)
    if caption:
        for run in _add_paragraph(file, caption, "Caption").runs:
            run.bold = not label
            run.italic = bool(label)


def _add_table(file: Any, table: Table) -> None:
    """Add a ruled table. A wide or long one gets smaller type, and a short one is kept on one page."""
    least, preferred = zip(*map(_width_range, table.columns), strict=True)
    is_dense = sum(least) > _LETTERS_IN_A_LINE or len(table) > _ROWS_OF_A_LONG_TABLE
    text_style = file.styles["Small Table Text" if is_dense else "Table Text"].style_id
    body_style = file.styles["Key Figure"].style_id if table.tiles else text_style
    widths = _widths(least, preferred, _LETTERS_IN_A_LINE * (1.2 if is_dense else 1))
    is_kept_together = len(table) < _ROWS_KEPT_TOGETHER and sum(preferred) < 1.3 * _LETTERS_IN_A_LINE
    keep_xml = "<w:keepNext/>" if is_kept_together else ""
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
            paragraph_xml = f'<w:pStyle w:val="{body_style if place else text_style}"/>{keep_xml}<w:jc w:val="{side}"/>'
            cell_xml = f'<w:tcW w:type="dxa" w:w="{Inches(width).twips}"/>{rule}'
            row += f"<w:tc><w:tcPr>{cell_xml}</w:tcPr><w:p><w:pPr>{paragraph_xml}</w:pPr>{_runs(words)}</w:p></w:tc>"
        grid._tbl.append(_xml("tr", row))


def _width_range(column: Column) -> tuple[int, int]:
    """A column's least width in letters, at which no number or word is broken, and its preferred width."""
    pieces = (piece for cell in column.texts for piece in re.split(", | to " if column.numeric else " ", cell))
    least = min(max(map(len, [*pieces, *column.heading.split()]), default=0), _LONGEST_WORD)
    return least + 3, max(least, min(column.width, 2 * _LETTERS_IN_A_LINE)) + 3


def _widths(least: Sequence[int], preferred: Sequence[int], line_letters: float) -> list[float]:
    """The columns' widths in inches. Each gets its least width, and the same share of what more it would prefer."""
    share = min(1, max(0, (line_letters - sum(least)) / max(sum(preferred) - sum(least), 1)))
    sizes = [low + share * (high - low) for low, high in zip(least, preferred, strict=True)]
    return [_TEXT_WIDTH * size / sum(sizes) for size in sizes]


def _add_figure_pairs(file: Any, figures: list[Figure]) -> None:
    """Add small figures two to a row."""
    grid = file.add_table(0, 2)
    for start in range(0, len(figures), 2):
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(_xml("cantSplit"))
        for cell, figure in zip(row.cells, figures[start : start + 2], strict=False):
            _add_picture(cell, cell.paragraphs[0], figure, _TEXT_WIDTH / 2 - 0.16)
    if not figures[-1].caption:  # the note that follows is their caption
        for cell in grid.rows[-1].cells:
            cell.paragraphs[0].paragraph_format.keep_with_next = True


def _add_picture(place: Any, paragraph: Any, figure: Figure, inches: float) -> None:
    from mlr_core.charts.png import png  # a table alone does not wait for Matplotlib

    progress.pulse()
    picture = paragraph.add_run().add_picture(io.BytesIO(png(figure.chart, inches)), Inches(inches))
    picture._inline.attrib.update({"distL": "0", "distR": "0"})  # LibreOffice would indent it, and cut off its edge
    picture._inline.docPr.set(
        "descr", _inert(unescape(figure.chart.layout.title.text or figure.heading or figure.caption))
    )
    if figure.caption:
        _add_paragraph(place, figure.caption, "Note")


def _add_paragraph(place: Any, words: str, style: str) -> Any:
    paragraph = place.add_paragraph(style=style)
    paragraph._p.extend(_xml("p", _runs(words)))
    return paragraph


def _runs(words: str) -> str:
    """Text as Word's XML runs, escaped and with its emphasis. All text gets into the XML through here."""
    emphasis = _BOLD if isinstance(words, Strong) else _ITALIC
    runs = ((emphasis if marked else "", escape(_inert(part))) for part, marked in runs_of(words) if part)
    return "".join(f'<w:r>{style}<w:t xml:space="preserve">{part}</w:t></w:r>' for style, part in runs)


def _inert(plain: str) -> str:
    """The text without the characters that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text.for_terminal(plain))


def _xml(tag: str, inside: str = "", attributes: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")
