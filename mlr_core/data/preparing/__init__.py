"""From a table and the user's choices to coded columns and the rows in use: learn once, apply to any block."""

from mlr_core.data.preparing.design import ONES, Coding, Design, DesignColumn
from mlr_core.data.preparing.encoding import Encoder
from mlr_core.data.preparing.input import Input
from mlr_core.data.preparing.ledger import RowCounts, RowRules
from mlr_core.data.preparing.prepared import Prepared, prepare
from mlr_core.data.preparing.steps.fences import Fence

__all__ = [
    "ONES",
    "Coding",
    "Design",
    "DesignColumn",
    "Encoder",
    "Fence",
    "Input",
    "Prepared",
    "RowCounts",
    "RowRules",
    "prepare",
]
