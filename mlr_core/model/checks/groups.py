"""Grouped rows: under which column are the residuals alike, and how far would that make the standard errors grow?

Any column with enough repeated values may group the rows. For each, ρ is the correlation between the residuals of two
rows of one group. Its test sums the products of all such pairs, and takes the variance of that sum from the residuals
themselves, so neither a long tail nor an unequal spread passes for likeness. Where ρ is significant, the variance of a
coefficient grows by Moulton's factor 1 + ρ m, where m is the coefficient's `group_exposure`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.values import Floats, Positions, codes_of
from mlr_core.data.preparing.survey import is_named_as_unit
from mlr_core.model.checks.result import SEVERITY, Sizes, Verdict
from mlr_core.model.fitting import FitResult, FittedRows
from mlr_core.model.fitting.broken_line import HatBasis
from mlr_core.model.fitting.clustering import group_exposure

GROWTH = Sizes(slight=1.1, plain=1.5, glaring=math.inf)
"""The standard error that allows for the groups, over the one that does not."""
FEWEST_GROUPS = 10
_CHANCE_TIES = 0.1
"""Up to this share of a column of decimals may tie by rounding alone."""
_MAX_P = 0.05
_MIN_CORRELATION_FOR_MEAN = 0.1
"""Large groups make the error of the overall mean grow on a trifle, so that counts only from this correlation."""
_MOST_COLUMNS_MEASURED = 3
"""Measuring the growth takes a pass over the rows for each column, so only the likeliest are measured."""
_SCREENING_RUNS = 100
_ROWS_PER_RUN = 200
_GROUPS_PER_KNOT = 4
_MOST_KNOTS = 30
_PERIOD_NAME = re.compile(r"(?<![a-z])(year|yr|quarter|month|week|wave|period|time)$")


class Likeness(NamedTuple):
    """The correlation between the residuals of two rows of one group, with the p-value of its one-sided test."""

    correlation: float = 0.0
    p: float = 1.0


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column that groups the rows, with the likeness of the residuals in its groups."""

    column: str
    codes: Positions
    """Each row's group. A row with a blank is a group of its own."""
    is_label: bool
    """Whether the column's values are names, not measurements."""
    likeness: Likeness

    @property
    def companions(self) -> float:
        """The number of other rows in a row's group, on average."""
        return _companions(self.codes)


@dataclass(frozen=True)
class AlikeGroups:
    """A column within whose groups the residuals are so alike that some standard error is too small."""

    column: str
    likeness: Likeness
    growth: float
    """The factor by which allowing for the groups would multiply the standard error that grows most."""
    term: str | None
    """The term of that error, or None if it is the error of the overall mean."""
    verdict: Verdict
    allowed_for: bool
    """Whether the model's errors are clustered by this column."""


def is_named_as_group(name: str) -> bool:
    """Whether a column of whole numbers may be the unit or the period of a panel."""
    return is_named_as_unit(name) or bool(_PERIOD_NAME.search(text.words_of(name)))


def alike_groups(
    model: FitResult, rows: FittedRows, groupings: Sequence[Grouping], serial_correlation: float
) -> AlikeGroups | None:
    """Find the column whose groups do most harm to the standard errors. The result is None if none does any.

    `serial_correlation` is that of neighbouring residuals, which can explain why the rows of one period are alike.
    """
    declared = model.choices.preparing.clusters if model.covariance.kind == "cluster" else ()
    clusters = [grouping for grouping in groupings if grouping.column in declared]
    tries = len(groupings)
    suspects = []
    for grouping in groupings:
        if grouping.likeness.p * tries >= _MAX_P or grouping in clusters:
            continue
        is_drift = serial_correlation > grouping.likeness.correlation + _MIN_CORRELATION_FOR_MEAN
        if is_drift and _names_periods(rows.block[grouping.column]):
            continue
        if all(_likeness_across(rows, grouping, cluster).p * tries < _MAX_P for cluster in clusters):
            suspects.append(grouping)
    suspects.sort(key=lambda suspect: (suspect.is_label, suspect.likeness.correlation * suspect.companions))
    findings = [_judge(model, rows, cluster, tries) for cluster in clusters]
    findings += [_judge(model, rows, suspect, tries, clusters) for suspect in suspects[-_MOST_COLUMNS_MEASURED:]]
    labels = {grouping.column for grouping in groupings if grouping.is_label}

    def importance(finding: AlikeGroups) -> tuple[bool, int, bool, float]:
        return not finding.allowed_for, SEVERITY[finding.verdict], finding.column in labels, finding.growth

    return max((finding for finding in findings if finding.verdict != "ok"), key=importance, default=None)


