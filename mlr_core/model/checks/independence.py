"""Independence: does each residual resemble the one before it, or the others of its group?

Neighbours are judged by the residuals' autocorrelation at lag 1, with Breusch and Godfrey's test. Groups are judged by
the intraclass correlation of a one-way analysis of variance, for each column that might name a unit such as a firm.
"""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import EVERY_ROW, At, Floats, Positions, codes_of, labels_of
from mlr_core.data.preparing.survey import is_named_as_unit
from mlr_core.data.splitting.order import repeats_in, time_order
from mlr_core.model.checks.result import Check, Sizes, Test, Verdict, passed
from mlr_core.model.fitting import FitResult, FittedRows

CORRELATIONS = Sizes(slight=0.1, plain=0.25, glaring=0.5)
"""The sizes of a correlation between residuals, of either sign."""
_MAX_SHARE_OUT_OF_ORDER = 0.02
_MOSTLY_WITHIN_CLUSTERS = 0.5
_FEWEST_GROUPS = 10
_PERIOD_NAME = re.compile(r"(?<![a-z])(year|yr|quarter|month|week|wave|period|time)$")


def order_in(rows: FittedRows, column: str | None) -> At:
    """The rows in use from first to last: by the order column, else as in the file."""
    return EVERY_ROW if column is None else time_order(rows.column(column))


def lagged(rows: FittedRows, order: At) -> Floats:
    """For each row in file order, the residual that comes before it; 0 for the first."""
    previous = np.empty_like(rows.weighted_residuals)
    previous[order] = np.append(0.0, rows.weighted_residuals[order][:-1])
    return previous


def autocorrelations(residuals: Floats, lags: int) -> Floats:
    """The autocorrelations of the residuals at lags 1 to `lags`."""
    centred = residuals - residuals.mean()
    total = centred @ centred or 1
    return np.array([centred[lag:] @ centred[:-lag] / total for lag in range(1, lags + 1)])


def check(model: FitResult, rows: FittedRows, order: At, previous: Floats, projected: Floats) -> Check:
    """Judge neighbours and groups, and report the finding that matters more.

    `previous` is the `lagged` residuals, and `projected` is Qᵀ times them.
    """
    serial = _between_neighbours(model, rows, order, previous, projected)
    alike = _alike_within(model, rows)
    if alike is None or (alike.allowed_for and serial.flagged and not serial.allowed_for):
        return serial
    return replace(alike, tests=serial.tests)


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
    repeats = None if column is None else repeats_in(rows.column(column))
    if column is not None and repeats:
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


class _AlikeGroups(NamedTuple):
    """A column within whose levels the residuals are alike. Of two, the greater matters more."""

    does_harm: bool
    """Whether the standard errors fail to allow for it."""
    correlation: float
    column: str
    verdict: Verdict


def _alike_within(model: FitResult, rows: FittedRows) -> Check | None:
    """The finding for the id-like column within whose levels the residuals are most alike; None if there is none."""
    choices = model.choices.preparing
    in_terms = {column for name in model.asked for column in model.candidates[name].term.columns}
    used = {*in_terms, model.target.column, choices.weights, choices.order}
    others = [name for name in rows.block.columns if name not in used]
    suspects = [name for name in others if name in choices.clusters or names_units(rows.block[name])]
    flagged = []
    for name in suspects:
        groups, _ = codes_of(rows.column(name))
        correlation, p = intraclass_correlation(rows.weighted_residuals, groups)
        verdict = CORRELATIONS.grade(correlation, p * len(suspects))
        if verdict != "ok":
            allowed_for = model.covariance.trusted and model.covariance.kind == "cluster" and name in choices.clusters
            flagged.append(_AlikeGroups(not allowed_for, correlation, name, verdict))
    if not flagged:
        return None
    worst = max(flagged)
    if worst.does_harm:
        harm = ", so p-values are probably too small; cluster the errors by it, or absorb it"
    else:
        harm = f"; the {model.covariance.label} allow for that"
    r = text.fixed(worst.correlation, 2)
    message = f"Rows with the same {text.quoted(worst.column)} have alike residuals (r = {r}){harm}."
    return Check("independence", worst.verdict, message, allowed_for=not worst.does_harm, group=worst.column)


def names_units(column: pd.Series) -> bool:
    """Whether a column could say which firm, person or site a row is of, going by its name or its many levels."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return len(column.cat.categories) >= _FEWEST_GROUPS
    return column.dtype.kind != "M" and is_named_as_unit(str(column.name))


def is_named_as_group(name: str) -> bool:
    """Whether a column of whole numbers may be the unit or the period of a panel."""
    return is_named_as_unit(name) or bool(_PERIOD_NAME.search(text.words_of(name)))


def intraclass_correlation(residuals: Floats, groups: Positions) -> tuple[float, float]:
    """The correlation of residuals within groups, and its p-value. A row that is in no group has the code −1."""
    residuals = residuals[groups >= 0]
    groups = groups[groups >= 0]
    sizes = np.bincount(groups)
    sums = np.bincount(groups, residuals)
    sums = sums[sizes > 0]
    sizes = sizes[sizes > 0]
    n = len(groups)
    if len(sizes) < _FEWEST_GROUPS or n < 1.5 * len(sizes):
        return 0.0, 1.0
    explained = float(sums @ (sums / sizes))
    df_between = len(sizes) - 1
    df_within = n - len(sizes)
    mean_square_between = (explained - sums.sum() ** 2 / n) / df_between
    mean_square_within = max((residuals @ residuals - explained) / df_within, 1e-12 * explained)
    f = mean_square_between / mean_square_within
    effective_size = (n - sizes @ sizes / n) / df_between
    return float((f - 1) / (f - 1 + effective_size)), float(special.fdtrc(df_between, df_within, f))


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
