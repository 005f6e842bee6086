"""From a table and the user's choices to coded columns and the rows in use: learn once, apply to any block."""

from mlr_core.preparing.design import ONES, Coding, Column, Design
from mlr_core.preparing.encoding import Encoder
from mlr_core.preparing.input import Input
from mlr_core.preparing.ledger import RowCounts, RowRules
from mlr_core.preparing.prepared import Prepared, prepare
from mlr_core.preparing.steps.fences import Fence

__all__ = [
    "ONES",
    "Coding",
    "Column",
    "Design",
    "Encoder",
    "Fence",
    "Input",
    "Prepared",
    "RowCounts",
    "RowRules",
    "prepare",
]
