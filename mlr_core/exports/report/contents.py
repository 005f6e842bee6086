"""The whole report: a first page for a manager, then the evidence for a reviewer."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from mlr_core import explaining, text
from mlr_core.comparing import models_table
from mlr_core.explaining import tables
from mlr_core.exports.answers import section_for
from mlr_core.exports.report import figures
from mlr_core.exports.report.choices import Choices
from mlr_core.exports.report.findings import Findings
from mlr_core.exports.report.first_page import first_page
from mlr_core.printing import naming
from mlr_core.printing.document import Block, Column, Document, Items, Paragraph, Section, Table
from mlr_core.printing.tables import coefficient_table
from mlr_core.validation import CrossValidation

_MOST_SENTENCES = 25
_NO_ROWS = (
    "Made with MLR Workbench. This report holds no rows of the data: the points in its charts are rounded to a grid "
    "and carry no row numbers."
)


def whole_report(findings: Findings, choices: Choices) -> Document:
    model = findings.model
    # Generators, so that a section which is not wanted costs nothing.
    contents = {
        "summary": first_page(findings, choices.scenarios),
        "questions": (section_for(model, question) for question in choices.questions),
        "coefficients": _coefficients(findings),
        "comparison": _comparison(choices),
        "effects": _effects(findings),
        "anova": _anova(findings),
        "checks": _checks(findings),
        "selection": _selection(findings),
        "validation": _validation(findings),
        "rows": _rows(findings),
    }
    sections = [
        Section("" if name == "summary" else title, list(contents[name]), own_page=name == "summary")
        for name, title in choices.wanted.items()
    ]
    today = date.today()
    byline = f"{model.origin.name} · {today.day} {today:%B %Y}"
    return Document([section for section in sections if section.blocks], choices.title or findings.question, byline)


def _coefficients(findings: Findings) -> Iterator[Block]:
    model = findings.model
    leading = explaining.leading_coefficients(model, findings.shares, _MOST_SENTENCES)
    words = tables.words_table(model, {"Intercept", *leading})
    notes = [explaining.ASSOCIATION]
    if len(leading) == _MOST_SENTENCES:
        notes.insert(0, "These are the leading coefficients. The workbook has a sentence for each.")
    yield Paragraph(model.equation(12), "equation")
    yield Table([words.columns[0], words.columns[-1]], notes=notes)
    if leading:
        yield figures.coefficients(model, findings.shares)
    yield coefficient_table(model)


def _comparison(choices: Choices) -> Iterator[Block]:
    if choices.compared:
        yield models_table(choices.compared, choices.compared.layout)
        yield figures.models(choices.compared, choices.compared.layout.standardised)


def _anova(findings: Findings) -> Iterator[Block]:
    yield replace(tables.anova_table(findings.model, findings.shares), caption="")


def _checks(findings: Findings) -> Iterator[Block]:
    yield replace(tables.checks_table(findings.model), caption="")
    yield from figures.checks(findings.model)


def _effects(findings: Findings) -> Iterator[Block]:
    if drawn := figures.effects(findings.model, findings.shares):
        yield from drawn
        held = "In each chart the other inputs stay at typical values."
        yield Paragraph(f"{held} {explaining.band_caption(findings.model)}", "quiet")


def _selection(findings: Findings) -> Iterator[Block]:
    labelled = naming.relabelling(findings.model)
    yield Paragraph(labelled(findings.how_chosen))
    if selection := findings.selection:
        yield Items([labelled(step.sentence) for step in selection.steps], numbered=True)
        yield Paragraph(labelled(selection.ending))
        yield Items(list(map(labelled, selection.notes)), "quiet")


def _validation(findings: Findings) -> Iterator[Block]:
    model, validation, unseen = findings.model, findings.validation, findings.unseen
    labelled = naming.relabelling(model)
    if accuracy := unseen.accuracy:
        of_what = "" if model.target.function.linear else f" of {naming.target(model)}"
        misses = {"Typical miss (RMSE)": accuracy.rmse, "Average miss (MAE)": accuracy.mae}
        tiles = [
            *(
                Column(name, [model.labels.gap(model.target.column, text.number(miss, 3))], "rough")
                for name, miss in misses.items()
            ),
            Column(f"R²{of_what} on unseen rows", [findings.unseen_r2], "fraction"),
            Column(f"R²{of_what} as fitted", [model.fit.r2], "fraction"),
        ]
        yield Table(tiles, tiles=True)
    yield Paragraph(labelled(unseen.method))
    if not (validation and validation.cross_validation is unseen.accuracy):
        yield Items(list(map(labelled, unseen.notes)), "quiet")
    for title, result in validation.results.items() if validation else ():
        notes = result.notes if isinstance(result, CrossValidation) else ()
        method = labelled(" ".join([result.method, *notes]))
        yield Section(title, [Paragraph(labelled(result.sentence)), Paragraph(method, "quiet")])


def _rows(findings: Findings) -> Iterator[Block]:
    counts, labelled = findings.row_counts, naming.relabelling(findings.model)
    fates = Column("What became of them", list(map(labelled, counts)))
    yield Table([fates, Column("Rows", list(counts.values()), "number")])
    yield Items(list(map(labelled, findings.preparation)))
    if wider := findings.study.on_all_rows(findings.model):
        yield Paragraph(f"Terms that are not in the model cost it rows: without them it could use {wider[1]:,}.")
    yield Paragraph(_NO_ROWS, "quiet")
