"""Everything that is handed over about a model, and the files that it can be saved as."""

from mlr_core.exports.report.saving import Report, check_report_paths, write_report

__all__ = ["Report", "check_report_paths", "write_report"]
