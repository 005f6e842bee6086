"""A document's blocks as the text and the HTML of a notebook's cell."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tabulate import tabulate

from mlr_core.base import text
from mlr_core.model.printing.document import Block, Items, Paragraph, Section, Table, flattened
from mlr_core.model.printing.markup import html_of

MOST_ROWS = 60

# Text keeps the notebook's own colour, and the other colours are mid-toned, so that a cell suits light and dark.
_STYLE = """
.mlr-cell { max-width: 60rem; line-height: 1.45; overflow-wrap: break-word; }
.mlr-cell.mlr-cell :is(p, ul, ol) { margin: 0.4em 0; text-align: left; }
.mlr-cell.mlr-cell :is(h4, h5) { margin: 0.9em 0 0.3em; font-size: 1em; font-weight: 700; }
.mlr-cell.mlr-cell > style + section > h4 { margin-top: 0.3em; }
.mlr-cell.mlr-cell .caption { margin-top: 0.8em; }
.mlr-cell .scroll { overflow-x: auto; }
.mlr-cell.mlr-cell table { margin: 0.3em 0; border-collapse: collapse; table-layout: auto; }
.mlr-cell.mlr-cell :is(th, td) { padding: 0.3em 0.7em; text-align: right; vertical-align: top; white-space: nowrap; }
.mlr-cell.mlr-cell th { white-space: normal; vertical-align: bottom; }
.mlr-cell.mlr-cell .words { text-align: left; white-space: normal; }
.mlr-cell.mlr-cell .centred { text-align: center; }
.mlr-cell .summary td { border-top: 1px solid #858fa3; }
.mlr-cell .quiet { opacity: 0.75; font-size: 0.92em; }
.mlr-cell .equation { padding: 0.4em 0.7em; border-radius: 4px; background: rgba(133, 143, 163, 0.15); }
.mlr-cell :is(.ok, .warn, .fail) { font-weight: 700; }
.mlr-cell .ok { color: #1f9e78; } .mlr-cell .warn { color: #b8860b; } .mlr-cell .fail { color: #e0504f; }
"""


def as_html(blocks: Iterable[Block]) -> str:
    """The blocks as one element, whose styles reach nothing else in the notebook."""
    body = html_of(_shortened(blocks), level=4)
    # The last two classes keep MathJax from reading the dollar signs in a name.
    return f'<div class="mlr-cell tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>{body}</div>'


def as_text(blocks: Iterable[Block]) -> str:
    """The blocks as plain text. Lines are not wrapped, since only the reader's window knows its width."""
    pieces = ("\n".join(_lines(block)) for block, _ in flattened(_shortened(blocks)))
    return "\n\n".join(pieces)


def _lines(block: Block) -> Iterator[str]:
    plain = text.for_terminal
    match block:
        case Section():
            yield plain(block.title)
        case Paragraph():
            yield plain(block.text)
        case Items():
            for number, line in enumerate(block.lines, 1):
                yield f"{f'{number}.' if block.numbered else '-'} {plain(line)}"
        case Table():
            if block.caption:
                yield plain(block.caption)
            headings, *rows = (list(map(plain, cells)) for cells in [block.headings, *block.rows])
            sides = [column.side for column in block.columns] if rows else None
            yield tabulate(rows, headings, "simple", colalign=sides, disable_numparse=True)
            yield from map(plain, filter(None, block.notes))


def _shortened(blocks: Iterable[Block]) -> list[Block]:
    """The blocks with long tables and lists cut short."""
    return [_short(block) for block in blocks]


def _short(block: Block) -> Block:
    match block:
        case Section():
            return replace(block, blocks=_shortened(block.blocks))
        case Items() if len(block.lines) > MOST_ROWS:
            return replace(block, lines=[*block.lines[:MOST_ROWS], f"And {len(block.lines) - MOST_ROWS:,} more."])
        case Table() if len(block) > MOST_ROWS:
            return _short_table(block)
    return block


def _short_table(table: Table) -> Table:
    """The table's first rows, and any that sum it up."""
    end = len(table) if table.summary_from is None else table.summary_from
    if end <= MOST_ROWS:
        return table
    columns = [
        replace(column, cells=[*column.cells[:MOST_ROWS], *column.cells[end:]], tones=column.tones[:MOST_ROWS])
        for column in table.columns
    ]
    notes = [f"Not shown: {text.count(end - MOST_ROWS, 'more row')}.", *table.notes]
    return replace(table, columns=columns, notes=notes, summary_from=table.summary_from and MOST_ROWS)
