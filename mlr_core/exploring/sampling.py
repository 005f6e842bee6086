"""Seeded samples of the rows in use, for views that need not see them all."""

from collections.abc import Sequence

import numpy as np

from mlr_core.fitting import Fitter
from mlr_core.preparing import Encoder, Prepared
from mlr_core.preparing.values import Floats, Positions


def rows_in_use(prepared: Prepared, most: int) -> Positions:
    """Sorted positions in the table: of every row in use, or of `most` drawn at random."""
    frame = prepared.frame_for("Exploring the data")
    used = np.arange(len(frame))[prepared.rules.used(frame)]
    return used if len(used) <= most else np.sort(np.random.default_rng(0).choice(used, most, replace=False))


def rows_of(fitter: Fitter) -> Prepared:
    assert fitter.prepared is not None, "only a Study's fitter is explored"
    return fitter.prepared


def sampled(fitter: Fitter, places: Sequence[int], most: int) -> Floats:
    """The design's columns at these places, in at most so many rows."""
    prepared, columns = rows_of(fitter), [fitter.design.columns[place] for place in places]
    return Encoder(fitter.design, prepared.frame_for("Exploring the data"), columns).matrix(rows_in_use(prepared, most))
