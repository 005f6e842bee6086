"""`regress clean`: the table after blanks, fences and exclusions."""

from pathlib import Path
from typing import TYPE_CHECKING

from mlr_app.cli import output
from mlr_app.cli.options import Flag
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.reading_options import ReadingOptions
from mlr_core.base import text

if TYPE_CHECKING:
    from mlr_core.data.preparing import Prepared

_NO_TARGET = "With no --target, every column was filled alike; name the target so that it never is."


def clean(
    file: Path,
    /,
    *,
    out: Path,
    target: str | None = None,
    coded: Flag = False,
    ledger: Path | None = None,
    json: Flag = False,
    preparing: PreparingOptions = PreparingOptions(),
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Write the table with blanks dropped or filled and outliers removed. Columns that are set aside are kept.

    Parameters
    ----------
    file
        The data. It is never changed.
    out
        The file to write: .csv, .xlsx or .parquet.
    target
        The column to be explained. Its blanks are never filled.
    coded
        Write the model's own columns instead: dummies for categories, and nothing that is set aside.
    ledger
        Also write what became of every source row, and why, to this file.
    json
        Print one JSON object.
    """
    from mlr_core.analysis.exploring import cleaned, read_back
    from mlr_core.analysis.study import Study
    from mlr_core.exports.files import check_outputs, replacing
    from mlr_core.exports.tables import writer_for
    from mlr_core.reading import read

    paths = [out, ledger] if ledger else [out]
    writers = {path: writer_for(path.name) for path in paths}
    check_outputs(paths, [file])
    table = read(file, reading.reading())
    prepared = Study(table, target, **preparing.for_study()).prepared
    frame = cleaned.coded_table(prepared) if coded else cleaned.cleaned_table(prepared)
    contents = {out: writers[out](frame)}
    if ledger:
        contents[ledger] = writers[ledger](prepared.ledger.reset_index())
    values = frame if coded else cleaned.cleaned_values(prepared)
    notes: list[str] = [*table.notes, *prepared.notes, *read_back.read_back_notes(values, contents[out])]
    if target is None and any(prepared.survey.columns[column].blanks for column in prepared.rules.fills):
        notes.append(_NO_TARGET)
    for path, data in contents.items():
        with replacing(path) as stream:
            stream.write(data)
    if json:
        counts = prepared.counts
        dropped = output.records(prepared.dropped_rows().to_frame())
        rows = {"read": counts.read, "used": counts.used, "dropped": dropped}
        output.print_json({"out": str(out), "columns": list(frame.columns), "rows": rows, "notes": notes})
    else:
        size = f"{len(frame):,} of {text.count(len(table.frame), 'row')} and {text.count(frame.shape[1], 'column')}"
        print(text.for_terminal(f"Wrote {size} to {out}."))
        _show_dropped(prepared)
        output.print_notes(notes)


def _show_dropped(prepared: "Prepared") -> None:
    dropped = prepared.dropped_rows()
    if len(dropped):
        output.print_heading("Rows dropped")
    for reason, rows in dropped.groupby(dropped, observed=True, sort=False):
        output.print_sentence(f"{reason}: {text.listing(rows.index, most=12)}", "- ")
