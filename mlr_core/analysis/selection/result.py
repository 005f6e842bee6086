"""What a search returns: a path of steps, any of which can become the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.public import Plotted
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.model.fitting import TermPool

Action = Literal["add", "remove"]


@dataclass(frozen=True)
class SearchStep:
    """One term that a search added or removed, and why."""

    action: Action
    term: str
    p: float
    """The p-value of the term's test at that step, or NaN where there is none."""
    reason: str
    terms: tuple[str, ...]
    """The model's terms after the step."""

    @property
    def sentence(self) -> str:
        """The step in words, such as 'Removed “Administration”: p = 0.602 > 0.05.'"""
        verb = "Added" if self.action == "add" else "Removed"
        return f"{verb} {text.quoted(self.term)}: {self.reason}."


@dataclass(frozen=True, eq=False)
class Subsets:
    """The best subsets among all possible models.

    Both tables have the columns terms, size (the number of coefficients), r2, value (the criterion) and proven.
    """

    ranking: pd.DataFrame
    """The best subset, then the runners-up."""
    by_size: pd.DataFrame
    """The best subset of each size."""
    proven: bool
    """Whether the first of `ranking` is certainly the best."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Plotted):
    """The result of `Study.select`: the chosen terms and model, and the steps that led to them.

    Attributes
    ----------
    steps : tuple of SearchStep
        Each has the `term` that was added or removed, its `p` and a `sentence`.
    ending : str
        Why the search stopped where it did.
    subsets : Subsets or None
        For "best": the `ranking` of the best models, and the best one `by_size`.
    penalties : DataFrame or None
        The lasso's path, from the largest penalty: penalty, terms (how many), error (mean squared), se and chosen.
    proven : bool
        False if the search was cancelled or ran out of time before these terms were certain.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> study.select("backward").summary
    'Backward elimination by p-value kept 1 of 4 terms: “R&D Spend”.'
    """

    _public = "model terms recipe steps summary ending notes proven subsets penalties model_at recipe_at"

    search: Search
    pool: TermPool
    """The candidate terms. The pool's recipe names this search, so each model that it fits is marked as selected."""
    start: tuple[str, ...]
    """The terms before the first step."""
    steps: tuple[SearchStep, ...]
    ending: str
    notes: tuple[Note, ...] = ()
    subsets: Subsets | None = None
    penalties: pd.DataFrame | None = None
    proven: bool = True

    @property
    def terms(self) -> tuple[str, ...]:
        """The chosen terms."""
        return self.terms_at(len(self.steps))

    @cached_property
    def model(self) -> Model:
        """The model of the chosen terms."""
        return Model.of(self.pool, self.terms)

    @property
    def recipe(self) -> Recipe:
        """The recipe whose current model is the chosen one."""
        return self._recipe_with(self.terms, self.search)

    def cut_at_chosen_step(self) -> Self:
        """Return this selection without the steps after the one at which its Search says to stop."""
        last = self.search.steps
        if last is None or last > len(self.steps):
            return self
        return replace(self, steps=self.steps[:last], ending=f"Stopped at step {last}, as chosen.")

    def terms_at(self, step: int) -> tuple[str, ...]:
        """Return the terms after that many steps, where 0 is the start."""
        return self.steps[step - 1].terms if step else self.start

    def model_at(self, step: int) -> Model:
        """Fit the model as it was after some steps.

        Parameters
        ----------
        step : int
            The number of steps, where 0 is the start.

        Returns
        -------
        Model

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.select("forward").model_at(1).terms
        ['R&D Spend']
        """
        return Model.of(self.pool.under(self.recipe_at(step)))

    def recipe_at(self, step: int) -> Recipe:
        """Give the recipe of the model after some steps. Validation then replays the search only that far.

        Parameters
        ----------
        step : int
            The number of steps, where 0 is the start.

        Returns
        -------
        Recipe

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.with_recipe(study.select("backward").recipe_at(1)).model.terms
        ['R&D Spend', 'Marketing Spend', 'State']
        """
        search = self.search if step == len(self.steps) else self.search.but(steps=step)
        return self._recipe_with(self.terms_at(step), search)

    def recipe_for(self, terms: tuple[str, ...]) -> Recipe:
        """Return the recipe of a step, a runner-up or the best of a size, which is identified by its terms.

        Any other terms are recorded as a choice made by hand.
        """
        if terms == self.terms:
            return self.recipe
        for step in range(len(self.steps)):
            if terms == self.terms_at(step):
                return self.recipe_at(step)
        if self.subsets:
            ranked = self.subsets.ranking.terms.tolist()
            by_size = self.subsets.by_size
            if terms in ranked:
                place = ranked.index(terms) + 1
                return self._recipe_with(terms, self.search.whole.but(rank=place if place > 1 else None))
            for best, size in zip(by_size.terms, by_size["size"].tolist(), strict=True):
                if terms == best:
                    return self._recipe_with(terms, self.search.whole.but(size=size))
        return self._recipe_with(terms, self.search).with_modelling(by_hand=True)

    def _recipe_with(self, terms: tuple[str, ...], search: Search) -> Recipe:
        off = tuple(name for name in self.pool.candidates if name not in terms)
        return self.pool.recipe.with_modelling(off=off, search=search)

    @property
    def summary(self) -> str:
        """What the search kept, in one sentence."""
        chosen = f"{len(self.terms):,} of {text.count(len(self.pool.candidates), 'term')}"
        method = self.search.label + ("" if self.proven else " (not proven)")
        if not self.terms:
            prediction = "the same value" if self.pool.intercept else "zero"
            return f"{method} kept no term, so the model predicts {prediction} for every row."
        return f"{method} kept {chosen}: {text.names(self.terms)}."
