"""The numbers behind the diagnostic charts: a predictor's values, smoothers and bands.

The smoother is a local linear regression with tricube weights, as in lowess. It runs on the means of bins of x, so its
cost is linear in the number of rows.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from mlr_core.base.errors import unknown_name
from mlr_core.base.values import Floats, Positions
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks.equal_variance import bands_of
from mlr_core.model.fitting import FittedRows

_QUANTILE_BINS = 120
_EQUAL_WIDTH_BINS = 20


class VariableValues(NamedTuple):
    """A variable of the model in the rows in use, as a diagnostic chart has it along its axis."""

    variable: Variable
    values: Floats
    """For a category, each row's position in `levels`."""
    levels: tuple[str, ...]


def predictors_of(rows: FittedRows) -> dict[str, Variable]:
    """The variables that the model's columns are made of, by name."""
    return {part.straight.name: part.straight for column in rows.column_space.columns for part, _ in column.parts}


def predictor(rows: FittedRows, name: str) -> VariableValues:
    """The values of one of the model's variables in the rows in use. An unknown name is refused."""
    known = predictors_of(rows)
    design = rows.design
    if name not in known:
        raise unknown_name("predictor", name, known, "the model")
    variable = known[name]
    coding = next(coding for coding in design.codings if coding.variable.straight == variable)
    return VariableValues(variable, coded_values(design, coding, rows.block, rows.at), coding.levels)


def component(rows: FittedRows, variable: Variable) -> Floats:
    """What the variable, its powers and its spline add to each fitted value, about the mean. Not its interactions."""
    columns = rows.column_space.columns
    places = []
    for place, column in enumerate(columns):
        if [part.straight for part, _ in column.parts] == [variable]:
            places.append(place)
    return rows.contribution(places)


def _bins(x: Floats) -> Positions:
    """Each row's band of x: equally full ones, cut again where they are wide."""
    span = np.ptp(x) or 1
    by_width = np.asarray((x - x.min()) * (_EQUAL_WIDTH_BINS / span), dtype=np.intp)
    return bands_of(x, _QUANTILE_BINS) + by_width


def binned(x: Floats, y: Floats, bins: Positions | None = None) -> tuple[Floats, Floats, Floats]:
    """The mean x, mean y and number of rows in each band of x."""
    bins = _bins(x) if bins is None else bins
    counts = np.bincount(bins).astype(float)
    filled = counts > 0
    mean_x, mean_y = (np.bincount(bins, values)[filled] / counts[filled] for values in (x, y))
    return mean_x, mean_y, counts[filled]


def smooth(x: Floats, y: Floats, bins: Positions | None = None) -> tuple[Floats, Floats]:
    """The x and y of a smooth line through the points. With few distinct x it joins their plain means."""
    grid, means, counts = binned(x, y, bins)
    # Among many rows, a value that only a few have would make the line's end wave.
    well_filled = counts >= (5 if len(x) >= 1000 else 1)
    grid = grid[well_filled]
    means = means[well_filled]
    counts = counts[well_filled]
    if len(grid) < 7:
        return grid, means
    offsets = (grid - grid[:, None]) / np.ptp(grid)
    nearest = math.ceil(_smoothing_span(len(x)) * len(grid))
    offsets /= 1.01 * np.sort(np.abs(offsets), axis=1)[:, [max(nearest, 4) - 1]]
    weights = counts * (1 - np.abs(offsets).clip(max=1) ** 3) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    centres = (weights * offsets).sum(axis=1)
    offsets -= centres[:, None]
    slopes = (weights * offsets) @ means / np.maximum((weights * offsets**2).sum(axis=1), 1e-9)
    return grid, weights @ means - slopes * centres


def _smoothing_span(rows: int) -> float:
    """The share of the bins that each local fit uses. More rows can bear a closer fit."""
    if rows < 100:
        return 0.8
    return 0.6 if rows < 1000 else 0.3


def envelope(x: Floats, y: Floats, by_level: bool = False) -> tuple[Floats, Floats, Floats]:
    """The x, low and high of a band that runs two local standard deviations either side of the local mean."""
    bins = _bins(x)
    local = binned if by_level else smooth
    grid, centre, *_ = local(x, y, bins)
    # The deviation is estimated from the mean distance, which one stray row inflates less than it does the variance.
    distances = np.abs(y - np.interp(x, grid, centre))
    mean_distance = local(x, distances, bins)[1].clip(min=0)
    half_width = 2 * math.sqrt(math.pi / 2) * mean_distance
    return grid, centre - half_width, centre + half_width


def normal_band(n: int) -> tuple[Floats, Floats, Floats]:
    """Normal scores, and the range that holds each of n sorted normal values 95% of the time."""
    furthest = special.ndtri((n - 0.375) / (n + 0.25))
    scores = np.linspace(-furthest, furthest, 80)
    ranks = special.ndtr(scores) * (n + 0.25) + 0.375
    low, high = (special.ndtri(special.betaincinv(ranks, n + 1 - ranks, tail)) for tail in (0.025, 0.975))
    return scores, low.astype(float), high.astype(float)
