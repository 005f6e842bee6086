"""What a search returns: a path of steps, any of which can become the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.model.fitting import TermPool

Action = Literal["add", "remove"]


@dataclass(frozen=True)
class SearchStep:
    action: Action
    term: str
    p: float
    """Of the term's test at that moment; NaN where there is none."""
    reason: str
    terms: tuple[str, ...]
    """The model's terms after the step."""

    @property
    def sentence(self) -> str:
        """'Removed “Administration”: p = 0.602 > 0.05.'"""
        return f"{'Added' if self.action == 'add' else 'Removed'} {text.quoted(self.term)}: {self.reason}."


@dataclass(frozen=True, eq=False)
class Subsets:
    """From all possible models. Both tables hold terms, size (coefficients), r2, value (the criterion), proven."""

    ranking: pd.DataFrame
    """The best first, then the runners-up."""
    by_size: pd.DataFrame
    proven: bool
    """Whether the first of `ranking` is certainly the best."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    search: Search
    pool: TermPool
    """Its recipe names this search, so every model that it fits is marked as selected."""
    start: tuple[str, ...]
    steps: tuple[SearchStep, ...]
    ending: str
    """Why the search stopped where it did."""
    notes: tuple[Note, ...] = ()
    subsets: Subsets | None = None
    penalties: pd.DataFrame | None = None
    """For the lasso, by falling penalty: penalty, terms (how many), error (mean squared), se, chosen."""
    proven: bool = True
    """False if all possible models had to stop before these terms were certain."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.terms_at(len(self.steps))

    @cached_property
    def model(self) -> Model:
        return Model.of(self.pool, self.terms)

    @property
    def recipe(self) -> Recipe:
        """The recipe whose current model is the chosen one."""
        return self._adopting(self.terms, self.search)

    def cut_at_chosen_step(self) -> Self:
        if (last := self.search.steps) is None or last > len(self.steps):
            return self
        return replace(self, steps=self.steps[:last], ending=f"Stopped at step {last}, as chosen.")

    def terms_at(self, step: int) -> tuple[str, ...]:
        """After that many steps; 0 is the start."""
        return self.steps[step - 1].terms if step else self.start

    def model_at(self, step: int) -> Model:
        return Model.of(self.pool.under(self.recipe_at(step)))

    def recipe_at(self, step: int) -> Recipe:
        """Adopt a step. The recipe records the search stopped there, which is what validation replays."""
        search = self.search if step == len(self.steps) else self.search.but(steps=step)
        return self._adopting(self.terms_at(step), search)

    def recipe_for(self, terms: tuple[str, ...]) -> Recipe:
        """Adopt a step, a runner-up or the best of a size by its terms. Any other terms are a choice made by hand."""
        if terms == self.terms:
            return self.recipe
        for step in range(len(self.steps)):
            if terms == self.terms_at(step):
                return self.recipe_at(step)
        if self.subsets:
            ranked, sizes = self.subsets.ranking.terms.tolist(), self.subsets.by_size
            if terms in ranked:
                place = ranked.index(terms) + 1
                return self._adopting(terms, self.search.whole.but(rank=place if place > 1 else None))
            for best, size in zip(sizes.terms, sizes["size"].tolist(), strict=True):
                if terms == best:
                    return self._adopting(terms, self.search.whole.but(size=size))
        return self._adopting(terms, self.search).with_modelling(by_hand=True)

    def _adopting(self, terms: tuple[str, ...], search: Search) -> Recipe:
        off = tuple(name for name in self.pool.candidates if name not in terms)
        return self.pool.recipe.with_modelling(off=off, search=search)

    @property
    def summary(self) -> str:
        chosen = f"{len(self.terms):,} of {text.count(len(self.pool.candidates), 'term')}"
        who = self.search.label + ("" if self.proven else " (not proven)")
        if not self.terms:
            prediction = "the same value" if self.pool.intercept else "zero"
            return f"{who} kept no term, so the model predicts {prediction} for every row."
        return f"{who} kept {chosen}: {text.names(self.terms)}."

    def __repr__(self) -> str:
        return f"<Selection {self.summary}>"
