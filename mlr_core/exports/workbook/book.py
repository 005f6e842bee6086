"""The workbook: the calculator, then a sheet for each of the model's tables."""

import io

import xlsxwriter

from mlr_core import capabilities
from mlr_core.explaining import r2_shares, tables
from mlr_core.exports.formats.xlsx import add_sheets
from mlr_core.exports.workbook.calculator import Calculator
from mlr_core.exports.workbook.styles import Styles
from mlr_core.model import Model
from mlr_core.printing.document import Section


def workbook_bytes(model: Model) -> bytes:
    sheets = [
        Section("Coefficients", [tables.explained_coefficients(model)]),
        Section("ANOVA", [tables.anova_table(model, r2_shares(model))]),
        Section("Fit", [tables.fit_table(model)]),
        Section("Checks", [tables.checks_table(model)]),
    ]
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"in_memory": True}) as book:
        calculator = book.add_worksheet("Calculator")
        calculator.hide_gridlines(2)
        calculator.fit_to_pages(1, 0)
        add_sheets(book, sheets)
        if reason := capabilities.with_absorbed("calculator", model.design.absorbed):
            calculator.write_string(0, 0, reason)
        else:
            Calculator(book, calculator, model, Styles(book)).write()
    return sink.getvalue()
