"""Each kind of remedy: of the terms, the scale of the target, the standard errors and the rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.analysis.advice.series.changes import time_changes
from mlr_core.analysis.advice.wording import scale_label
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.values import labels_of, numbers_of
from mlr_core.choices.recipe import Recipe, editing, shaping
from mlr_core.choices.transforms import Logarithm, named
from mlr_core.data import capabilities
from mlr_core.data.splitting.order import repeats_in
from mlr_core.model.checks import Check, normality
from mlr_core.model.checks.box_cox import box_cox
from mlr_core.model.checks.outliers import named_rows
from mlr_core.model.fitting import FitResult

MAX_ERROR_RATIO = 1.01
"""A remedy that multiplies the error on new rows by more than this is only a last resort."""
# Box–Cox must prefer a transform at the 1% level, and by enough for each row that many rows do not tip it.
_MIN_LIKELIHOOD_GAIN = 3.32
_MIN_GAIN_PER_ROW = 0.005
ROBUST = "Use robust (HC3) errors"
_FEWEST_CLUSTERS = 20
_MAX_VIF_RATIO = 0.75
"""Dropping a term helps if it cuts the worst variance inflation factor to less than this share."""
_MIN_SKEWNESS = 0.3
_MOST_TIME_CHANGES = 4
_MOST_ROWS_AT_ONCE = 5


@dataclass(frozen=True)
class Remedy:
    """A change that could mend a failed check: a button's label, the reason, and the recipe after the change."""

    label: str
    why: str
    recipe: Recipe
    last_resort: bool = False
    """Whether it drops rows or makes predictions worse, and so is offered only behind one that does neither."""


