"""Everything that is handed over about a model, and the files that it can be saved as."""

from mlr_core.exports.report.saving import SECTIONS, Report, Style, check_report_paths, sections_of, write_report

__all__ = ["SECTIONS", "Report", "Style", "check_report_paths", "sections_of", "write_report"]
