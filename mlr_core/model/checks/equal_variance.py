"""Equal variance: is the spread of the residuals the same along the fitted values and along each predictor?"""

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
_CUT_SAMPLE = 20_000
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


def check(rows: FittedRows, covariance: Covariance) -> Check:
    """Takes one light pass over the rows."""
    space, residuals = rows.column_space, rows.weighted_residuals
    residuals = residuals / math.sqrt(rows.rss / rows.n)
    pagan, suspect = _scan(rows, residuals)
    found: list[tuple[Verdict, Spread, str, int | None]] = []
    for name, place, values, tries in _axes(rows, suspect):
        if not math.isnan((spread := spread_along(values, residuals)).p):
            # Several looks at the data need more proof than one, though they overlap too much for a full Bonferroni.
            p = float(np.fmin(spread.p * (1 + tries), 2 * pagan.p))
            found.append((RATIOS.grade(spread.ratio, p), spread, name, place))
    if not found:
        message = "The fitted values vary too little to compare the spread of the residuals along them."
        return Check("equal_variance", "unknown", message, (pagan,))
    verdict, spread, name, place = max(found, key=lambda each: (SEVERITY[each[0]], each[1].strength))
    if verdict == "ok":
        what = "residuals" if rows.root_weights is None else "weighted residuals"
        message = passed(f"The {what} are about equally spread throughout", rows.n, pagan.p, pagan.name)
        return Check("equal_variance", "ok", message, (pagan,))
    dummy = place is not None and space.columns[place].is_dummy
    message = f"{_finding(spread, name, dummy)}{_harm(verdict, covariance)}."
    terms = tuple(space.owners[at] for its, _, _, at in found if at is not None and its != "ok")
    return Check("equal_variance", verdict, message, (pagan,), terms, covariance.trusted)


def _axes(rows: FittedRows, suspect: int | None) -> list[tuple[str, int | None, Floats, int]]:
    """Each axis's name, place among the columns and values, and the number of axes it was picked from."""
    space = rows.column_space
    # Rows of one group differ in their last digits, which must not split them.
    fitted = np.round(rows.shifted_fitted() / np.ptp(rows.actual), 9)
    axes: list[tuple[str, int | None, Floats, int]] = [("the fitted value", None, fitted, 1)]
    if suspect is not None:
        name, values = _along(rows, space.columns[suspect])
        axes.insert(0, (text.quoted(name), suspect, values, len(space.columns) - space.intercept))
    if rows.root_weights is not None:
        axes.append(("the weight", None, rows.root_weights, 1))
    return axes


def _along(rows: FittedRows, column: DesignColumn) -> tuple[str, Floats]:
    """One column of a curve means nothing to a reader, so the number behind it stands in."""
    design = rows.design
    for part, _ in column.parts:
        if part.spline:
            return part.straight.name, coded_values(design, design.coding_of[part.base], rows.block, rows.at)
    return column.name, Encoder(design, rows.block, [column]).matrix(rows.at)[:, 0]


def _scan(rows: FittedRows, residuals: Floats) -> tuple[Test, int | None]:
    """Koenker's Breusch–Pagan test, and the column that the residuals' size follows most, straight or as a bow tie."""
    space, n = rows.column_space, rows.n
    k = len(space.columns)
    weighted = rows.root_weights is not None
    squares = residuals**2
    sizes = np.sqrt(np.abs(residuals))
    vectors = np.array([squares - squares.mean(), sizes - sizes.mean(), np.ones(n)])
    straight = np.zeros((3, k))
    folded = np.zeros((3, k))
    lengths = np.zeros(k)
    gram = np.zeros((k, k))
    dense, coded = rows.encoder.layout.dense, rows.encoder.layout.dummies
    for place, piece in rows.pieces():
        straight += piece.cross(vectors[:, place].T).T
        lengths[dense] += np.einsum("ij,ij->j", piece.dense, piece.dense)
        if weighted:
            gram += piece.gram()
        folded[:, dense] += vectors[:, place] @ np.abs(piece.dense, out=piece.dense)
    folded[:, coded], lengths[coded] = straight[:, coded], straight[2, coded]
    gram = space.whitener.T @ gram @ space.whitener if weighted else np.eye(k)
    scores = np.zeros(k)
    for sums in (straight, folded):
        variation = lengths - sums[2] ** 2 / n
        scores = np.maximum(scores, sums[1] ** 2 / np.where(variation > 1e-9 * lengths, variation, np.inf))
    dummies = np.array([column.is_dummy for column in space.columns], dtype=bool)
    scores[dummies & (np.minimum(lengths, n - lengths) < _FEWEST_IN_LEVEL)] = 0
    pagan = _breusch_pagan(rows, vectors[0], straight @ space.whitener, gram)
    return pagan, int(np.argmax(scores)) if scores.any() else None


