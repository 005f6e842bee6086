"""Exact best subsets of grouped columns, by branch and bound on plain arrays."""

from mlr_core.selection.exact.records import Record
from mlr_core.selection.exact.solving import Outcome, Progress, solve

__all__ = ["Outcome", "Progress", "Record", "solve"]
