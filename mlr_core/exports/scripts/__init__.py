"""Scripts that refit the model from its cleaned table, without this library."""

from mlr_core.exports.scripts.python import python_script
from mlr_core.exports.scripts.r import r_script
from mlr_core.exports.scripts.several import SCRIPT_ENDINGS, script_files, why_no_shared_script
from mlr_core.exports.scripts.table import ScriptTable, why_no_script

__all__ = [
    "SCRIPT_ENDINGS",
    "ScriptTable",
    "python_script",
    "r_script",
    "script_files",
    "why_no_script",
    "why_no_shared_script",
]