def _breusch_pagan(rows: FittedRows, excess: Floats, products: Floats, gram: Floats) -> Test:
    """`products` are those of the excess (first) and the ones (last) with columns whose Gram matrix is `gram`."""
    n = len(excess)
    df = len(gram)
    if rows.column_space.intercept or not rows.column_space.centred:  # through the origin, R counts one column less too
        df -= 1
    if df == 0 and not rows.column_space.centred:
        # R has no test for one column through the origin; this is the usual one, with the ones added.
        gram, df = gram - products[2] ** 2 / n, int(gram[0, 0] - products[2, 0] ** 2 / n > 1e-9 * gram[0, 0])
    total = float(excess @ excess)
    statistic = math.nan
    if df > 0 and total > 1e-18 * n:
        orthonormal = rows.root_weights is None and len(gram) > 1
        slopes = products[0] if orthonormal else np.linalg.lstsq(gram, products[0])[0]
        statistic = n * float(products[0] @ slopes) / total
    return Test("breusch_pagan", "Breusch–Pagan", f"χ²({max(df, 0)})", statistic, float(special.chdtrc(df, statistic)))


def bands_of(values: Floats, count: int) -> Positions:
    """Each row's band, from low to high: about `count` of equal size, with equal values kept together."""
    sample = values if len(values) <= _CUT_SAMPLE else np.random.default_rng(0).choice(values, _CUT_SAMPLE)
    distinct = np.unique(np.append(sample, (values.min(), values.max())))
    cuts = distinct[:-1]
    if len(distinct) > count:
        cuts = np.unique(np.minimum(np.quantile(sample, np.arange(1, count) / count, method="lower"), cuts[-1]))
    if count > _FEW_CUTS:
        return np.searchsorted(cuts, values)
    return np.asarray((values > cuts[:, None]).sum(axis=0, dtype=np.int8), dtype=np.intp)


def spread_along(values: Floats, residuals: Floats) -> Spread:
    """Brown and Forsythe's test, on the roots of the distances from each band's median, which are near normal."""
    bands = bands_of(values, 2 if len(values) < 24 else 3 if len(values) < 100 else 5)
    filled = np.flatnonzero(np.bincount(bands) >= _FEWEST_IN_BAND)
    members = [np.sort(residuals.compress(bands == band)) for band in filled]
    if len(members) < 2:
        return Spread()
    distances = [np.abs(each - (each[len(each) // 2] + each[~(len(each) // 2)]) / 2) for each in members]
    roots = [np.sqrt(each) for each in distances]
    counts = np.array([len(each) for each in members])
    means = np.array([each.mean() for each in roots])
    df_left = int(counts.sum()) - len(members)
    within = max(counts @ [each.var() for each in roots] / df_left, 1e-12)
    means -= np.average(means, weights=counts)
    steps = np.arange(len(members)) - np.average(np.arange(len(members)), weights=counts)
    # Any difference between the bands, or a steady rise or fall, which a small sample shows more surely.
    f = counts @ means**2 / within
    trend = (counts @ (means * steps)) ** 2 / (counts @ steps**2) / within
    p = min(special.fdtrc(len(members) - 1, df_left, f / (len(members) - 1)), special.fdtrc(1, df_left, trend))
    spreads = np.maximum([each.mean() for each in distances], 1e-9)
    widest = {0: "low", len(members) - 1: "high"}.get(int(np.argmax(spreads)), "middling")
    return Spread(spreads.max() / spreads.min(), f, float(p), widest)


def _finding(spread: Spread, name: str, dummy: bool) -> str:
    times = "over 100" if spread.ratio > 100 else text.number(spread.ratio, 2)
    if dummy:
        widest = f"in rows {'with' if spread.widest == 'high' else 'without'} {name}"
    else:
        widest = f"where {name} is {spread.widest}"
    return f"The spread of the residuals varies {times}-fold and is widest {widest}"


def _harm(verdict: Verdict, covariance: Covariance) -> str:
    if covariance.trusted:
        return f"; the {covariance.label} allow for that in p-values"
    if covariance.robust:
        return f"; the {covariance.label} rest on too few clusters to allow for that"
    if verdict == "fail":
        return ", so the coefficients stand but their p-values and intervals cannot be trusted"
    return ", so the coefficients' p-values and intervals may be somewhat off"
