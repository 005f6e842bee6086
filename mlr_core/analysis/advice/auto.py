"""Runs the automatic search on a pool of terms, and returns its result as a Selection with a step for each finding."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mlr_core import progress
from mlr_core.analysis.advice import wording
from mlr_core.analysis.advice.features import SearchTerm, inputs_of, recipe_term, width_of
from mlr_core.analysis.advice.input_forms import InputForms, inputs_in
from mlr_core.analysis.advice.leaks import Leaks, find_leaks, leak_notes
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.nested_validation import NestedValidation, validate_search
from mlr_core.analysis.advice.recipes import changed_recipe, plain_recipe, pool_for, search_terms_of
from mlr_core.analysis.advice.safeguards import needs_ceiling
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.analysis.advice.search import best_fit
from mlr_core.analysis.advice.series.outcome import names_in, search_series
from mlr_core.analysis.advice.steps import AutoStep, TermEffect, effect_of, in_order_of_gain
from mlr_core.analysis.selection import Selection
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Recipe, Search, Variable
from mlr_core.data import capabilities
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.logistic import SeparationError

_TYPICAL_ROUNDS = 25
"""The progress bar is half full after this many rounds, since their number is not known in advance."""
_COMPLETE_ENDING = "No other change gains more on left-out rows than chance would."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AutoSelection(Selection):
    """The result of the automatic search. It has all that a `Selection` has.

    Attributes
    ----------
    improved : bool
        Whether the chosen model has a term or a transform that the plain model lacks.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
    >>> study.select("auto").improved
    True
    """

    _public = "improved cross_validate"

    steps: tuple[AutoStep, ...]
    plain: TermPool
    """The pool of the plain model, which has every column as it stands."""
    improved: bool

    def cross_validate(self) -> NestedValidation:
        """Set the model's `prediction_error` beside those of the plain model and boosted trees, on the same folds.

        Returns
        -------
        NestedValidation

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
        >>> errors = study.select("auto").cross_validate()
        >>> errors.auto < errors.plain
        True
        """
        return validate_search(self.plain, self.model)

    def effect(self, step: int) -> TermEffect:
        """Return what a step's term does in the model as it is after that step. Steps count from 1."""
        return effect_of(self.model_at(step), self.steps[step - 1].term)

    @property
    def summary(self) -> str:
        """What the search found, in one sentence."""
        target = self.pool.target.column
        if serial := self.pool.design.serial:
            return f"Found a model of {target} with {text.count(len(self.terms), 'term')} and {serial.in_words}."
        if not self.terms:
            left_out = [str(note.column) for note in self.notes if note.code == "leak"]
            nothing = f"With {text.names(left_out)} left out, nothing" if left_out else "Nothing"
            return f"{nothing} predicts {text.quoted(target)} better than its mean, so the model has no term."
        if self.improved:
            return f"Found a model of {target} with {text.count(len(self.terms), 'term')}."
        if len(self.terms) >= len(self.plain.candidates):
            return "Nothing beats the plain model, so it is kept."
        kept = f"{len(self.terms):,} of its {text.count(len(self.plain.candidates), 'term')}"
        return f"Nothing beats the plain model, so it is kept, with the {kept} that help."


