"""Find a better model: from a pool to a Selection whose steps tell what was found."""

import math
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from mlr_core import progress
from mlr_core.analysis.advice import wording
from mlr_core.analysis.advice.features import Product, term_of
from mlr_core.analysis.advice.least_squares import Fit
from mlr_core.analysis.advice.nested_validation import NestedValidation, validate_search
from mlr_core.analysis.advice.recipes import changed_recipe, plain_recipe, pool_for, products_of
from mlr_core.analysis.advice.sample import Sample
from mlr_core.analysis.advice.search import best_fit
from mlr_core.analysis.advice.sources import InputForms, leaking_columns, leaks_without, sources_in
from mlr_core.analysis.advice.steps import AutoStep, TermEffect, effect_of, in_order_of_gain
from mlr_core.analysis.selection import Selection
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Search
from mlr_core.data import capabilities
from mlr_core.model.fitting import FitResult, TermPool

_USUAL_ROUNDS = 25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AutoSelection(Selection):
    """`proven` is false if Cancel or the time budget cut the search short."""

    steps: tuple[AutoStep, ...]
    plain: TermPool
    """Of every column as it stands."""
    improved: bool
    """Whether it has anything that the plain model lacks."""

    def cross_validate(self) -> NestedValidation:
        """The error on new rows. This runs the whole search five times more."""

        def again(pool: TermPool) -> tuple[FitResult, bool]:
            locked = tuple(name for name in self.search.keep if name in pool.candidates)
            found = search_automatically(pool, self.search.but(keep=locked))
            return found.model, found.proven

        return validate_search(self.plain, again)

    def effect(self, step: int) -> TermEffect:
        """What the term of this step, from 1, does in the model as it is after that step."""
        return effect_of(self.model_at(step), self.steps[step - 1].term)

    @property
    def summary(self) -> str:
        target = self.pool.target.name
        if not self.terms:
            left_out = [str(note.column) for note in self.notes if note.code == "leak"]
            nothing = f"With {text.names(left_out)} left out, nothing" if left_out else "Nothing"
            return f"{nothing} predicts {text.quoted(target)} better than its mean, so the model has no term."
        if self.improved:
            return f"Found a model of {target} with {text.count(len(self.terms), 'term')}."
        kept = f"{len(self.terms):,} of its {text.count(len(self.plain.candidates), 'term')}"
        whole = len(self.terms) >= len(self.plain.candidates)
        return f"Nothing beats the plain model, so it is kept{'' if whole else f', with the {kept} that help'}."


@one_blas_thread()
def search_automatically(pool: TermPool, choices: Search) -> AutoSelection:
    capabilities.require("advice", pool)
    assert pool.available_source is not None
    watch = _Watch(time.monotonic() + choices.seconds)
    keep = tuple(dict.fromkeys(pool.candidates[name].whole for name in pool.candidates.with_parts(choices.keep)))
    recipe = plain_recipe(pool.recipe, keep)
    same = recipe.preparing == pool.recipe.preparing
    plain = pool.under(recipe) if same else pool_for(pool.available_source, recipe)

    sample = Sample.of(plain)
    sources = sources_in(sample)
    locked = products_of(sample, sources, plain.candidates.with_parts(keep))
    leaking = leaking_columns(plain) - {sources[name].variable.column for term in locked for name in term[0].sources}
    usable = {name: each for name, each in sources.items() if each.variable.column not in leaking}
    if not usable:  # a target that its only columns spell out is a law, not a leak
        usable, leaking = sources, set()
    found = best_fit(sample, usable, locked, watch.go_on)

    recipe = changed_recipe(sample, (), found.terms, (), found.scale).with_preparing(bounded=True)
    recoded = (plain.recipe.preparing.rule(rule.column) for rule in recipe.preparing.rules)
    choices = choices.but(
        keep=keep, recoded=tuple(rule for rule in recoded if rule != recipe.preparing.rule(rule.column))
    )
    final = pool_for(pool.available_source, recipe.with_modelling(search=choices))
    steps = tuple(_findings(final, found.with_terms(locked), in_order_of_gain(found, locked)))
    is_plain = found.scale is None and all(term in locked or _is_plain(term, usable) for term in found.terms)
    used = {sources[name].variable.column for term in found.terms for part in term for name in part.sources}
    selection = AutoSelection(
        search=choices,
        pool=final,
        start=_names(final, locked),
        steps=steps,
        ending=watch.ending,
        notes=(*_leak_notes(plain, leaking, used), *_sampling_notes(sample)),
        proven=watch.ending == _Watch.WHOLE,
        plain=plain,
        improved=not is_plain,
    )
    return selection.cut_at_chosen_step()


@dataclass
class _Watch:
    WHOLE = "No other change gains more on left-out rows than chance would."

    deadline: float
    ending: str = WHOLE
    rounds: int = 0

    def go_on(self, best: Fit) -> bool:
        self.rounds += 1
        doing = f"{text.count(len(best.terms), 'term')} so far, with a typical miss of {text.number(best.error)}"
        progress.report(self.rounds / (self.rounds + _USUAL_ROUNDS), doing)
        if progress.should_stop_early():
            self.ending = "The search was cancelled; this is the best model so far."
        elif time.monotonic() > self.deadline:
            self.ending = "The time budget ran out; this is the best model so far, and another run may end elsewhere."
        return self.ending == self.WHOLE


def _is_plain(term: Product, sources: Mapping[str, InputForms]) -> bool:
    return len(term) == 1 and term[0] is sources[term[0].sources[0]].plain


def _names(pool: TermPool, terms: Sequence[Product]) -> tuple[str, ...]:
    wanted = {frozenset(term_of(term).parts) for term in terms}
    return tuple(name for name, each in pool.candidates.items() if frozenset(each.term.parts) in wanted)


def _findings(final: TermPool, start: Fit, path: Iterable[tuple[Product, Fit]]) -> Iterator[AutoStep]:
    before = start.error
    for term, fit in path:
        found = wording.finding(term, final.target.column)
        for name in _names(final, [term]):
            yield AutoStep("add", name, math.nan, found, _names(final, fit.terms), fit.error, before - fit.error)
        before = fit.error


def _leak_notes(plain: TermPool, leaking: set[str], used: Collection[str]) -> Iterator[Note]:
    """A note for each column that was left out as a leak, and for each that comes close to one and was used."""
    for column in sorted(leaking):
        reason = "it all but gives the target away. If it is fair to use, lock it in"
        yield Note(f"The search left out {text.quoted(column)}: {reason}.", "leak", column, "warning")
    for leak in leaks_without(plain, leaking):
        if not leak.all_but_exact and all(column in used for column in leak.columns):
            sentence = (
                f"The model uses {text.names(leak.columns)}, which follows the target very closely ({leak.evidence}). "
                "If it is made from the target, or known only afterwards, set it aside and search again."
            )
            yield Note(sentence, "possible_leak", leak.columns[0], "warning")


def _sampling_notes(sample: Sample) -> Iterator[Note]:
    if sample.rows < (used := sample.prepared.counts.used):
        drawn = f"The terms were chosen on {sample.rows:,} rows drawn at random, and fitted on all {used:,}."
        yield Note(drawn, "sampled")
