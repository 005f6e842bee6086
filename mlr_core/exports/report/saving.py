"""A Report, and the files that it is saved as. A name's ending chooses the format."""

import copy
import html
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from mlr_core.analysis.mediation import Mediation
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Public
from mlr_core.choices.labels import ColumnLabels
from mlr_core.exports import formats, scripts
from mlr_core.exports.files import FilePath, check_outputs, namesake, replacing
from mlr_core.exports.items import Context, Item
from mlr_core.exports.items.mediation import MediationPaths
from mlr_core.exports.items.optimum import Optimum
from mlr_core.exports.rare_levels import check_shareable
from mlr_core.exports.report.compared_models import ModelComparison
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.model.printing.document import Column, Document, Table
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.questions.goal_seek import Solved
from mlr_core.questions.inputs import Given
from mlr_core.questions.new_rows import NewRows
from mlr_core.validation import Validation

Style = Literal["full", "page", "apa"]
SECTIONS: dict[Style, dict[str, str]] = {
    "full": {
        "summary": "First page",
        "questions": "Questions",
        "coefficients": "Coefficients",
        "comparison": "Models side by side",
        "effects": "Effects",
        "anova": "Analysis of variance",
        "checks": "Assumption checks",
        "selection": "How the terms were chosen",
        "validation": "Validation",
        "rows": "Rows",
    },
    "page": {"summary": "First page", "questions": "Questions"},
    "apa": {
        "results": "Results paragraph",
        "descriptives": "Descriptives and correlations",
        "coefficients": "Regression table",
        "comparison": "Models side by side",
        "questions": "Questions",
    },
}
_SCRIPTS = {".py": scripts.python_script, ".R": scripts.r_script}
_MOST_COMPRESSED_BYTES = 2**25
"""A larger file goes into a zip archive uncompressed, since compressing takes three times as long as writing it."""
_PARTIAL_ENDINGS = (".xlsx", ".md", ".tex")
"""Without a style or sections, these give the workbook or the coefficient table in place of the whole report."""


