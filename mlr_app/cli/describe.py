"""`regress describe`: every column's summary, and the correlations."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlr_app.cli import output
from mlr_app.cli.options import Flag
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.reading_options import ReadingOptions

if TYPE_CHECKING:
    from mlr_core.analysis.exploring.descriptives import Description

_MOST_PAIRS_SHOWN = 30


def describe(
    file: Path,
    /,
    *,
    by: str | None = None,
    json: Flag = False,
    preparing: PreparingOptions = PreparingOptions(),
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Summarise every column, and correlate the numbers.

    Parameters
    ----------
    file
        The data.
    by
        A category: summarise each of its levels.
    json
        Print one JSON object.
    """
    from mlr_core.analysis.study import Study
    from mlr_core.reading import check_answered, read

    study = Study(read(file, reading.reading()), **preparing.for_study())
    check_answered(study.source, study.source.kinds)
    description = study.describe(by)
    pairs = description.correlations
    notes = list(study.source.notes)
    if json:
        groups = [{"name": level, **_as_json(part)} for level, part in description.groups.items()]
        output.print_json(_as_json(description) | {"groups": groups, "notes": notes})
        return
    for table in description.tables():
        output.print_table(table.caption, table)
    if len(pairs):
        table = description.correlation_table(_MOST_PAIRS_SHOWN)
        output.print_table(table.caption, table)
    output.print_notes(notes)


def _as_json(description: "Description") -> dict[str, Any]:
    columns = output.records(description.written_columns())
    for column in columns:
        if column["name"] in description.levels:
            counts = description.levels[column["name"]]
            column["levels"] = [{"name": level, "n": rows} for level, rows in counts.items()]
    return {
        "rows": len(description.frame),
        "columns": columns,
        "correlations": output.records(description.correlations[["r", "p", "n"]]),
    }
