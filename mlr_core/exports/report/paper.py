"""The results section of a paper, in the style of APA 7: running text, then its tables, then its figures."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import plotly.graph_objects as go

from mlr_core.base.errors import MlrError
from mlr_core.charts import theme
from mlr_core.data import capabilities
from mlr_core.exports.items import Item, Question
from mlr_core.exports.report import paper_slopes, paper_tables, paper_text
from mlr_core.exports.report.contents import unanswered_sentence
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.model.printing import apa, display
from mlr_core.model.printing.document import Document, Figure, Paragraph, Section, Table
from mlr_core.model.printing.styled import joined, styled
from mlr_core.questions.slopes import Slopes


@dataclass
class _Manuscript:
    """The parts of a paper as they are written. Tables and figures are numbered in the order of their mention."""

    paragraphs: list[Paragraph] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)

    def write(self, *sentences: str) -> None:
        if any(sentences):
            self.paragraphs.append(Paragraph(joined(sentences)))

    def add_table(self, table: Table) -> str:
        """Add a table, and return the label by which the text refers to it."""
        self.tables.append(replace(table, label=f"Table {len(self.tables) + 1}"))
        return self.tables[-1].label

    def add_figure(self, chart: go.Figure, heading: str, note: str = "") -> str:
        """Add a figure, and return its label. Its heading stands above it, in place of the chart's own title."""
        theme.for_paper(chart).update_layout(title_text="", title_subtitle_text="")
        label = f"Figure {len(self.figures) + 1}"
        self.figures.append(Figure(chart, joined(apa.note(note)) if note else "", label=label, heading=heading))
        return label


def paper(findings: ReportFindings, wanted: Collection[str], title: str) -> Document:
    """The results section as a document, with the `wanted` parts."""
    model = findings.model
    script = _Manuscript()
    described = []
    no_descriptives = capabilities.why_not("exploring", model) if "descriptives" in wanted else ""
    if "descriptives" in wanted and not no_descriptives:
        described = [script.add_table(table) for table in paper_tables.descriptive_tables(model)]
    in_steps, regression, compared = [], [], []
    if "coefficients" in wanted:
        if findings.blocks:
            in_steps = [script.add_table(paper_tables.steps_table(findings.blocks))]
        regression = [script.add_table(paper_tables.regression_table(findings))]
    if "comparison" in wanted and findings.compared:
        compared = [script.add_table(findings.compared.apa_table)]
    questions = list(findings.questions) if "questions" in wanted else []
    if "results" in wanted:
        script.write(
            *paper_text.method_sentences(findings), paper_text.pointer(described, "the descriptive statistics")
        )
        if findings.blocks:
            script.write(*paper_text.step_sentences(findings.blocks), paper_text.pointer(in_steps, "the steps"))
        script.write(*paper_text.fit_sentences(findings), paper_text.pointer(regression, "the coefficients"))
        if compared:
            nested = paper_text.nested_model_sentences(findings)
            script.write(*nested, paper_text.pointer(compared, "the models side by side"))
        questions = [*paper_slopes.interactions_to_probe(model, questions), *questions]
    for question in questions:
        try:
            _write_answer(script, findings, question)
        except MlrError:
            if question in findings.questions:
                script.paragraphs.append(Paragraph(unanswered_sentence(findings.context, question), "quiet"))
    if "results" in wanted:
        script.write(*paper_text.check_sentences(findings))
    if no_descriptives:
        script.paragraphs.append(Paragraph(f"There is no table of descriptives. {no_descriptives}", "quiet"))
    opening = [Section("Results" if title else "", script.paragraphs)] if script.paragraphs else []
    return Document([*opening, *script.tables, *script.figures], title or "Results", apa=True)


def _write_answer(script: _Manuscript, findings: ReportFindings, question: Item) -> None:
    """Add a paragraph on one question, with its tables and its figure."""
    model = findings.model
    slopes = question.put_to(model) if isinstance(question, Question) and question.kind == "slopes" else None
    if isinstance(slopes, Slopes) and slopes.moderated:
        answer = paper_slopes.answer(model, slopes)
    else:
        answer = question.answer_for_paper(findings.context)
    notes = [note for note in answer.notes if note not in display.basis(model)]  # the text has said those
    labels = []
    for place, table in enumerate(answer.tables):
        caption = f"{answer.title}: {table.caption}" if place and table.caption else answer.title
        own_notes = [*table.notes, *(() if place else notes)]
        columns = list(map(paper_tables.restyled, table.columns))
        labels.append(script.add_table(Table(columns, caption, apa.note(*own_notes) if own_notes else ())))
    if answer.chart is not None:
        note = answer.chart_note or ("" if answer.tables else joined(notes))
        labels.append(script.add_figure(answer.chart, answer.title, note))
    see = styled("See {}.", paper_text.listed(labels)) if labels else joined(notes)
    script.write(apa.restyled(answer.sentence), see)
