"""Least squares on the dummies of several categories at once, from sums by level alone.

Let A be the dummies of the category with the most levels, B those of the others and W the weights. AᵀWA is diagonal, so
A's effects are eliminated exactly. B's effects then solve a system whose matrix is the Schur complement
BᵀWB − BᵀWA (AᵀWA)⁻¹ AᵀWB. A small system is solved by its eigenvectors, which also give its rank, and a large one by
conjugate gradients.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.base.errors import DataError
from mlr_core.base.values import Floats, Positions

_MOST_DENSE_LEVELS = 500
_MOST_ITERATIONS = 10_000
_TOLERANCE = 1e-13
_QUICK_CHECK_ROWS = 5_000


class SolvedEffects(NamedTuple):
    tables: list[Floats]
    """For each category, (levels, columns): effects whose sum over the categories fits each column best."""
    rank: int
    """The number of coefficients that the dummies of all the categories could estimate, with the intercept."""


def is_nested(inner: Positions, outer: Positions) -> bool:
    """Whether each level of `inner` lies within one level of `outer`, as a firm lies within a sector."""
    # The first rows settle most crossed pairs, at a fraction of the cost.
    if len(inner) > _QUICK_CHECK_ROWS and not is_nested(inner[:_QUICK_CHECK_ROWS], outer[:_QUICK_CHECK_ROWS]):
        return False
    outer_of = np.zeros(inner.max() + 1, dtype=np.intp)
    outer_of[inner] = outer
    return bool((outer_of[inner] == outer).all())


def redundant_among(codes: Sequence[Positions], levels: Sequence[int]) -> list[bool]:
    """For each category, whether another is nested in it, so that its dummies add nothing. Of twins the first stays."""
    needed: list[int] = []
    for category in sorted(range(len(codes)), key=lambda category: -levels[category]):
        if not any(is_nested(codes[finer], codes[category]) for finer in needed):
            needed.append(category)
    return [category not in needed for category in range(len(codes))]


def rank_of(codes: Sequence[Positions]) -> int:
    """The rank of the dummies of these categories. Every level must have a row."""
    if len(codes) == 1:
        return int(codes[0].max()) + 1
    return solve_effects(codes, None, [np.zeros((levels.max() + 1, 1)) for levels in codes]).rank


def solve_effects(codes: Sequence[Positions], weights: Floats | None, sums: Sequence[Floats]) -> SolvedEffects:
    """Regress some columns on the dummies of all the categories.

    `sums` are the columns' weighted sums by level, for each category. Every level must have a row.
    """
    from scipy import sparse

    weights = np.ones(len(codes[0])) if weights is None else weights
    largest, *others = sorted(range(len(codes)), key=lambda category: -len(sums[category]))
    largest_weights = np.bincount(codes[largest], weights)[:, None]
    if not others:
        return SolvedEffects([sums[largest] / largest_weights], len(largest_weights))

    width = sum(len(sums[category]) for category in others)
    direct = width <= _MOST_DENSE_LEVELS
    dense = direct and len(largest_weights) * width <= 2 * len(weights)  # a dense count then beats a sparse sort

    def crossed(rows: int, columns: int) -> Any:
        """The weighted cross table of two categories."""
        shape = len(sums[rows]), len(sums[columns])
        if dense:
            return np.bincount(codes[rows] * shape[1] + codes[columns], weights, shape[0] * shape[1]).reshape(shape)
        return sparse.csr_array((weights, (codes[rows], codes[columns])), shape)

    block: Any = np.block if dense else partial(sparse.block_array, format="csr")
    cross_table = block([[crossed(largest, category) for category in others]])  # AᵀWB
    others_gram = block([[crossed(one, other) for other in others] for one in others])  # BᵀWB
    shares = sparse.diags_array(1 / largest_weights[:, 0]) @ cross_table
    stacked = np.vstack([sums[category] for category in others])
    right_side = stacked - shares.T @ sums[largest]
    sizes = np.sqrt(others_gram.diagonal())[:, None]
    if direct:
        system = others_gram - cross_table.T @ shares
        if not dense:
            system = system.toarray()
        eigenvalues, vectors = np.linalg.eigh(system / sizes / sizes.T)
        kept = eigenvalues > 1e-11
        rank = len(largest_weights) + int(kept.sum())
        other_effects = vectors[:, kept] / eigenvalues[kept] @ (vectors[:, kept].T @ (right_side / sizes)) / sizes
    else:
        rank = len(largest_weights)
        # Exact for two categories. For more it may overstate the rank, which errs towards wider intervals.
        for place, category in enumerate(others):
            earlier = (largest, *others[:place])
            rank += len(sums[category]) - max(_connected_sets(crossed(other, category)) for other in earlier)
        scale = np.linalg.norm(stacked / sizes, axis=0) + np.linalg.norm(
            sums[largest] / np.sqrt(largest_weights), axis=0
        )

        def scaled_system_times(x: Floats) -> Any:
            unscaled = x / sizes
            return (others_gram @ unscaled - cross_table.T @ (shares @ unscaled)) / sizes

        other_effects = _conjugate_gradients(scaled_system_times, right_side / sizes, scale) / sizes
    boundaries = np.cumsum([len(sums[category]) for category in others])[:-1]
    tables = dict(zip(others, np.split(other_effects, boundaries), strict=True))
    tables[largest] = sums[largest] / largest_weights - shares @ other_effects
    return SolvedEffects([tables[category] for category in range(len(codes))], rank)


def _connected_sets(crossed: Any) -> int:
    """The number of groups of levels that no row links, from the sparse cross table of two categories."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    graph = sparse.block_array([[None, crossed], [sparse.csr_array(crossed.shape[::-1]), None]])
    return int(connected_components(graph, directed=False)[0])


def _conjugate_gradients(times: Any, right_side: Floats, scale: Floats) -> Floats:
    """Solve `times(x) = right_side` for all its columns at once, which SciPy's solver cannot do.

    Each column stops once its residual is small next to its entry in `scale`.
    """
    x = np.zeros_like(right_side)
    residual = right_side.copy()
    direction = right_side.copy()
    squares = np.einsum("ij,ij->j", residual, residual)
    for _ in range(_MOST_ITERATIONS):
        unconverged = squares > (_TOLERANCE * scale) ** 2
        if not unconverged.any():
            return x
        progress.pulse()
        image = times(direction)
        step = np.divide(
            squares, np.einsum("ij,ij->j", direction, image), out=np.zeros_like(squares), where=unconverged
        )
        x += step * direction
        residual -= step * image
        previous_squares = squares
        squares = np.einsum("ij,ij->j", residual, residual)
        direction = (
            residual + np.divide(squares, previous_squares, out=np.zeros_like(squares), where=unconverged) * direction
        )
    raise DataError("The absorbed columns are linked by too few rows to tell their effects apart; absorb fewer.")


def demeaned(matrix: Floats, codes: Sequence[Positions], weights: Floats | None) -> Floats:
    """The residuals of each column of `matrix` on the dummies of these categories."""
    codes = [np.unique(levels, return_inverse=True)[1] for levels in codes]
    weighted = matrix if weights is None else matrix * weights[:, None]
    sums = [np.column_stack([np.bincount(levels, column) for column in weighted.T]).astype(float) for levels in codes]
    effects = solve_effects(codes, weights, sums).tables
    fitted = sum(effect[levels] for effect, levels in zip(effects, codes, strict=True))
    return np.asarray(matrix - fitted)