class Report(Public):
    """What someone else needs to use and check a model. Each part is worked out when it is first needed.

    Parameters
    ----------
    subject : Model, Study or Selection
        The model to report on. A study stands for its current model.
    title : str
        By default, the question that the report answers.
    labels, units : dict of str, optional
        By column, what a reader sees in place of its name, and the unit of its values.
    style : {"full", "page", "apa"}, optional
        A manager's page and then the evidence; one page, led by any decision; or a paper's results. With a style,
        .md, .tex and .xlsx are that document too.
    sections : list of str, optional
        The sections to have, such as "summary", "coefficients" and "checks".
    scenarios : dict of dict, optional
        Cases by name, to predict on the first page.
    questions : list
        Items of `mlr_core.exports.items`, or what `Model.solve` or `Study.mediation` returned, in order.
    models : list of Model
        Models of other targets, which the conditions of a goal seek speak of.
    history : path, DataFrame or Table, optional
        The rows that a forecast starts from, for a model that was opened from a file.
    compared : ComparedModels, optional
        What `compare` returned.
    selection : Selection, optional
        The search behind the model, to save running it again.
    validation : Validation, optional
        What `validate` returned for the model.
    allow_rare_rows : bool
        Accept that a row of the data could be recovered from the files. Without this such files are refused.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.Report(model, title="What drives profit?", units={"Profit": "$"}).document.title
    'What drives profit?'
    """

    _public = "save html document model"

    def __init__(
        self,
        subject: Model | Study | Selection,
        *,
        title: str = "",
        labels: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        style: Style | None = None,
        sections: Iterable[str] | None = None,
        scenarios: Mapping[str, Given] | None = None,
        questions: Iterable[Item | Solved | Mediation] = (),
        models: Iterable[Model] = (),
        history: NewRows | None = None,
        compared: ModelComparison | None = None,
        selection: Selection | None = None,
        validation: Validation | None = None,
        allow_rare_rows: bool = False,
    ) -> None:
        self.title = title
        self.style = style
        self.allow_rare_rows = allow_rare_rows
        self.sections = sections_of(style, sections)
        self._is_whole = style is not None or sections is not None
        self.model = subject if isinstance(subject, Model) else subject.model
        asked = list(questions) if "questions" in self.sections else []
        items = list(map(_as_item, asked))
        behind = (other for item in asked if isinstance(item, Solved) for other in item.models.values())
        others = {other.target.column: other for other in (*models, *behind) if isinstance(other, Model)}
        if labels or units:
            known = [name for model in (self.model, *others.values()) for name in model.column_names]
            self.model = self.model.labelled(ColumnLabels.of(labels, units, known))
        self.model = self.model.with_file_labels()
        if compared and (labels or units):
            compared = compared.labelled(self.model.labels)
        study = subject if isinstance(subject, Study) else Context.of(self.model).study
        if isinstance(subject, Selection):
            selection = subject
        if "comparison" not in self.sections:
            compared = None
        self.findings = ReportFindings(
            study, self.model, scenarios or {}, items, compared, selection, validation, others, history
        )

    @property
    def document(self) -> Document:
        """The whole report, for any of the `formats`."""
        document = self._document  # first, as its checks find the leverages that tell whether it can be shared
        self._check_shareable()
        return document

    def _check_shareable(self) -> None:
        compared = self.findings.compared
        for model in (self.model, *(compared.models.values() if compared else ())):
            check_shareable(model, allow_rare_rows=self.allow_rare_rows)

    def html(self) -> str:
        """Write the report as one web page that needs no other file.

        Returns
        -------
        str

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> "R&amp;D Spend" in mlr.Report(model, sections=["summary"]).html()
        True
        """
        return formats.written(self.document, ".html").decode()

    @one_blas_thread()
    def files(self, name: str) -> dict[str, bytes]:
        """The contents of the file with this name, and for a script also of the table that it reads, by file name."""
        ending = formats.ending_of(name, list(_SCRIPTS))
        model = self.model
        if ending in _SCRIPTS:
            table = self._script_table
            return {table.file_name: table.csv, name: _SCRIPTS[ending](table).encode()}
        if ending != ".csv" and (self._is_whole or ending not in _PARTIAL_ENDINGS):
            return {name: formats.written(self.document, ending)}
        self._check_shareable()
        if ending == ".xlsx":
            from mlr_core.exports.workbook import workbook_bytes

            return {name: workbook_bytes(model)}
        if ending == ".csv":
            coefficients = _coefficient_data(model)
        else:
            coefficients = coefficient_table(model)
            notes = [*coefficients.notes, self.findings.labelled(model.prediction_error.sentence)]
            coefficients = replace(coefficients, caption=self.title or coefficients.caption, notes=notes)
        return {name: formats.written(Document([coefficients]), ending)}

    def zipped(self, name: str) -> bytes:
        """A zip archive of the `files` for this name."""
        return zipped(self.files(name))

    def save(self, path: FilePath, *, allow_rare_rows: bool = False) -> list[Path]:
        """Save the report in the format that the name ends in.

        Parameters
        ----------
        path : str or Path
            .html or .docx for the report; .xlsx for the workbook; .md, .tex or .csv for the table of coefficients;
            .R or .py for a script.
        allow_rare_rows : bool
            Accept that a row of the data could be recovered from the file.

        Returns
        -------
        list of Path
            The file and, for a script, the table that it reads.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> [path.name for path in mlr.Report(model).save("coefficients.md")]
        ['coefficients.md']
        """
        report = copy.copy(self)
        report.allow_rare_rows |= allow_rare_rows
        return write_report(report, [path], [namesake(path, self.model.origin.name)])

    @cached_property
    @one_blas_thread()
    def _document(self) -> Document:
        from mlr_core.exports.report.contents import whole_report  # its charts wait for Plotly
        from mlr_core.exports.report.one_page import one_page
        from mlr_core.exports.report.paper import paper

        if self.style == "page":
            return one_page(self.findings, self.sections, self.title)
        build = paper if self.style == "apa" else whole_report
        return build(self.findings, self.sections, self.title)

    @cached_property
    def _script_table(self) -> scripts.ScriptTable:
        return scripts.ScriptTable(self.model)

    def _repr_html_(self) -> str:
        """The report for a notebook, in a frame of its own so that its styles and the notebook's stay apart."""
        page = formats.written(self._document, ".html").decode()
        style = "width: 100%; max-width: 860px; height: 720px; border: 1px solid #d5d9e2"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report on {self.model.target.name}; save it as {text.listing([*formats.endings(), *_SCRIPTS], 'or')}>"


