"""One page: the decision if there is one, the manager's page, and the other items, cut down until they fit.

No format says where its pages break, so heights are estimated in points from Word's styles. The widths of letters are
those of DejaVu Sans, the widest font that commonly stands in for Calibri, so the estimate errs towards a short page.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts import theme
from mlr_core.exports.items import Answer
from mlr_core.exports.report.contents import heading_of, unanswered_sentence
from mlr_core.exports.report.figures import small_figure
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.first_page import first_page
from mlr_core.exports.report.for_readers import for_readers
from mlr_core.model.printing.document import Block, Document, Figure, Items, Paragraph, Section, Table

PAGE_HEIGHT = 675
"""The points between the margins of a Letter page."""
_PAGE_WIDTH = 468
_BULLET_INDENT = 18
_LINE_HEIGHT = 1.22
_POINTS_A_PIXEL = 72 / 108
# The size of the type, and the space before and after it together.
_TYPE = {"plain": (10.5, 5), "lead": (12, 8), "quiet": (9, 11), "equation": (10, 8)}
_TITLE_TYPE, _HEADING_TYPE, _CELL_TYPE = (20, 4), (14, 18), (9, 3)
_BOLD_WIDTH = 1.13
_LONGEST_TITLE = 150
_FIGURE_PIXELS = 215
_DECISION_FIGURE_PIXELS = 240
_ITEMS_HEADING = "Also asked"
_SHORTENED = Paragraph("Shortened to one page; the full report has the rest.", "quiet")

# How much each kind of part is worth its room. Of equals, the earlier part comes first.
_DECISION = 100
_LEAD = 90
_TEXT = 80
_FIRST_LINE = 79
_DECISION_FIGURE = 78
_ITEM = 76
_ITEM_FIGURE = 74
_LAST_LINE = 68
_DECISION_TABLE = 64
_FIGURE = 54
_TABLE = 52
_SMALL_PRINT = 40


class _Part(NamedTuple):
    """One piece of the page that can be dropped on its own: a paragraph, a line of a list, a table or a figure."""

    worth: int
    heading: str
    block: Block


def one_page(findings: ReportFindings, wanted: Collection[str], title: str) -> Document:
    """The `wanted` sections as a document that takes no more than one page."""
    answers, unanswered = _answers(findings)
    decision = next((answer for answer in answers if answer.is_decision), None)
    title, byline = heading_of(findings, title or (decision.title if decision else ""))
    title = title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"
    room = PAGE_HEIGHT - _text_height(title, _TITLE_TYPE, _PAGE_WIDTH / _BOLD_WIDTH)
    room -= _text_height(byline, _TYPE["quiet"])
    summary = list(first_page(findings)) if "summary" in wanted else []
    parts = _parts(decision, summary, [answer for answer in answers if answer is not decision], unanswered)
    # The editing for readers changes the length of a text, so it comes before the measuring.
    edited = for_readers(Document([part.block for part in parts]), findings.models).blocks
    parts = [part._replace(block=block) for part, block in zip(parts, edited, strict=True)]
    if _height(page := _assembled(parts)) > room:
        page = [*_assembled(_those_that_fit(parts, room - _height([_SHORTENED]))), _SHORTENED]
    return Document(page, title, byline)


def _answers(findings: ReportFindings) -> tuple[list[Answer], list[str]]:
    """The answers to the report's items, and a sentence for each item that has none."""
    answers = []
    unanswered = []
    for item in progress.each(findings.questions, "Working out the report"):
        try:
            answers.append(item.answer(findings.context))
        except MlrError:
            unanswered.append(unanswered_sentence(findings.context, item))
    return answers, unanswered


def _those_that_fit(parts: Sequence[_Part], room: float) -> list[_Part]:
    """The parts that find room when each is tried in the order of its worth, put back into reading order."""
    kept: list[int] = []
    for place in sorted(range(len(parts)), key=lambda place: -parts[place].worth):
        tried = sorted([*kept, place])
        if _height(_assembled([parts[at] for at in tried])) <= room:
            kept = tried
    return [parts[at] for at in kept]


def _parts(
    decision: Answer | None, summary: Sequence[Block], others: Sequence[Answer], unanswered: Sequence[str]
) -> list[_Part]:
    """Everything that could be on the page, in reading order."""
    parts = []
    if decision:
        parts.append(_Part(_DECISION, "", Paragraph(decision.sentence, "lead")))
        if decision.chart is not None:
            chart = theme.for_paper(decision.chart).update_layout(height=_DECISION_FIGURE_PIXELS)
            parts.append(_Part(_DECISION_FIGURE, "", Figure(chart)))
        parts += [_Part(_DECISION_TABLE, "", table) for table in decision.tables[:1]]
        parts.append(_Part(_TEXT, "", Paragraph(" ".join(filter(None, decision.notes)), "quiet")))
    parts += _of_first_page(summary, "What the model says" if decision else "", bool(decision))
    parts += [_Part(_ITEM - 3 * place, _ITEMS_HEADING, Items([answer.sentence])) for place, answer in enumerate(others)]
    parts += [_Part(_ITEM - 3 * len(others), _ITEMS_HEADING, Items([sentence])) for sentence in unanswered]
    for place, chart in enumerate(answer.chart for answer in others if answer.chart is not None):
        figure = small_figure(chart)
        figure.chart.update_layout(height=_FIGURE_PIXELS)
        parts.append(_Part(_ITEM_FIGURE if place < 2 else _TABLE, _ITEMS_HEADING, figure))
    return parts


