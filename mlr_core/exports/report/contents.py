"""The whole report: a first page for a manager, then the evidence for a reviewer. No chart gives a row away."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

from mlr_core import explaining, progress
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts import checks as check_charts
from mlr_core.charts import theme
from mlr_core.charts.drivers import driver_chart
from mlr_core.charts.explaining import coefficient_chart
from mlr_core.data import capabilities
from mlr_core.explaining import tables
from mlr_core.explaining.blocks import steps_table
from mlr_core.explaining.drivers import drivers_table
from mlr_core.exports.items import Context, Item
from mlr_core.exports.report.family_parts import parts_for
from mlr_core.exports.report.figures import small_figure
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.first_page import first_page
from mlr_core.exports.report.for_readers import for_readers
from mlr_core.exports.report.inputs import coefficients_in_words, further_sentences
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import (
    Block,
    Document,
    Figure,
    Items,
    Paragraph,
    Section,
    Table,
    columns_of,
)
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.validation import CrossValidation

_MOST_EFFECTS = 6
_MOST_DRIVERS = 25
_LARGE_UNITS = {1e12: "trillions", 1e9: "billions", 1e6: "millions"}
_NO_ROWS = (
    "Made with MLR Workbench. {} holds no rows of the data: the points in its charts are rounded to a grid "
    "and carry no row numbers."
)


def whole_report(findings: ReportFindings, wanted: Mapping[str, str], title: str) -> Document:
    """The full report as a document. `wanted` maps the names of its sections to their titles."""
    sections = []
    for name, heading in progress.each(wanted.items(), "Working out the report"):
        blocks = list(_CONTENTS[name](findings))
        if name == "anova":
            heading = tables.terms_title(findings.model)
        if blocks:
            sections.append(Section("", blocks, own_page=True) if name == "summary" else Section(heading, blocks))
    return for_readers(Document(sections, *heading_of(findings, title)), findings.models)


def heading_of(findings: ReportFindings, title: str) -> tuple[str, str]:
    """A report's title, by default the question that it answers, and its byline."""
    model = findings.model
    today = date.today()
    question = f"What goes with {naming.outcome(model)}, and how well can it be predicted?"
    if model.event is not None:
        question = f"How likely is it that {naming.happening(model)}, and what goes with that?"
    return title or question, f"{model.origin.name} · {today.day} {today:%B %Y}"


def _questions(findings: ReportFindings) -> Iterator[Block]:
    return (section_for(findings.context, item) for item in progress.each(findings.questions))


def section_for(context: Context, item: Item, charts: bool = True) -> Section:
    """The section that answers one item.

    If the model cannot answer it, the section says so, so that a change of terms never breaks a report.
    """
    try:
        answer = item.answer(context)
    except MlrError:
        return Section(str(item), [Paragraph(unanswered_sentence(context, item), "quiet")])
    figures = [Figure(theme.for_paper(answer.chart))] if charts and answer.chart is not None else []
    notes = Paragraph(" ".join(filter(None, answer.notes)), "quiet")
    return Section(answer.title, [Paragraph(answer.sentence, "lead"), *figures, *answer.tables, notes])


def unanswered_sentence(context: Context, item: Item) -> str:
    """The sentence that stands in for an item that the model cannot answer."""
    return f"{naming.relabelling(context.model)(str(item))}: left out, as this model cannot answer it."


def _coefficients(findings: ReportFindings) -> Iterator[Block]:
    model = findings.model
    yield Paragraph(model.equation(12), "equation")
    yield from coefficients_in_words(findings)
    if explaining.leading_coefficients(model, findings.shares, 1):
        yield Figure(theme.for_paper(coefficient_chart(model, findings.shares, in_words=True)))
    yield coefficient_table(model)


def _comparison(findings: ReportFindings) -> Iterator[Block]:
    if findings.blocks:
        yield steps_table(findings.blocks)
    if findings.compared:
        yield replace(findings.compared.shown, label="")
        yield Figure(theme.for_paper(findings.compared.chart))


def _effects(findings: ReportFindings) -> Iterator[Block]:
    found = findings.drivers
    if not found.ranked:
        return
    yield replace(drivers_table(found, _MOST_DRIVERS), caption="")
    yield Items(further_sentences(found))
    charts = list(filter(None, (driver_chart(found, driver) for driver in found.ranked[:_MOST_EFFECTS])))
    yield from map(small_figure, charts)
    if charts:
        held = "In each chart the other inputs stay at typical values."
        yield Paragraph(f"{held} {explaining.band_caption(findings.model)}", "quiet")


