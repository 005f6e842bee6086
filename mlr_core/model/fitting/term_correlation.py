"""The correlation between two terms, or between a term and the target, worked out from the factor."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from mlr_core.base.values import Floats
from mlr_core.model.fitting.pool import TermPool


def centred_columns(pool: TermPool, places: Sequence[int]) -> Floats:
    """Short vectors with the same cross-products as the design's columns at these places have about their means.

    A column that varies by no more than rounding comes back as zeros.
    """
    spread = pool.factor.r[1:, list(places)]
    varies = np.linalg.norm(spread, axis=0) > pool.fitter.floors[list(places)]
    return np.asarray(spread * varies)


def correlation(pool: TermPool, term: str, other: str | None = None) -> float:
    """Pearson's r between two terms, or a term and the target; with dummies, the largest canonical correlation."""
    term_places = pool.candidates[term].places
    other_places = (-1,) if other is None else pool.candidates[other].places
    spreads = [centred_columns(pool, places) for places in (term_places, other_places)]
    spreads = [spread[:, spread.any(axis=0)] for spread in spreads]
    first, second = (spread / np.linalg.norm(spread, axis=0) for spread in spreads)
    if not first.size or not second.size:
        return 0.0
    if len(term_places) == len(other_places) == 1:
        return float(np.clip(first[:, 0] @ second[:, 0], -1, 1))
    return math.cos(linalg.subspace_angles(first, second).min())
