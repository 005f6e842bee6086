"""An Excel workbook: a calculator with live formulas, and the model's tables."""

from mlr_core.exports.workbook.book import workbook_bytes

__all__ = ["workbook_bytes"]
