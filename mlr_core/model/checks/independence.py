"""Independence: does each residual resemble the one before it, or the others of its group?

Neighbours are judged by the residuals' autocorrelation at lag 1, with Breusch and Godfrey's test. Groups are judged by
how far they would make the standard errors grow, which `groups` measures.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import EVERY_ROW, At, Floats, labels_of
from mlr_core.data import capabilities
from mlr_core.data.splitting.order import repeats_in, time_order
from mlr_core.model.checks.groups import AlikeGroups, Grouping, alike_groups
from mlr_core.model.checks.result import SEVERITY, Check, Sizes, Test, Verdict, passed
from mlr_core.model.fitting import FitResult, FittedRows

CORRELATIONS = Sizes(slight=0.1, plain=0.25, glaring=0.5)
"""The sizes of a correlation between residuals, of either sign."""
_MAX_SHARE_OUT_OF_ORDER = 0.02
_MOSTLY_WITHIN_CLUSTERS = 0.5


def order_in(rows: FittedRows, column: str | None) -> At:
    """The rows in use from first to last: by the order column, series after series, or else as in the file."""
    if series := rows.design.series:
        return series.timeline(rows.block, rows.at).order
    return EVERY_ROW if column is None else time_order(rows.column(column))


def lagged(rows: FittedRows, order: At) -> Floats:
    """For each row in file order, the residual that comes before it; 0 for the first of a series."""
    previous = np.empty_like(rows.weighted_residuals)
    previous[order] = np.append(0.0, rows.weighted_residuals[order][:-1])
    if (series := rows.design.series) and series.column:
        timeline = series.timeline(rows.block, rows.at)
        previous[timeline.order[np.isinf(timeline.gaps)]] = 0
    return previous


def autocorrelations(residuals: Floats, lags: int) -> Floats:
    """The autocorrelations of the residuals at lags 1 to `lags`."""
    centred = residuals - residuals.mean()
    total = centred @ centred or 1
    return np.array([centred[lag:] @ centred[:-lag] / total for lag in range(1, lags + 1)])


def check(
    model: FitResult, rows: FittedRows, order: At, previous: Floats, projected: Floats, groupings: Sequence[Grouping]
) -> Check:
    """Judge neighbours and groups, and report the finding that matters more.

    `previous` is the `lagged` residuals, and `projected` is Qᵀ times them.
    """
    serial = _between_neighbours(model, rows, order, previous, projected)
    r = float(autocorrelations(rows.weighted_residuals[order], 1)[0]) if serial.flagged else 0.0
    alike = alike_groups(model, rows, groupings, r)
    if alike is None:
        return serial
    serial_does_harm = serial.flagged and not serial.allowed_for
    # In a series, runs of alike residuals make any slowly changing column look like a group.
    if serial_does_harm and (alike.allowed_for or model.design.series):
        return serial
    verdict = alike.verdict
    message = _group_finding(model, alike)
    if serial_does_harm and SEVERITY[serial.verdict] > SEVERITY[verdict]:
        verdict = serial.verdict
        message = f"{message} {serial.message}"
    tests = (*serial.tests, Test("intraclass", "Intraclass correlation", "r", *alike.likeness))
    terms = () if alike.term is None else (alike.term,)
    return Check("independence", verdict, message, tests, terms, alike.allowed_for, alike.column)


def _group_finding(model: FitResult, alike: AlikeGroups) -> str:
    """The sentence on a column within whose groups the residuals are alike."""
    correlation = alike.likeness.correlation
    r = text.fixed(correlation, 2) if correlation >= 0.01 else text.number(correlation, 1)
    finding = f"Rows with the same {text.quoted(alike.column)} have alike residuals (r = {r})"
    if alike.allowed_for:
        return f"{finding}; the {model.covariance.label} allow for that."
    subject = "the overall mean" if alike.term is None else text.quoted(alike.term)
    growth = f"the standard error of {subject} should be about {text.number(alike.growth, 2)} times as large"
    absorbing = ", or absorb it" if capabilities.suits_family("absorbing", model.family.name) else ""
    return f"{finding}, so {growth}; cluster the errors by {text.quoted(alike.column)}{absorbing}."


def _between_neighbours(model: FitResult, rows: FittedRows, order: At, previous: Floats, projected: Floats) -> Check:
    """The verdict on the correlation between each residual and the one before it."""
    residuals = rows.weighted_residuals
    column = model.choices.preparing.order
    rss = float(residuals @ residuals)
    unexplained_lag = float(previous @ previous - projected @ projected)
    statistic = math.nan
    if unexplained_lag > 1e-9 * rss:
        statistic = model.n * (float(previous @ residuals) / rss) ** 2 * rss / unexplained_lag
    godfrey = Test("breusch_godfrey", "Breusch–Godfrey", "χ²(1)", statistic, float(special.chdtrc(1, statistic)))
    squared_steps = float(np.square(np.diff(residuals[order])).sum())
    watson = Test("durbin_watson", "Durbin–Watson", "d", squared_steps / rss)
    tests = (watson, godfrey)
    if column in (None, model.target.column) and _is_sorted(rows.actual[order]):
        message = (
            f"The rows are sorted by {text.quoted(model.target.column)}, so their order says nothing about "
            "independence; if they were collected over time, choose the column that gives their order."
        )
        return Check("independence", "unknown", message, tests)
    repeats = None if column is None or model.design.series else repeats_in(rows.column(column))
    if column is not None and repeats:
        message = (
            f"{text.quoted(column)} repeats ({repeats}), so the rows are not one series and have no neighbours in "
            "time; if they are several units seen again and again, cluster the errors by unit, or name the "
            "column of their series."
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
    """Whether the values nearly always rise, or nearly always fall."""
    steps = np.diff(values)
    up = np.count_nonzero(steps > 0)
    down = np.count_nonzero(steps < 0)
    return bool(min(up, down) <= _MAX_SHARE_OUT_OF_ORDER * (up + down))


def _harm(model: FitResult, rows: FittedRows, order: At, r: float, verdict: Verdict) -> tuple[str, bool]:
    """What the correlation does to the conclusions, and whether the standard errors allow for it."""
    covariance = model.covariance
    choices = model.choices
    if covariance.kind == "hac" and choices.modelling.lags != 0:
        return f"; the {covariance.label} allow for that as far as their lags reach", True
    if covariance.kind == "cluster" and choices.preparing.cluster is not None:
        clusters = labels_of(rows.column(choices.preparing.cluster)).codes[order]
        if covariance.trusted and np.mean(clusters[1:] == clusters[:-1]) >= _MOSTLY_WITHIN_CLUSTERS:
            return f"; the {covariance.label} allow for that within a cluster, but not between clusters", True
    likely = "probably" if verdict == "fail" else "perhaps"
    harm = f", so p-values are {likely} too {'small and intervals too narrow' if r > 0 else 'large'}"
    if covariance.robust:
        harm += f"; the {covariance.label} do not allow for that"
    return harm, False
