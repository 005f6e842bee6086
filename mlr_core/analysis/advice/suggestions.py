"""The few changes to a model that would most cut its error on new rows."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from mlr_core import progress
from mlr_core.analysis.advice import wording
from mlr_core.analysis.advice.basis import Basis
from mlr_core.analysis.advice.features import FeatureKind
from mlr_core.analysis.advice.input_forms import inputs_in
from mlr_core.analysis.advice.leaks import find_leaks
from mlr_core.analysis.advice.likelihood_fit import search_fit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.moves import MoveGenerator
from mlr_core.analysis.advice.ranking import Ranking, advantage
from mlr_core.analysis.advice.recipes import changed_recipe, pool_for, search_terms_of
from mlr_core.analysis.advice.sample import MAX_ROWS, SearchSample
from mlr_core.analysis.advice.series.changes import time_changes
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Public
from mlr_core.choices.recipe import Recipe, Variable
from mlr_core.choices.recipe.shaping import columns_behind
from mlr_core.data.preparing.formula import variable_formula
from mlr_core.data.series.timeline import in_some_series
from mlr_core.data.splitting import without_references
from mlr_core.model.fitting.splits import splitter_for
from mlr_core.reading import Table

MAX_SUGGESTIONS = 5
_MIN_TRIAL_BUDGET = 10
"""The number of moves that may be refitted, or twice the number of suggestions wanted if that is more."""
_MAX_TRIALS_PER_INPUT_SET = 2
_MIN_NET_GAIN = 2
"""A suggestion needs more net gain than a move of the search, since no later move can take it back."""
_MIN_ERROR_REDUCTION = 0.002
"""A suggestion must lower the RMSE by this share."""
_MIN_SCALE_ADVANTAGE = 1.5
"""Another transform of the target must predict better by this many standard errors."""


@dataclass(frozen=True)
class Suggestion(Public):
    """One change that would lower a model's error on new rows, from `Study.suggest`.

    Attributes
    ----------
    label : str
        The change in words, such as 'Fit a curve to “age”'.
    term : str
        The term as a formula has it, such as `ns(age, 3)`; for a transform of the target, `log(price)`.
    before, after : float
        The RMSE on rows that are left out, or a logistic model's log loss, without and with the change.
    recipe : Recipe
        The model's recipe, with the change made.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
    >>> better = study.with_recipe(study.suggest()[0].recipe).fit()
    >>> better.prediction_error.rmse < study.fit().prediction_error.rmse
    True
    """

    _public = "label term gain before after sentence recipe"

    label: str
    term: str
    kind: FeatureKind | Literal["interaction", "target", "time"]
    before: float
    after: float
    recipe: Recipe
    measure: str = "typical miss"
    """What `before` and `after` are. For a logistic model they are log losses."""

    @property
    def gain(self) -> float:
        return self.before - self.after

    @property
    def sentence(self) -> str:
        return f"The {self.measure} on new rows falls by about {text.number(100 * self.gain / self.before, 2)}%."

    def __repr__(self) -> str:
        return f"<Suggestion {self.label}: {self.term}, gain {text.number(self.gain)}>"


class _Improvement(NamedTuple):
    error: float
    """The RMSE on left-out rows after the change."""
    change: Move | str | None
    """A move, or the name of another transform of the target, where None is no transform."""


class Adviser:
    """Tests changes to one model on its rows, and suggests the best of them."""

    @one_blas_thread()
    def __init__(self, model: Model) -> None:
        self.model = model
        self.sample = SearchSample.of(model.pool.under(model.recipe))
        self._inputs = inputs_in(self.sample)
        terms = search_terms_of(self.sample, self._inputs, model.asked)
        # A change to a term redoes the basis of all later ones, so the costly categories go first.
        terms.sort(key=lambda term: not (len(term) == 1 and term[0].kind == "category"))
        intercept = model.intercept or bool(model.pool.spanning_category(model.terms))
        basis = Basis.empty(self.sample, intercept).with_terms(terms)
        self.fit = search_fit(basis, model.target.transform, model.design.bounds)

    def error_on(self, scale: str | None) -> float:
        """Return the RMSE on left-out rows with the same terms, and the target under this transform."""
        return replace(self.fit, scale=scale).error

    @one_blas_thread()
    def suggestions(self, most: int = MAX_SUGGESTIONS) -> list[Suggestion]:
        """Return up to `most` suggestions, first the one that lowers the error most."""
        if self.model.exact:
            return []
        max_error = self.fit.error * (1 - _MIN_ERROR_REDUCTION)
        improvements = [*self._better_terms(most), *self._better_scale()]
        worthwhile = [improvement for improvement in improvements if improvement.error < max_error]
        worthwhile.sort(key=lambda improvement: improvement.error)
        if self.model.design.series:
            timeless = [each for each in map(self._suggestion, worthwhile) if not self._bends_time(each)]
            return self._on_the_models_splits([*self._time_suggestions(most), *timeless[:most]])[:most]
        splitter = self.model.splitter
        if splitter.in_time or splitter != splitter_for(self.model.design, self.model.choices):
            return self._on_the_models_splits(list(map(self._suggestion, worthwhile)))[:most]
        return [self._suggestion(improvement) for improvement in worthwhile[:most]]

    def _time_suggestions(self, most: int) -> list[Suggestion]:
        """Return the likeliest terms in time and serial errors. Their errors are still to be measured."""
        changes = time_changes(self.model)[: most + 1]
        return [Suggestion(each.label, each.term, "time", 1.0, 1.0, each.recipe) for each in changes]

    def _bends_time(self, suggestion: Suggestion) -> bool:
        """Whether a suggestion reshapes the trend or the target's past, which fits the past and spoils a forecast."""
        design = self.model.design
        assert design.series is not None
        added = set(suggestion.recipe.preparing.named_terms) - set(self.model.recipe.preparing.named_terms)
        moving = {design.series.calendar.column, self.model.target.column}
        parts = (part for term in added for part in term.parts if not part.function.levels)
        return any(not moving.isdisjoint(columns_behind([part.column], self.model.choices.preparing)) for part in parts)

    def _on_the_models_splits(self, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Measure the suggestions as the model's prediction error is measured, and keep those that still help.

        The search for them cannot go forward in time, and it splits the rows to suit every candidate term.
        """
        if not suggestions:
            return []
        current = self._refitted(self.model.recipe)
        before = current.prediction_error.figure
        measured = []
        for suggestion in progress.each(suggestions, "Measuring the suggestions"):
            with suppress(MlrError):
                changed = self._refitted(suggestion.recipe)
                after = changed.prediction_error.figure
                # Under another splitter, as with a new trend, the two errors would not compare.
                if not current.design.series and changed.splitter != current.splitter:
                    after = before * suggestion.after / suggestion.before
                if after < before * (1 - _MIN_ERROR_REDUCTION):
                    measured.append(replace(suggestion, before=before, after=after))
        return sorted(measured, key=lambda suggestion: suggestion.after)

    def _refitted(self, recipe: Recipe) -> Model:
        """Fit a recipe's terms, as they stand, to the sampled rows, or to some of many series."""
        sample = self.sample
        table = sample.prepared.source
        assert isinstance(table, Table)
        series = sample.design.series
        if series and series.column and len(sample.frame) > MAX_ROWS:
            frame = sample.frame[in_some_series(series.timeline(sample.frame).series, MAX_ROWS)]
            table = replace(table, frame=frame, source_digest=table.digest)
            excluded = tuple(row for row in recipe.preparing.excluded_rows if row in frame.index)
            recipe = without_references(recipe).with_preparing(excluded_rows=excluded)
        elif sample.rows < sample.prepared.counts.used and not series:
            table = replace(table, frame=sample.frame.take(sample.positions), source_digest=table.digest)
            recipe = recipe.with_preparing(test_size=None, excluded_rows=(), where=None)
        pool = pool_for(table, recipe.with_modelling(search=None)).with_rates_for()
        return Model.around(pool.classical_result_with(pool.current_terms), pool)

    def _better_terms(self, most: int) -> list[_Improvement]:
        """Return the moves that have a clear net gain, with at most one for each set of inputs."""
        model = self.model
        search = model.options.search
        locked_names = [name for name in model.asked if search and name in search.keep]
        leaking = find_leaks(model.pool).columns
        usable = {name: forms for name, forms in self._inputs.items() if forms.variable.column not in leaking}
        generator = MoveGenerator(self.fit, usable, search_terms_of(self.sample, self._inputs, locked_names))
        ranking = Ranking(usable, self.sample.rows)

        best: dict[frozenset[str], _Improvement] = {}
        trials = Counter[frozenset[str]]()
        budget = max(_MIN_TRIAL_BUDGET, 2 * most)
        promising = [move for _, move in ranking.promising(self.fit, generator.additions())]
        for move in promising:
            if trials.total() >= budget:
                break
            progress.report(trials.total() / budget, "Looking for better terms")
            if move.inputs in best or trials[move.inputs] >= _MAX_TRIALS_PER_INPUT_SET:
                continue
            trials[move.inputs] += 1
            tried = {rival: ranking.try_move(self.fit, rival) for rival in self.fit.rivals_of(move, promising)}
            winner, (net_gain, after) = max(tried.items(), key=lambda pair: pair[1][0])
            if net_gain > _MIN_NET_GAIN and self._gains_beyond_its_parts(winner, ranking):
                best[move.inputs] = _Improvement(after.error, winner)
        return list(best.values())

    def _gains_beyond_its_parts(self, move: Move, ranking: Ranking) -> bool:
        """Return whether an interaction has a net gain of its own, beyond the lower-order terms that come with it."""
        if move.drop or len(move.add) == 1:
            return True
        *parts, interaction = move.add
        with_parts = self.fit.with_terms([*self.fit.terms, *parts])
        net_gain, _ = ranking.try_move(with_parts, Move(move.subject, add=(interaction,)))
        return net_gain > 0

    def _better_scale(self) -> list[_Improvement]:
        """Return the best other transform of the target, in a list that is empty if none is clearly better."""
        fits = [replace(self.fit, scale=scale) for scale in self.sample.scales if scale != self.fit.scale]
        better = [fit for fit in fits if advantage(fit, over=self.fit) > _MIN_SCALE_ADVANTAGE]
        if not better:
            return []
        best = min(better, key=lambda fit: fit.error)
        return [_Improvement(best.error, best.scale)]

    def _suggestion(self, improvement: _Improvement) -> Suggestion:
        if isinstance(improvement.change, Move):
            return self._term_suggestion(improvement.change, improvement.error)
        return self._scale_suggestion(improvement.change, improvement.error)

    def _scale_suggestion(self, scale: str | None, error: float) -> Suggestion:
        target = self.model.target.column
        term = variable_formula(Variable(column=target, transform=scale))
        recipe = self.model.recipe.with_preparing(target_transform=scale)
        return Suggestion(wording.scale_label(target, scale), term, "target", self.fit.error, error, recipe)

    def _term_suggestion(self, move: Move, error: float) -> Suggestion:
        recipe = changed_recipe(self.sample, self.model.asked, move.add, move.drop, self.fit.scale)
        categorical = [rule.column for rule in recipe.preparing.rules if rule.categorical]
        term = ":".join(variable_formula(feature.variable, categorical) for feature in move.subject)
        kind: FeatureKind | Literal["interaction"] = "interaction" if len(move.inputs) > 1 else move.subject[0].kind
        recipe = recipe.with_modelling(by_hand=True)
        return Suggestion(wording.label(move), term, kind, self.fit.error, error, recipe, self.model.family.measure)
