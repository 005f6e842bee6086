"""A kept question as a section of a document, answered by the model that the document is of."""

from mlr_core.charts.answers import answer_chart
from mlr_core.errors import MlrError
from mlr_core.explaining.answers import answer
from mlr_core.fitting import FitResult
from mlr_core.printing.document import Figure, Paragraph, Section
from mlr_core.questions.saved import Question


def section_for(fit: FitResult, question: Question, charts: bool = True) -> Section:
    """One that this model cannot answer says why, so that a change of terms never breaks a report."""
    try:
        found = question.put_to(fit)
    except MlrError as error:
        return Section(str(question), [Paragraph(f"This model cannot answer that. {error}", "quiet")])
    said, chart = answer(fit, found), answer_chart(fit, found) if charts else None
    figures = [] if chart is None else [Figure(chart)]
    notes = Paragraph(" ".join(said.notes), "quiet")
    return Section(said.title, [Paragraph(said.sentence, "lead"), *figures, *said.tables, notes])
