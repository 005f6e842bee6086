"""Least squares on the dummies of several categories at once, from sums by level alone."""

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
_FIRST_ROWS = 5_000


class Solved(NamedTuple):
    tables: list[Floats]
    """For each category, (levels, columns): effects whose sum over the categories fits each column best."""
    rank: int
    """The number of coefficients that the dummies of all the categories could estimate, with the intercept."""


def is_nested(inner: Positions, outer: Positions) -> bool:
    """Whether each level of `inner` lies within one level of `outer`, as a firm lies within a sector."""
    # The first rows settle most crossed pairs, at a fraction of the cost.
    if len(inner) > _FIRST_ROWS and not is_nested(inner[:_FIRST_ROWS], outer[:_FIRST_ROWS]):
        return False
    outer_of = np.zeros(inner.max() + 1, dtype=np.intp)
    outer_of[inner] = outer
    return bool((outer_of[inner] == outer).all())


def redundant_among(codes: Sequence[Positions], levels: Sequence[int]) -> list[bool]:
    """For each category, whether another is nested in it, so that its dummies add nothing. Of twins the first stays."""
    needed: list[int] = []
    for at in sorted(range(len(codes)), key=lambda at: -levels[at]):
        if not any(is_nested(codes[finer], codes[at]) for finer in needed):
            needed.append(at)
    return [at not in needed for at in range(len(codes))]


def rank_of(codes: Sequence[Positions]) -> int:
    """The rank of the dummies of these categories. Every level must have a row."""
    if len(codes) == 1:
        return int(codes[0].max()) + 1
    return solve_effects(codes, None, [np.zeros((each.max() + 1, 1)) for each in codes]).rank


def solve_effects(codes: Sequence[Positions], weights: Floats | None, sums: Sequence[Floats]) -> Solved:
    """Least squares of some columns on the dummies of all the categories.

    `sums` are the columns' weighted sums by level. The category with the most levels is eliminated exactly, so only
    the levels of the others are left to solve for. Every level must have a row.
    """
    from scipy import sparse

    weights = np.ones(len(codes[0])) if weights is None else weights
    largest, *others = sorted(range(len(codes)), key=lambda at: -len(sums[at]))
    totals = np.bincount(codes[largest], weights)[:, None]
    if not others:
        return Solved([sums[largest] / totals], len(totals))

    width = sum(len(sums[at]) for at in others)
    direct = width <= _MOST_DENSE_LEVELS
    counted = direct and len(totals) * width <= 2 * len(weights)  # then counting beats sorting

    def crossed(rows: int, columns: int) -> Any:
        shape = len(sums[rows]), len(sums[columns])
        if counted:
            return np.bincount(codes[rows] * shape[1] + codes[columns], weights, shape[0] * shape[1]).reshape(shape)
        return sparse.csr_array((weights, (codes[rows], codes[columns])), shape)

    block: Any = np.block if counted else partial(sparse.block_array, format="csr")
    link = block([[crossed(largest, at) for at in others]])
    among = block([[crossed(one, other) for other in others] for one in others])
    shares = sparse.diags_array(1 / totals[:, 0]) @ link
    stacked = np.vstack([sums[at] for at in others])
    wanted = stacked - shares.T @ sums[largest]
    sizes = np.sqrt(among.diagonal())[:, None]
    if direct:
        system = among - link.T @ shares
        values, vectors = np.linalg.eigh((system if counted else system.toarray()) / sizes / sizes.T)
        kept = values > 1e-11
        rank = len(totals) + int(kept.sum())
        rest = vectors[:, kept] / values[kept] @ (vectors[:, kept].T @ (wanted / sizes)) / sizes
    else:
        rank = len(totals)
        # Exact for two categories. For more it may overstate the rank, which errs towards wider intervals.
        for place, at in enumerate(others):
            rank += len(sums[at]) - max(_connected_sets(crossed(each, at)) for each in (largest, *others[:place]))
        scale = np.linalg.norm(stacked / sizes, axis=0) + np.linalg.norm(sums[largest] / np.sqrt(totals), axis=0)
        rest = (
            _conjugate_gradients(
                lambda x: (among @ (x / sizes) - link.T @ (shares @ (x / sizes))) / sizes, wanted / sizes, scale
            )
            / sizes
        )
    found = dict(zip(others, np.split(rest, np.cumsum([len(sums[at]) for at in others])[:-1]), strict=True))
    found[largest] = sums[largest] / totals - shares @ rest
    return Solved([found[at] for at in range(len(codes))], rank)


def _connected_sets(crossed: Any) -> int:
    """The number of groups of levels that no row links, from the sparse cross table of two categories."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    graph = sparse.block_array([[None, crossed], [sparse.csr_array(crossed.shape[::-1]), None]])
    return int(connected_components(graph, directed=False)[0])


def _conjugate_gradients(times: Any, wanted: Floats, scale: Floats) -> Floats:
    """For all columns at once, which SciPy's solver cannot do. Each stops once small next to `scale`."""
    x = np.zeros_like(wanted)
    residual = wanted.copy()
    direction = wanted.copy()
    squares = np.einsum("ij,ij->j", residual, residual)
    for _ in range(_MOST_ITERATIONS):
        if not (going := squares > (_TOLERANCE * scale) ** 2).any():
            return x
        progress.pulse()
        image = times(direction)
        step = np.divide(squares, np.einsum("ij,ij->j", direction, image), out=np.zeros_like(squares), where=going)
        x += step * direction
        residual -= step * image
        before = squares
        squares = np.einsum("ij,ij->j", residual, residual)
        direction = residual + np.divide(squares, before, out=np.zeros_like(squares), where=going) * direction
    raise DataError("The absorbed columns are linked by too few rows to tell their effects apart; absorb fewer.")


def demeaned(matrix: Floats, codes: Sequence[Positions], weights: Floats | None) -> Floats:
    """What the categories leave of each column."""
    codes = [np.unique(each, return_inverse=True)[1] for each in codes]
    weighted = matrix if weights is None else matrix * weights[:, None]
    sums = [np.column_stack([np.bincount(each, column) for column in weighted.T]).astype(float) for each in codes]
    effects = solve_effects(codes, weights, sums).tables
    return np.asarray(matrix - sum(effect[each] for effect, each in zip(effects, codes, strict=True)))