def _of_first_page(blocks: Sequence[Block], heading: str, follows_a_lead: bool) -> Iterator[_Part]:
    """The blocks of the manager's page as parts. The first lines of each list are worth the most."""
    for block in blocks:
        match block:
            case Section():
                yield from _of_first_page(block.blocks, block.title or heading, follows_a_lead)
            case Paragraph(style="lead"):
                yield _Part(_LEAD, heading, replace(block, style="plain") if follows_a_lead else block)
            case Paragraph():
                yield _Part(_SMALL_PRINT if block.style == "quiet" else _TEXT, heading, block)
            case Items():
                for place, line in enumerate(block.lines):
                    yield _Part(max(_FIRST_LINE - 2 * place, _LAST_LINE), heading, replace(block, lines=[line]))
            case _:
                yield _Part(_FIGURE if isinstance(block, Figure) else _TABLE, heading, block)


def _assembled(parts: Sequence[_Part]) -> list[Block]:
    """The parts under their headings, with lines joined into lists again, and small print to the table above it."""
    page: list[Block] = []
    for heading, members in groupby(parts, lambda part: part.heading):
        blocks: list[Block] = []
        for _, _, block in members:
            last = blocks[-1] if blocks else None
            if isinstance(block, Items) and isinstance(last, Items):
                blocks[-1] = replace(last, lines=[*last.lines, *block.lines])
            elif isinstance(block, Paragraph) and block.style == "quiet" and isinstance(last, Table):
                blocks[-1] = replace(last, notes=[*last.notes, block.text])
            else:
                blocks.append(block)
        page.append(Section(heading, blocks))
    return page


def _height(blocks: Sequence[Block]) -> float:
    """The height of some blocks. Small figures stand two to a row."""
    height = 0.0
    for are_small, group in groupby(blocks, lambda block: isinstance(block, Figure) and block.small):
        heights = [_block_height(block) for block in group]
        if are_small:
            heights = [max(heights[start : start + 2]) for start in range(0, len(heights), 2)]
        height += sum(heights)
    return height


def _block_height(block: Block) -> float:
    match block:
        case Section():
            return _text_height(block.title, _HEADING_TYPE, _PAGE_WIDTH / _BOLD_WIDTH) + _height(block.blocks)
        case Paragraph():
            return _text_height(block.text, _TYPE[block.style])
        case Items():
            size, space = _TYPE[block.style]
            between = space if block.style == "quiet" else 0
            lines = (_text_height(line, (size, between), _PAGE_WIDTH - _BULLET_INDENT) for line in block.lines)
            return sum(lines) + space
        case Figure():
            width = _PAGE_WIDTH / 2 - 12 if block.small else _PAGE_WIDTH
            picture = float(block.chart.layout.height) * _POINTS_A_PIXEL + 8
            return picture + _text_height(block.caption, _TYPE["quiet"], width)
        case Table():
            return _table_height(block)


def _table_height(table: Table) -> float:
    """The height of a table whose columns share the width in proportion to their longest cells."""
    letters = [min(column.width, 60) + 3 for column in table.columns]
    widths = [0.9 * _PAGE_WIDTH * count / sum(letters) - 5 for count in letters]
    rows = (zip(row, widths, strict=True) for row in (table.headings, *table.rows))
    cells = sum(max(_text_height(cell or " ", _CELL_TYPE, width) for cell, width in row) for row in rows)
    notes = _text_height(" ".join(table.notes) or " ", _TYPE["quiet"])
    return _text_height(table.caption, (10, 11)) + cells + notes


def _text_height(words: str, style: tuple[float, float], width: float = _PAGE_WIDTH) -> float:
    """The height of a paragraph, wrapped at spaces to this width; 0 for no text."""
    if not words:
        return 0.0
    size, space = style
    lines = 1
    used = 0.0
    for word in text.for_terminal(words).split():
        length = size * sum(map(_letter_width, word))
        if used and used + length > width:
            lines += 1
            used = 0.0
        extra_lines = max(0, math.ceil(length / width) - 1)
        lines += extra_lines
        used += length - extra_lines * width + size * _letter_width(" ")
    return lines * size * _LINE_HEIGHT + space


@cache
def _letter_width(letter: str) -> float:
    """A letter's width as a share of the size of the type. One that the font lacks, as it does Chinese, is square."""
    font = get_font(findfont("DejaVu Sans"))
    if not font.get_char_index(ord(letter)):
        return 1.0
    return float(font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM)
