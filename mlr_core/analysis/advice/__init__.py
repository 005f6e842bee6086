"""What would make a model better: suggested terms and the automatic search, from one list of moves and one ranking."""

from mlr_core.analysis.advice.auto import AutoSelection, search_automatically
from mlr_core.analysis.advice.nested_validation import NestedValidation
from mlr_core.analysis.advice.recipes import plain_recipe
from mlr_core.analysis.advice.suggestions import Adviser, Suggestion

__all__ = ["Adviser", "AutoSelection", "NestedValidation", "Suggestion", "plain_recipe", "search_automatically"]
