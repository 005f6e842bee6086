"""The one pass over the model's orthonormal basis Q, which linearity, independence and influence share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.base.values import Floats
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting import FittedRows, Solution

_HIGHEST_POWER = 4


class Bend(NamedTuple):
    """A numeric term, its place among the columns, and the lowest power of it that the model lacks."""

    term: str
    place: int
    power: int


@dataclass(frozen=True, eq=False)
class Projections:
    leverage: Floats
    extras: Floats
    """(k, m): Qᵀ times the vectors that were handed in."""
    bends: list[Bend]
    powers: Floats
    """(k, bends): Qᵀ times each bend's power."""
    power_squares: Floats
    power_residuals: Floats
    """Each power times the residuals."""


def bends_of(solution: Solution) -> list[Bend]:
    singles = {column.parts[0]: place for place, column in enumerate(solution.columns) if len(column.parts) == 1}
    bends = []
    for (variable, level), place in singles.items():
        if level is None and variable == variable.straight:
            present = {other.power for other, _ in singles if other.power > 1 and other.base == variable}
            if absent := set(range(2, _HIGHEST_POWER + 1)) - present:
                bends.append(Bend(solution.owners[place], place, min(absent)))
    return bends


def powers_of(piece: CodedRows, bends: list[Bend], solution: Solution) -> Floats:
    """Each bend's power, from a piece of the shifted columns; scaled first, so that nothing overflows."""
    powers = np.empty((len(piece), len(bends)), order="F")
    for cells, bend in zip(powers.T, bends, strict=True):
        np.multiply(piece.column(bend.place), 1 / solution.norms[bend.place], out=cells)
        cells **= bend.power
    return powers


def project(rows: FittedRows, extras: Floats) -> Projections:
    """`extras` has one row per row in use, already weighted."""
    solution, bends = rows.solution, bends_of(rows.solution)
    leverage = np.empty(solution.rows)
    on_extras, on_powers = (np.zeros((len(solution.columns), width)) for width in (extras.shape[1], len(bends)))
    squares, with_residuals = np.zeros(len(bends)), np.zeros(len(bends))
    for place, piece in rows.pieces():
        progress.report(place.start / solution.rows, "Checking the assumptions")
        powers = powers_of(piece, bends, solution)
        roots = None if rows.root_weights is None else rows.root_weights[place, None]
        if roots is not None:
            powers *= roots
        leverage[place] = rows.leverage_of(piece, place)
        on_extras += piece.cross(extras[place] if roots is None else extras[place] * roots)
        on_powers += piece.cross(powers if roots is None else powers * roots)
        squares += np.einsum("ij,ij->j", powers, powers)
        with_residuals += rows.weighted_residuals[place] @ powers
    on_extras, on_powers = solution.r_inverse.T @ on_extras, solution.r_inverse.T @ on_powers
    return Projections(rows.with_effects(leverage), on_extras, bends, on_powers, squares, with_residuals)
