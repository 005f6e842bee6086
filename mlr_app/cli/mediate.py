"""`regress mediate`: how much of an effect runs through other columns."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from mlr_app.cli import output
from mlr_app.cli.fit_options import ModelOptions, SelectionOptions
from mlr_app.cli.options import REPEATED, Flag, given
from mlr_app.cli.output_options import DocumentOptions
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.reading_options import ReadingOptions
from mlr_core.base.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_core.analysis.mediation import Mediation


def mediate(
    file: Path,
    /,
    *,
    cause: str,
    through: Annotated[list[str], REPEATED],
    resamples: int | None = None,
    json: Flag = False,
    report: Path | None = None,
    style: Literal["full", "apa"] | None = None,
    allow_rare_rows: Flag = False,
    model: ModelOptions = ModelOptions(),
    preparing: PreparingOptions = PreparingOptions(),
    document: DocumentOptions = DocumentOptions(),
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Split a cause's effect into what runs through mediators and what is direct, with bootstrap intervals.

    Parameters
    ----------
    file
        The data.
    cause
        A number, or a category of two levels.
    through
        A mediator, which must be a number. It can be given several times. The model's other terms are covariates.
    resamples
        Of the bootstrap; 5,000 unless given.
    json
        Print one JSON object.
    report
        Write a report with the path diagram (.docx, .html), or without it (.md, .tex, .xlsx).
    style
        Of the report: a manager's page and the evidence, or results in APA 7.
    allow_rare_rows
        Write the report even though a row of the data could be recovered from it.
    """
    from mlr_app.cli.analysis import Analysis
    from mlr_core.analysis.study import Study
    from mlr_core.explaining import mediation as wording
    from mlr_core.reading import read

    if model.recipe or not (model.target or model.formula):
        raise ChoiceError("Say what to explain with --target COLUMN or --formula 'y ~ cause + mediator + covariate'.")
    if style and not report:
        raise ChoiceError("--style belongs to a report; add --report FILE, or leave it out.")
    if report:
        from mlr_core.exports import files, formats

        formats.ending_of(report.name)
        files.check_outputs([report], [file])
    source = read(file, reading.reading())
    study = Analysis.from_options(source, model, preparing, SelectionOptions()).study
    found = study.mediation(cause, through, **given(resamples=resamples))
    study = Study.of_model(found.model)
    notes = [*wording.notes(found), *study.notes()]
    if report:
        from mlr_core.exports.report import Report, write_report

        names = document.for_document(found.model.column_names)
        whole = Report(study, style=style or "full", questions=[found], allow_rare_rows=allow_rare_rows, **names)
        write_report(whole, [report], [file])
        notes.append(f"Wrote {report}.")
    if json:
        output.print_json({"mediation": _as_json(found), "notes": notes})
        return
    table = wording.table(found)
    output.print_table(wording.title(found), table)
    print()
    output.print_sentence(wording.sentence(found))
    output.print_notes([*table.notes, *notes])


def _as_json(found: "Mediation") -> dict[str, Any]:
    """The three effects, and for each mediator the indirect effect through it with its paths a and b."""
    paths = [
        {"name": name, **mediator.indirect._asdict(), "a": mediator.a._asdict(), "b": mediator.b._asdict()}
        for name, mediator in found.mediators.items()
    ]
    effects = {"total": found.total._asdict(), "direct": found.direct._asdict(), "indirect": found.indirect._asdict()}
    return effects | {"paths": paths, "rows": found.model.n, "method": found.method}
