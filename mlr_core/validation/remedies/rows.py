"""Remedies for rows that lie far out, or alone in their level."""

from collections.abc import Iterable, Iterator, Sequence

from mlr_core import text
from mlr_core.checks import Check, normality
from mlr_core.checks.outliers import named_rows
from mlr_core.recipe import Recipe, editing
from mlr_core.study import Study
from mlr_core.validation.remedies.remedy import Remedy
from mlr_core.validation.remedies.standard_errors import ROBUST

_MOST_ROWS_AT_ONCE = 5


def exclusion_for_shape(study: Study, check: Check) -> Iterator[Remedy]:
    """Only where a few rows are all that spoils the shape."""
    rows, suspects = study.model.rows, study.model.report_card.suspects
    if 0 < len(suspects) <= _MOST_ROWS_AT_ONCE:
        others = rows.weighted_residuals[~rows.numbers.isin(suspects)]
        if not normality.check(others).flagged:
            yield from exclusion(study, check)


def exclusion(study: Study, check: Check) -> Iterator[Remedy]:
    """Many far rows are a long tail, not outliers, so then only the worst of them is offered."""
    suspects = study.model.report_card.suspects
    rows = suspects if len(suspects) <= _MOST_ROWS_AT_ONCE else suspects[:1]
    if rows and study.model.df_residual > len(rows) + 1:
        if not study.model.covariance.robust:
            why = "Every row stays in, and the p-values allow for a few that lie far out."
            yield Remedy(ROBUST, why, study.recipe.with_modelling(se="hc3"))
        why = "Look at the data first: leave out a mistake or a case that does not belong, and report that you did."
        yield Remedy(exclusion_label(rows), why, excluding(study, rows), last_resort=True)


def merged_levels(study: Study, check: Check) -> Iterator[Remedy]:
    """For rows with leverage 1, where no row is worse."""
    card = study.model.report_card
    if card.suspects:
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
    return f"Exclude {len(rows):,} rows" if len(rows) > _MOST_ROWS_AT_ONCE else f"Exclude {named_rows(sorted(rows))}"


def excluding(study: Study, rows: Iterable[int]) -> Recipe:
    """The recipe with these source rows left out too, bound to this table."""
    return editing.with_excluded(study.recipe, [*study.prepared.rules.excluded, *map(int, rows)], study.source.digest)
