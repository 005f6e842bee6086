"""Named models side by side, on the rows that they share."""

from mlr_core.comparing.models import SideBySide
from mlr_core.comparing.table import Layout, models_table

__all__ = ["Layout", "SideBySide", "models_table"]
