"""The whole report: a first page for a manager, then the evidence for a reviewer."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from mlr_core import explaining
from mlr_core.explaining import tables
from mlr_core.exports.report import figures
from mlr_core.exports.report.findings import Findings
from mlr_core.printing.document import Block, Column, Document, Items, Paragraph, Section, Table
from mlr_core.printing.tables import coefficient_table
from mlr_core.validation import CrossValidation

_MOST_SENTENCES = 25
_NO_ROWS = (
    "Made with MLR Workbench. This report holds no rows of the data: the points in its charts are rounded to a grid "
    "and carry no row numbers."
)


def whole_report(findings: Findings) -> Document:
    sections = [
        Section("", list(_first_page(findings)), own_page=True),
        Section("Coefficients", list(_coefficients(findings))),
        Section("Effects", list(_effects(findings))),
        Section("Analysis of variance", [tables.anova_table(findings.model, findings.shares)]),
        Section("Assumption checks", [tables.checks_table(findings.model), *figures.checks(findings.model)]),
        Section("How the terms were chosen", list(_selection(findings))),
        Section("Validation", list(_validation(findings))),
        Section("Rows", list(_rows(findings))),
    ]
    today = date.today()
    byline = f"Regression report · {findings.model.origin.name} · {today.day} {today:%B %Y}"
    return Document([section for section in sections if section.blocks], findings.question, byline)


def _first_page(findings: Findings) -> Iterator[Block]:
    yield Paragraph(findings.answer, "lead")
    yield Items(findings.headlines)
    if len(findings.model.terms) > 1:
        yield figures.shares(findings.shares)
    yield Section("Accuracy on unseen rows", list(_accuracy(findings)))
    yield Section("Caveats", [Items(findings.caveats)])


def _accuracy(findings: Findings) -> Iterator[Block]:
    model = findings.model
    if accuracy := findings.unseen.accuracy:
        of_what = "" if model.target.function.linear else f" of {model.target.name}"
        tiles = [
            Column("Average miss (MAE)", [accuracy.mae], "rough"),
            Column("Root mean square miss", [accuracy.rmse], "rough"),
            Column(f"R²{of_what} on unseen rows", [findings.unseen_r2], "fraction"),
            Column("Rows fitted on", [model.n], "number"),
        ]
        yield Table(tiles, tiles=True)
    yield Paragraph(findings.accuracy)


def _coefficients(findings: Findings) -> Iterator[Block]:
    model = findings.model
    yield Paragraph(model.equation(12), "equation")
    yield coefficient_table(model)
    if model.terms:
        yield figures.coefficients(model, findings.shares)
    leading = explaining.leading_coefficients(model, findings.shares, _MOST_SENTENCES)
    words = tables.words_table(model, {"Intercept", *leading})
    if len(words) < len(model.estimates):
        more = "These are the leading coefficients. The workbook has a sentence for each."
        words = replace(words, notes=[more, *words.notes])
    yield Section("In words", [words])


def _effects(findings: Findings) -> Iterator[Block]:
    if drawn := figures.effects(findings.model, findings.shares):
        yield from drawn
        held = "In each chart the other inputs stay at typical values."
        yield Paragraph(f"{held} {explaining.band_caption(findings.model)}", "quiet")


def _selection(findings: Findings) -> Iterator[Block]:
    yield Paragraph(findings.how_chosen)
    if selection := findings.selection:
        yield Items([step.sentence for step in selection.steps], numbered=True)
        yield Paragraph(selection.ending)
        yield Items(selection.notes, "quiet")


def _validation(findings: Findings) -> Iterator[Block]:
    validation, unseen = findings.validation, findings.unseen
    if unseen.notes and not (validation and validation.cross_validation is unseen.accuracy):
        yield Paragraph(unseen.method)
        yield Items(unseen.notes, "quiet")
    for title, result in validation.results.items() if validation else ():
        notes = result.notes if isinstance(result, CrossValidation) else ()
        yield Section(title, [Paragraph(result.sentence), Paragraph(" ".join([result.method, *notes]), "quiet")])


def _rows(findings: Findings) -> Iterator[Block]:
    counts = findings.row_counts
    yield Table([Column("What became of them", list(counts)), Column("Rows", list(counts.values()), "number")])
    yield Items(findings.preparation)
    yield Paragraph(_NO_ROWS, "quiet")
