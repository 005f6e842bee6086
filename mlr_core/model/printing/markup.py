"""A document's blocks as HTML, for a notebook, the app or a whole page."""

from collections.abc import Iterable
from html import escape
from itertools import zip_longest

from mlr_core.model.printing.document import Block, Column, Figure, Items, Paragraph, Section, Table
from mlr_core.model.printing.styled import joined, marked_up

_ROWS_KEPT_TOGETHER = 20
_SIDES = {"left": "words", "center": "centred", "right": None}


def html_of(blocks: Iterable[Block], level: int = 2) -> str:
    """The blocks as HTML. `level` is the heading level of the outermost sections."""
    return "\n".join(_block(block, level) for block in blocks)


def _block(block: Block, level: int) -> str:
    """One block as HTML."""
    match block:
        case Section():
            heading = f"<h{level}>{escape(block.title)}</h{level}>" if block.title else ""
            opening = '<section class="own-page">' if block.own_page else "<section>"
            return f"{opening}{heading}\n{html_of(block.blocks, level + 1)}</section>"
        case Paragraph():
            return f'<p class="{block.style}">{_text(block.text)}</p>'
        case Items():
            tag = "ol" if block.numbered else "ul"
            items = "".join(f"<li>{_text(line)}</li>" for line in block.lines)
            return f'<{tag} class="{block.style}">{items}</{tag}>' if items else ""
        case Table():
            notes = f'<p class="quiet">{_text(joined(block.notes))}</p>' if block.notes else ""
            is_short = len(block) < _ROWS_KEPT_TOGETHER and all(column.numeric for column in block.columns[1:])
            break_class = "together" if is_short else ""
            body = _tiles(block) if block.tiles else table_html(block)
            return f'<div class="scroll {break_class}">{_caption(block.label, block.caption)}{body}{notes}</div>'
        case Figure():
            return _figure(block)


def table_html(table: Table) -> str:
    """A table's headings and cells as HTML, without its caption and notes."""
    headings = "".join(f"<th{_classes(column)}>{_text(column.heading)}</th>" for column in table.columns)
    columns = (
        [f"<td{_classes(column, tone)}>{_text(cell)}</td>" for cell, tone in zip_longest(column.texts, column.tones)]
        for column in table.columns
    )
    rows = []
    for place, cells in enumerate(zip(*columns, strict=True)):
        opening = '<tr class="summary">' if place == table.summary_from else "<tr>"
        rows.append(f"{opening}{''.join(cells)}</tr>")
    return f"<table><thead><tr>{headings}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _text(words: str) -> str:
    return marked_up(words, escape, "<em>", "</em>", ("<strong>", "</strong>"))


def _caption(label: str, caption: str) -> str:
    if label:
        return f'<p class="caption"><b>{escape(label)}</b><br><em>{escape(caption)}</em></p>'
    return f'<p class="caption"><b>{escape(caption)}</b></p>' if caption else ""


def _classes(column: Column, tone: str | None = None) -> str:
    names = " ".join(filter(None, [_SIDES[column.side], tone]))
    return f' class="{escape(names)}"' if names else ""


def _tiles(table: Table) -> str:
    tiles = (
        f"<div><dt>{escape(column.heading)}</dt><dd>{escape(column.texts[0])}</dd></div>" for column in table.columns
    )
    return f'<dl class="tiles">{"".join(tiles)}</dl>'


def _figure(figure: Figure) -> str:
    """An empty element that carries the chart, for the page's script to draw in."""
    layout = figure.chart.layout
    data = escape(figure.chart.to_json())
    caption = f"<figcaption>{_text(figure.caption)}</figcaption>" if figure.caption else ""
    name = escape(layout.title.text or figure.heading or figure.caption)
    container = f'<div data-chart="{data}" style="height: {layout.height}px" role="img" aria-label="{name}"></div>'
    heading = _caption(figure.label, figure.heading)
    return f'<figure class="{"small" if figure.small else "wide"}">{heading}{container}{caption}</figure>'
