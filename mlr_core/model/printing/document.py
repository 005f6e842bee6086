"""What is to be said, apart from how any format says it. Text is plain or `Styled`: each writer makes it inert."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

from mlr_core.base import text

if TYPE_CHECKING:
    import plotly.graph_objects as go

Kind = Literal["words", "number", "rough", "statistic", "fraction", "percent", "ratio", "p", "centred"]
Style = Literal["plain", "quiet", "lead", "equation"]

_AS_TEXT: dict[Kind, Callable[[Any], str]] = {
    "words": str,
    "number": text.number,
    "rough": partial(text.number, digits=3),
    "statistic": partial(text.fixed, decimals=2),
    "fraction": text.fixed,
    "percent": partial(text.percent, decimals=1),
    "ratio": text.ratio,
    "p": text.p_value,
    "centred": text.number,
}


@dataclass(frozen=True)
class Column:
    """A column of a table. Its numbers keep every digit, and `kind` says how to show them; text is shown as it is.

    >>> Column("p", [0.25, 1e-9, "withheld"], "p").texts
    ['0.250', '< 0.001', 'withheld']
    """

    heading: str
    cells: Sequence[float | str]
    kind: Kind = "words"
    tones: Sequence[str] = ()
    """For formats with colour: each cell's verdict, or 'quiet'."""

    @property
    def numeric(self) -> bool:
        return self.kind != "words"

    @property
    def side(self) -> Literal["left", "right", "center"]:
        """How the cells are aligned. Figures with stars and brackets are centred, as they have no edge to line up."""
        if self.kind == "centred":
            return "center"
        return "right" if self.numeric else "left"

    @cached_property
    def texts(self) -> list[str]:
        return [cell if isinstance(cell, str) else _AS_TEXT[self.kind](cell) for cell in self.cells]

    @property
    def width(self) -> int:
        """The number of characters in the longest cell or the heading."""
        return max(map(len, [self.heading, *self.texts]))


def columns_of(
    headings: Sequence[str], rows: Iterable[Sequence[float | str]], kind: Kind, words: int = 1
) -> list[Column]:
    """Turn rows into columns. The first `words` columns hold words, and the rest are of this `kind`."""
    cells = list(zip(*rows, strict=True)) or [()] * len(headings)
    return [Column(heading, cells[place], "words" if place < words else kind) for place, heading in enumerate(headings)]


@dataclass(frozen=True)
class Table:
    """A table of a document, with its caption and the notes under it."""

    columns: Sequence[Column]
    caption: str = ""
    notes: Sequence[str] = ()
    tiles: bool = False
    """One row of key figures, to be shown large."""
    label: str = ""
    """Such as 'Table 1'."""
    summary_from: int | None = None
    """The first of the rows, such as N and R², that a rule sets apart from those above."""

    @classmethod
    def of_texts(cls, frame: pd.DataFrame) -> Self:
        """A table from finished text. Past the first, a column whose cells all start like numbers counts as numbers."""
        columns: list[Column] = []
        for name, column in frame.items():
            cells = list(map(str, column))
            is_first = not columns
            numeric = not is_first and all(cell[:1] in "0123456789+−<" + text.NO_NUMBER for cell in cells)
            columns.append(Column(str(name), cells, "number" if numeric else "words"))
        return cls(columns)

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The rows as finished text."""
        return list(zip(*(column.texts for column in self.columns), strict=True))

    def __len__(self) -> int:
        return len(self.columns[0].cells)


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of text in one style."""

    text: str
    style: Style = "plain"


@dataclass(frozen=True)
class Items:
    """A list with bullets or numbers."""

    lines: Sequence[str]
    style: Style = "plain"
    numbered: bool = False


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart, held as traces and a layout and not as a picture. A format that cannot draw leaves it out."""

    chart: "go.Figure"
    caption: str = ""
    small: bool = False
    """Half as wide as the page."""
    label: str = ""
    """Such as 'Figure 1'. In a paper, it and the `heading` stand above the figure."""
    heading: str = ""


@dataclass(frozen=True)
class Section:
    """Blocks under a title. With `own_page` it starts a page, in formats that have pages."""

    title: str
    blocks: Sequence["Block"]
    own_page: bool = False


Block = Paragraph | Items | Table | Figure | Section


@dataclass(frozen=True)
class Document:
    """A sequence of blocks to write out. Without a title it is a piece of another document, such as one table."""

    blocks: Sequence[Block]
    title: str = ""
    byline: str = ""
    apa: bool = False
    """Set as a manuscript, where the format has a say in that."""


def flattened(blocks: Sequence[Block], depth: int = 1) -> Iterator[tuple[Block, int]]:
    """The blocks in reading order, each with its depth. A section stands for its title; empty ones are skipped."""
    for block in blocks:
        match block:
            case Section(title="") | Paragraph(text="") | Items(lines=[]):
                pass
            case _:
                yield block, depth
        if isinstance(block, Section):
            yield from flattened(block.blocks, depth + 1)
