"""Auxiliary regressions: other vectors, such as powers of the columns, regressed on a model's own columns.

Q is the orthonormal basis of those columns. The checks on linearity, independence and influence share one pass.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.base.values import Floats
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting.rows import FittedRows
from mlr_core.model.fitting.solution import Solution

_HIGHEST_POWER = 4


class Bend(NamedTuple):
    """A numeric term, its place among the columns, and the lowest power of it that the model lacks."""

    term: str
    place: int
    power: int


@dataclass(frozen=True, eq=False)
class Projections:
    """The results of one pass of auxiliary regressions, for k columns and m extra vectors."""

    leverage: Floats
    """Each row's leverage, which the same pass gives."""
    extras: Floats
    """(k, m): Qᵀ times the vectors that were handed in."""
    bends: list[Bend]
    powers: Floats
    """(k, bends): Qᵀ times each bend's power."""
    power_squares: Floats
    """Each power's sum of squares."""
    power_residuals: Floats
    """Each power's inner product with the weighted residuals."""


def _bends_of(solution: Solution) -> list[Bend]:
    """The next power to try for each numeric term that is in the model on its own."""
    singles = {column.parts[0]: place for place, column in enumerate(solution.columns) if len(column.parts) == 1}
    bends = []
    for (variable, level), place in singles.items():
        if level is None and variable == variable.straight:
            present = {other.power for other, _ in singles if other.power > 1 and other.base == variable}
            absent = set(range(2, _HIGHEST_POWER + 1)) - present
            if absent:
                bends.append(Bend(solution.owners[place], place, min(absent)))
    return bends


def _powers_of(piece: CodedRows, bends: list[Bend], solution: Solution) -> Floats:
    """Each bend's power, from a piece of the shifted columns; scaled first, so that nothing overflows."""
    powers = np.empty((len(piece), len(bends)), order="F")
    for cells, bend in zip(powers.T, bends, strict=True):
        np.multiply(piece.column(bend.place), 1 / solution.column_lengths[bend.place], out=cells)
        cells **= bend.power
    return powers


def project(rows: FittedRows, extras: Floats) -> Projections:
    """Regress the `extras` and each bend's power on the model's columns. `extras` has a weighted row for each row."""
    solution = rows.solution
    bends = _bends_of(rows.solution)
    leverage = np.empty(solution.rows)
    extra_products = np.zeros((len(solution.columns), extras.shape[1]))
    power_products = np.zeros((len(solution.columns), len(bends)))
    squares = np.zeros(len(bends))
    residual_products = np.zeros(len(bends))
    for place, piece in rows.pieces():
        progress.report(place.start / solution.rows, "Checking the assumptions")
        powers = _powers_of(piece, bends, solution)
        root_weights = None if rows.root_weights is None else rows.root_weights[place, None]
        if root_weights is not None:
            powers *= root_weights
        leverage[place] = rows.leverage_of(piece, place)
        extra_products += piece.cross(extras[place] if root_weights is None else extras[place] * root_weights)
        power_products += piece.cross(powers if root_weights is None else powers * root_weights)
        squares += np.einsum("ij,ij->j", powers, powers)
        residual_products += rows.weighted_residuals[place] @ powers
    extra_products = solution.r_inverse.T @ extra_products
    power_products = solution.r_inverse.T @ power_products
    return Projections(rows.with_effects(leverage), extra_products, bends, power_products, squares, residual_products)


def unexplained_parts(
    rows: FittedRows, shared: Projections, extras: Floats, projected: Floats, bends: list[Bend]
) -> Floats:
    """The weighted residuals of some `extras`, then of these bends' powers, on the model's columns, from one pass.

    `projected` is Qᵀ times the extras, as `project` gave it.
    """
    solution = rows.solution
    extra_count = extras.shape[1]
    places = [shared.bends.index(bend) for bend in bends]
    slopes = solution.r_inverse @ np.hstack([projected, shared.powers[:, places]])
    residuals = np.zeros((solution.rows, extra_count + len(bends)), order="F")
    for place, piece in rows.pieces():
        residuals[place] -= piece.times(slopes)
        residuals[place, extra_count:] += _powers_of(piece, bends, solution)
    if rows.root_weights is not None:
        residuals *= rows.root_weights[:, None]
    residuals[:, :extra_count] += extras
    return residuals