def _as_item(asked: Item | Solved | Mediation) -> Item:
    """The question behind a result that was handed in, or the question itself."""
    if isinstance(asked, Mediation):
        return MediationPaths(cause=asked.cause_name, through=tuple(asked.mediators), resamples=asked.resamples)
    return Optimum.behind(asked) if isinstance(asked, Solved) else asked


def sections_of(style: Style | None, names: Iterable[str] | None) -> dict[str, str]:
    """The titles of the named sections by name, in reading order; by default of all that the style has."""
    style = style or "full"
    if style not in SECTIONS:
        raise unknown_name("style", style, SECTIONS)
    titles = SECTIONS[style]
    if names is None:
        wanted = list(titles)
    elif isinstance(names, str):
        wanted = [names]
    else:
        wanted = list(names)
    if not wanted:
        raise ChoiceError("A report needs a section; choose at least one.")
    for name in wanted:
        if name not in titles:
            raise unknown_name("section", name, titles, f"the {style} style")
    return {name: title for name, title in titles.items() if name in wanted}


def check_report_paths(paths: Sequence[FilePath], inputs: Sequence[FilePath]) -> None:
    """Refuse, before any work, a path that has an unknown ending, cannot be written, or would change an input."""
    for path in paths:
        formats.ending_of(Path(path).name, list(_SCRIPTS))
    check_outputs(paths, inputs)


class MakesFiles(Protocol):
    """A report, or anything else that gives the contents of a named file and of the tables beside it."""

    def files(self, name: str) -> dict[str, bytes]: ...


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip archive of these files."""
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for file_name, content in files.items():
            method = zipfile.ZIP_DEFLATED if len(content) <= _MOST_COMPRESSED_BYTES else zipfile.ZIP_STORED
            archive.writestr(file_name, content, method, compresslevel=1)
    return sink.getvalue()


def write_report(report: MakesFiles, paths: Sequence[FilePath], inputs: Sequence[FilePath] = ()) -> list[Path]:
    """Write each file over none of the `inputs`, or nothing if one is refused.

    Returns those files, then the tables that go beside scripts. A table that is already there is left alone.
    """
    check_report_paths(paths, inputs)
    asked = dict[Path, bytes]()
    tables = dict[Path, bytes]()
    for path in paths:
        target = Path(path).expanduser()
        files = report.files(target.name)
        asked[target] = files.pop(target.name)
        tables |= {target.with_name(name): content for name, content in files.items()}
    for table, content in tables.items():
        if table in asked or (table.exists() and table.read_bytes() != content):
            raise ChoiceError(f"The script's table would overwrite {text.quoted(str(table))}; move that file first.")
    new_tables = {table: content for table, content in tables.items() if not table.exists()}
    check_outputs(new_tables, inputs)
    for file, content in (new_tables | asked).items():
        with replacing(file) as stream:
            stream.write(content)
    return [*asked, *tables]


def _coefficient_data(model: Model) -> Table:
    """The coefficient table for programs: plain headings, and columns for what a footnote would say."""
    table = model.coefficients.assign(
        confidence=model.options.confidence,
        holds=[model.conditions.get(name, "") for name in model.coefficients.index],
        errors=model.covariance.label,
        p_is_optimistic=model.selected,
    )
    return Table([Column(str(name), cells.tolist()) for name, cells in table.reset_index().items()])
