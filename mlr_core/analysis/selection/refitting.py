"""Stepwise searches for a family whose models do not follow from the factor: each step refits its contenders.

By p-value, a term goes by its Wald test in the model that holds it, as in the table of terms. Where that is withheld,
as for a category with a level without events, the likelihood ratio takes its place.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.analysis.selection.result import Action, SearchStep, Selection
from mlr_core.analysis.selection.space import SelectionSpace
from mlr_core.analysis.selection.stepwise import criterion_change, p_against_level
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.notes import Note
from mlr_core.choices.recipe.search import CRITERION_LABELS
from mlr_core.data import capabilities
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.distributions import chi_square_log_p
from mlr_core.model.fitting.logistic import SeparationError

_TIE_TOLERANCE = 1e-7
_CONTENDERS = 3
"""The terms that are refitted in a step, of those that the Wald or score statistics put first."""
_SMALL_CELLS = 20_000
"""Up to this many rows times terms, every term is refitted in every step."""


class _Trial(NamedTuple):
    """The models with and without one term."""

    term: str
    larger: FitResult
    smaller: FitResult
    log_p: float

    def gain(self, criterion: str) -> float:
        """How much the term lowers AIC or BIC."""
        return float(getattr(self.smaller.fit, criterion) - getattr(self.larger.fit, criterion))


def stepwise_by_refits(space: SelectionSpace) -> Selection:
    """Select terms by backward elimination, forward selection or both in turn."""
    search = space.search
    if search.measure in ("adj-r2", "cp"):
        capabilities.require("sums_of_squares", space.pool)
    is_backward = search.method == "backward"
    if is_backward:
        space.require_more_rows("Backward elimination", "forward selection")
    path = _Path(space, space.names_of(space.included if is_backward else space.problem.locked))
    start = path.current.asked
    for _ in progress.each(path.walk(), search.label, len(space.names)):
        pass
    return Selection(search, space.pool, start, tuple(path.steps), path.ending, tuple(path.notes()))


class _Path:
    """Takes the best step in a direction for as long as the rule allows, and records the steps."""

    def __init__(self, space: SelectionSpace, start: Sequence[str]) -> None:
        self.space = space
        self.criterion = space.search.measure
        self.current = self._fit(start)
        self.steps: list[SearchStep] = []
        self.ending = ""
        self._by_likelihood: dict[str, None] = {}
        self._separating: dict[str, None] = {}

    def _fit(self, terms: Sequence[str]) -> FitResult:
        pool = self.space.pool
        return pool.result_with(terms) if self.criterion == "p" else pool.classical_result_with(terms)

    def walk(self) -> Iterator[None]:
        """Run the search, yielding before each round so that progress can be reported."""
        method = self.space.search.method
        visited = set[tuple[str, ...]]()
        while self.current.asked not in visited:
            visited.add(self.current.asked)
            yield
            if not self._step("remove" if method == "backward" else "add"):
                return
            while method == "bidirectional" and self._step("remove"):
                pass
        self.ending = "Stopped: the next steps would only go round the same models again."

    def _step(self, action: Action) -> bool:
        """Add the strongest term or remove the weakest, if the rule allows. Return whether a step was taken."""
        if len(self.steps) == self.space.search.steps:
            return False
        movable = self._addable() if action == "add" else self._removable()
        if action == "remove" and (redundant := [name for name in movable if name not in self.current.places]):
            smaller = self._fit([name for name in self.current.asked if name != redundant[-1]])
            return self._take(action, redundant[-1], math.nan, "it is an exact combination of other terms", smaller)
        trials = self._additions(movable) if action == "add" else self._removals(movable)
        if not trials:
            self.ending = f"Stopped: {self._why_none(action, movable)}."
            return False
        weakness = [trial.log_p if self.criterion == "p" else -trial.gain(self.criterion) for trial in trials]
        best = trials[int(np.argmin(weakness)) if action == "add" else len(trials) - 1 - int(np.argmax(weakness[::-1]))]
        accepted, reason = self._judge(best, action)
        if not accepted:
            role = "the strongest term left out" if action == "add" else "the weakest term that may leave"
            self.ending = f"Stopped: {role}, {text.quoted(best.term)}, {reason}."
            return False
        shows_p = self.criterion == "p" or self.space.pool.recipe.modelling.se == "classical"
        p = math.exp(best.log_p) if shows_p else math.nan
        return self._take(action, best.term, p, reason, best.larger if action == "add" else best.smaller)

    def _take(self, action: Action, term: str, p: float, reason: str, after: FitResult) -> bool:
        self.current = after
        self.steps.append(SearchStep(action, term, p, reason, after.asked))
        return True

    def _why_none(self, action: Action, movable: Sequence[str]) -> str:
        if action == "add":
            return "no other term adds anything that can be estimated" if movable else "every term is in"
        return "every term left is locked in" if self.current.asked else "no term is left"

    def _addable(self) -> list[str]:
        on = set(self.current.asked)
        candidates = self.space.pool.candidates
        return [name for name in self.space.names if name not in on and candidates[name].needs <= on]

    def _removable(self) -> list[str]:
        on = np.isin(self.space.names, self.current.asked)
        return list(self.space.names_of(self.space.problem.removable(on)))

    def _additions(self, names: list[str]) -> list[_Trial]:
        """Refit with each of the terms that could be the strongest."""
        names = [name for name in names if name not in self._separating]
        ranked = names
        if not self._is_small(names):
            scores = self.space.pool.score_tests(self.current, names)
            ranked = sorted(names, key=lambda name: self._weakness(*scores[name]))
        trials: list[_Trial] = []
        for name in ranked:
            if len(trials) == _CONTENDERS and not self._is_small(names):
                break
            try:
                larger = self._fit([*self.current.asked, name])
            except DataError as refusal:  # too few rows for the term, or no maximum with it
                if isinstance(refusal, SeparationError):
                    self._separating[name] = None
                continue
            if len(larger.columns) > len(self.current.columns) and name in larger.places:
                trials.append(self._trial(name, larger, self.current))
        return sorted(trials, key=lambda trial: names.index(trial.term))

    def _removals(self, names: list[str]) -> list[_Trial]:
        """Refit without each of the terms that could be the weakest."""
        current = self.current
        tests = {name: current.term_test(name) for name in names}
        tested = [name for name in names if not math.isnan(tests[name].f)]
        tested.sort(key=lambda name: self._weakness(tests[name].f * tests[name].df, tests[name].df))
        count = 1 if self.criterion == "p" else len(names) if self._is_small(names) else _CONTENDERS
        clearly_strong = set(tested[:-count])
        trials = []
        for name in (name for name in names if name not in clearly_strong):
            smaller = self._fit([other for other in current.asked if other != name])
            trials.append(self._trial(name, current, smaller))
        return trials

    def _is_small(self, names: Sequence[str]) -> bool:
        return len(names) <= _CONTENDERS or len(names) * self.current.n <= _SMALL_CELLS

    def _weakness(self, statistic: float, df: int) -> float:
        """How weak a term with this χ² is by the criterion, for ranking."""
        if not df:
            return math.inf
        if self.criterion == "p":
            return float(chi_square_log_p(statistic, df))
        return df * (2 if self.criterion == "aic" else math.log(self.current.n)) - statistic

    def _trial(self, name: str, larger: FitResult, smaller: FitResult) -> _Trial:
        test = larger.term_test(name)
        statistic, df = test.f * test.df, test.df
        if math.isnan(statistic):
            statistic, df = max(smaller.rss - larger.rss, 0), len(larger.columns) - len(smaller.columns)
            if self.criterion == "p":
                self._by_likelihood[name] = None
        return _Trial(name, larger, smaller, float(chi_square_log_p(statistic, df)) if df else 0.0)

    def _judge(self, trial: _Trial, action: Action) -> tuple[bool, str]:
        """Apply the rule for entry or removal, and say why."""
        search = self.space.search
        if self.criterion == "p":
            p = math.exp(trial.log_p)
            level = search.entry_level if action == "add" else search.alpha
            accepted = p < level if action == "add" else p > level
            statement = p_against_level(p, level)
            return accepted, statement if accepted else f"has {statement}"
        before, after = (getattr(model.fit, self.criterion) for model in (trial.smaller, trial.larger))
        if action == "remove":
            before, after = after, before
        adds_nothing = len(trial.larger.columns) == len(trial.smaller.columns)
        accepted = after < before - _TIE_TOLERANCE or (action == "remove" and adds_nothing)
        return accepted, criterion_change(self.criterion, before, after, accepted)

    def notes(self) -> Iterator[Note]:
        """Yield what a reader should know of how the search went."""
        space = self.space
        if left_out := space.names_of(~space.included):
            yield Note(f"The search started from a model without {text.names(left_out)}.", code="started_from")
        if self.criterion != "p":
            yield from space.ignored_errors_notes(f"Selection by {CRITERION_LABELS[self.criterion]}")
        if self._by_likelihood:
            withheld = f"The Wald test of {text.names(self._by_likelihood)} is withheld"
            yield Note(f"{withheld}, so the search used the likelihood ratio there.", code="withheld")
        if self._separating:
            why = "the outcomes would then be separated fully. Is it made from the target, or are the rows too few?"
            yield Note(f"The search left out {text.names(self._separating)}: {why}", "separation", severity="warning")