def intercept(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer an intercept to a model that is forced through zero."""
    if not study.model.intercept and not study.spanning_category(study.model.terms):
        why = "Without one the fit is forced through zero, which can leave a trend in the residuals."
        yield Remedy("Add an intercept", why, study.recipe.with_modelling(intercept=True))


def fewer_terms(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer to drop collinear terms.

    Terms that only repeat others come first. Otherwise the two whose loss costs least are offered, preferring those
    that no other term needs.
    """
    model, candidates = study.model, study.model.candidates
    free = [name for name in check.terms if not candidates.needing(name, model.asked)]
    if repeats := [name for name in free if name not in model.places]:
        recipe = study.recipe.with_modelling(off=(*study.recipe.modelling.off, *repeats))
        why = "The fit stays the same, and the list of terms then says what is really in it."
        yield Remedy(f"Drop {text.names(repeats, most=3)}", why, recipe)
        return
    most_inflated = check.terms[0]
    goes_with = {name: [name, *candidates.needing(name, model.asked)] for name in (free or check.terms)[:4]}
    without = {name: study.trial_with(set(model.asked) - set(gone)) for name, gone in goes_with.items()}
    helpful = [name for name, smaller in without.items() if _eases(most_inflated, model, smaller)]
    for name in sorted(helpful, key=lambda name: without[name].rss)[:2]:
        smaller = without[name]
        predicts_worse, cost = _cost_of_dropping(model, smaller)
        why = f"{cost}. The terms that it overlaps then carry its effect as well."
        label = f"Drop {text.names(goes_with[name], most=3)}"
        yield Remedy(label, why, study.switched(name, False), last_resort=predicts_worse)


def _cost_of_dropping(model: FitResult, smaller: FitResult) -> tuple[bool, str]:
    """Whether a smaller model would predict clearly worse, and what it loses in words."""
    if model.family.gives_probabilities:
        rise = smaller.rss - model.rss
        predicts_worse = smaller.fit.aic > MAX_ERROR_RATIO * model.fit.aic
        return predicts_worse, f"The deviance {'hardly rises' if rise < 0.05 else f'rises by {text.fixed(rise, 1)}'}"
    predicts_worse = smaller.rss / smaller.df_residual > (MAX_ERROR_RATIO * model.sigma) ** 2
    r2_lost = (smaller.rss - model.rss) / (model.rss + model.explained)
    return predicts_worse, f"R² {'hardly falls' if r2_lost < 0.0001 else f'falls by {text.fixed(r2_lost, 4)}'}"


def _eases(worst: str, before: FitResult, after: FitResult) -> bool:
    """Whether the most inflated term is gone, or clearly less inflated."""
    if worst not in before.places or worst not in after.places:
        return True
    return after.column_space.vif(worst) < _MAX_VIF_RATIO * before.column_space.vif(worst)


def better_scale(study: Study) -> Remedy | None:
    """Offer the transform of the target that Box–Cox clearly prefers, or a square root for skewed data with zeros."""
    model = study.model
    # Logarithms to any base fit alike.
    current = "log" if isinstance(model.target.function, Logarithm) else model.target.transform
    if model.exact:
        return None
    found = box_cox(model.rows) if capabilities.supports("box_cox", model) else None
    if found and current in found.log_likelihood:
        best = max(found.log_likelihood, key=found.log_likelihood.__getitem__)
        gain = found.log_likelihood[best] - found.log_likelihood[current]
        if gain <= max(_MIN_LIKELIHOOD_GAIN, _MIN_GAIN_PER_ROW * model.n):
            return None
        return _rescaled(study, best, f"Box–Cox points there (λ = {text.number(found.power)}).")
    standardised = model.rows.weighted_residuals / model.fit.sigma
    skewness = np.mean(standardised**3)
    target = numbers_of(model.rows.column(model.target.column))
    if current is None and target.min() == 0 and len(np.unique(target)) > 2 and skewness > _MIN_SKEWNESS:
        why = "Zeros rule out a log, but a square root also pulls in a long tail of high values."
        return _rescaled(study, "sqrt", why)
    return None


def _rescaled(study: Study, transform: str | None, why: str) -> Remedy:
    if isinstance(named(transform), Logarithm):
        why = f"{why} Coefficients then read as percentage changes."
    label = scale_label(study.model.target.column, transform)
    return Remedy(label, why, study.recipe.with_preparing(target_transform=transform))


def _robust(study: Study, why: str) -> Remedy:
    """The remedy of HC3 errors, or of HC1 where the model does not have the leverages for those."""
    if capabilities.supports("hc3_by_default", study):
        return Remedy(ROBUST, why, study.recipe.with_modelling(se="hc3"))
    return Remedy(ROBUST.replace("HC3", "HC1"), why, study.recipe.with_modelling(se="hc1"))


def robust_errors(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer HC3 errors to a model with classical ones."""
    if not study.model.covariance.robust:
        why = "The coefficients stay as they are, and their p-values no longer rely on an equal spread."
        yield _robust(study, why)


def terms_in_time(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer a trend, a season, a lag, a carry-over or serial errors to a series, the one that fits best first."""
    if not (check.group or check.allowed_for):
        for change in time_changes(study.model)[:_MOST_TIME_CHANGES]:
            yield Remedy(change.label, change.why, change.recipe)


def serial_errors(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer clustered or Newey–West errors for rows that are not independent."""
    if check.allowed_for:
        return
    if check.group:
        yield from _for_groups(study, check.group)
        return
    if study.model.covariance.kind != "cluster" and (column := _column_of_runs(study)):
        why = "Its rows lie together in the file. The coefficients stay; p-values allow for likeness within each."
        yield Remedy(f"Cluster the errors by {text.quoted(column)}", why, clustered_by(study, column))
    order = study.recipe.preparing.order
    if study.recipe.preparing.series and study.recipe.preparing.cluster is None:
        series = study.recipe.preparing.series
        if study.model.rows.column(series).nunique() >= _FEWEST_CLUSTERS:
            why = "The coefficients stay; p-values allow for likeness within each series."
            yield Remedy(f"Cluster the errors by {text.quoted(series)}", why, clustered_by(study, series))
    elif not order_repeats(study):
        why = "The coefficients stay as they are, and their p-values allow for likeness between nearby rows."
        yield Remedy("Use Newey–West errors", why, study.recipe.with_modelling(se="hac", lags=None))
    elif order and study.recipe.preparing.cluster is None:
        why = "Rows share its values. The coefficients stay; p-values allow for likeness among the rows of one moment."
        yield Remedy(f"Cluster the errors by {text.quoted(order)}", why, clustered_by(study, order))
    yield from date_order(study)


def _for_groups(study: Study, column: str) -> Iterator[Remedy]:
    """Offer to cluster by, or to absorb, a column within whose groups the residuals are alike."""
    name, choices = text.quoted(column), study.recipe.preparing
    why = "The coefficients stay; p-values allow for likeness among the rows of each."
    yield Remedy(f"Cluster the errors by {name}", why, clustered_by(study, column))
    if column not in choices.absorb and choices.test_size is None and capabilities.supports("absorbing", study):
        why = "Each gets a level of its own, so the slopes compare rows within it only."
        yield Remedy(f"Add fixed effects for {name}", why, shaping.with_absorbed(study.recipe, column, True))


def order_repeats(study: Study) -> bool:
    """Whether some rows share a moment. They are then no single series, and Newey–West errors are refused."""
    order = study.recipe.preparing.order
    return order is not None and bool(repeats_in(study.model.rows.column(order)))


def _column_of_runs(study: Study) -> str | None:
    """Find a column to cluster by: one with many values, each in one run of rows, as the firms of a panel are.

    Where there is none, or the rows have a declared order, the declared cluster column is returned.
    """
    if study.recipe.preparing.order is not None:
        return study.recipe.preparing.cluster
    for column, kind in study.source.kinds.items():
        is_candidate = kind != "date" and column != study.model.target.column
        if is_candidate and _lies_in_runs(study.model.rows.column(column)):
            return column
    return study.recipe.preparing.cluster


def _lies_in_runs(cells: pd.Series) -> bool:
    """Whether a column has no blanks and enough values to cluster by, each in one unbroken run of rows."""
    first_cells = cells.iloc[:1000]
    if first_cells.nunique() > len(first_cells) / 2:
        return False
    codes = labels_of(cells).codes
    if codes.min() < 0:
        return False
    runs = 1 + np.count_nonzero(np.diff(codes))
    values = np.count_nonzero(np.bincount(codes))
    return bool(runs == values and runs >= _FEWEST_CLUSTERS)


def date_order(study: Study) -> Iterator[Remedy]:
    """Offer to check independence in the order of the first date column, if the rows are not in it already."""
    dates = [name for name, kind in study.source.kinds.items() if kind == "date"]
    if study.recipe.preparing.order is None and not study.model.exact:
        for column in dates[:1]:
            cells = study.model.rows.column(column)
            in_order = cells.is_monotonic_increasing and study.model.report_card["independence"].verdict != "unknown"
            if not in_order and not cells.hasnans:
                why = "Errors that drift over time show only when the rows are taken in that order."
                yield Remedy(f"Check in order of {text.quoted(column)}", why, study.recipe.with_preparing(order=column))


def clustered_by(study: Study, column: str | None) -> Recipe:
    """Return the recipe with errors clustered by a column, or by none. A column that is a term stays one."""
    recipe = study.recipe.with_preparing(cluster=column)
    if column is None:
        return recipe.with_modelling(se="classical") if recipe.modelling.se == "cluster" else recipe
    if column in study.prepared.design.modelled:
        recipe = recipe.with_rule(column, role="use")
    return recipe.with_modelling(se="cluster")


def exclusion_for_shape(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer to exclude a few rows, if the residuals look normal without them."""
    rows, suspects = study.model.rows, study.model.report_card.suspects
    if 0 < len(suspects) <= _MOST_ROWS_AT_ONCE:
        others = rows.weighted_residuals[~rows.numbers.isin(suspects)]
        if not normality.check(others).flagged:
            yield from exclusion(study, check)


def exclusion(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer robust errors and, as a last resort, to exclude the suspect rows.

    Many far rows are a long tail rather than outliers, so then only the worst of them is offered.
    """
    suspects = study.model.report_card.suspects
    rows = suspects if len(suspects) <= _MOST_ROWS_AT_ONCE else suspects[:1]
    if rows and study.model.df_residual > len(rows) + 1:
        if not study.model.covariance.robust:
            why = "Every row stays in, and the p-values allow for a few that lie far out."
            yield _robust(study, why)
        why = "Look at the data first: leave out a mistake or a case that does not belong, and report that you did."
        yield Remedy(exclusion_label(rows), why, excluding(study, rows), last_resort=True)


def merged_levels(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer to merge the levels whose single rows have leverage 1, unless some other row is a suspect."""
    card = study.model.report_card
    if card.suspects or not (card.influential.leverage == 1).any():
        return
    recipe, columns = study.recipe, []
    for coding in study.model.own_design.codings:
        if 1 in coding.counts and coding.variable.transform is None:
            # A level of one row needs at least the next rarest for company.
            below = sorted(coding.counts)[1] + 1
            if below <= max(coding.counts):
                columns.append(coding.variable.column)
                recipe = recipe.with_rule(coding.variable.column, merge_below=below)
    if columns:
        why = "No row is then alone in its level, and none is lost."
        yield Remedy(f"Merge the rarest levels of {text.names(columns, most=2)}", why, recipe)
    rows = card.influential.index[card.influential.leverage == 1].tolist()
    why = "The other rows are fitted just as before."
    yield Remedy(exclusion_label(rows), why, excluding(study, rows), last_resort=True)


def exclusion_label(rows: Sequence[int]) -> str:
    """Word the button that excludes these rows: by their numbers if they are few, else by their count."""
    return f"Exclude {len(rows):,} rows" if len(rows) > _MOST_ROWS_AT_ONCE else f"Exclude {named_rows(sorted(rows))}"


def excluding(study: Study, rows: Iterable[int]) -> Recipe:
    """Return the recipe with these source rows left out too. Their numbers are bound to this very table."""
    return editing.with_excluded(study.recipe, [*study.prepared.rules.excluded, *map(int, rows)], study.source.digest)
