"""The shape of a curve, for a picture the size of a word."""

import numpy as np

from mlr_core.questions.grid import Grid
from mlr_core.recipe import Variable

_POINTS = 25


def outline(grid: Grid, variable: Variable) -> list[float]:
    """The fitted value along its column's range, with the other inputs typical, from 0 at its least to 1."""
    along = grid.behind(variable)
    heights = grid.mean({along.name: np.linspace(along.low, along.high, _POINTS)}).estimate
    if not np.isfinite(heights).all():
        return []
    return [round(each, 2) for each in ((heights - heights.min()) / (np.ptp(heights) or 1)).tolist()]