def group_means(rows: FittedRows, column: str) -> pd.DataFrame:
    """For each value of a column: its `rows`, their `mean` residual, and whether that is `beyond_chance` at 5%."""
    codes, _ = codes_of(rows.column(column))
    groups = pd.Series(rows.weighted_residuals[codes >= 0]).groupby(codes[codes >= 0]).agg(rows="size", mean="mean")
    chance_limit = special.ndtri(1 - _MAX_P / 2) * np.sqrt(rows.rss / rows.df_residual / groups.rows)
    return pd.DataFrame(groups).assign(beyond_chance=groups["mean"].abs() > chance_limit)


def groupings_in(model: FitResult, rows: FittedRows) -> Iterator[Grouping]:
    """Each column that has enough groups.

    In a long table, a sample of the rows first rules out columns without repeats and measurements without likeness.
    """
    choices = model.choices.preparing
    target = model.target.column
    unsuitable = {target, *model.design.raw_columns(target), choices.weights}
    residuals = rows.weighted_residuals / math.sqrt(rows.rss / rows.n)
    sample = _screening_sample(rows.n)
    in_block = np.arange(len(rows.block))[rows.at]
    for name, cells in rows.block.items():
        column = str(name)
        if column in unsuitable:
            continue
        progress.pulse()
        is_number = cells.dtype.kind in "iuf"
        is_label = not is_number or column in choices.clusters or is_named_as_group(column)
        if sample is not None and column not in choices.clusters:
            sampled = cells.iloc[in_block[sample]]
            is_measured = not is_label and (column in model.own_design.input_of or bool((sampled % 1).any()))
            codes = _codes_if_grouped(sampled)
            if codes is None and (is_measured or sampled.dropna().is_unique):
                continue
            if codes is not None and is_measured and _likeness_of_amount(residuals[sample], codes, sampled).p > _MAX_P:
                yield Grouping(column, codes[:0], is_label, Likeness())
                continue
        cells = cells.iloc[rows.at]
        codes = _codes_if_grouped(cells)
        if codes is None:
            continue
        likeness = likeness_within(residuals, codes) if is_label else _likeness_of_amount(residuals, codes, cells)
        yield Grouping(column, codes, is_label, likeness)


def _likeness_of_amount(residuals: Floats, groups: Positions, cells: pd.Series) -> Likeness:
    """The likeness of the rows that have the same value of a measurement, beyond any trend along it."""
    likeness = likeness_within(residuals, groups)
    if likeness.p >= _MAX_P:
        return likeness
    return likeness_within(_less_any_trend(residuals, groups, int(cells.count())), groups)


def _screening_sample(n: int) -> Positions | None:
    """Runs of rows from all over a long table, which hold whole groups if those lie together; None for a short one."""
    if n <= 2 * _SCREENING_RUNS * _ROWS_PER_RUN:
        return None
    starts = np.linspace(0, n - _ROWS_PER_RUN, _SCREENING_RUNS).astype(np.intp)
    return np.add.outer(starts, np.arange(_ROWS_PER_RUN)).ravel()


def _codes_if_grouped(cells: pd.Series) -> Positions | None:
    """Each row's group, in the order of the values, then a group for each blank. None if too few values repeat."""
    if cells.dtype.kind == "f":
        values = cells.to_numpy()
        ordered = np.sort(values)
        is_tied = ordered[1:] == ordered[:-1]
        if np.count_nonzero(is_tied) < max(FEWEST_GROUPS, _CHANCE_TIES * len(values)):
            return None
        codes = np.zeros(len(values), dtype=np.intp)
        codes[np.argsort(values)[1:]] = np.cumsum(~is_tied)  # blanks sort last, and never tie
    else:
        codes, _ = codes_of(cells)
    blank = codes < 0
    if blank.any():
        codes = np.where(blank, codes.max() + np.cumsum(blank), codes)
    return codes if np.count_nonzero(np.bincount(codes) > 1) >= FEWEST_GROUPS else None


def _names_periods(cells: pd.Series) -> bool:
    """Whether a column holds dates, or is named like a period such as a year."""
    return cells.dtype.kind == "M" or bool(_PERIOD_NAME.search(text.words_of(str(cells.name))))


