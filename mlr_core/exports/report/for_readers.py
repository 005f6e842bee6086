"""Make a report fit for someone who has only the document.

Its parts are shared with the app and the terminal, where terms are named as in a formula, a finding ends in what to do
about it, and each table stands alone. A reader gets terms in words, no instructions, and each note once.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import replace

import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import plain_names
from mlr_core.model.printing.document import Block, Column, Document, Figure, Items, Paragraph, Section, Table
from mlr_core.model.printing.styled import Styled

_VERBS = "ask|choose|cluster|give|leave|merge|name|open|set|switch|take|try|use"
_NAME_OR_WORDS = r"(?:“[^“”]*”|[^;“”])*"
_ADVICE = re.compile(
    rf"; (?:(?:(?:if|to) [^,;“”]*, )?(?:{_VERBS}) |merging levels may help){_NAME_OR_WORDS}\.$"
    r"|^Merging rare levels avoids this\.$"
)
"""The end of a sentence that tells the analyst what to do next."""
_SENTENCE = re.compile(r"(?:“[^“”]*”|.)+?(?:\.(?= [A-Z“\d])|$)", re.DOTALL)
_SHORTEST_REPEAT = 30
"""A shorter piece of text may be part of a name with a full stop in it."""
_LONGEST_TICK = 30


def for_readers(document: Document, fits: Sequence[FitResult]) -> Document:
    """The document as a reader should get it. `fits` are the models that it speaks of, the main one first."""
    return replace(document, blocks=_Editor(fits).blocks(document.blocks))


def without_advice(sentence: str) -> str:
    """A sentence without any closing instruction; '' if that is all of it.

    >>> without_advice("“a” is left out because it is exactly b; to use it, take one of those out.")
    '“a” is left out because it is exactly b.'
    """
    return _ADVICE.sub(lambda match: "." if match.start() else "", sentence)


class _Editor:
    """Edits blocks in reading order, and remembers which notes have been given."""

    def __init__(self, fits: Sequence[FitResult]) -> None:
        self._in_prose = plain_names.rewording(fits)
        self._in_tables = plain_names.rewording(fits, keep_notation=True)
        self._given = set[str]()

    def blocks(self, blocks: Sequence[Block]) -> list[Block]:
        """The edited blocks."""
        return list(map(self._block, blocks))

    def _block(self, block: Block) -> Block:
        match block:
            case Section():
                return replace(block, title=self._prose(block.title), blocks=self.blocks(block.blocks))
            case Paragraph(style="equation"):
                return replace(block, text=self._in_tables(block.text))
            case Paragraph():
                return replace(block, text=(self._note if block.style == "quiet" else self._prose)(block.text))
            case Items():
                lines = map(self._note if block.style == "quiet" else self._prose, block.lines)
                return replace(block, lines=list(filter(None, lines)))
            case Table():
                columns = list(map(self._column, block.columns))
                notes = list(filter(None, map(self._note, block.notes)))
                return replace(block, columns=columns, caption=self._in_tables(block.caption), notes=notes)
            case Figure():
                return replace(block, chart=self._chart(block.chart), caption=self._prose(block.caption))

    def _prose(self, words: str) -> str:
        """Text with its terms in words. Text with emphasis is written for readers already."""
        return words if isinstance(words, Styled) else self._in_prose(words)

    def _note(self, words: str) -> str:
        """A note without instructions, and without the sentences that an earlier one had."""
        if isinstance(words, Styled):
            return words
        kept = []
        for sentence in _sentences(words):
            if sentence not in self._given:
                kept.append(sentence)
            if len(sentence) >= _SHORTEST_REPEAT:
                self._given.add(sentence)
        return self._in_prose(" ".join(kept))

    def _column(self, column: Column) -> Column:
        """A column with its terms in words. Its sentences lose their instructions, and repeated asides go."""

        def edited(cell: float | str) -> float | str:
            if not isinstance(cell, str) or isinstance(cell, Styled):
                return cell
            if not (cell.endswith(".") and " " in cell):
                return self._in_tables(cell)
            first, *asides = _sentences(cell) or [""]
            return f"{self._in_prose(first)} {self._note(' '.join(asides))}".rstrip()

        return column if column.numeric else replace(column, cells=list(map(edited, column.cells)))

    def _chart(self, chart: go.Figure) -> go.Figure:
        """A chart of named bars with its terms in words. Its ticks are cut short, so the names come from its bars."""
        bars = chart.data[0] if chart.data else None
        ticks = chart.layout.yaxis.ticktext
        if bars is None or bars.type != "bar" or not ticks or len(bars.hovertext or ()) != len(ticks):
            return chart
        names = list(map(html.unescape, bars.hovertext))
        reworded = list(map(self._in_tables, names))
        if reworded != names:
            chart.update_yaxes(theme.named_ticks(reworded, _LONGEST_TICK))
            bars.hovertext = list(map(text.for_plotly, reworded))
        return chart


def _sentences(words: str) -> list[str]:
    """The sentences of a text, without instructions."""
    return list(filter(None, (without_advice(sentence.strip()) for sentence in _SENTENCE.findall(words))))
