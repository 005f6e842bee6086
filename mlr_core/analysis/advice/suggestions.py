"""The few changes to a model that would most cut its error on new rows."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from mlr_core import progress
from mlr_core.analysis.advice import wording
from mlr_core.analysis.advice.features import Kind
from mlr_core.analysis.advice.least_squares import Basis, Fit
from mlr_core.analysis.advice.moves import Move, Moves
from mlr_core.analysis.advice.ranking import Ranking, advantage
from mlr_core.analysis.advice.recipes import changed_recipe, products_of
from mlr_core.analysis.advice.sample import Sample
from mlr_core.analysis.advice.sources import leaking_columns, sources_in
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Recipe, Variable
from mlr_core.data.preparing.formula import variable_formula

MOST = 5
_MOST_TRIED = 10
_MARGIN = 2
"""Beyond its price, since no later step can take a suggestion back."""
_SMALLEST_GAIN = 0.002
"""As a share of the error."""
_CLEARLY_BETTER_SCALE = 1.5
"""In standard errors."""


@dataclass(frozen=True)
class Suggestion:
    label: str
    """Such as 'Fit a curve to “age”'."""
    term: str
    """As a formula has it, such as `ns(age, 3)`; for a transform of the target, `log(price)`."""
    kind: Kind | Literal["interaction", "target"]
    before: float
    """The model's RMSE on rows that are left out, in the target's own units."""
    after: float
    recipe: Recipe
    """The model's own, with the change made."""

    @property
    def gain(self) -> float:
        return self.before - self.after

    @property
    def sentence(self) -> str:
        return f"The typical miss on new rows falls by about {text.number(100 * self.gain / self.before, 2)}%."

    def __repr__(self) -> str:
        return f"<Suggestion {self.label}: {self.term}, gain {text.number(self.gain)}>"


class Adviser:
    """One model, and what its rows say of changes to it."""

    @one_blas_thread()
    def __init__(self, model: Model) -> None:
        self.model, self.sample = model, Sample.of(model.pool.under(model.recipe))
        self._sources = sources_in(self.sample)
        terms = products_of(self.sample, self._sources, model.asked)
        intercept = model.intercept or bool(model.pool.spanning_category(model.terms))
        bounded = model.design.bounds is not None
        self.fit = Fit(Basis.empty(self.sample, intercept).with_terms(terms), model.target.transform, bounded)

    def error_on(self, scale: str | None) -> float:
        """With the same terms, and the target under this transform."""
        return replace(self.fit, scale=scale).error

    @one_blas_thread()
    def suggestions(self, most: int = MOST) -> list[Suggestion]:
        if self.model.exact:
            return []
        better = [
            each for each in (*self._terms(most), *self._scales()) if each[0] < self.fit.error * (1 - _SMALLEST_GAIN)
        ]
        return [self._suggestion(*each) for each in sorted(better, key=lambda each: each[0])[:most]]

    def _terms(self, most: int) -> list[tuple[float, Move | str | None]]:
        """The best of the changes that concern the same columns."""
        model, search = self.model, self.model.options.search
        kept = [name for name in model.asked if search and name in search.keep]
        leaking = leaking_columns(model.pool)
        usable = {name: each for name, each in self._sources.items() if each.variable.column not in leaking}
        moves = Moves(self.fit, usable, products_of(self.sample, self._sources, kept))
        ranking = Ranking(len(usable), self.sample.rows)
        best: dict[frozenset[str], tuple[float, Move | str | None]] = {}
        tries = Counter[frozenset[str]]()
        for _, move in ranking.promising(self.fit, moves.additions()):
            if (spent := tries.total() / max(_MOST_TRIED, 2 * most)) >= 1:
                break
            progress.report(spent, "Looking for better terms")
            if move.sources not in best and tries[move.sources] < 2:
                tries[move.sources] += 1
                worth, after = ranking.tried(self.fit, move)
                if worth > _MARGIN and self._more_than_its_parts(move, ranking):
                    best[move.sources] = after.error, move
        return list(best.values())

    def _more_than_its_parts(self, move: Move, ranking: Ranking) -> bool:
        """An interaction must not be credited with what the parts that come in with it gain."""
        if move.drop or len(move.add) == 1:
            return True
        with_parts = self.fit.with_terms([*self.fit.terms, *move.add[:-1]])
        return ranking.tried(with_parts, Move(move.subject, move.add[-1:]))[0] > 0

    def _scales(self) -> list[tuple[float, Move | str | None]]:
        fits = (replace(self.fit, scale=scale) for scale in self.sample.scales if scale != self.fit.scale)
        clear = [(each.error, each.scale) for each in fits if advantage(each, self.fit) > _CLEARLY_BETTER_SCALE]
        return [min(clear, key=lambda each: each[0])] if clear else []

    def _suggestion(self, after: float, change: Move | str | None) -> Suggestion:
        model, before = self.model, self.fit.error
        if not isinstance(change, Move):
            target = variable_formula(Variable(column=model.target.column, transform=change))
            recipe = model.recipe.with_preparing(target_transform=change)
            return Suggestion(wording.scale_label(model.target.column, change), target, "target", before, after, recipe)
        recipe = changed_recipe(self.sample, model.asked, change.add, change.drop, self.fit.scale)
        coded = [rule.column for rule in recipe.preparing.rules if rule.categorical]
        term = ":".join(variable_formula(part.variable, coded) for part in change.subject)
        kind: Kind | Literal["interaction"] = "interaction" if len(change.sources) > 1 else change.subject[0].kind
        return Suggestion(wording.label(change), term, kind, before, after, recipe.with_modelling(by_hand=True))
