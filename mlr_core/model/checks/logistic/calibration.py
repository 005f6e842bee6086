"""Calibration: does the event happen as often as the model says, among rows with like probabilities?

The verdict comes from a score test of a curve in the predicted log-odds, which is what a missing interaction or a
wrong link leaves behind. Hosmer and Lemeshow's test on tenths of the rows is reported beside it.
"""

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.model.checks.logistic.score_tests import LOG_ODDS, CurveTests
from mlr_core.model.checks.result import Check, Test, passed
from mlr_core.model.fitting.logistic_rows import LogisticRows

BANDS = 10
_TIE_DIGITS = 10


def bands_of(values: Floats, count: int) -> np.ndarray:
    """Number the rows' bands from 0, in order of a value. The bands are about equally full, and ties stay together."""
    edges = np.unique(np.quantile(values, np.arange(1, count) / count, method="lower"))
    _, bands = np.unique(np.searchsorted(edges, values), return_inverse=True)
    return bands


def reliability(actual: Floats, predicted: Floats, weights: Floats | None = None, bands: int = BANDS) -> pd.DataFrame:
    """For each band of the predicted probability: its rows, mean `predicted`, `observed` share, and `low` and `high`.

    The ends are Wilson's 95% interval for the share.
    """
    weights = np.ones(len(actual)) if weights is None else weights
    band = bands_of(np.round(predicted, _TIE_DIGITS), bands)
    totals = np.bincount(band, weights)
    table = pd.DataFrame({"rows": np.bincount(band)})
    table["predicted"] = np.bincount(band, weights * predicted) / totals
    table["observed"] = share = np.bincount(band, weights * actual) / totals
    # Unequal weights make a band as uncertain as fewer rows would be (Kish's effective number).
    low, high = wilson_interval(share, totals**2 / np.bincount(band, weights**2))
    return table.assign(low=low, high=high)


def wilson_interval(shares: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The ends of Wilson's 95% interval for shares that were seen in so many rows."""
    pull = special.ndtri(0.975) ** 2 / rows
    margin = np.sqrt(pull * (shares * (1 - shares)).clip(min=0) + pull**2 / 4)
    return (shares + pull / 2 - margin) / (1 + pull), (shares + pull / 2 + margin) / (1 + pull)


def check(rows: LogisticRows, curves: CurveTests) -> Check:
    """Judge whether the share of events follows the predicted probability."""
    curve = curves.along(np.round(rows.fitted[curves.positions], _TIE_DIGITS))
    if not curve.df:
        return Check("calibration", "ok", "Each group's probability is its own share of events, so the two agree.")
    overlapping = ~rows.separated
    table = reliability(rows.actual[overlapping], rows.predicted[overlapping], rows.case_weights[overlapping])
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(
            table.rows * (table.observed - table.predicted) ** 2 / (table.predicted * (1 - table.predicted))
        )
    tests = [Test("calibration_curve", "Curve in the predicted log-odds", f"χ²({curve.df})", curve.statistic, curve.p)]
    if len(table) > 2 and rows.design.weights is None:
        df = len(table) - 2
        statistic = float(gaps.sum())
        tests.append(
            Test("hosmer_lemeshow", "Hosmer–Lemeshow", f"χ²({df})", statistic, float(special.chdtrc(df, statistic)))
        )
    verdict = LOG_ODDS.grade(curve.size, 2 * curve.p)
    if verdict == "ok":
        finding = "The event happens about as often as predicted, from the lowest probabilities to the highest"
        test = min(tests, key=lambda each: each.p)
        name = "the score test" if test is tests[0] else test.name
        return Check("calibration", "ok", passed(finding, rows.n, test.p, name), tuple(tests))
    worst = table.iloc[int(np.argmax(gaps))]
    harm = "cannot" if verdict == "fail" else "may not"
    message = (
        f"Where the model says about {text.percent(worst.predicted, 1)}, the event happens in "
        f"{text.percent(worst.observed, 1)} of the rows, so its probabilities {harm} be taken at face value; "
        "a curve or an interaction is probably missing."
    )
    return Check("calibration", verdict, message, tuple(tests))