def likeness_within(residuals: Floats, groups: Positions) -> Likeness:
    """Measure and test the correlation of residuals within groups.

    The statistic is the sum of squares between the groups, set against a χ² with the mean and the variance that it
    would have if each residual's sign were random (Satterthwaite's approximation).
    """
    sizes = np.bincount(groups)
    shared = sizes > 1
    if np.count_nonzero(shared) < FEWEST_GROUPS:
        return Likeness()
    sizes = sizes[shared]
    squares = np.square(residuals)
    sums = np.bincount(groups, residuals)[shared]
    square_sums = np.bincount(groups, squares)[shared]
    fourth_sums = np.bincount(groups, np.square(squares))[shared]
    between = float(np.sum(sums**2 / sizes))
    expected = float(np.sum(square_sums / sizes))
    variance = 2 * float(np.sum((square_sums**2 - fourth_sums) / sizes**2))
    if variance <= 1e-12 * expected**2 or expected < 1e-12:
        return Likeness()
    df = 2 * expected**2 / variance
    correlation = (between - expected) / (square_sums.sum() - expected)
    return Likeness(float(correlation), float(special.chdtrc(df, df * between / expected)))


def _less_any_trend(residuals: Floats, groups: Positions, filled: int) -> Floats:
    """The residuals less their trend along a measurement, if they have one. `filled` rows have a value.

    Rows of one age miss alike if the model lacks a curve in age. That is a matter of shape, and not of groups. There
    is a trend if a broken line explains more of the groups' means than it would of means in a random order.
    """
    sizes = np.bincount(groups)
    values = int(np.searchsorted(np.cumsum(sizes), filled)) + 1
    knots = np.linspace(0, values - 1, min(max(values // _GROUPS_PER_KNOT, 4), _MOST_KNOTS))
    ranks = np.arange(values, dtype=float)
    sizes = sizes[:values]
    means = np.bincount(groups, residuals)[:values] / sizes.clip(min=1)
    trend = np.interp(ranks, knots, HatBasis(ranks, knots).fit(means, sizes.astype(float)))
    df_trend = len(knots) - 1
    df_rest = values - len(knots)
    f = (sizes @ trend**2 / df_trend) / max(sizes @ (means - trend) ** 2 / df_rest, 1e-12)
    if special.fdtrc(df_trend, df_rest, f) >= _MAX_P:
        return residuals
    return np.asarray(residuals - np.append(trend, 0).take(groups, mode="clip"))


def _cells_of(grouping: Grouping, cluster: Grouping) -> Positions:
    """Number the sets of rows that share both a group and a cluster."""
    cells, _ = pd.factorize(grouping.codes * (int(cluster.codes.max()) + 1) + cluster.codes)
    return cells


def _likeness_across(rows: FittedRows, grouping: Grouping, cluster: Grouping) -> Likeness:
    """The likeness among rows of one group that lie in different clusters, which clustered errors do not allow for."""
    cells = _cells_of(grouping, cluster)
    group_of_cell = np.empty(int(cells.max()) + 1, dtype=np.intp)
    group_of_cell[cells] = grouping.codes
    residuals = rows.weighted_residuals / math.sqrt(rows.rss / rows.n)
    return likeness_within(np.bincount(cells, residuals) / np.bincount(cells), group_of_cell)


def _companions(groups: Positions) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ sizes / len(groups) - 1)


def _exposures(rows: FittedRows, groups: Positions) -> Floats:
    """The exposure to these groups of each coefficient, and last of the overall mean."""
    return np.append(group_exposure(rows, groups), _companions(groups))


def _judge(
    model: FitResult, rows: FittedRows, grouping: Grouping, tries: int, clusters: list[Grouping] | None = None
) -> AlikeGroups:
    """Grade a column by the error that would grow most, beyond what the model's `clusters` allow for already."""
    correlation, p = grouping.likeness
    owners = [*rows.column_space.owners, ""]
    added = np.zeros(len(owners))
    present = np.ones(len(owners))
    if p * tries < _MAX_P:
        added = correlation * _exposures(rows, grouping.codes)
        for cluster in (clusters or [])[:1]:
            added -= correlation * _exposures(rows, _cells_of(grouping, cluster))
            present += max(cluster.likeness.correlation, 0) * _exposures(rows, cluster.codes).clip(min=0)
    growths = np.sqrt(1 + added.clip(min=0) / present)
    of_slopes = np.where([bool(owner) for owner in owners], growths, 1.0)
    place = int(np.argmax(of_slopes))
    growth = float(of_slopes[place])
    term = owners[place] or None
    verdict = GROWTH.grade(growth, p * tries)
    if correlation >= _MIN_CORRELATION_FOR_MEAN or not model.terms:
        verdict_on_mean = GROWTH.grade(growths[-1], p * tries)
        if verdict == "ok":
            growth = float(growths[-1])
            term = None
        verdict = max(verdict, verdict_on_mean, key=SEVERITY.__getitem__)
    is_declared = model.covariance.kind == "cluster" and grouping.column in model.choices.preparing.clusters
    allowed_for = is_declared and model.covariance.trusted
    return AlikeGroups(grouping.column, grouping.likeness, growth, term, verdict, allowed_for)
