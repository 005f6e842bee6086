"""Independence: does each residual resemble the one before it, or the others of its group?"""

import math
import re
from dataclasses import replace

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
"""Between neighbouring residuals, of either sign."""
_STEPS_OUT_OF_ORDER = 0.02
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
    """At lags 1 to `lags`."""
    centred = residuals - residuals.mean()
    total = centred @ centred or 1
    return np.array([centred[lag:] @ centred[:-lag] / total for lag in range(1, lags + 1)])


def check(model: FitResult, rows: FittedRows, order: At, previous: Floats, projected: Floats) -> Check:
    """`previous` is the `lagged` residuals, and `projected` is Qᵀ times them."""
    serial = _between_neighbours(model, rows, order, previous, projected)
    alike = _alike_within(model, rows)
    if alike is None or (alike.allowed_for and serial.flagged and not serial.allowed_for):
        return serial
    return replace(alike, tests=serial.tests)


def _between_neighbours(model: FitResult, rows: FittedRows, order: At, previous: Floats, projected: Floats) -> Check:
    residuals, column = rows.weighted_residuals, model.choices.preparing.order
    total = float(residuals @ residuals)
    new = float(previous @ previous - projected @ projected)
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


def _alike_within(model: FitResult, rows: FittedRows) -> Check | None:
    """The finding for the id-like column within whose levels the residuals are most alike, if they are."""
    choices = model.choices.preparing
    found = []
    used = {column for name in model.asked for column in model.candidates[name].term.columns}
    others = [
        name for name in rows.block.columns if name not in {*used, model.target.column, choices.weights, choices.order}
    ]
    suspects = [name for name in others if name in choices.clusters or names_units(rows.block[name])]
    for name in suspects:
        share, p = intraclass_correlation(rows.weighted_residuals, codes_of(rows.column(name))[0])
        if (verdict := CORRELATIONS.grade(share, p * len(suspects))) != "ok":
            allowed_for = model.covariance.trusted and model.covariance.kind == "cluster" and name in choices.clusters
            found.append((not allowed_for, share, name, verdict))
    if not found:
        return None
    open_, share, name, verdict = max(found)
    harm = (
        ", so p-values are probably too small; cluster the errors by it, or absorb it"
        if open_
        else f"; the {model.covariance.label} allow for that"
    )
    message = f"Rows with the same {text.quoted(name)} have alike residuals (r = {text.fixed(share, 2)}){harm}."
    return Check("independence", verdict, message, allowed_for=not open_, group=name)


def names_units(column: pd.Series) -> bool:
    """Whether it could say which firm, person or site a row is of, by its name or its many levels."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return len(column.cat.categories) >= _FEWEST_GROUPS
    return column.dtype.kind != "M" and is_named_as_unit(str(column.name))


def is_named_as_group(name: str) -> bool:
    """Whether a column of whole numbers may be the unit or the period of a panel."""
    return is_named_as_unit(name) or bool(_PERIOD_NAME.search(text.words_of(name)))


def intraclass_correlation(residuals: Floats, groups: Positions) -> tuple[float, float]:
    """By the one-way analysis of variance, with its p-value. A row of no group has −1."""
    residuals = residuals[groups >= 0]
    groups = groups[groups >= 0]
    sizes = np.bincount(groups)
    sums = np.bincount(groups, residuals)
    sizes, sums, n = sizes[sizes > 0], sums[sizes > 0], len(groups)
    if len(sizes) < _FEWEST_GROUPS or n < 1.5 * len(sizes):
        return 0.0, 1.0
    explained = float(sums @ (sums / sizes))
    df = (len(sizes) - 1, n - len(sizes))
    f = (explained - sums.sum() ** 2 / n) / df[0] / max((residuals @ residuals - explained) / df[1], 1e-12 * explained)
    size = (n - sizes @ sizes / n) / df[0]
    return float((f - 1) / (f - 1 + size)), float(special.fdtrc(*df, f))


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    up = np.count_nonzero(steps > 0)
    down = np.count_nonzero(steps < 0)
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
