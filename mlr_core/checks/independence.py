"""Independence: does each residual resemble the one before it?"""

import math

import numpy as np
from scipy import special

from mlr_core import text
from mlr_core.checks.result import Check, Sizes, Test, Verdict, passed
from mlr_core.fitting import FitResult, FittedRows
from mlr_core.preparing.split import repeats_in, time_order
from mlr_core.preparing.values import EVERY_ROW, At, Floats, labels_of

CORRELATIONS = Sizes(slight=0.1, plain=0.25, glaring=0.5)
"""Between neighbouring residuals, of either sign."""
_STEPS_OUT_OF_ORDER = 0.02
_MOSTLY_WITHIN_CLUSTERS = 0.5


def order_in(rows: FittedRows, column: str | None) -> At:
    """The rows in use from first to last: by the order column, else as in the file."""
    return EVERY_ROW if column is None else time_order(rows.column(column))


def lagged(rows: FittedRows, order: At) -> Floats:
    """For each row in file order, the residual that comes before it; 0 for the first."""
    previous = np.empty_like(rows.weighted_residuals)
    previous[order] = np.append(0.0, rows.weighted_residuals[order][:-1])
    return previous


def autocorrelations(residuals: Floats, lags: int) -> Floats:
    """At lags 1 to `lags`."""
    centred = residuals - residuals.mean()
    total = centred @ centred or 1
    return np.array([centred[lag:] @ centred[:-lag] / total for lag in range(1, lags + 1)])


def check(model: FitResult, rows: FittedRows, order: At, previous: Floats, projected: Floats) -> Check:
    """`previous` is the `lagged` residuals, and `projected` is Qᵀ times them."""
    residuals, column = rows.weighted_residuals, model.choices.preparing.order
    total, new = float(residuals @ residuals), float(previous @ previous - projected @ projected)
    statistic = model.n * (float(previous @ residuals) / total) ** 2 * total / new if new > 1e-9 * total else math.nan
    godfrey = Test("breusch_godfrey", "Breusch–Godfrey", "χ²(1)", statistic, float(special.chdtrc(1, statistic)))
    watson = Test("durbin_watson", "Durbin–Watson", "d", float(np.square(np.diff(residuals[order])).sum()) / total)
    tests = (watson, godfrey)
    if column in (None, model.target.column) and _is_sorted(rows.actual[order]):
        message = (
            f"The rows are sorted by {text.quoted(model.target.column)}, so their order says nothing about "
            "independence; if they were collected over time, choose the column that gives their order."
        )
        return Check("independence", "unknown", message, tests)
    if column is not None and (repeats := repeats_in(rows.column(column))):
        message = (
            f"{text.quoted(column)} repeats ({repeats}), so the rows are not one series and have no neighbours in "
            "time; if they are several units seen again and again, cluster the errors by unit."
        )
        return Check("independence", "unknown", message)
    r = float(autocorrelations(residuals[order], 1)[0])
    # Fitting makes independent residuals alternate a little, so that sign needs more proof.
    verdict = CORRELATIONS.grade(abs(r), godfrey.p * (1 if r > 0 else 5))
    along = "In file order" if column is None else f"In order of {text.quoted(column)}"
    if verdict == "ok":
        finding = f"{along}, neighbouring residuals show no clear link (r = {text.fixed(r, 2)})"
        return Check("independence", "ok", passed(finding, model.n, godfrey.p, godfrey.name), tests)
    harm, allowed_for = _harm(model, rows, order, r, verdict)
    finding = f"{along}, neighbouring residuals {'are alike' if r > 0 else 'alternate'} (r = {text.fixed(r, 2)})"
    return Check("independence", verdict, f"{finding}{harm}.", tests, allowed_for=allowed_for)


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(up, down) <= _STEPS_OUT_OF_ORDER * (up + down))


def _harm(model: FitResult, rows: FittedRows, order: At, r: float, verdict: Verdict) -> tuple[str, bool]:
    """What the correlation does to the conclusions, and whether the standard errors allow for it."""
    covariance, choices = model.covariance, model.choices
    if covariance.kind == "hac" and choices.modelling.lags != 0:
        return f"; the {covariance.label} allow for that as far as their lags reach", True
    if covariance.kind == "cluster" and choices.preparing.cluster is not None:
        clusters = labels_of(rows.column(choices.preparing.cluster)).codes[order]
        if covariance.trusted and np.mean(clusters[1:] == clusters[:-1]) >= _MOSTLY_WITHIN_CLUSTERS:
            return f"; the {covariance.label} allow for that within a cluster, but not between clusters", True
    likely = "probably" if verdict == "fail" else "perhaps"
    harm = f", so p-values are {likely} too {'small and intervals too narrow' if r > 0 else 'large'}"
    return f"{harm}; the {covariance.label} do not allow for that" if covariance.robust else harm, False
