"""Exact best subsets of grouped columns, by branch and bound on plain arrays."""

from mlr_core.analysis.selection.exact.records import Record
from mlr_core.analysis.selection.exact.solving import BestSubsets, solve

__all__ = ["BestSubsets", "Record", "solve"]
