"""The state that every method of selection starts from, which links a pool's names to a problem's arrays."""

from collections.abc import Collection
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from mlr_core.analysis.selection.problem import EXACT_RSS, PenalisedCriterion, Scorer, SubsetProblem, squared_norms
from mlr_core.base import text
from mlr_core.base.errors import TooFewRowsError
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags, Floats
from mlr_core.choices.recipe import Search
from mlr_core.model.fitting import FitResult, TermPool


class SelectionSpace:
    """The terms that one search chooses among, with its options and its criterion."""

    def __init__(self, pool: TermPool, search: Search, start: Collection[str] | None = None) -> None:
        """Backward elimination may `start` from some of the terms. The others then take no part, unless locked in."""
        recipe = pool.recipe.with_modelling(search=search, by_hand=False)
        self.pool = pool.under(recipe)
        self.search = search
        self.rows = pool.free_rows
        """The number of rows, less the coefficients that every model has and no term lists."""
        self.names = list(pool.candidates)
        self.problem = SubsetProblem.of(self.pool, search.keep)
        self.included = np.array([start is None or name in start for name in self.names], dtype=bool)
        """The terms that take part in the search."""
        self.included |= self.problem.locked

    def names_of(self, on: Flags) -> tuple[str, ...]:
        return tuple(compress(self.names, on.tolist()))

    @cached_property
    def full_fit(self) -> tuple[float, int]:
        """The residual sum of squares and the size of the model with every included term."""
        rss, size = self.problem.fit(self.included)
        return max(rss, EXACT_RSS), size

    def require_more_rows(self, what: str, way_out: str = "forward selection or the lasso") -> None:
        """Refuse `what` if the model with every term leaves no residual degrees of freedom."""
        columns = self.problem.intercept_size + int(self.problem.widths[self.included].sum())
        if columns >= self.rows and self.full_fit[1] >= self.rows:
            raise TooFewRowsError(
                f"{what} needs more rows than columns, but there are {text.count(self.rows, 'row')} in use and "
                f"{text.count(columns, 'column')}; use {way_out}, or fewer terms."
            )

    def scorer(self, criterion: PenalisedCriterion) -> Scorer:
        rows = self.pool.factor.rows
        unlisted = rows - self.rows
        if criterion != "cp":
            return Scorer(criterion, rows, floor=EXACT_RSS, fixed_size=unlisted)
        self.require_more_rows("Cp", "another criterion")
        rss, size = self.full_fit
        return Scorer(criterion, rows, variance=rss / (self.rows - size), floor=EXACT_RSS, fixed_size=unlisted)

    def criterion_value(self, criterion: PenalisedCriterion, rss: ArrayLike, size: ArrayLike) -> Floats:
        """Return the criterion as a Model reports it, or NaN for an exact fit.

        Scores leave out constant terms, so this is the empty model's value, moved by the difference in score.
        """
        scorer = self.scorer(criterion)
        score = scorer.score(rss, size)
        change = score - scorer.score(squared_norms(self.problem.target), self.problem.intercept_size)
        if criterion == "adj-r2":
            return np.asarray(1 - (1 - self._empty_model.fit.adj_r2) * np.exp(change / scorer.rows))
        value = score if criterion == "cp" else getattr(self._empty_model.fit, criterion) + change
        return np.where(np.asarray(rss) > EXACT_RSS, value, np.nan)

    @cached_property
    def _empty_model(self) -> FitResult:
        return self.pool.trial_with([])

    def ignored_errors_notes(self, method: str) -> list[Note]:
        """Return a note that a method ignores robust standard errors, if the recipe asks for those."""
        if self.pool.recipe.modelling.se == "classical":
            return []
        sentence = f"{method} ignores the type of standard error; only the chosen model's table uses it."
        return [Note(sentence, "errors_ignored")]
