"""Linearity: would a curve in the fitted values, or in one predictor, explain what the model leaves over?"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks.result import SEVERITY, Check, Sizes, Test, Verdict, passed
from mlr_core.model.fitting import FittedRows
from mlr_core.model.fitting.auxiliary import Bend, Projections, unexplained_parts

SHARES = Sizes(slight=0.01, plain=0.05, glaring=0.25)
"""Of the residual sum of squares, which the curve would explain."""
_NOTHING_NEW = 1e-7


class Curve(NamedTuple):
    """The test of adding some columns to the model."""

    df: int = 0
    f: float = math.nan
    p: float = math.nan
    share: float = 0.0
    cautious_p: float = math.nan
    """The larger of p and its HC3 counterpart, so that neither a cone nor one stray row passes for a curve."""


def fitted_powers(rows: FittedRows) -> Floats:
    """RESET's columns, weighted: the fitted values squared and cubed."""
    fitted = rows.shifted_fitted()
    fitted /= np.abs(fitted).max() or 1
    square = fitted * fitted if rows.root_weights is None else fitted * fitted * rows.root_weights
    return np.array([square, square * fitted]).T


def check(rows: FittedRows, shared: Projections, powers: Floats, projected: Floats) -> Check:
    """`powers` are the `fitted_powers`, and `projected` is Qᵀ times them."""
    if not rows.column_space.has_terms:
        return Check("linearity", "unknown", "The model has no terms, so there is no line whose shape could be wrong.")
    bend, tried = _strongest_bend(shared)
    overall, single = _curves(rows, shared, powers, projected, bend)
    tests = [Test("reset", "RESET", "F", overall.f, overall.p)]
    verdicts = [SHARES.grade(overall.share, 2 * overall.cautious_p)]
    if bend is not None:
        name = f"Bend in {text.quoted(bend.term)}" + (f", the strongest of {tried} (Bonferroni)" if tried > 1 else "")
        tests.append(Test("bend", name, "F", single.f, min(single.p * tried, 1.0)))
        verdicts.append(SHARES.grade(single.share, 2 * tried * single.cautious_p))
    tests += filter(None, [lack_of_fit(rows)])
    verdict = max(verdicts, key=SEVERITY.__getitem__)
    if not overall.df and not single.df:
        return _without_room_to_bend(rows, tuple(tests))
    if verdict == "ok":
        message = passed("The residuals show no curve to speak of", rows.n, overall.p, "RESET")
        return Check("linearity", "ok", message, tuple(tests))
    terms = (bend.term,) if bend is not None and verdicts[1] != "ok" else ()
    if terms and verdicts[1] == verdict and single.share >= overall.share / 2:
        message = _curved(f"The effect of {text.quoted(terms[0])} bends", single.share, verdict)
    else:
        message = _curved("The residuals curve along the fitted values", overall.share, verdict)
    return Check("linearity", verdict, message, tuple(tests), terms)


def _strongest_bend(shared: Projections) -> tuple[Bend | None, int]:
    """The power that would explain most, and how many there were to choose from."""
    new = shared.power_squares - np.square(shared.powers).sum(axis=0)
    usable = np.flatnonzero(new > _NOTHING_NEW * shared.power_squares)
    if not len(usable):
        return None, 0
    return shared.bends[usable[np.argmax(shared.power_residuals[usable] ** 2 / new[usable])]], len(usable)


def _curves(
    rows: FittedRows, shared: Projections, powers: Floats, projected: Floats, bend: Bend | None
) -> tuple[Curve, Curve]:
    """One pass takes out of RESET's columns, and the bend's, what the model's own columns already hold."""
    bends = [] if bend is None else [bend]
    places = [shared.bends.index(each) for each in bends]
    new = unexplained_parts(rows, shared, powers, projected, bends)
    overall = _curve(rows, new[:, :2], np.einsum("ij,ij->j", powers, powers), shared.leverage)
    return overall, _curve(rows, new[:, 2:], shared.power_squares[places], shared.leverage)


