"""The coefficient table, as every face shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mlr_core.fitting import FitResult
from mlr_core.printing import display, wording
from mlr_core.printing.document import Column, Paragraph, Table
from mlr_core.printing.markup import html_of

_MOST_NOTEBOOK_ROWS = 60


def coefficient_table(result: FitResult, notes: Iterable[str] = ()) -> Table:
    """The `notes` go under it, after the fit and its basis."""
    table, level = result.coefficients, display.confidence_label(result)
    conditions = wording.conditions(result.columns, result.design)
    columns = [
        Column("Term", [f"{name} ({conditions[name]})" if name in conditions else name for name in table.index]),
        Column("Estimate", table.estimate.tolist(), "number"),
        Column("Std. error", table.se.tolist(), "number"),
        Column("t", table.t.tolist(), "statistic"),
        Column(display.p_heading(result), table.p.tolist(), "p"),
        Column(f"{level} low", table.low.tolist(), "number"),
        Column(f"{level} high", table.high.tolist(), "number"),
    ]
    below = ["; ".join(display.fit_sentences(result)) + ".", *display.basis(result), *notes]
    return Table(columns, f"Linear regression of {result.target.name}", list(dict.fromkeys(below)))


def p_column(heading: str, p: Iterable[float | str], reasons: Iterable[str]) -> Column:
    """A test with a reason against it reads 'withheld'."""
    return Column(heading, ["withheld" if reason else each for each, reason in zip(p, reasons, strict=True)], "p")


def notebook_html(result: FitResult, equation: str, notes: Sequence[str]) -> str:
    """The classes keep MathJax from reading a name's dollar signs."""
    table = coefficient_table(result, notes)
    if (hidden := len(table) - _MOST_NOTEBOOK_ROWS) > 0:
        first = [replace(column, cells=column.cells[:_MOST_NOTEBOOK_ROWS]) for column in table.columns]
        table = Table(first, notes=[f"{hidden:,} more are in .coefficients.", *table.notes])
    return f'<div class="tex2jax_ignore mathjax_ignore">{html_of([Paragraph(equation, "equation"), table])}</div>'
