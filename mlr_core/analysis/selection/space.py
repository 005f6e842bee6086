"""One search over one pool: what every method starts from."""

from collections.abc import Collection
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from mlr_core.analysis.selection.problem import EXACT, Penalised, Problem, Scorer, squares
from mlr_core.base import text
from mlr_core.base.errors import TooFewRowsError
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags, Floats
from mlr_core.choices.recipe import Search
from mlr_core.model.fitting import FitResult, TermPool


class SearchSpace:
    def __init__(self, pool: TermPool, search: Search, start: Collection[str] | None = None) -> None:
        """Backward elimination may `start` from some of the terms. The others then take no part, unless locked in."""
        recipe = pool.recipe.with_modelling(search=search, by_hand=False)
        self.pool = pool.under(recipe)
        self.search, self.rows = search, pool.free_rows
        self.names = list(pool.candidates)
        self.problem = Problem.of(self.pool, search.keep)
        self.everything = np.array([start is None or name in start for name in self.names], dtype=bool)
        self.everything |= self.problem.locked

    def named(self, on: Flags) -> tuple[str, ...]:
        return tuple(compress(self.names, on.tolist()))

    @cached_property
    def full_fit(self) -> tuple[float, int]:
        """The residual sum of squares and the coefficients of the model with every term."""
        rss, size = self.problem.fit(self.everything)
        return max(rss, EXACT), size

    def require_more_rows(self, what: str, way_out: str = "forward selection or the lasso") -> None:
        columns = self.problem.base + int(self.problem.widths[self.everything].sum())
        if columns >= self.rows and self.full_fit[1] >= self.rows:
            raise TooFewRowsError(
                f"{what} needs more rows than columns, but there are {text.count(self.rows, 'row')} in use and "
                f"{text.count(columns, 'column')}; use {way_out}, or fewer terms."
            )

    def scorer(self, criterion: Penalised) -> Scorer:
        rows = self.pool.factor.rows
        if criterion != "cp":
            return Scorer(criterion, rows, floor=EXACT, fixed_size=rows - self.rows)
        self.require_more_rows("Cp", "another criterion")
        rss, size = self.full_fit
        return Scorer(criterion, rows, rss / (self.rows - size), EXACT, rows - self.rows)

    def value(self, criterion: Penalised, rss: ArrayLike, size: ArrayLike) -> Floats:
        """The criterion as a Model reports it: its value with no term, moved by the difference in score."""
        scorer = self.scorer(criterion)
        score = scorer.score(rss, size)
        change = score - scorer.score(squares(self.problem.target), self.problem.base)
        if criterion == "adj-r2":
            return np.asarray(1 - (1 - self._empty_model.fit.adj_r2) * np.exp(change / scorer.rows))
        value = score if criterion == "cp" else getattr(self._empty_model.fit, criterion) + change
        return np.where(np.asarray(rss) > EXACT, value, np.nan)

    @cached_property
    def _empty_model(self) -> FitResult:
        return self.pool.trial_with([])

    def errors_ignored(self, by: str) -> list[Note]:
        if self.pool.recipe.modelling.se == "classical":
            return []
        return [
            Note(f"{by} ignores the type of standard error; only the chosen model's table uses it.", "errors_ignored")
        ]
