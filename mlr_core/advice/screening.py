"""Quick looks at the residuals, which pick the few groups and pairs that are then tried exactly."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlr_core.advice.features import Feature
from mlr_core.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.values import Floats, Positions

_CHANCE = 2
"""What each column of a product must explain, in residual variances, to count for it."""


def groups(pull: Floats, codes: Positions) -> list[Positions]:
    """The one level that stands out most, and the best split of the levels into two groups."""
    counts, sums, rows = np.bincount(codes), np.bincount(codes, pull), len(codes)
    if len(common := np.flatnonzero(counts >= FEWEST_LEVEL_ROWS)) < 2:
        return []
    alone = common[[(sums[common] ** 2 / (counts[common] * (1 - counts[common] / rows))).argmax()]]
    ranked = common[np.argsort(sums[common] / counts[common], kind="stable")]
    sizes = np.cumsum(counts[ranked])[:-1]
    cut = int((np.cumsum(sums[ranked])[:-1] ** 2 / (sizes * (1 - sizes / rows))).argmax())
    # Rare levels and new ones go with the larger side.
    return [alone, ranked[: cut + 1] if sizes[cut] < rows / 2 else ranked[cut + 1 :]]


def pairs(pull: Floats, features: Sequence[Feature]) -> Iterator[tuple[Feature, Feature]]:
    """First those whose product goes most with the residuals, which have variance 1. One matrix product gives all."""
    if len(features := [each for each in features if len(each.unit)]) < 2:
        return
    units, rows = np.concatenate([each.unit for each in features]), len(pull)
    widths = np.array([len(each.unit) for each in features])
    starts, squares = np.cumsum(widths) - widths, units**2
    spread = squares @ squares.T - (units @ units.T) ** 2 / rows
    scores = ((units * pull.astype(np.float32)) @ units.T) ** 2 / np.maximum(spread, 1e-3 * rows) - _CHANCE
    scores = np.add.reduceat(np.add.reduceat(scores, starts, axis=0), starts, axis=1)
    firsts, seconds = np.triu_indices(len(features), 1)
    for at in np.argsort(-scores[firsts, seconds], kind="stable"):
        yield features[firsts[at]], features[seconds[at]]
