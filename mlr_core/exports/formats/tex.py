"""LaTeX to `\\input`. It needs no package, unless a table is too long for one page. It draws no figures."""

import re
import unicodedata
from collections.abc import Iterator

from mlr_core import text
from mlr_core.printing.document import Block, Column, Document, Items, Paragraph, Section, Table, flattened

_SPELLINGS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # In braces, so that none starts an option or joins its neighbour in a ligature.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "-": "-{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    "×": r"$\times$",
    "χ": r"$\chi$",
    "κ": r"$\kappa$",
    "ρ": r"$\rho$",
    "λ": r"$\lambda$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
}
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_ROWS_ON_A_PAGE, _LONGEST_UNWRAPPED = 35, 24


def write(document: Document) -> bytes:
    lines = [rf"\section*{{{_inert(document.title)}}}", _inert(document.byline), ""] if document.title else []
    for block, depth in flattened(document.blocks):
        lines += [*_lines(block, depth), ""]
    return "\n".join(lines).encode()


def _lines(block: Block, depth: int) -> Iterator[str]:
    match block:
        case Section() if block.title:
            yield rf"\{'subsection' if depth == 1 else 'subsubsection'}*{{{_inert(block.title)}}}"
        case Paragraph():
            yield _inert(block.text)
        case Items() if block.lines:
            kind = "enumerate" if block.numbered else "itemize"
            yield from [rf"\begin{{{kind}}}", *(rf"\item {_inert(line)}" for line in block.lines), rf"\end{{{kind}}}"]
        case Table():
            yield from _table(block)


def _table(table: Table) -> list[str]:
    heading, *rows = (" & ".join(map(_inert, cells)) + r" \\" for cells in [table.headings, *table.rows])
    caption = rf"\caption{{{_inert(table.caption)}}}" if table.caption else ""
    footnote = rf"\par\smallskip{{\footnotesize {_inert(' '.join(table.notes))}\par}}"
    if len(rows) > _ROWS_ON_A_PAGE:
        top = [r"% Needs \usepackage{longtable}", rf"\begin{{longtable}}{{{_layout(table)}}}", caption + r" \\"]
        return [*top, r"\hline", heading, r"\hline", r"\endhead", *rows, r"\hline", r"\end{longtable}", footnote]
    top = [r"\begin{table}[ht]", r"\centering\small", caption, rf"\begin{{tabular}}{{{_layout(table)}}}"]
    return [*top, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}", footnote, r"\end{table}"]


def _layout(table: Table) -> str:
    """Columns of long text wrap, and share what is left when each of the others has a tenth of the line."""
    wrapping = sum(map(_wraps, table.columns))
    share = max(0.15, (0.9 - 0.1 * (len(table.columns) - wrapping)) / max(wrapping, 1))
    return "".join(
        rf"p{{{share:.2g}\linewidth}}" if _wraps(column) else "r" if column.numeric else "l" for column in table.columns
    )


def _wraps(column: Column) -> bool:
    return not column.numeric and max(map(len, column.texts), default=0) > _LONGEST_UNWRAPPED


def _inert(plain: str) -> str:
    def raised(digits: re.Match[str]) -> str:
        return f"$^{{{unicodedata.normalize('NFKC', digits[0]).replace('−', '-')}}}$"

    one_line = " ".join(text.for_terminal(plain).split())
    return _SUPERSCRIPTS.sub(raised, one_line.translate(str.maketrans(_SPELLINGS)))
