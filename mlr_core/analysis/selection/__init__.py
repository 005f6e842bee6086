"""Choosing terms: stepwise paths, exact best subsets, the lasso and screening."""

from mlr_core.analysis.selection.result import SearchStep, Selection, Subsets

__all__ = ["SearchStep", "Selection", "Subsets"]
