"""Equal variance: is the spread of the residuals the same along the fitted values and along each predictor?

The reported test is Koenker's form of Breusch and Pagan's: n R² of the squared residuals on the model's columns. The
verdict also weighs how much the spread differs. For that, the rows are cut into bands along a few axes (the fitted
value, the most suspect column and any weight), and the bands are compared by Brown and Forsythe's test.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing import DesignColumn, Encoder
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks.result import SEVERITY, Check, Sizes, Test, Verdict, passed
from mlr_core.model.fitting import FittedRows
from mlr_core.model.fitting.covariance import Covariance

RATIOS = Sizes(slight=1.25, plain=1.6, glaring=2.5)
"""The spread in the widest band of rows over that in the narrowest."""
_FEWEST_IN_BAND = 4
_FEWEST_IN_LEVEL = 8
_QUANTILE_SAMPLE_ROWS = 20_000
_FEW_CUTS = 10
"""Up to here, comparing every value with every cut is quicker than searching."""


class Spread(NamedTuple):
    """How the spread of the residuals differs between bands of one axis."""

    ratio: float = 1.0
    strength: float = 0.0
    """The sum of squares between the bands over the variance within them."""
    p: float = math.nan
    widest: str = ""
    """Where the widest band lies: low, middling or high."""


class _Axis(NamedTuple):
    """Values of the rows along which the spread of the residuals is compared."""

    name: str
    place: int | None
    """Its place among the model's columns, if it is one of them."""
    values: Floats
    tries: int
    """The number of axes that it was picked from."""


class _GradedAxis(NamedTuple):
    verdict: Verdict
    spread: Spread
    axis: _Axis


def check(rows: FittedRows, covariance: Covariance) -> Check:
    """Judge the axis along which the spread differs most. This takes one light pass over the rows."""
    space = rows.column_space
    residuals = rows.weighted_residuals / math.sqrt(rows.rss / rows.n)
    pagan, suspect = _scan(rows, residuals)
    graded = []
    for axis in _axes(rows, suspect):
        spread = spread_along(axis.values, residuals)
        if math.isnan(spread.p):
            continue
        # Several looks at the data need more proof than one, though they overlap too much for a full Bonferroni.
        p = float(np.fmin(spread.p * (1 + axis.tries), 2 * pagan.p))
        graded.append(_GradedAxis(RATIOS.grade(spread.ratio, p), spread, axis))
    if not graded:
        message = "The fitted values vary too little to compare the spread of the residuals along them."
        return Check("equal_variance", "unknown", message, (pagan,))
    verdict, spread, axis = max(graded, key=lambda entry: (SEVERITY[entry.verdict], entry.spread.strength))
    if verdict == "ok":
        what = "residuals" if rows.root_weights is None else "weighted residuals"
        message = passed(f"The {what} are about equally spread throughout", rows.n, pagan.p, pagan.name)
        return Check("equal_variance", "ok", message, (pagan,))
    is_dummy = axis.place is not None and space.columns[axis.place].is_dummy
    message = f"{_finding(spread, axis.name, is_dummy)}{_harm(verdict, covariance)}."
    flagged_places = [entry.axis.place for entry in graded if entry.verdict != "ok"]
    terms = tuple(space.owners[place] for place in flagged_places if place is not None)
    return Check("equal_variance", verdict, message, (pagan,), terms, covariance.trusted)


def _axes(rows: FittedRows, suspect: int | None) -> list[_Axis]:
    """The axes to look along: the column at the place `suspect`, the fitted value, and any weight."""
    space = rows.column_space
    axes = []
    if suspect is not None:
        name, values = _axis_of_column(rows, space.columns[suspect])
        slopes = len(space.columns) - 1 if space.intercept else len(space.columns)
        axes.append(_Axis(text.quoted(name), suspect, values, tries=slopes))
    # Rows of one group differ in their last digits, which must not split them.
    fitted = np.round(rows.shifted_fitted() / np.ptp(rows.actual), 9)
    axes.append(_Axis("the fitted value", None, fitted, tries=1))
    if rows.root_weights is not None:
        axes.append(_Axis("the weight", None, rows.root_weights, tries=1))
    return axes


def _axis_of_column(rows: FittedRows, column: DesignColumn) -> tuple[str, Floats]:
    """A column's name and values. One column of a spline means nothing to a reader, so its input stands in."""
    design = rows.design
    for part, _ in column.parts:
        if part.spline:
            return part.straight.name, coded_values(design, design.coding_of[part.base], rows.block, rows.at)
    return column.name, Encoder(design, rows.block, [column]).matrix(rows.at)[:, 0]


def _scan(rows: FittedRows, residuals: Floats) -> tuple[Test, int | None]:
    """The Breusch–Pagan test, and the place of the column that the residuals' size follows most closely."""
    space = rows.column_space
    n = rows.n
    k = len(space.columns)
    weighted = rows.root_weights is not None
    squares = residuals**2
    sizes = np.sqrt(np.abs(residuals))
    vectors = np.array([squares - squares.mean(), sizes - sizes.mean(), np.ones(n)])
    # The products of those three vectors with each column, and with its absolute value, which finds a bow tie.
    signed_products = np.zeros((3, k))
    absolute_products = np.zeros((3, k))
    column_squares = np.zeros(k)
    gram = np.zeros((k, k))
    dense = rows.encoder.layout.dense
    dummy_places = rows.encoder.layout.dummies
    for place, piece in rows.pieces():
        signed_products += piece.cross(vectors[:, place].T).T
        column_squares[dense] += np.einsum("ij,ij->j", piece.dense, piece.dense)
        if weighted:
            gram += piece.gram()
        absolute_products[:, dense] += vectors[:, place] @ np.abs(piece.dense, out=piece.dense)
    # A dummy is its own absolute value, and its own square.
    absolute_products[:, dummy_places] = signed_products[:, dummy_places]
    column_squares[dummy_places] = signed_products[2, dummy_places]
    gram = space.whitener.T @ gram @ space.whitener if weighted else np.eye(k)
    scores = np.zeros(k)
    for sums in (signed_products, absolute_products):
        variation = column_squares - sums[2] ** 2 / n
        scores = np.maximum(scores, sums[1] ** 2 / np.where(variation > 1e-9 * column_squares, variation, np.inf))
    dummies = np.array([column.is_dummy for column in space.columns], dtype=bool)
    scores[dummies & (np.minimum(column_squares, n - column_squares) < _FEWEST_IN_LEVEL)] = 0
    pagan = _breusch_pagan(rows, vectors[0], signed_products @ space.whitener, gram)
    suspect = int(np.argmax(scores)) if scores.any() else None
    return pagan, suspect


