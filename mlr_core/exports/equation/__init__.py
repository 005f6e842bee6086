"""A fitted model as one tree from raw inputs to prediction, and that tree in other languages.

`building` makes the tree out of the few operations of `tree`. A language spells only those: see `python` and `r`.
"""

from mlr_core.exports.equation.building import Equation
from mlr_core.exports.equation.dialects import DIALECTS
from mlr_core.exports.equation.sharing import to_python, to_sql

__all__ = ["DIALECTS", "Equation", "to_python", "to_sql"]
