"""The steps that decide the rows, in order. Each learns from the rows that those before it leave."""

from mlr_core.data.preparing.steps.base import Stage, Step
from mlr_core.data.preparing.steps.blanks import Blanks
from mlr_core.data.preparing.steps.by_hand import ByHand
from mlr_core.data.preparing.steps.copies import Copies
from mlr_core.data.preparing.steps.fences import Fences
from mlr_core.data.preparing.steps.hold_out import HoldOut
from mlr_core.data.preparing.steps.row_filter import RowFilter
from mlr_core.data.preparing.steps.singletons import Singletons
from mlr_core.data.preparing.steps.zero_weights import ZeroWeights

__all__ = ["CLEANING", "SAMPLING", "Blanks", "ByHand", "Fences", "HoldOut", "RowFilter", "Stage", "Step"]

SAMPLING: tuple[type[Step], ...] = (RowFilter, Copies, HoldOut, ByHand)
"""They leave the training rows, from which the columns are surveyed and the candidates settled."""
CLEANING: tuple[type[Step], ...] = (Blanks, ZeroWeights, Fences, Singletons)
