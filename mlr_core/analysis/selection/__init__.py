"""Choosing terms: stepwise paths, exact best subsets, the lasso and screening; and comparing the models chosen."""

from mlr_core.analysis.selection.change import coefficient_changes
from mlr_core.analysis.selection.comparing import Comparison, compare
from mlr_core.analysis.selection.result import SearchStep, Selection, Subsets

__all__ = ["Comparison", "SearchStep", "Selection", "Subsets", "coefficient_changes", "compare"]
