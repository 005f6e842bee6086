"""LaTeX. A document with a title compiles as it is; one without is to `\\input`. It draws no figures."""

from collections.abc import Callable, Iterator

from mlr_core.exports import latex_letters
from mlr_core.model.printing.document import Block, Column, Document, Items, Paragraph, Section, Table, flattened
from mlr_core.model.printing.styled import joined, marked_up

_ROWS_ON_A_PAGE = 35
_LONGEST_UNWRAPPED = 24
_LETTERS_IN_A_LINE = 95
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{longtable}
\tracinglostchars=3 % a letter that the font lacks is an error
\begin{document}"""


def write(document: Document) -> bytes:
    """The document as LaTeX source, with a preamble if it has a title."""
    lines = []
    for outermost in document.blocks:
        for block, depth in flattened([outermost]):
            lines += [*_lines(block, depth, document), ""]
        if isinstance(outermost, Section) and outermost.own_page:
            lines.append(r"\clearpage")
    if document.title:
        lines[:0] = [rf"\section*{{{_inert(document.title)}}}", _inert(document.byline), ""]
    if any(latex_letters.COMMAND + "{" in line for line in lines):
        lines.insert(0, latex_letters.DEFINITION)
    if document.title:
        lines = [_PREAMBLE, *lines, r"\end{document}", ""]
    return "\n".join(lines).encode()


def _lines(block: Block, depth: int, document: Document) -> Iterator[str]:
    match block:
        case Section():
            yield rf"\{'subsection' if depth == 1 else 'subsubsection'}*{{{_inert(block.title)}}}"
        case Paragraph():
            yield _inert(block.text)
        case Items():
            kind = "enumerate" if block.numbered else "itemize"
            yield from [rf"\begin{{{kind}}}", *(rf"\item {_inert(line)}" for line in block.lines), rf"\end{{{kind}}}"]
        case Table():
            yield from _table(block, document)


def _table(table: Table, document: Document) -> list[str]:
    """The lines of a table. With a caption it floats, except in a report, where it would drift out of its section."""
    heading, *rows = (" & ".join(map(_inert, cells)) + r" \\" for cells in [table.headings, *table.rows])
    if table.summary_from:
        rows.insert(table.summary_from, r"\hline")
    title = rf"\emph{{{_inert(table.caption)}}}" if document.apa else _inert(table.caption)
    listed = f"[{{{_inert(table.caption, latex_letters.as_stand_ins)}}}]" if latex_letters.COMMAND in title else ""
    caption = rf"\caption{listed}{{{title}}}" if table.caption else ""
    footnote = rf"\par\smallskip{{\footnotesize\raggedright {_inert(joined(table.notes))}\par}}"
    size = r"\small" if _width_in_letters(table) < _LETTERS_IN_A_LINE else r"\scriptsize\setlength{\tabcolsep}{3pt}"
    if len(rows) > _ROWS_ON_A_PAGE or (caption and document.title and not document.apa):
        top = [r"% Needs \usepackage{longtable}", rf"{{{size}\begin{{longtable}}{{{_column_spec(table)}}}"]
        if caption:
            top += [caption + r" \\", r"\hline", heading, r"\hline", r"\endfirsthead"]
        return [*top, r"\hline", heading, r"\hline", r"\endhead", *rows, r"\hline", r"\end{longtable}}", footnote]
    opening, closing = (r"\begin{table}[!ht]", r"\end{table}") if caption else (r"\begin{center}", r"\end{center}")
    top = [opening, rf"\centering{size}", caption, rf"\begin{{tabular}}{{{_column_spec(table)}}}"]
    return [*top, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}", footnote, closing]


def _width_in_letters(table: Table) -> int:
    """The table's width in letters, with the columns of long text wrapped."""
    return sum(3 + (_LONGEST_UNWRAPPED if _wraps(column) else column.width) for column in table.columns)


def _column_spec(table: Table) -> str:
    """The column specification of a tabular. Columns of long text wrap, and share what the others leave of the line."""
    wrapping = sum(map(_wraps, table.columns))
    taken = _width_in_letters(table) - wrapping * _LONGEST_UNWRAPPED
    share = max(0.15, (1 - taken / _LETTERS_IN_A_LINE) / max(wrapping, 1))
    return "".join(rf"p{{{share:.2g}\linewidth}}" if _wraps(column) else column.side[0] for column in table.columns)


def _wraps(column: Column) -> bool:
    return not column.numeric and column.width > _LONGEST_UNWRAPPED


def _inert(words: str, escape: Callable[[str], str] = latex_letters.escaped) -> str:
    """Text on one line, escaped for LaTeX, with its italics."""
    return " ".join(marked_up(words, escape, r"\textit{", "}", (r"\textbf{", "}")).split())
