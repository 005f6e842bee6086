"""For each warn or fail, the changes to the Recipe that would address it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlr_core import text
from mlr_core.checks import Check, CheckName, normality, report_card
from mlr_core.checks.box_cox import box_cox
from mlr_core.checks.outliers import named_rows
from mlr_core.preparing.values import labels_of, numbers_of
from mlr_core.recipe import Recipe, TargetTransform, editing
from mlr_core.study import Study
from mlr_core.validation.remedies_terms import helpful_terms

# Box–Cox must prefer a transform at the 1% level, and by enough for each row that many rows do not tip it.
_LIKELIHOOD_GAIN, _GAIN_PER_ROW = 3.32, 0.005
_MOST_ROWS_AT_ONCE = 5
_FEWEST_CLUSTERS = 20


@dataclass(frozen=True)
class Remedy:
    label: str
    why: str
    recipe: Recipe


class Remedies:
    """`Remedies(study)["linearity"]` lists what could help the study's current model, the likeliest first."""

    def __init__(self, study: Study) -> None:
        self.study, self.model, self.recipe = study, study.model, study.recipe
        self.card = report_card(self.model)

    def __getitem__(self, name: CheckName) -> list[Remedy]:
        offers: dict[CheckName, list[Callable[[Check], Iterator[Remedy]]]] = {
            "linearity": [self._intercept, self._more_terms, self._transform],
            "equal_variance": [self._transform, self._robust_errors],
            "normality": [self._transform, self._exclusion_for_shape],
            "independence": [self._serial_errors],
            "collinearity": [self._fewer_terms],
            "outliers": [self._exclusion, self._transform, self._merged_levels],
        }
        check = self.card[name]
        if name != "collinearity" and self.card.influence is None:
            return []
        if check.flagged:
            return [remedy for offer in offers[name] for remedy in offer(check)]
        return list(self._date_order()) if name == "independence" else []

    def _transform(self, check: Check) -> Iterator[Remedy]:
        if self._better_scale is not None:
            transform, why = self._better_scale
            target = text.quoted(self.model.target.column)
            verbs = {"log": f"Take the log of {target}", "sqrt": f"Take the square root of {target}"}
            label = verbs[transform] if transform else f"Use {target} as it is"
            yield Remedy(label, why, self.recipe.with_preparing(target_transform=transform))

    @cached_property
    def _better_scale(self) -> tuple[TargetTransform | None, str] | None:
        model, current = self.model, self.recipe.preparing.target_transform
        if model.exact:
            return None
        if found := box_cox(model):
            best = max(found.log_likelihood, key=found.log_likelihood.__getitem__)
            gain = found.log_likelihood[best] - found.log_likelihood[current]
            why = f"Box–Cox points there (λ = {text.number(found.power)})."
            meaning = " Coefficients then read as percentage changes." * (best == "log")
            return (best, why + meaning) if gain > max(_LIKELIHOOD_GAIN, _GAIN_PER_ROW * model.n) else None
        scaled = model.rows.weighted_residuals / model.fit.sigma
        target = numbers_of(model.rows.column(model.target.column))
        if current is None and target.min() == 0 and len(np.unique(target)) > 2 and np.mean(scaled**3) > 0.3:
            return "sqrt", "Zeros rule out a log, but a square root also pulls in a long tail of high values."
        return None

    def _intercept(self, check: Check) -> Iterator[Remedy]:
        if not self.model.intercept and not self.model.fitter.spanning_category(self.model.terms):
            why = "Without one the fit is forced through zero, which can leave a trend in the residuals."
            yield Remedy("Add an intercept", why, self.recipe.with_modelling(intercept=True))

    def _more_terms(self, check: Check) -> Iterator[Remedy]:
        for addition in helpful_terms(self.study, check.terms):
            why = f"It explains {text.percent(addition.share)} of what the model now leaves over."
            yield Remedy(f"Add {addition.description}", why, addition.recipe)

    def _robust_errors(self, check: Check) -> Iterator[Remedy]:
        if not self.model.covariance.robust:
            why = "The coefficients stay as they are, and their p-values no longer rely on an equal spread."
            yield Remedy("Use robust (HC3) errors", why, self.recipe.with_modelling(se="hc3"))

    def _serial_errors(self, check: Check) -> Iterator[Remedy]:
        if check.allowed_for:
            return
        if self.model.covariance.kind != "cluster" and (column := self._column_of_runs()):
            why = "Its rows lie together in the file. The coefficients stay; p-values allow for likeness within each."
            yield Remedy(f"Cluster the errors by {text.quoted(column)}", why, clustered_by(self.study, column))
        why = "The coefficients stay as they are, and their p-values allow for likeness between nearby rows."
        yield Remedy("Use Newey–West errors", why, self.recipe.with_modelling(se="hac", lags=None))
        yield from self._date_order()

    def _column_of_runs(self) -> str | None:
        """A column with many values, each in one run of rows, as the firms or pupils of a panel are."""
        if self.recipe.preparing.order is not None:
            return self.recipe.preparing.cluster
        for column, kind in self.study.source.kinds.items():
            if kind != "date" and column != self.model.target.column:
                cells = self.model.rows.column(column)
                if cells.iloc[:1000].nunique() <= len(cells.iloc[:1000]) / 2:
                    codes = labels_of(cells).codes
                    runs = 1 + np.count_nonzero(np.diff(codes))
                    if codes.min() >= 0 and runs >= _FEWEST_CLUSTERS and runs == np.count_nonzero(np.bincount(codes)):
                        return column
        return self.recipe.preparing.cluster

    def _date_order(self) -> Iterator[Remedy]:
        dates = [name for name, kind in self.study.source.kinds.items() if kind == "date"]
        if self.recipe.preparing.order is None and not self.model.exact:
            for column in dates[:1]:
                cells = self.model.rows.column(column)
                in_order = cells.is_monotonic_increasing and self.card["independence"].verdict != "unknown"
                if not in_order and not cells.hasnans:
                    why = "Errors that drift over time show only when the rows are taken in that order."
                    yield Remedy(
                        f"Check in order of {text.quoted(column)}", why, self.recipe.with_preparing(order=column)
                    )

    def _fewer_terms(self, check: Check) -> Iterator[Remedy]:
        """Terms left out as repeats; else those that add least, and that nothing else needs if there are such."""
        study, candidates, solution = self.study, self.model.candidates, self.model.solution
        free = [name for name in check.terms if not candidates.needing(name, solution.asked)]
        if repeats := [name for name in free if name not in solution.places]:
            recipe = self.recipe.with_modelling(off=(*self.recipe.modelling.off, *repeats))
            why = "The fit stays the same, and the list of terms then says what is really in it."
            yield Remedy(f"Drop {text.names(repeats, most=3)}", why, recipe)
            return
        gone = {name: [name, *candidates.needing(name, solution.asked)] for name in (free or check.terms)[:4]}
        rss = {name: study.fitter.solve(set(solution.asked) - set(gone[name])).rss for name in gone}
        for name in sorted(gone, key=rss.__getitem__)[:2]:
            loss = (rss[name] - solution.rss) / (solution.rss + solution.explained)
            fall = "hardly falls" if loss < 0.0001 else f"falls by {text.fixed(loss, 4)}"
            why = f"R² {fall}. The terms that it overlaps then carry its effect as well."
            yield Remedy(f"Drop {text.names(gone[name], most=3)}", why, study.switched(name, False))

    def _exclusion_for_shape(self, check: Check) -> Iterator[Remedy]:
        """Only where a few rows are all that spoils the shape."""
        rows, suspects = self.model.rows, self.card.suspects
        if 0 < len(suspects) <= _MOST_ROWS_AT_ONCE:
            others = rows.weighted_residuals[~rows.numbers.isin(suspects)]
            if not normality.check(others).flagged:
                yield from self._exclusion(check)

    def _exclusion(self, check: Check) -> Iterator[Remedy]:
        """Many far rows are a long tail, not outliers, so then only the worst of them is offered."""
        rows = self.card.suspects if len(self.card.suspects) <= _MOST_ROWS_AT_ONCE else self.card.suspects[:1]
        if rows and self.model.solution.df_residual > len(rows) + 1:
            why = "Look at the data first: leave out a mistake or a case that does not belong, and report that you did."
            yield Remedy(exclusion_label(rows), why, excluding(self.study, rows))

    def _merged_levels(self, check: Check) -> Iterator[Remedy]:
        """For rows with leverage 1, where no row is worse."""
        if self.card.suspects:
            return
        recipe, columns = self.recipe, []
        for coding in self.model.own_design.codings:
            if 1 in coding.counts and coding.variable.transform is None:
                # A level of one row needs at least the next rarest for company.
                below = sorted(coding.counts)[1] + 1
                if below <= max(coding.counts):
                    columns.append(coding.variable.column)
                    recipe = recipe.with_rule(coding.variable.column, merge_below=below)
        if columns:
            why = "No row is then alone in its level, and none is lost."
            yield Remedy(f"Merge the rarest levels of {text.names(columns, most=2)}", why, recipe)
        rows = self.card.influential.index[self.card.influential.leverage == 1].tolist()
        yield Remedy(exclusion_label(rows), "The other rows are fitted just as before.", excluding(self.study, rows))


def exclusion_label(rows: Sequence[int]) -> str:
    return f"Exclude {len(rows):,} rows" if len(rows) > _MOST_ROWS_AT_ONCE else f"Exclude {named_rows(sorted(rows))}"


def excluding(study: Study, rows: Iterable[int]) -> Recipe:
    """The recipe with these source rows left out too, bound to this table."""
    return editing.with_excluded(study.recipe, [*study.prepared.rules.excluded, *map(int, rows)], study.source.digest)


def clustered_by(study: Study, column: str | None) -> Recipe:
    """The recipe with errors clustered by a column, or by none. A column that is a term stays one."""
    recipe = study.recipe.with_preparing(cluster=column)
    if column is None:
        return recipe.with_modelling(se="classical") if recipe.modelling.se == "cluster" else recipe
    if column in study.prepared.design.input_of:
        recipe = recipe.with_rule(column, role="use")
    return recipe.with_modelling(se="cluster")
