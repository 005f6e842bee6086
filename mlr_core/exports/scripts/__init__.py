"""Scripts that refit the model from its cleaned table, without this library."""

from mlr_core.exports.scripts.python import python_script
from mlr_core.exports.scripts.r import r_script
from mlr_core.exports.scripts.table import ScriptTable, why_no_script

__all__ = ["ScriptTable", "python_script", "r_script", "why_no_script"]
