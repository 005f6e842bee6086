"""`regress fit --report FILE`. The heavy imports wait until a report is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mlr_core import text

if TYPE_CHECKING:
    from mlr_app.cli.analysis import Analysis


def check(paths: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse before the work rather than after it."""
    for path in paths:
        from mlr_core.exports.report import check_report_path

        check_report_path(path, *inputs)


def write(analysis: "Analysis", paths: Sequence[Path], inputs: Sequence[Path]) -> list[str]:
    """Returns a note on what was written, if anything was."""
    if not paths:
        return []
    from mlr_core.exports.report import Report, write_report

    report = Report(analysis.study, selection=analysis.selection, validation=analysis.validation)
    written = write_report(report, paths, inputs)
    notes = [f"Wrote {text.listing(written, most=len(written))}."]
    return notes + [f"{table} holds the rows in use, which the script reads." for table in written[len(set(paths)) :]]
