"""Natural cubic splines, as R's `ns` spans them: straight beyond the outer knots.

The basis is the cardinal one. Column j is 1 at knot j and 0 at every other, so its coefficient is the height of the
curve at that knot over its height at the first. A spline goes on top of any transform, so it is not in the registry.
"""

from functools import lru_cache

import numpy as np

from mlr_core.base.values import Floats, sorted_quantiles

MAX_DF = 20


def knots_for(values: Floats, df: int) -> tuple[float, ...]:
    """The knots of a spline: the ends of the range and df − 1 quantiles (type 7) between. Knots that tie collapse."""
    knots = sorted_quantiles(np.sort(values), np.linspace(0, 1, df + 1))
    return tuple(knots[np.append(True, knots[1:] - knots[:-1] > 1e-9 * (knots[-1] - knots[0]))].tolist())


@lru_cache(maxsize=1024)
def pieces(knots: tuple[float, ...]) -> tuple[Floats, Floats]:
    """The spline as polynomials: where each piece starts, and its coefficients in the distance from there.

    The coefficients have the shape (4, pieces, columns), lowest power first. The first and the last piece are the
    straight ends.
    """
    from scipy.interpolate import CubicSpline  # slow to import, and most models have no curve

    heights = np.eye(len(knots))[:, 1:]
    curve = CubicSpline(knots, heights, bc_type="natural")
    between_knots = curve.c[::-1]
    straight_ends = np.zeros((2, 4, 1, len(knots) - 1))
    straight_ends[:, 0, 0] = heights[[0, -1]]
    straight_ends[:, 1, 0] = curve([knots[0], knots[-1]], nu=1)
    before, after = straight_ends
    return np.array([knots[0], *knots]), np.concatenate([before, between_knots, after], axis=1)


def basis(values: Floats, knots: tuple[float, ...]) -> Floats:
    """The spline's columns at these values, with the shape (columns, rows)."""
    starts, polynomials = pieces(knots)
    piece = np.searchsorted(starts[1:], values, side="right")
    distance = values - starts[piece]
    columns: Floats = polynomials[-1].T.take(piece, axis=1)
    for coefficients in polynomials[-2::-1]:  # Horner's rule
        columns *= distance
        columns += coefficients.T.take(piece, axis=1)
    return columns
