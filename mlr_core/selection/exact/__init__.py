"""Exact best subsets of grouped columns, by branch and bound on plain arrays."""

from mlr_core.selection.exact.nodes import Problem
from mlr_core.selection.exact.records import Record
from mlr_core.selection.exact.solving import Progress, Solution, solve

__all__ = ["Problem", "Progress", "Record", "Solution", "solve"]
