"""The model's columns in the rows in use: in all of them, or in a seeded sample."""

from collections.abc import Sequence

import numpy as np

from mlr_core.capabilities import frame_for
from mlr_core.fitting import Fitter
from mlr_core.preparing import Encoder
from mlr_core.values import Floats, Positions


def rows_in_use(fitter: Fitter, most: int | None = None) -> Positions:
    """Sorted positions in the table: of every row in use, or of `most` drawn at random."""
    frame = frame_for("exploring", fitter.source)
    assert fitter.prepared is not None
    used = np.arange(len(frame))[fitter.prepared.rules.used(frame)]
    if most is None or len(used) <= most:
        return used
    return np.sort(np.random.default_rng(0).choice(used, most, replace=False))


def values_at(fitter: Fitter, places: Sequence[int], rows: Positions) -> Floats:
    """The design's columns at these places."""
    columns = [fitter.design.columns[place] for place in places]
    return Encoder(fitter.design, frame_for("exploring", fitter.source), columns).matrix(rows)
