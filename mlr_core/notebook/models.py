"""What a table, a study, a model and a model's summary show."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from mlr_core import reading
from mlr_core.analysis import study_notes
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.public import Shown
from mlr_core.data.preparing import Prepared
from mlr_core.exports.resuming import SavedStudy
from mlr_core.model.checks.term_table import term_table
from mlr_core.model.fitting.family import FitStatistics
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Block, Column, Items, Paragraph, Section, Table, columns_of
from mlr_core.model.printing.tables import coefficient_table

_MOST_ADDENDS = 8
_FIRST_VALUES = 3
_ROLES = {
    "target": "the target",
    "order": "the order of the rows",
    "series": "tells the series apart",
    "cluster": "the clusters",
    "absorbed": "fixed effects",
    "weights": "the weights",
}


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Shown):
    """A model's equation, tests, prediction error, checks and notes, to print or to show in a cell.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> summary = mlr.Study(mlr.samples.startups(), "Profit").fit().summary()
    >>> "Prediction error" in str(summary)
    True
    """

    blocks: list[Block]

    @classmethod
    def of(cls, model: Model) -> "Summary":
        """Work out all that the summary of a model says."""
        relabel = naming.relabelling(model)
        blocks = list(model_blocks(model))
        if model.terms:
            blocks.append(term_table(model))
        blocks.append(Paragraph(relabel(model.prediction_error.sentence)))
        checks = model.report_card.checks
        verdicts = [f"{check.title}: {check.standing}. {relabel(check.message)}" for check in checks]
        blocks.append(Section("Assumptions", [Items(verdicts)]))
        notes = study_notes.notes_on(model.pool, model, ()) if model.prepared else []
        if on_data := [relabel(note) for note in notes if note not in model.notes]:
            blocks.append(Section("Notes", [Items(on_data)]))
        return cls(blocks)


def model_blocks(model: Model) -> Iterator[Block]:
    """The equation and the table of coefficients. Neither goes back to the rows."""
    yield Paragraph(model.equation(_MOST_ADDENDS), "equation")
    yield coefficient_table(model)


def statistics_table(figures: FitStatistics) -> Table:
    """The figures of fit that the model has, under their names in Python."""
    known = {name: value for name, value in asdict(figures).items() if not math.isnan(value)}
    return Table([Column(name, [value], "p" if name == "p" else "number") for name, value in known.items()])


def table_blocks(table: reading.Table) -> Iterator[Block]:
    """Each column's kind, blanks and first values, and what the reader has to say."""
    frame = table.frame
    columns = [
        Column("Column", list(table.kinds)),
        Column("Kind", list(table.kinds.values())),
        Column("Blank", [int(values.isna().sum()) for _, values in frame.items()], "number"),
        Column("First values", [_first_values(values) for _, values in frame.items()]),
    ]
    yield Table(columns, f"{table.name}: {text.count(len(frame), 'row')}, {text.count(len(table.kinds), 'column')}")
    yield Items([f"Open question: {question.refusal()}" for question in table.questions])
    yield Items(table.notes, "quiet")


def _first_values(column: "pd.Series[Any]") -> str:
    first = column.head(_FIRST_VALUES)
    cells = first.map("{:.7g}".format, na_action="ignore") if first.dtype.kind == "f" else first
    return ", ".join(text.excerpt(cell)[1:-1] or text.NO_NUMBER for cell in cells.astype("str").fillna(""))


def study_blocks(study: Study) -> Iterator[Block]:
    """What a study does with its rows and columns. It fits nothing, and starts no pass over data beyond memory."""
    if isinstance(study, SavedStudy):
        yield from (Paragraph(study.notes()[0]), Paragraph(study.model.formula, "equation"))
        return
    target = study.recipe.preparing.target
    title = f"Study of {target} in {study.source.name}" if target else f"Study of {study.source.name}, without a target"
    if not isinstance(study.source, reading.Table) and "prepared" not in vars(study):
        kinds = Table(columns_of(["Column", "Kind"], study.source.kinds.items(), "words"))
        yield Section(title, [Paragraph("The rows are read block by block, once a number is asked for."), kinds])
        return
    try:
        prepared = study.prepared
    except MlrError as refusal:
        yield Section(title, [Paragraph(refusal.sentence)])
        return
    rows = Paragraph(_rows_sentence(prepared))
    yield Section(title, [rows, _uses_table(prepared), Items([*study.source.notes, *prepared.notes], "quiet")])


def _rows_sentence(prepared: Prepared) -> str:
    counts = prepared.counts
    clauses = [f"{counts.used:,} of {text.count(counts.read, 'row')} in use"]
    if counts.test:
        clauses.append(f"{counts.test:,} held out")
    clauses += [f"{rows:,} left out ({reason})" for reason, rows in counts.dropped.items()]
    return f"{'; '.join(clauses)}."


def _uses_table(prepared: Prepared) -> Table:
    """Each column with its kind, and its role or the candidate terms that it is in."""
    design = prepared.design
    terms_of: dict[str, list[str]] = {}
    for term in design.terms:
        for column in dict.fromkeys(raw for name in term.columns for raw in (name, *design.raw_columns(name))):
            terms_of.setdefault(column, []).append(term.name)

    def use(column: str) -> str:
        uses = [_ROLES[role]] if (role := prepared.choices.roles.get(column)) else []
        if terms := terms_of.get(column):
            uses.append("a term" if terms == [column] else f"in {text.listing(terms, most=3)}")
        return "; ".join(uses) or ("set aside" if column in prepared.set_aside else "not used")

    rows = [(column, kind, use(column)) for column, kind in prepared.source.kinds.items()]
    return Table(columns_of(["Column", "Kind", "Use"], rows, "words"))