def _breusch_pagan(rows: FittedRows, excess: Floats, products: Floats, gram: Floats) -> Test:
    """Koenker's test: n R² of `excess`, the squared residuals less their mean, on the model's columns.

    `gram` holds those columns' cross-products. The first row of `products` holds their products with `excess`, and the
    last those with the ones.
    """
    n = len(excess)
    df = len(gram)
    if rows.column_space.intercept or not rows.column_space.centred:  # through the origin, R counts one column less too
        df -= 1
    if df == 0 and not rows.column_space.centred:
        # R has no test for one column through the origin; this is the usual one, with the ones added.
        column_varies = gram[0, 0] - products[2, 0] ** 2 / n > 1e-9 * gram[0, 0]
        df = 1 if column_varies else 0
        gram = gram - products[2] ** 2 / n
    total = float(excess @ excess)
    statistic = math.nan
    if df > 0 and total > 1e-18 * n:
        orthonormal = rows.root_weights is None and len(gram) > 1
        slopes = products[0] if orthonormal else np.linalg.lstsq(gram, products[0])[0]
        statistic = n * float(products[0] @ slopes) / total
    return Test("breusch_pagan", "Breusch–Pagan", f"χ²({max(df, 0)})", statistic, float(special.chdtrc(df, statistic)))


def bands_of(values: Floats, count: int) -> Positions:
    """Each row's band, from low to high: about `count` of equal size, with equal values kept together."""
    sample = values
    if len(values) > _QUANTILE_SAMPLE_ROWS:
        sample = np.random.default_rng(0).choice(values, _QUANTILE_SAMPLE_ROWS)
    distinct = np.unique(np.append(sample, (values.min(), values.max())))
    cuts = distinct[:-1]
    if len(distinct) > count:
        quantiles = np.quantile(sample, np.arange(1, count) / count, method="lower")
        cuts = np.unique(np.minimum(quantiles, cuts[-1]))
    if count > _FEW_CUTS:
        return np.searchsorted(cuts, values)
    return np.asarray((values > cuts[:, None]).sum(axis=0, dtype=np.int8), dtype=np.intp)


def _band_count(rows: int) -> int:
    if rows < 24:
        return 2
    return 3 if rows < 100 else 5


def _median_of_sorted(values: Floats) -> float:
    return float(values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2


def spread_along(values: Floats, residuals: Floats) -> Spread:
    """Brown and Forsythe's test, on the roots of the distances from each band's median, which are near normal."""
    bands = bands_of(values, _band_count(len(values)))
    filled = np.flatnonzero(np.bincount(bands) >= _FEWEST_IN_BAND)
    members = [np.sort(residuals.compress(bands == band)) for band in filled]
    if len(members) < 2:
        return Spread()
    distances = [np.abs(band - _median_of_sorted(band)) for band in members]
    roots = [np.sqrt(band) for band in distances]
    counts = np.array([len(band) for band in members])
    means = np.array([band.mean() for band in roots])
    df_within = int(counts.sum()) - len(members)
    within = max(counts @ [band.var() for band in roots] / df_within, 1e-12)
    means -= np.average(means, weights=counts)
    steps = np.arange(len(members)) - np.average(np.arange(len(members)), weights=counts)
    # Any difference between the bands, or a steady rise or fall, which a small sample shows more surely.
    between = counts @ means**2 / within
    trend = (counts @ (means * steps)) ** 2 / (counts @ steps**2) / within
    df_bands = len(members) - 1
    p = min(special.fdtrc(df_bands, df_within, between / df_bands), special.fdtrc(1, df_within, trend))
    spreads = np.maximum([band.mean() for band in distances], 1e-9)
    widest = {0: "low", len(members) - 1: "high"}.get(int(np.argmax(spreads)), "middling")
    return Spread(spreads.max() / spreads.min(), between, float(p), widest)


def _finding(spread: Spread, name: str, dummy: bool) -> str:
    times = "over 100" if spread.ratio > 100 else text.number(spread.ratio, 2)
    if dummy:
        widest = f"in rows {'with' if spread.widest == 'high' else 'without'} {name}"
    else:
        widest = f"where {name} is {spread.widest}"
    return f"The spread of the residuals varies {times}-fold and is widest {widest}"


def _harm(verdict: Verdict, covariance: Covariance) -> str:
    """The end of the message: what unequal variance does to the conclusions under these standard errors."""
    if covariance.trusted:
        return f"; the {covariance.label} allow for that in p-values"
    if covariance.robust:
        return f"; the {covariance.label} rest on too few clusters to allow for that"
    if verdict == "fail":
        return ", so the coefficients stand but their p-values and intervals cannot be trusted"
    return ", so the coefficients' p-values and intervals may be somewhat off"
