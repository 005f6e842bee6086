"""Remedies that leave the coefficients alone and change their errors."""

from collections.abc import Iterator

import numpy as np

from mlr_core import text
from mlr_core.checks import Check
from mlr_core.preparing.split import repeats_in
from mlr_core.recipe import Recipe, shaping
from mlr_core.study import Study
from mlr_core.validation.remedies.remedy import Remedy
from mlr_core.values import labels_of

ROBUST = "Use robust (HC3) errors"
_FEWEST_CLUSTERS = 20


def robust_errors(study: Study, check: Check) -> Iterator[Remedy]:
    if not study.model.covariance.robust:
        why = "The coefficients stay as they are, and their p-values no longer rely on an equal spread."
        yield Remedy(ROBUST, why, study.recipe.with_modelling(se="hc3"))


def serial_errors(study: Study, check: Check) -> Iterator[Remedy]:
    if check.allowed_for:
        return
    if check.group:
        yield from _for_groups(study, check.group)
        return
    if study.model.covariance.kind != "cluster" and (column := _column_of_runs(study)):
        why = "Its rows lie together in the file. The coefficients stay; p-values allow for likeness within each."
        yield Remedy(f"Cluster the errors by {text.quoted(column)}", why, clustered_by(study, column))
    order = study.recipe.preparing.order
    if not order_repeats(study):
        why = "The coefficients stay as they are, and their p-values allow for likeness between nearby rows."
        yield Remedy("Use Newey–West errors", why, study.recipe.with_modelling(se="hac", lags=None))
    elif order and study.recipe.preparing.cluster is None:
        why = "Rows share its values. The coefficients stay; p-values allow for likeness among the rows of one moment."
        yield Remedy(f"Cluster the errors by {text.quoted(order)}", why, clustered_by(study, order))
    yield from date_order(study)


def _for_groups(study: Study, column: str) -> Iterator[Remedy]:
    name, choices = text.quoted(column), study.recipe.preparing
    why = "The coefficients stay; p-values allow for likeness among the rows of each."
    yield Remedy(f"Cluster the errors by {name}", why, clustered_by(study, column))
    if column not in choices.absorb and choices.test_size is None:
        why = "Each gets a level of its own, so the slopes compare rows within it only."
        yield Remedy(f"Absorb {name}", why, shaping.with_absorbed(study.recipe, column, True))


def order_repeats(study: Study) -> bool:
    """Rows that share a moment are no single series, so Newey–West errors are refused for them."""
    order = study.recipe.preparing.order
    return order is not None and bool(repeats_in(study.model.rows.column(order)))


def _column_of_runs(study: Study) -> str | None:
    """A column with many values, each in one run of rows, as the firms or pupils of a panel are."""
    if study.recipe.preparing.order is not None:
        return study.recipe.preparing.cluster
    for column, kind in study.source.kinds.items():
        if kind != "date" and column != study.model.target.column:
            cells = study.model.rows.column(column)
            if cells.iloc[:1000].nunique() <= len(cells.iloc[:1000]) / 2:
                codes = labels_of(cells).codes
                runs = 1 + np.count_nonzero(np.diff(codes))
                if codes.min() >= 0 and runs >= _FEWEST_CLUSTERS and runs == np.count_nonzero(np.bincount(codes)):
                    return column
    return study.recipe.preparing.cluster


def date_order(study: Study) -> Iterator[Remedy]:
    dates = [name for name, kind in study.source.kinds.items() if kind == "date"]
    if study.recipe.preparing.order is None and not study.model.exact:
        for column in dates[:1]:
            cells = study.model.rows.column(column)
            in_order = cells.is_monotonic_increasing and study.model.report_card["independence"].verdict != "unknown"
            if not in_order and not cells.hasnans:
                why = "Errors that drift over time show only when the rows are taken in that order."
                yield Remedy(f"Check in order of {text.quoted(column)}", why, study.recipe.with_preparing(order=column))


def clustered_by(study: Study, column: str | None) -> Recipe:
    """The recipe with errors clustered by a column, or by none. A column that is a term stays one."""
    recipe = study.recipe.with_preparing(cluster=column)
    if column is None:
        return recipe.with_modelling(se="classical") if recipe.modelling.se == "cluster" else recipe
    if column in study.prepared.design.input_of:
        recipe = recipe.with_rule(column, role="use")
    return recipe.with_modelling(se="cluster")
