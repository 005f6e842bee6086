"""The correlation between two terms, or between a term and the target, worked out from the factor."""

import math

import numpy as np
from scipy import linalg

from mlr_core.model.fitting.fitter import Fitter


def correlation(fitter: Fitter, term: str, other: str | None = None) -> float:
    """Pearson's r between two terms, or a term and the target; with dummies, the largest canonical correlation."""
    places = fitter.candidates[term].places, (-1,) if other is None else fitter.candidates[other].places
    spreads = [fitter.factor.r[1:, each] for each in places]
    spreads = [
        spread[:, np.linalg.norm(spread, axis=0) > fitter.floors[list(each)]]
        for spread, each in zip(spreads, places, strict=True)
    ]
    first, second = (spread / np.linalg.norm(spread, axis=0) for spread in spreads)
    if not first.size or not second.size:
        return 0.0
    if len(places[0]) == len(places[1]) == 1:
        return float(np.clip(first[:, 0] @ second[:, 0], -1, 1))
    return math.cos(linalg.subspace_angles(first, second).min())