@one_blas_thread()
def search_automatically(pool: TermPool, choices: Search) -> AutoSelection:
    """Search for the terms, and the transform of the target, that predict left-out rows best.

    The search starts from the plain model's columns, and keeps the terms that `choices` locks.
    """
    capabilities.require("advice", pool)
    assert pool.available_source is not None
    monitor = _SearchMonitor(deadline=progress.clock() + choices.seconds)
    keep = tuple(dict.fromkeys(pool.candidates[name].whole for name in pool.candidates.with_parts(choices.keep)))
    recipe = plain_recipe(pool.recipe, keep)
    is_prepared = recipe.preparing == pool.recipe.preparing
    plain = pool.under(recipe) if is_prepared else pool_for(pool.available_source, recipe)

    leaks = find_leaks(plain)
    choices = choices.but(keep=keep)
    if plain.design.series and capabilities.supports("series_advice", plain):
        found = _on_a_series(plain, choices, leaks, monitor)
        if found:
            return found

    sample = SearchSample.of(plain)
    inputs = inputs_in(sample)
    locked = search_terms_of(sample, inputs, plain.candidates.with_parts(keep))
    leaking = leaks.columns - _columns_in([term[:1] for term in locked], inputs)
    usable = {name: forms for name, forms in inputs.items() if forms.variable.column not in leaking}
    if not usable:  # if every column gives the target away, that is an exact law and not a leak
        usable = inputs
        leaking = set()
    best = best_fit(sample, usable, locked, monitor.should_stop, monitor.report)
    best, final = _fittable(sample, best, inputs, locked, choices)
    choices = final.recipe.modelling.search or choices
    is_plain = best.scale is None and all(term in locked or _is_plain(term, usable) for term in best.terms)
    selection = AutoSelection(
        search=choices,
        pool=final,
        start=_candidate_names(final, locked),
        steps=tuple(_steps(final, best, locked)),
        ending=monitor.ending,
        notes=(*leak_notes(leaking, leaks.close, _columns_in(best.terms, inputs)), *_sampling_notes(sample)),
        proven=monitor.ending == _COMPLETE_ENDING,
        plain=plain,
        improved=not is_plain,
    )
    return selection.cut_at_chosen_step()


def _fittable(
    sample: SearchSample,
    best: SearchFit,
    inputs: Mapping[str, InputForms],
    locked: Sequence[SearchTerm],
    choices: Search,
) -> tuple[SearchFit, TermPool]:
    """Return the search's fit with the pool of its recipe, less any terms with which a logistic fit is refused."""
    while True:
        recipe = changed_recipe(sample, on=(), add=best.terms, drop=(), scale=best.scale)
        capped = needs_ceiling(best, inputs)
        recipe = recipe.with_preparing(bounded="capped" if capped else "nonlinear")
        search = _with_replaced_rules(choices, sample.pool.recipe, recipe)
        assert sample.pool.available_source is not None
        final = pool_for(sample.pool.available_source, recipe.with_modelling(search=search))
        try:
            if final.family.gives_probabilities:
                final.classical_result_with(final.current_terms)
        except SeparationError as refusal:
            blamed = [term for term in best.terms if set(_candidate_names(final, [term])) & set(refusal.terms)]
            free = [term for term in blamed if term not in locked]
            if not free:
                raise
            worst = max(free, key=lambda term: (len(term), width_of(term)))
            best = best.with_terms([term for term in best.terms if not set(worst) <= set(term)])
        else:
            return replace(best, bounds=sample.bounds(capped)), final


def _on_a_series(plain: TermPool, choices: Search, leaks: Leaks, monitor: "_SearchMonitor") -> AutoSelection | None:
    """Search the terms of time too. The result is None if they add nothing, so that the other search can be used."""
    assert plain.available_source is not None
    leaking = leaks.columns.difference(*(plain.candidates[name].term.columns for name in choices.keep))
    outcome = search_series(plain, choices.keep, leaking, monitor.should_stop)
    if outcome is None:
        return None
    choices = _with_replaced_rules(choices, plain.recipe, outcome.recipe)
    final = pool_for(plain.available_source, outcome.recipe.with_modelling(search=choices))
    used = {column for option in outcome.model.terms if option.term for column in option.term.inputs}
    is_complete = monitor.ending == _COMPLETE_ENDING
    selection = AutoSelection(
        search=choices,
        pool=final,
        start=names_in(final, outcome.locked),
        steps=tuple(outcome.steps(final)),
        ending="No other change improves the fit by more than chance would." if is_complete else monitor.ending,
        notes=tuple(leak_notes(leaking, leaks.close, used)),
        proven=is_complete,
        plain=plain,
        improved=True,
    )
    return selection.cut_at_chosen_step()