def _anova(findings: ReportFindings) -> Iterator[Block]:
    """The analysis of variance, with large sums of squares in a unit at which they fit their columns."""
    table = tables.terms_table(findings.model, vif=True)
    total = findings.model.explained + findings.model.rss
    unit = next((unit for unit in _LARGE_UNITS if total >= 1e4 * unit), None)
    if unit is None or not capabilities.supports("sums_of_squares", findings.model):
        yield replace(table, caption="")
        return
    columns = []
    for column in table.columns:
        scaled = [cell if isinstance(cell, str) else cell / unit for cell in column.cells]
        columns.append(replace(column, cells=scaled) if column.heading.endswith(("SS", "square")) else column)
    yield replace(table, columns=columns, caption=f"Sums of squares and mean squares are in {_LARGE_UNITS[unit]}")


def _checks(findings: ReportFindings) -> Iterator[Block]:
    model = findings.model
    yield replace(tables.checks_table(model), caption="")
    if model.report_card.influence is not None and not model.exact and model.terms:
        yield from parts_for(model).check_figures(model)
    for figure in check_charts.figures_for(model, "collinearity")[:1]:
        yield small_figure(figure.chart, figure.caption)


def _selection(findings: ReportFindings) -> Iterator[Block]:
    yield Paragraph(findings.how_chosen)
    selection = findings.selection
    if selection:
        yield Items([findings.labelled(step.sentence) for step in selection.steps], numbered=True)
        yield Paragraph(findings.labelled(selection.ending))
        yield Items(list(map(findings.labelled, selection.notes)), "quiet")


def _validation(findings: ReportFindings) -> Iterator[Block]:
    """The errors on unseen rows as key figures, and then a section for each part of validation that ran."""
    model = findings.model
    validation = findings.validation
    labelled = findings.labelled
    yield from parts_for(model).error_blocks(findings)
    if not (validation and validation.cross_validation):
        yield Items(list(map(labelled, findings.error_notes)), "quiet")
    yield from _test_share(findings)
    if not validation:
        return
    for title, result in validation.results.items():
        notes = result.notes if isinstance(result, CrossValidation) else ()
        method = labelled(" ".join([result.method, *findings.untold(notes)]))
        yield Section(title, [Paragraph(labelled(result.sentence)), Paragraph(method, "quiet")])


def _test_share(findings: ReportFindings) -> Iterator[Block]:
    """A sentence on how the held-out rows came out, if there are any."""
    model = findings.model
    holdout = findings.study.holdout(model) if model.prepared else None
    if holdout and holdout.scored:
        name, figure = parts_for(model).holdout_figure(model, holdout)
        rows = text.count(holdout.scored, "row")
        sentence = f"As a check, the {name} on the {rows} held out from the fit was {figure}."
        if unscored := len(holdout.predictions) - holdout.scored:
            sentence += f" The model could not predict {text.count(unscored, 'more held-out row')}."
        yield Paragraph(sentence)


def _rows(findings: ReportFindings) -> Iterator[Block]:
    """What became of the file's rows, and what was done to the model's columns."""
    model = findings.model
    fates: list[tuple[str, int]] = []
    if model.prepared:
        counts = model.prepared.counts
        fates.append(("Read", counts.read))
        fates += [(f"Left out: {findings.labelled(reason)}", rows) for reason, rows in counts.dropped.items()]
        if counts.test:
            fates.append(("Held out for testing", counts.test))
    fates.append(("Used to fit the model", model.n))
    yield Table(columns_of(["What became of them", "Rows"], fates, "number"))
    yield Items(findings.preparation)
    wider = findings.study.on_all_rows(model)
    if wider:
        yield Paragraph(f"Terms that are not in the model cost it rows: without them it could use {wider[1]:,}.")
    shows_rows = any(item.HOLDS_ROWS for item in findings.questions)
    subject = "Apart from the rows that it lists or draws, this report" if shows_rows else "This report"
    yield Paragraph(_NO_ROWS.format(subject), "quiet")


_CONTENTS = {
    "summary": first_page,
    "questions": _questions,
    "coefficients": _coefficients,
    "comparison": _comparison,
    "effects": _effects,
    "anova": _anova,
    "checks": _checks,
    "selection": _selection,
    "validation": _validation,
    "rows": _rows,
}
