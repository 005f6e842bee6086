"""Lower bounds on what dropping open columns adds to a node's residual sum of squares.

A *node* of the branch and bound is a set of decisions to keep or drop terms. Its *open* columns are undecided.
The *record* is the best score found so far.

With coefficients b and unscaled covariance C, dropping the set D costs b_D' C_DD⁻¹ b_D. Two bounds serve:

- It costs at least as much as the costliest term in D costs alone.
- Scale the columns so that M = I − C is positive semidefinite. Then for any *dual vector* v, and a = b + Mv, it costs
  at least Σ_D a² − v'Mv. That is a sum over columns, so the cheapest D of each size comes from sorting. This is the
  dual of the perspective relaxation. A few fixed-point steps improve v, and a poor v only makes the bound weaker.

A node's *slack* is how far below the record one of its subsets could still get. A node without slack is pruned.
"""

from dataclasses import dataclass

import numpy as np

from mlr_core.analysis.selection.nodes import Nodes, is_replaceable
from mlr_core.analysis.selection.problem import squared_norms
from mlr_core.base.values import Flags, Floats, Positions

_DUAL_ITERATIONS = 8
_DAMPING = 0.7
_MATRIX_SQUARINGS = 4
_TINY = 1e-300


@dataclass(frozen=True)
class DropCosts:
    """The parts of both bounds, in arrays of shape (nodes, open columns). A term that must stay costs infinity."""

    alone: Floats
    """A lower bound on the cost of dropping the column's term and no other."""
    additive: Floats
    """The column's a², averaged over the columns of its term."""
    offset: Floats
    """v'Mv, with one value for each node."""
    dual: Floats
    """v, in a form that does not depend on the scaling, so that the children can start from it."""
    replaceable: Flags
    """Whether the column is a combination of others, so that dropping it may cost nothing."""


def drop_costs(nodes: Nodes, must_stay: Flags, penalty: float, size: int | None) -> DropCosts:
    """Return the bounds on the cost of dropping each node's open columns.

    `penalty` is the rise in the residual sum of squares that one coefficient less is worth. If the search is for one
    `size`, it is only a starting value, and is adjusted until that many coefficients would remain.
    """
    same_term = nodes.owner[:, None] == nodes.owner
    widths = same_term.sum(axis=0)
    term_averager = None if widths.max() == 1 else same_term / widths
    covariance = nodes.covariance_root @ nodes.covariance_root.mT
    variances = np.diagonal(covariance, axis1=1, axis2=2) + _TINY
    replaceable = is_replaceable(variances, squared_norms(nodes.null_space))
    excluded = must_stay | replaceable
    scale = np.where(excluded, 0, 1 / np.sqrt(variances))
    coefficients = nodes.rows[:, :, 0]  # each open column has a row in this array, which starts with its coefficient

    alone = (coefficients * scale) ** 2
    if term_averager is not None:
        # By Cauchy-Schwarz, b'C⁻¹b ≥ (d'b)² / d'Cd for any d. This d is exact while a term's columns are uncorrelated.
        direction = coefficients * scale**2
        direction_variance = (direction * np.matvec(covariance * same_term, direction)) @ same_term
        alone = (alone @ same_term) ** 2 / (direction_variance + _TINY)

    # Scale the columns so that no eigenvalue of C exceeds 1.
    scale *= _column_weights(alone / widths, penalty)
    covariance *= scale[:, :, None]
    covariance *= scale[:, None, :]
    eigenvalue_bound = _largest_eigenvalue_bound(covariance)[:, None]
    covariance /= eigenvalue_bound[:, :, None]
    scale /= np.sqrt(eigenvalue_bound)
    scaled_coefficients = coefficients * scale

    drop_counts = None if size is None else nodes.size - size + must_stay.sum(axis=1)
    dual = nodes.dual / np.where(excluded, np.inf, scale)
    dual = _improve_dual(dual, covariance, scaled_coefficients, term_averager, penalty, drop_counts)
    m_times_dual = dual - np.matvec(covariance, dual)
    additive = (scaled_coefficients + m_times_dual) ** 2
    if term_averager is not None:
        additive = additive @ term_averager
    alone[must_stay] = np.inf
    additive[must_stay] = np.inf
    return DropCosts(alone, additive, np.vecdot(dual, m_times_dual), dual * scale, replaceable)


