"""`regress forecast`: the next periods of a series, from a saved model and the series' history."""

import sys
from pathlib import Path

from mlr_app.cli import output
from mlr_app.cli.options import Flag, Repeated
from mlr_app.cli.output_options import DocumentOptions
from mlr_app.cli.reading_options import ReadingOptions
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError


def forecast(
    model: Path,
    file: Path,
    /,
    *,
    periods: int | None = None,
    plan: Repeated = None,
    out: Path | None = None,
    confidence: float | None = None,
    report: Path | None = None,
    allow_rare_rows: Flag = False,
    document: DocumentOptions = DocumentOptions(),
    json: Flag = False,
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Forecast a series with a saved model: each future period's prediction, interval and status.

    Parameters
    ----------
    model
        A model file, from `regress fit --save` or the app.
    file
        The history. Its last rows without a target are the plan, which gives the future inputs.
    periods
        How many periods to forecast; by default those of the plan, or else one seasonal cycle.
    plan
        INPUT=VALUE: an input's value in every future period. It can be given several times.
    out
        A .csv, .xlsx or .parquet file to write; by default CSV goes to standard output.
    confidence
        The level of the intervals; the model's own unless given.
    report
        Write one page that leads with the forecast and draws the history (.docx, .html, .md, .tex or .xlsx).
    allow_rare_rows
        Write that page even though a row of the data could be recovered from the model.
    json
        Print one JSON object.
    """
    from mlr_core.exports import tables
    from mlr_core.exports.files import save
    from mlr_core.exports.model_file import load_model
    from mlr_core.exports.scoring import check_output
    from mlr_core.questions.forecasting.forecast import notes_on_forecast, with_periods_as_text
    from mlr_core.questions.new_rows import overridden
    from mlr_core.reading import read

    document.require_report(report)
    if report and confidence is not None:
        raise ChoiceError("A report has the model's own level of confidence; leave out --confidence or --report.")
    fit = load_model(model)
    if out is not None:
        check_output(fit, out, [file, model])
    history = read(file, overridden(fit.reader.reading, reading.reading()))
    planned = _planned(plan or [])
    forecasts = fit.forecast(periods, history, plan=planned, confidence=confidence)
    notes: list[str] = [*history.notes, *notes_on_forecast(fit)]
    if report:
        from mlr_core.analysis.outlook import Planned
        from mlr_core.exports.files import check_outputs
        from mlr_core.exports.items.forecasts import Forecast
        from mlr_core.exports.report import Report, write_report

        check_outputs(filter(None, [out, report]), [file, model])
        question = Forecast(periods=periods, plan=tuple(Planned(*entry) for entry in planned.items()))
        naming = document.for_document(fit.column_names)
        page = Report(
            fit, style="page", questions=[question], history=history, allow_rare_rows=allow_rare_rows, **naming
        )
        write_report(page, [report], [file, model])
        notes.append(f"Wrote {report}.")
    if out is not None:
        save(tables.writer_for(out.name)(forecasts), out, [fit.origin.name])
    if json:
        records = with_periods_as_text(forecasts).to_dict("records")
        output.print_json({"forecasts": [{"series": None, **record} for record in records], "notes": notes})
        return
    if out is None:
        lines = tables.csv_rows(with_periods_as_text(forecasts), names=True).decode().splitlines()
        print(*map(text.for_terminal, lines), sep="\n")
    for note in notes:
        print(text.for_terminal(note), file=sys.stderr)


def _planned(settings: list[str]) -> dict[str, str]:
    pairs = [setting.rpartition("=") for setting in settings]
    if not all(name for name, _, _ in pairs):
        raise ChoiceError("--plan takes an input and its value, as in --plan price=9.5.")
    return {name.strip(): value.strip() for name, _, value in pairs}
