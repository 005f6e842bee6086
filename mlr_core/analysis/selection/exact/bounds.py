"""Lower bounds on what dropping open columns adds to a node's residual sum of squares.

With coefficients b and unscaled covariance C, dropping the set D costs b_D' C_DD⁻¹ b_D. Two bounds serve:

- It costs at least as much as the dearest term in D costs alone.
- Scale the columns so that M = I − C is positive semidefinite. Then for any vector v, and a = b + Mv, it costs at least
  Σ_D a² − v'Mv. That is a sum over columns, so the cheapest D of each size comes from sorting. This is the dual of the
  perspective relaxation; v is improved by a few fixed-point steps, and a poor v only makes the bound weaker.
"""

from dataclasses import dataclass

import numpy as np

from mlr_core.analysis.selection.nodes import Nodes, is_replaceable
from mlr_core.analysis.selection.problem import squares
from mlr_core.base.values import Flags, Floats, Positions

_STEPS = 8
_DAMPING = 0.7
_SQUARINGS = 4
_TINY = 1e-300


@dataclass(frozen=True)
class Costs:
    """Arrays of nodes × open columns. A term that must stay costs infinity."""

    alone: Floats
    """At most what the column's term costs when dropped alone."""
    share: Floats
    """The column's even share of its term's a²."""
    rebate: Floats
    """v'Mv, for each node."""
    dual: Floats
    replaceable: Flags


def costs_of(nodes: Nodes, staying: Flags, price: float, size: int | None) -> Costs:
    """`price` is what one coefficient less is worth. With `size` it is a start, moved until that many remain."""
    same_term = nodes.owner[:, None] == nodes.owner
    width = same_term.sum(axis=0)
    average = None if width.max() == 1 else same_term / width
    matrix = nodes.root @ nodes.root.mT
    variances = np.diagonal(matrix, axis1=1, axis2=2) + _TINY
    replaceable = is_replaceable(variances, squares(nodes.null))
    unbounded = staying | replaceable
    scale = np.where(unbounded, 0, 1 / np.sqrt(variances))
    coefficients = nodes.rows[:, :, 0]
    alone = (coefficients * scale) ** 2
    if average is not None:  # Cauchy–Schwarz, which is exact while a term's columns are uncorrelated
        direction = coefficients * scale**2
        alone = (alone @ same_term) ** 2 / ((direction * np.matvec(matrix * same_term, direction)) @ same_term + _TINY)

    scale *= _emphasis(alone / width, price)
    matrix *= scale[:, :, None]
    matrix *= scale[:, None, :]
    top = _above_eigenvalues(matrix)[:, None]
    matrix /= top[:, :, None]
    scale /= np.sqrt(top)
    scores = coefficients * scale

    leaving = None if size is None else nodes.size - size + staying.sum(axis=1)
    dual = _improved(nodes.dual / np.where(unbounded, np.inf, scale), matrix, scores, average, price, leaving)
    pull = dual - np.matvec(matrix, dual)
    share = (scores + pull) ** 2 if average is None else (scores + pull) ** 2 @ average
    alone[staying] = share[staying] = np.inf
    return Costs(alone, share, np.vecdot(dual, pull), dual * scale, replaceable)


def _emphasis(worth: Floats, price: float) -> Floats:
    """Any scaling is valid. Shrinking the columns whose fate is clear tightens the bound on those in doubt."""
    doubt = np.minimum(worth, price) / np.maximum(worth, price)
    return np.asarray(np.maximum(doubt, 0.05) ** 0.15)


def _above_eigenvalues(matrix: Floats) -> Floats:
    """The trace of a high power: a few percent above the largest eigenvalue, at a fraction of its cost."""
    power = matrix
    for _ in range(_SQUARINGS):
        power = power @ power
    return np.asarray(
        np.maximum(squares(power.reshape(len(power), -1)) ** (0.5 ** (_SQUARINGS + 1)), 1e-3) * (1 + 1e-9)
    )


def _improved(
    dual: Floats, matrix: Floats, scores: Floats, average: Floats | None, price: float, leaving: Positions | None
) -> Floats:
    """Damped steps of a non-expansive map whose fixed point is the best v."""
    threshold = np.full((len(dual), 1), np.sqrt(price))
    for _ in range(_STEPS):
        reflected = scores + 0.5 * dual - np.matvec(matrix, dual)
        length = (np.abs(reflected) if average is None else np.sqrt(reflected**2 @ average)) + 1e-150
        if leaving is not None:
            threshold = _threshold_for(length, leaving, threshold)
        gone = np.minimum(np.maximum(threshold / length - 1, 0), 1)
        dual = (1 - _DAMPING) * dual + 2 * _DAMPING * gone * reflected
    return dual


def _threshold_for(length: Floats, leaving: Positions, threshold: Floats) -> Floats:
    """Move the threshold towards the one at which `leaving` columns are gone."""
    for _ in range(2):
        gone = np.clip(threshold / length - 1, 0, 1)
        slope = np.sum((1 + gone) * ((gone > 0) & (gone < 1)), axis=1) + 1
        threshold = threshold * np.exp(np.clip((leaving - gone.sum(axis=1)) / slope, -1, 1))[:, None]
    return threshold


def room(nodes: Nodes, costs: Costs, limits: Floats, term: int | None = None, drop: bool = False) -> Floats:
    """How far under `limits[size]` a subset of each node could get, or of its child that keeps or drops `term`.

    `limits` must fall away on both sides of its peak.
    """
    closed = nodes.owner == term
    alone, share, size = costs.alone[:, ~closed], costs.share[:, ~closed], nodes.size
    start = np.zeros((len(nodes), 1))
    dearest = np.concatenate([start, np.sort(alone, axis=1)], axis=1)
    summed = np.concatenate([start, np.sort(share, axis=1)], axis=1).cumsum(axis=1) - costs.rebate[:, None]
    if drop:
        dearest = np.maximum(dearest, costs.alone[:, closed][:, :1])
        summed += costs.share[:, closed].sum(axis=1, keepdims=True)
        size = size - closed.sum()
    sizes = np.maximum(size[:, None] - np.arange(dearest.shape[1]), 0)
    within_reach = limits[sizes]
    if nodes.nullity:  # a replaceable column may leave without lowering the rank
        spared = np.minimum(costs.replaceable.sum(axis=1), nodes.nullity)[:, None]
        within_reach = limits[np.clip(np.argmax(limits), sizes, np.minimum(sizes + spared, nodes.size[:, None]))]
    return np.asarray((within_reach - np.maximum(dearest, summed)).max(axis=1) - nodes.rss)