def _column_weights(costs: Floats, penalty: float) -> Floats:
    """Return a scale for each column, which is smaller the further its cost is from the penalty.

    Any scaling gives a valid bound. Shrinking the columns that will clearly stay or go tightens it for those in doubt.
    """
    closeness = np.minimum(costs, penalty) / np.maximum(costs, penalty)
    return np.asarray(np.maximum(closeness, 0.05) ** 0.15)


def _largest_eigenvalue_bound(matrices: Floats) -> Floats:
    """Return a bound a few percent above each matrix's largest eigenvalue, from the trace of a high power.

    That costs a fraction of what the eigenvalue itself would.
    """
    power = matrices
    for _ in range(_MATRIX_SQUARINGS):
        power = power @ power
    trace_of_square = squared_norms(power.reshape(len(power), -1))
    bound = trace_of_square ** (0.5 ** (_MATRIX_SQUARINGS + 1))
    return np.asarray(np.maximum(bound, 1e-3) * (1 + 1e-9))  # clear of zero, and of rounding


def _improve_dual(
    dual: Floats,
    covariance: Floats,
    coefficients: Floats,
    term_averager: Floats | None,
    penalty: float,
    drop_counts: Positions | None,
) -> Floats:
    """Return a better v, after damped steps of a non-expansive map whose fixed point is the best v.

    At the best v, each column's entry satisfies v = 2f·(a − v/2), where f is the fraction by which the relaxation drops
    the column. `reflected` is a − v/2.
    """
    threshold = np.full((len(dual), 1), np.sqrt(penalty))
    for _ in range(_DUAL_ITERATIONS):
        reflected = coefficients + 0.5 * dual - np.matvec(covariance, dual)
        magnitudes = np.abs(reflected) if term_averager is None else np.sqrt(reflected**2 @ term_averager)
        magnitudes += 1e-150  # keeps the division finite
        if drop_counts is not None:
            threshold = _adjust_threshold(threshold, magnitudes, drop_counts)
        # In the relaxation, each column is dropped by a fraction between 0 and 1.
        dropped_fractions = np.minimum(np.maximum(threshold / magnitudes - 1, 0), 1)
        dual = (1 - _DAMPING) * dual + 2 * _DAMPING * dropped_fractions * reflected
    return dual


def _adjust_threshold(threshold: Floats, magnitudes: Floats, drop_counts: Positions) -> Floats:
    """Take two Newton steps, on the log scale, towards the threshold that drops `drop_counts` columns."""
    for _ in range(2):
        dropped_fractions = np.clip(threshold / magnitudes - 1, 0, 1)
        partly_dropped = (dropped_fractions > 0) & (dropped_fractions < 1)
        slope = np.sum((1 + dropped_fractions) * partly_dropped, axis=1) + 1
        shortfall = drop_counts - dropped_fractions.sum(axis=1)
        threshold = threshold * np.exp(np.clip(shortfall / slope, -1, 1))[:, None]
    return threshold


def slack(nodes: Nodes, costs: DropCosts, limits: Floats, term: int | None = None, drop: bool = False) -> Floats:
    """Return how far under its limit a subset of each node could get.

    `limits[k]` is the residual sum of squares that a model of k coefficients must beat. It must rise to one peak in k
    and then fall. With a `term`, the slack is of the child that keeps that term, or that drops it if `drop` is true.
    """
    in_term = nodes.owner == term  # all False without a term
    size = nodes.size
    # Column k of each bound is the least cost of dropping k of the other open columns.
    no_cost = np.zeros((len(nodes), 1))
    single_bound = np.concatenate([no_cost, np.sort(costs.alone[:, ~in_term], axis=1)], axis=1)
    cheapest_first = np.concatenate([no_cost, np.sort(costs.additive[:, ~in_term], axis=1)], axis=1)
    additive_bound = cheapest_first.cumsum(axis=1) - costs.offset[:, None]
    if drop:
        single_bound = np.maximum(single_bound, costs.alone[:, in_term][:, :1])
        additive_bound += costs.additive[:, in_term].sum(axis=1, keepdims=True)
        size = size - in_term.sum()
    sizes = np.maximum(size[:, None] - np.arange(single_bound.shape[1]), 0)
    if nodes.nullity:
        # A replaceable column may leave without lowering the size, so take the possible size with the highest limit.
        free_drops = np.minimum(costs.replaceable.sum(axis=1), nodes.nullity)[:, None]
        largest_sizes = np.minimum(sizes + free_drops, nodes.size[:, None])
        sizes = np.clip(np.argmax(limits), sizes, largest_sizes)
    least_cost = np.maximum(single_bound, additive_bound)
    return np.asarray((limits[sizes] - least_cost).max(axis=1) - nodes.rss)
