"""An Excel workbook: a calculator with live formulas, then a sheet for each of the model's tables."""

from functools import partial
from typing import Any

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.explaining import r2_shares, tables
from mlr_core.exports.formats.xlsx import add_sheets
from mlr_core.exports.tables import workbook
from mlr_core.exports.workbook.calculator import Calculator
from mlr_core.model.printing.document import Section

_TABLES = {
    "Coefficients": tables.explained_coefficients,
    "ANOVA": lambda model: tables.terms_table(model, r2_shares(model)),
    "Fit": tables.fit_table,
    "Checks": tables.checks_table,
}


def workbook_bytes(model: Model) -> bytes:
    """The model's Excel workbook, as the bytes of an .xlsx file."""
    return workbook(partial(_fill, model))


def _fill(model: Model, book: Any) -> None:
    sheet = book.add_worksheet("Calculator")
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    titles = {} if capabilities.supports("sums_of_squares", model) else {"ANOVA": tables.terms_title(model)}
    builders = progress.each(_TABLES.items(), "Working out the tables")
    add_sheets(book, [Section(titles.get(title, title), [build(model)]) for title, build in builders])
    reason = capabilities.why_not("calculator", model)
    if reason:
        sheet.write_string(0, 0, reason)
    else:
        Calculator(book, sheet, model).write()
