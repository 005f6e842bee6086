"""Suggested terms and the automatic search. Both draw on one list of moves and one ranking of them.

The words used in this package, in the order in which to read its modules:

- The *sample* is the rows that advice is computed on (`sample`).
- A *feature* is one form of an input, such as its log, a spline or a step. A *term* is a product of features
  (`features`, `input_forms`, `thresholds`).
- A *scale* is a transform of the target. A *fit* is least squares of the target, on one scale, on some terms
  (`basis`, `least_squares`).
- A *move* adds, drops or replaces terms (`move`, `moves`, `interactions`, `products`). Its *gain* is the fall in
  squared error, and its *net gain* is that less a penalty for having been picked from many (`ranking`) and for an
  unlikely shape (`shapes`).
- The automatic search takes moves until none has a net gain (`greedy`), from several starts (`search`, `floor`). Its
  result must then beat the plain model (`safeguards`, `auto`). Suggestions are the best single moves (`suggestions`).
"""

from mlr_core.analysis.advice.auto import AutoSelection, search_automatically
from mlr_core.analysis.advice.nested_validation import NestedValidation
from mlr_core.analysis.advice.recipes import plain_recipe
from mlr_core.analysis.advice.suggestions import Adviser, Suggestion

__all__ = ["Adviser", "AutoSelection", "NestedValidation", "Suggestion", "plain_recipe", "search_automatically"]
