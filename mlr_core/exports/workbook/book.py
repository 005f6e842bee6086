"""The workbook's sheets of tables."""

import io
import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import xlsxwriter

from mlr_core import explaining
from mlr_core.checks import report_card
from mlr_core.exports.tables import write_cell
from mlr_core.exports.workbook.calculator import Calculator
from mlr_core.exports.workbook.styles import Styles, height_of
from mlr_core.model import Model
from mlr_core.printing import display

_P = '[<0.001]"< 0.001";0.000'
_WORDS, _PROSE = 32, 90
_NUMBER = 13


def workbook_bytes(model: Model) -> bytes:
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"in_memory": True}) as book:
        styles = Styles(book)
        calculator, *sheets = map(book.add_worksheet, ("Calculator", "Coefficients", "ANOVA", "Fit", "Checks"))
        for sheet, write in zip(sheets, (_coefficients, _anova, _fit, _checks), strict=True):
            write(_Page(sheet, styles), model)
        Calculator(book, calculator, model, styles).write()
        for sheet in (calculator, *sheets):
            sheet.hide_gridlines(2)
            sheet.fit_to_pages(1, 0)
        for sheet in sheets:
            sheet.set_landscape()
    return sink.getvalue()


class _Page:
    """A sheet with a title, notes, and a table under them."""

    def __init__(self, sheet: Any, styles: Styles) -> None:
        self.sheet, self.styles = sheet, styles

    def write(self, title: str, notes: Iterable[str], table: pd.DataFrame, patterns: Mapping[str, str]) -> None:
        """`patterns` are number formats by column; in the others each number gets about five digits."""
        widths = [_width(column) for _, column in table.items()]
        write_cell(self.sheet, 0, 0, title, self.styles.title)
        top = 1
        for top, note in enumerate(notes, 2):
            self.styles.paragraph(self.sheet, top - 1, widths[:7], note)
        for row, cells in enumerate(table.to_numpy().tolist(), top + 2):
            heights = (
                height_of(cell, width) for cell, width in zip(cells, widths, strict=True) if isinstance(cell, str)
            )
            self.sheet.set_row(row, max(heights))
        for place, (name, column) in enumerate(table.items()):
            self.sheet.set_column(place, place, widths[place])
            numeric = column.dtype.kind in "fi"
            side = {"align": "right"} if numeric else {"align": "left", "indent": int(place > 0)}
            write_cell(self.sheet, top + 1, place, name, self.styles.add({"bold": True, "bottom": 1} | side))
            for row, cell in enumerate(column.tolist(), top + 2):
                if not pd.isna(cell):
                    look = {"num_format": patterns.get(str(name)) or _pattern(cell)} if numeric else {"text_wrap": True}
                    write_cell(self.sheet, row, place, cell, self.styles.add(side | look | {"valign": "top"}))


def _width(column: pd.Series) -> int:
    if column.dtype.kind in "fi":
        return _NUMBER + 6 * bool(column.abs().max() >= 1e9)
    longest = max(map(len, [str(column.name), *column]))
    return min(longest + 3, _PROSE if longest > 2 * _WORDS else _WORDS)


def _pattern(value: float) -> str:
    if value and not 1e-7 <= abs(value) < 1e15:
        return "0.000E+00"
    decimals = 0 if value == round(value) else max(0, 4 - math.floor(math.log10(abs(value))))
    return f"#,##0.{'0' * decimals}".rstrip(".")


def _coefficients(page: _Page, model: Model) -> None:
    headings = display.coefficient_table(model).columns
    table = model.coefficients.reset_index().set_axis(headings, axis="columns")
    table["Term"] = display.coefficient_labels(model)
    table["Standardised"] = explaining.standardised(model).estimate.reindex(model.coefficients.index).to_numpy()
    table["In words"] = list(explaining.sentences(model).values())
    patterns = {"t": "0.00", display.p_heading(model): _P, "Standardised": "0.000"}
    page.write(f"Coefficients of {model.target.name}", [*display.basis(model), explaining.ASSOCIATION], table, patterns)


def _anova(page: _Page, model: Model) -> None:
    shares, headings = explaining.r2_shares(model), explaining.anova_table(model).columns
    table = explaining.anova(model).drop(columns="withheld").set_axis(headings, axis="columns")
    table["Share of R²"] = [model.fit.r2, *shares.r2, math.nan, math.nan]
    table["GVIF"] = [math.nan, *model.term_tests.gvif, math.nan, math.nan]
    patterns = {headings[-2]: "#,##0.00", headings[-1]: _P, "Share of R²": "0.0%", "GVIF": "#,##0.00"}
    notes = [*display.basis(model), explaining.ANOVA_METHOD, shares.method]
    page.write(f"Analysis of variance of {model.target.name}", notes, table, patterns)


def _fit(page: _Page, model: Model) -> None:
    fit, uncentred = model.fit, "" if model.intercept else " (uncentred)"
    figures = [
        ("Rows", model.n, "In use when the model was fitted."),
        (f"R²{uncentred}", fit.r2, f"The share of the variation in {model.target.name} that the model accounts for."),
        (f"Adjusted R²{uncentred}", fit.adj_r2, "R² less a charge for each coefficient."),
        ("Residual standard deviation", fit.sigma, f"A typical miss, in units of {model.target.name}."),
        ("AIC", fit.aic, "Lower is better. It counts the variance as a parameter, as R does."),
        ("BIC", fit.bic, "Lower is better. It charges more for each coefficient than AIC does."),
    ]
    table = pd.DataFrame(figures, columns=["Figure", "Value", "Meaning"])
    page.write("Fit", dict.fromkeys([model.equation(12), *display.basis(model), *model.notes]), table, {})


def _checks(page: _Page, model: Model) -> None:
    rows = [
        (each.title, each.standing, " ".join([each.message, *(f"{e}." for e in each.evidence)]))
        for each in report_card(model).checks
    ]
    page.write("Assumption checks", [], pd.DataFrame(rows, columns=["Check", "Verdict", "Finding"]), {})
