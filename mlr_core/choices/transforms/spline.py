"""Natural cubic splines, as R's `ns` spans them: straight beyond the outer knots.

The basis is the cardinal one. Column j is 1 at knot j and 0 at every other, so its coefficient is the height of the
curve at that knot over its height at the first. A spline goes on top of any transform, so it is not in the registry.
"""

from functools import lru_cache

import numpy as np

from mlr_core.choices.transforms.base import Floats

MAX_DF = 20


def knots_for(values: Floats, df: int) -> tuple[float, ...]:
    """The range and df − 1 quantiles (type 7) between; those that tie collapse."""
    knots = np.quantile(values, np.linspace(0, 1, df + 1))
    return tuple(knots[np.append(True, np.diff(knots) > 1e-9 * np.ptp(knots))].tolist())


@lru_cache(maxsize=1024)
def pieces(knots: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Where each piece starts, and (4, pieces, columns): its polynomial in the distance from there, lowest power first.

    The first and the last piece are the straight ends.
    """
    x, heights = np.array(knots), np.eye(len(knots))[:, 1:]
    widths = np.diff(x)[:, None]
    slopes, bends = np.diff(heights, axis=0) / widths, np.zeros_like(heights)
    if len(x) > 2:  # second derivatives that make the slope continuous, and are zero at the ends
        inner = widths[1:-1, 0]
        system = np.diag(2 * (widths[:-1, 0] + widths[1:, 0])) + np.diag(inner, 1) + np.diag(inner, -1)
        bends[1:-1] = np.linalg.solve(system, 6 * np.diff(slopes, axis=0))
    starting = slopes - widths * (2 * bends[:-1] + bends[1:]) / 6
    ending = slopes[-1] + widths[-1] * bends[-2] / 6
    between = np.array([heights[:-1], starting, bends[:-1] / 2, np.diff(bends, axis=0) / (6 * widths)])
    first, last = np.zeros((2, 4, 1, len(x) - 1))
    first[1], last[0], last[1] = starting[0], heights[-1], ending
    return np.array([x[0], *x]), np.concatenate([first, between, last], axis=1)


def basis(values: Floats, knots: tuple[float, ...]) -> Floats:
    """Shape (columns, rows)."""
    starts, polynomials = pieces(knots)
    piece = np.searchsorted(starts[1:], values, side="right")
    distance = values - starts[piece]
    constant, linear, square, cube = (each.T.take(piece, axis=1) for each in polynomials)
    return np.asarray(constant + distance * (linear + distance * (square + distance * cube)))
