"""Quick scores against the residuals, which pick the groups of levels and the interactions that deserve an exact test.

`residuals` are always multiplied by the square roots of any weights.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce

import numpy as np

from mlr_core.analysis.advice.features import Feature, SingleFloats
from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS

_STRETCH_ROWS = 4_096
_PENALTY_PER_COLUMN = 2
"""What each column of a product must explain, in residual variances, to count in its favour."""
_MIN_PRODUCT_VARIANCE = 1e-3
"""A floor on the variance of a product, so that one that is nearly constant gets no large score."""


def likely_groups(residuals: Floats, codes: Positions) -> list[Positions]:
    """Return two groups of levels: the one level that stands out most, and one side of the best split in two."""
    rows = len(codes)
    counts = np.bincount(codes)
    sums = np.bincount(codes, residuals)
    common = np.flatnonzero(counts >= FEWEST_LEVEL_ROWS)
    if len(common) < 2:
        return []
    best_level = common[[_indicator_gains(sums[common], counts[common], rows).argmax()]]

    # As in a regression tree, the best split is a cut through the levels in the order of their means.
    by_mean = common[np.argsort(sums[common] / counts[common], kind="stable")]
    rows_below = np.cumsum(counts[by_mean])[:-1]
    sums_below = np.cumsum(sums[by_mean])[:-1]
    cut = int(_indicator_gains(sums_below, rows_below, rows).argmax())
    # The group is the smaller side, so that rare levels and new ones go with the larger.
    smaller_side = by_mean[: cut + 1] if rows_below[cut] < rows / 2 else by_mean[cut + 1 :]
    return [best_level, smaller_side]


def _indicator_gains(sums: np.ndarray, counts: Positions, rows: int) -> Floats:
    """Return the sum of squares that each group's indicator explains, given its sum of residuals and its size."""
    return np.asarray(sums**2 / (counts * (1 - counts / rows)))


def likely_pairs(residuals: Floats, features: Sequence[Feature]) -> Iterator[tuple[Feature, Feature]]:
    """Yield all pairs of features, first those whose product explains most of the residuals.

    The residuals must have variance 1. Matrix products score every pair of columns at once, and a pair of features
    gets the sum of its columns' scores.
    """
    varying = [feature for feature in features if len(feature.whitened)]
    if len(varying) < 2:
        return
    rows = len(residuals)
    whitened = [feature.whitened for feature in varying]
    single = residuals.astype(np.float32)

    def products_from(start: int) -> SingleFloats:
        columns = np.concatenate([each[:, start : start + _STRETCH_ROWS] for each in whitened])
        squares = columns**2
        weighted = columns * single[start : start + _STRETCH_ROWS]
        return np.array([squares @ squares.T, columns @ columns.T, weighted @ columns.T])

    of_squares, of_columns, inner_products = reduce(np.add, in_parallel(products_from, range(0, rows, _STRETCH_ROWS)))
    sums_of_squares = of_squares - of_columns**2 / rows
    explained = inner_products**2 / np.maximum(sums_of_squares, _MIN_PRODUCT_VARIANCE * rows)
    column_scores = explained - _PENALTY_PER_COLUMN

    widths = np.array([len(feature.whitened) for feature in varying])
    starts = np.cumsum(widths) - widths
    scores = np.add.reduceat(np.add.reduceat(column_scores, starts, axis=0), starts, axis=1)
    firsts, seconds = _pairs_among(len(varying))
    best_first = np.argsort(-scores[firsts, seconds], kind="stable")
    for first, second in zip(firsts[best_first].tolist(), seconds[best_first].tolist(), strict=True):
        yield varying[first], varying[second]


@lru_cache(maxsize=64)
def _pairs_among(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the second member of every pair among this many things."""
    return np.triu_indices(count, 1)
