"""Column names in comment lines, whose words stand over the columns of a space-separated table."""

import re
from itertools import takewhile

import numpy as np

from mlr_core.base.values import Positions
from mlr_core.choices.recipe.reading import MOST_NAME_ROWS
from mlr_core.reading.numerals import is_number

Heading = tuple[str, tuple[str, ...]]
"""A comment line, and its words by column."""
_MOST_WORDS_IN_NAME = 3
_MOST_ROWS_SAMPLED = 40


def headings_in_comments(lines: list[str], fields: int) -> tuple[Heading, ...]:
    """The last comments above the rows, if they are laid out as headings. One line of plain names is left out."""
    lines = [line.rstrip() for line in lines if line.strip("#-=_ \t")]
    comments = list(takewhile(lambda line: line.startswith("#"), lines))
    rows = [line.expandtabs() for line in lines[len(comments) :][:_MOST_ROWS_SAMPLED] if not line.startswith("#")]
    if not comments or not rows or fields < 2 or not any(map(is_number, rows[0].split())):
        return ()
    columns = _column_spans(rows, fields)
    headings: list[Heading] = []
    for comment in reversed(comments[-MOST_NAME_ROWS:]):
        line = comment.expandtabs().replace("#", " ", 1)
        has_every_name = len(line.split()) == fields
        is_laid_out = "  " in line.strip() or line.startswith(" " * 4)
        if is_laid_out and columns is not None:
            cells = _by_position(line, columns)
            if has_every_name and all(" " not in phrase for phrase in re.split(" {2,}", line.strip())):
                cells = line.split()  # a word for each column needs no positions
        elif has_every_name and (is_laid_out or not headings):
            cells = line.split()
        else:
            break
        if ": " in line or any(len(cell.split()) > _MOST_WORDS_IN_NAME for cell in cells):
            break
        headings.append((comment, tuple(cells)))
    is_plain = len(headings) == 1 and len(headings[0][0].replace("#", " ", 1).split()) == fields
    named = sum(map(any, zip(*(cells for _, cells in headings), strict=True)))
    return tuple(headings) if named > fields / 2 and not is_plain else ()


def _column_spans(rows: list[str], fields: int) -> Positions | None:
    """Each column's first and last position; None unless the rows stand in columns."""
    words = ([word.span() for word in re.finditer(r"\S+", row)] for row in rows)
    spans = np.array([row_spans for row_spans in words if len(row_spans) == fields])
    if len(spans) <= len(rows) / 2:
        return None
    starts = spans[:, :, 0].min(axis=0)
    ends = spans[:, :, 1].max(axis=0)
    return None if (starts[1:] < ends[:-1]).any() else np.array([starts, ends])


def _by_position(line: str, columns: Positions) -> list[str]:
    """The line's words by column.

    Each phrase goes to the nearest column, and one that covers several columns is shared out word by word.
    """
    starts, ends = columns

    def overlaps(words: re.Match[str]) -> Positions:
        return np.asarray(np.minimum(words.end(), ends) - np.maximum(words.start(), starts))

    cells = [""] * len(starts)
    for phrase in re.finditer(r"\S+(?: \S+)*", line):
        is_shared = np.count_nonzero(overlaps(phrase) > (ends - starts) / 2) > 1
        parts = re.compile(r"\S+").finditer(line, *phrase.span()) if is_shared else [phrase]
        for words in parts:
            column = int(overlaps(words).argmax())
            cells[column] = f"{cells[column]} {words[0]}".strip()
    return cells