@dataclass
class _SearchMonitor:
    """Reports a search's progress, and stops it on Cancel or at its deadline."""

    deadline: float
    ending: str = _COMPLETE_ENDING
    """The sentence that says why the search ended."""
    rounds: int = 0

    def report(self, best: SearchFit) -> None:
        self.rounds += 1
        measure = best.sample.pool.family.measure
        status = f"{text.count(len(best.terms), 'term')} so far, with a {measure} of {text.number(best.error)}"
        progress.report(self.rounds / (self.rounds + _TYPICAL_ROUNDS), status)

    def should_stop(self) -> bool:
        if self.ending != _COMPLETE_ENDING:
            return True
        if progress.should_stop_early():
            self.ending = "The search was cancelled; this is the best model so far."
        elif progress.clock() > self.deadline:
            self.ending = "The time budget ran out; this is the best model so far, and another run may end elsewhere."
        return self.ending != _COMPLETE_ENDING


def _columns_in(terms: Iterable[SearchTerm], inputs: Mapping[str, InputForms]) -> set[str]:
    """Return the columns of the table that these terms are made from."""
    return {inputs[name].variable.column for term in terms for name in inputs_of(term)}


def _with_replaced_rules(choices: Search, before: Recipe, after: Recipe) -> Search:
    """Record the column rules that the search replaced, so that `plain_recipe` can restore them."""
    old_rules = (before.preparing.rule(rule.column) for rule in after.preparing.rules)
    return choices.but(recoded=tuple(rule for rule in old_rules if rule != after.preparing.rule(rule.column)))


def _is_plain(term: SearchTerm, inputs: Mapping[str, InputForms]) -> bool:
    """Return whether a term is one input as it stands."""
    feature = term[0]
    return len(term) == 1 and feature is inputs[feature.inputs[0]].plain


def _candidate_names(pool: TermPool, terms: Sequence[SearchTerm]) -> tuple[str, ...]:
    """Return the names that these terms have among a pool's candidates."""
    wanted = {frozenset(recipe_term(term).parts) for term in terms}
    return tuple(name for name, candidate in pool.candidates.items() if frozenset(candidate.term.parts) in wanted)


def _steps(final: TermPool, best: SearchFit, locked: Sequence[SearchTerm]) -> Iterator[AutoStep]:
    """Yield the steps that lead from the locked terms to the chosen model, with the largest gain first."""
    names_of: dict[frozenset[Variable], list[str]] = {}
    for name, candidate in final.candidates.items():
        names_of.setdefault(frozenset(candidate.term.parts), []).append(name)
    moves = in_order_of_gain(best, locked)
    ordered = best.with_terms([*locked, *(term for move in moves for term in move.add)])
    errors = ordered.errors_of_leading_terms()

    names_in_model = set(_candidate_names(final, locked))
    term_count = len(locked)
    for move in moves:
        error_before = errors[term_count]
        term_count += len(move.add)
        error = errors[term_count]
        for term in move.add:
            names_in_model.update(names_of.get(frozenset(recipe_term(term).parts), ()))
        terms_after = tuple(filter(names_in_model.__contains__, final.candidates))
        reason = wording.finding(move.subject, final.target.column)
        for name in names_of.get(frozenset(recipe_term(move.subject).parts), ()):
            yield AutoStep(
                "add",
                name,
                math.nan,
                reason,
                terms_after,
                error=error,
                gain=error_before - error,
                measure=final.family.measure,
            )


def _sampling_notes(sample: SearchSample) -> Iterator[Note]:
    used = sample.prepared.counts.used
    if sample.rows < used:
        sentence = f"The terms were chosen on {sample.rows:,} rows drawn at random, and fitted on all {used:,}."
        yield Note(sentence, "sampled")
