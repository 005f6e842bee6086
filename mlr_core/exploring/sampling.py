"""Seeded samples of the rows in use, for views that need not see them all."""

import numpy as np

from mlr_core.preparing import Prepared
from mlr_core.preparing.values import Positions


def rows_in_use(prepared: Prepared, most: int) -> Positions:
    """Sorted positions in the table: of every row in use, or of `most` drawn at random."""
    frame = prepared.frame_for("Exploring the data")
    used = np.arange(len(frame))[prepared.rules.used(frame)]
    return used if len(used) <= most else np.sort(np.random.default_rng(0).choice(used, most, replace=False))