def _curve(rows: FittedRows, columns: Floats, full_squares: Floats, leverage: Floats) -> Curve:
    """`columns` are orthogonal to the model's, and had the sums of squares `full_squares` before that."""
    directions: list[Floats] = []
    for column, full in zip(columns.T, full_squares, strict=True):
        rest = column - sum((each @ column) * each for each in directions)
        if (length := math.sqrt(rest @ rest)) > _NOTHING_NEW * math.sqrt(full):
            directions.append(rest / length)
    df = len(directions)
    df_left = rows.df_residual - len(directions)
    if not df or df_left < 1:
        return Curve()
    basis = np.array(directions)
    gains = basis @ rows.weighted_residuals
    left = rows.weighted_residuals - gains @ basis
    explained = float(gains @ gains)
    # A curve may fit exactly, and then only rounding is left to compare it with.
    rounding = 1e-24 * explained
    f = explained / df / (max(float(left @ left), rounding) / df_left)
    basis *= left / np.maximum(1 - leverage - np.einsum("ij,ij->j", basis, basis), 1e-6)
    robust_f = gains @ np.linalg.lstsq(basis @ basis.T + rounding * np.eye(df), gains)[0] / df
    p, cautious_p = special.fdtrc(df, df_left, [f, min(f, robust_f)]).tolist()
    return Curve(df, f, p, min(explained / rows.rss, 1.0), cautious_p)


def _without_room_to_bend(rows: FittedRows, tests: tuple[Test, ...]) -> Check:
    if all(column.is_dummy for column in rows.column_space.columns):
        return Check("linearity", "ok", "Every group has a mean of its own, so there is no line to bend.", tests)
    return Check("linearity", "unknown", "The predictors take too few distinct values for a curve to show.", tests)


def _curved(finding: str, share: float, verdict: Verdict) -> str:
    harm = "are" if verdict == "fail" else "may be"
    return (
        f"{finding} (a curve would explain {text.percent(share)} of what the model leaves over), "
        f"so slopes and predictions {harm} too high in some ranges and too low in others."
    )


def lack_of_fit(rows: FittedRows) -> Test | None:
    """Do rows with the same settings agree better with each other than with the model?

    None without replicates, or where the model already has a coefficient for every setting.
    """
    settings = _settings(rows)
    distinct = int(settings.max()) + 1
    df = distinct - len(rows.column_space.columns)
    df_pure = rows.n - distinct
    if df < 1 or df_pure < 1:
        return None
    weights = np.ones(rows.n) if rows.root_weights is None else rows.root_weights**2
    means = np.bincount(settings, weights * rows.residuals) / np.bincount(settings, weights)
    pure = float(weights @ (rows.residuals - means[settings]) ** 2)
    if pure <= 1e-20 * rows.rss:  # the replicates are copies
        return None
    f = max(rows.rss - pure, 0) / df / (pure / df_pure)
    return Test("lack_of_fit", "Lack of fit", f"F({df}, {df_pure})", f, float(special.fdtrc(df, df_pure, f)))


def _settings(rows: FittedRows) -> Positions:
    """Each row's number among the distinct values of the model's variables, told apart by a 64-bit hash."""
    design = rows.design
    key = np.zeros(rows.n, dtype=np.uint64)
    variables = dict.fromkeys(part.base for column in rows.column_space.columns for part, _ in column.parts)
    for coding in sorted((design.coding_of[each] for each in variables), key=lambda each: bool(each.levels)):
        bits = (coded_values(design, coding, rows.block, rows.at) + 0.0).view(np.uint64)  # −0 is 0
        key = pd.util.hash_array(key + bits)
        if np.diff(np.sort(key)).all():  # measured values settle it within a column or two
            return np.arange(len(key))
    return pd.factorize(key)[0]
