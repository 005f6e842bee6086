"""The coefficient table as CSV, Markdown and LaTeX. Each says which errors it shows, and whether p is optimistic."""

import re
import unicodedata

from mlr_core import text
from mlr_core.exports.tables import csv_bytes
from mlr_core.model import Model
from mlr_core.printing import display

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~^#@]|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
_LATEX = {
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
}
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_ROWS_ON_A_PAGE, _LONGEST_UNWRAPPED = 35, 24


def coefficients_csv(model: Model) -> bytes:
    """For programs: every digit, and what a footnote would say in columns of its own."""
    table = model.coefficients.assign(
        confidence=model.options.confidence,
        holds=[model.conditions.get(name, "") for name in model.coefficients.index],
        errors=model.covariance.label,
        p_is_optimistic=model.selected,
    )
    return csv_bytes(table.reset_index())


def coefficients_markdown(model: Model) -> str:
    table = display.coefficient_table(model)
    columns = [[_markdown(str(name)), *cells] for name, cells in table.items()]
    columns[0] = [_markdown(cell) for cell in columns[0]]
    padded = []
    for place, (heading, *cells) in enumerate(columns):
        width = max(3, *map(len, (heading, *cells)))
        pad, rule = (str.rjust, "-" * (width - 1) + ":") if place else (str.ljust, "-" * width)
        padded.append([pad(heading, width), rule, *(pad(cell, width) for cell in cells)])
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*padded, strict=True)]
    return "\n".join([f"Table: {_markdown(_caption(model))}", "", *lines, "", _markdown(_footnote(model)), ""])


def coefficients_latex(model: Model) -> str:
    """It needs no package, unless it is too long for one page."""
    table = display.coefficient_table(model)
    heading, *rows = (" & ".join(map(_latex, cells)) + r" \\" for cells in [table.columns, *table.to_numpy()])
    names = "l" if max(map(len, table.Term), default=0) <= _LONGEST_UNWRAPPED else r"p{0.3\linewidth}"
    caption, layout = rf"\caption{{{_latex(_caption(model))}}}", names + "r" * (table.shape[1] - 1)
    footnote = rf"\par\smallskip{{\footnotesize {_latex(_footnote(model))}\par}}"
    if len(rows) > _ROWS_ON_A_PAGE:
        top = [r"% Needs \usepackage{longtable}", rf"\begin{{longtable}}{{{layout}}}", caption + r" \\"]
        lines = [*top, r"\hline", heading, r"\hline", r"\endhead", *rows, r"\hline", r"\end{longtable}", footnote]
    else:
        top = [r"\begin{table}[ht]", r"\centering\small", caption, rf"\begin{{tabular}}{{{layout}}}"]
        lines = [*top, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}", footnote, r"\end{table}"]
    return "\n".join([*lines, ""])


def _caption(model: Model) -> str:
    return f"Linear regression of {model.target.name}"


def _footnote(model: Model) -> str:
    return " ".join(display.footnotes(model))


def _one_line(plain: str) -> str:
    return " ".join(text.for_terminal(plain).split())


def _markdown(plain: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(plain))


def _latex(plain: str) -> str:
    def raised(digits: re.Match[str]) -> str:
        return f"$^{{{unicodedata.normalize('NFKC', digits[0]).replace('−', '-')}}}$"

    return _SUPERSCRIPTS.sub(raised, _one_line(plain).translate(str.maketrans(_LATEX)))
