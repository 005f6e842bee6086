"""Markdown, with pipe tables and Pandoc's captions. It draws no figures."""

import re
from collections.abc import Iterator

from tabulate import tabulate

from mlr_core.base import text
from mlr_core.model.printing.document import Block, Document, Items, Paragraph, Section, Table, flattened
from mlr_core.model.printing.styled import joined, marked_up

_MARKS = re.compile(r"[\\`*_\[\]<>|&$~^#@]|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= |$)")


def write(document: Document) -> bytes:
    pieces = [f"# {_inert(document.title)}", _line(document.byline)] if document.title else []
    pieces += [piece for block, depth in flattened(document.blocks) for piece in _pieces(block, depth)]
    return ("\n\n".join(filter(None, pieces)) + "\n").encode()


def _pieces(block: Block, depth: int) -> Iterator[str]:
    """The paragraphs of Markdown for one block. A section gives only its heading."""
    match block:
        case Section():
            yield f"{'#' * (depth + 1)} {_inert(block.title)}"
        case Paragraph():
            yield _line(block.text)
        case Items():
            yield "\n".join(f"{'1.' if block.numbered else '-'} {_line(line)}" for line in block.lines)
        case Table():
            if block.label:
                yield from (f"**{_inert(block.label)}**", f"*{_inert(block.caption)}*")
            elif block.caption:
                yield f"Table: {_inert(block.caption)}"
            headings, *rows = (list(map(_inert, cells)) for cells in [block.headings, *block.rows])
            sides = [column.side for column in block.columns]
            yield tabulate(rows, headings, "pipe", colalign=sides, disable_numparse=True)
            yield _line(joined(block.notes))


def _inert(words: str) -> str:
    """Text on one line, with its italics, and with everything escaped that Markdown would act on."""

    def escaped(plain: str) -> str:
        return _MARKS.sub(r"\\\g<0>", text.for_terminal(plain))

    return " ".join(marked_up(words, escaped, "*", "*", ("**", "**")).split())


def _line(plain: str) -> str:
    """Escaped text that may start a line, where a name such as '1. half' would otherwise open a list."""
    return _LIST_MARKER.sub(r"\1\\\2", _inert(plain))
