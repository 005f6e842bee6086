"""Searches that move one term at a time: backward, forward, both ways, and screening by correlation alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection.entering import entering_tests
from mlr_core.analysis.selection.moves import CurrentSubset, TermComparisons
from mlr_core.analysis.selection.problem import EXACT_RSS
from mlr_core.analysis.selection.result import Action, SearchStep, Selection
from mlr_core.analysis.selection.space import SelectionSpace
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.choices.recipe.search import CRITERION_LABELS, Criterion
from mlr_core.model.fitting.distributions import f_log_p
from mlr_core.model.fitting.term_correlation import correlation

_TIE_TOLERANCE = 1e-9
_CRITERION_DECIMALS = {"aic": 2, "bic": 2, "adj-r2": 4, "cp": 2}
_SCREENING_NOTE = Note(
    "Screening looks at one term at a time: it keeps terms that repeat each other, "
    "and drops those that matter only beside another.",
    code="screening",
)


@dataclass(frozen=True)
class _Verdict:
    """The decision on the term that is next in line to be added or removed."""

    term: int
    accepted: bool
    """Whether the step is taken."""
    p: float
    reason: str


def stepwise(space: SelectionSpace) -> Selection:
    """Select terms by backward elimination, forward selection or both in turn."""
    search = space.search
    is_backward = search.method == "backward"
    if search.method != "forward":
        space.require_more_rows("Backward elimination" if is_backward else "Bidirectional selection")
    path = StepwisePath(space, space.included if is_backward else space.problem.locked)
    redundant = space.names_of(path.subset.drop_redundant()) if is_backward else ()
    start = space.names_of(path.subset.on)
    for _ in progress.each(path.walk(), search.label, len(space.names)):
        pass

    notes = []
    if left_out := space.names_of(~space.included):
        notes.append(Note(f"The search started from a model without {text.names(left_out)}.", code="started_from"))
    if redundant:
        sentence = f"The search started without {text.names(redundant)}: other terms hold the same information."
        notes.append(Note(sentence, code="aliased"))
    return Selection(search, space.pool, start, tuple(path.steps), path.ending, (*notes, *path.notes))


class StepwisePath:
    """Takes the best step in a direction for as long as the rule allows, and records the steps."""

    def __init__(self, space: SelectionSpace, start: Flags) -> None:
        self.space = space
        self.subset = CurrentSubset(space.problem, start)
        self.criterion = space.search.measure
        self.steps: list[SearchStep] = []
        self.ending = ""
        self._classical = space.pool.recipe.modelling.se == "classical"
        self._by_robust_p = self.criterion == "p" and not self._classical
        self._withheld: dict[str, None] = {}
        """The terms whose robust test was withheld, as an ordered set."""
        self._saturated = False

    def walk(self) -> Iterator[None]:
        """Run the search, yielding before each round so that progress can be reported."""
        method = self.space.search.method
        # Terms of different widths can cycle even if the entry and removal levels are equal.
        visited = set[bytes]()
        while self.subset.on.tobytes() not in visited:
            visited.add(self.subset.on.tobytes())
            yield
            if not self.step("remove" if method == "backward" else "add"):
                return
            if method == "bidirectional":
                while self.step("remove"):
                    pass
        self.ending = "Stopped: the next steps would only go round the same models again."

    def step(self, action: Action) -> bool:
        """Add the strongest term or remove the weakest, if the rule allows. Return whether a step was taken."""
        if len(self.steps) == self.space.search.steps:
            return False
        verdict = self._next_addition() if action == "add" else self._next_removal()
        if verdict is None:
            return False
        name = self.space.names[verdict.term]
        if not verdict.accepted:
            role = "the strongest term left out" if action == "add" else "the weakest term that may leave"
            self.ending = f"Stopped: {role}, {text.quoted(name)}, {verdict.reason}."
            return False
        if action == "add":
            self.subset.add(verdict.term)
        else:
            self.subset.remove(verdict.term)
        self.steps.append(SearchStep(action, name, verdict.p, verdict.reason, self.space.names_of(self.subset.on)))
        return True

    @property
    def notes(self) -> list[Note]:
        notes = []
        if self.criterion != "p":
            notes += self.space.ignored_errors_notes(f"Selection by {CRITERION_LABELS[self.criterion]}")
        if self._withheld:
            withheld = f"The robust test of {text.names(self._withheld)} would reject too often"
            notes.append(Note(f"{withheld}, so the search used the classical test there.", code="withheld"))
        if self._saturated:
            saturated = "The search went on until the rows ran out, so its fit is mostly chance; try the lasso."
            notes.append(Note(saturated, code="saturated", severity="warning"))
        return notes

    def _next_addition(self) -> _Verdict | None:
        """Return the verdict on the strongest term left out. If none can be added, set the ending and return None."""
        additions = self.subset.additions()
        leaves_rows = additions.size_with < self.space.rows
        possible = (additions.df > 0) & leaves_rows & (additions.rss_without > EXACT_RSS)
        if possible.any():
            return self._judge_best(additions.only(possible), "add")

        _, size = self.subset.residuals_and_size
        max_size = self.space.rows - 1
        self._saturated = len(additions.terms) > 0 and size >= max_size and max_size > 2
        if not len(additions.terms):
            self.ending = "Stopped: every term is in."
        elif additions.rss_without[0] <= EXACT_RSS:
            self.ending = "Stopped: the fit is exact."
        elif leaves_rows.all():
            self.ending = "Stopped: the other terms add nothing new."
        else:
            self.ending = "Stopped: there are too few rows for another term."
        return None

    def _next_removal(self) -> _Verdict | None:
        """Return the verdict on the weakest term. If none can be removed, set the ending and return None."""
        quick = None if self._by_robust_p else self.subset.quick_removals()
        if quick is not None:
            # Wider terms can only look too weak here, so a one-column term that comes out weakest really is.
            verdict = self._judge_best(quick, "remove")
            if self.space.problem.widths[verdict.term] == 1:
                return verdict

        removals = self.subset.removals()
        if not len(removals.terms):
            why = "every term left is locked in" if self.subset.on.any() else "no term is left"
            self.ending = f"Stopped: {why}."
            return None
        redundant = removals.terms[removals.df == 0]
        if len(redundant):
            return _Verdict(redundant[-1], True, math.nan, "it is an exact combination of other terms")
        if removals.rss_with[0] <= EXACT_RSS:
            unneeded = removals.terms[removals.rss_without <= EXACT_RSS]
            if len(unneeded):
                return _Verdict(unneeded[-1], True, math.nan, "the fit is exact without it")
            self.ending = "Stopped: the fit is exact, and needs every term that may leave."
            return None
        return self._judge_best(removals, "remove")

    def _judge_best(self, comparisons: TermComparisons, action: Action) -> _Verdict:
        """Return the verdict on the strongest term to add or the weakest to remove. Ties favour the earlier term."""
        if not self._by_robust_p:
            comparisons = comparisons.contenders(strongest=action == "add")
        log_p = f_log_p(*comparisons.f_tests(self.space.rows))
        if self._by_robust_p:
            log_p = self._robust_log_p(comparisons, action, log_p)
        elif not self._classical:  # a classical p-value is not shown beside robust errors
            log_p = np.full_like(log_p, np.nan)
        weakness = log_p if self.criterion == "p" else -comparisons.gains(self.space.scorer(self.criterion))
        best = _ties(weakness, weakness.min())[0] if action == "add" else _ties(weakness, weakness.max())[-1]
        return self._verdict(comparisons, best, action, log_p[best], weakness[best])

    def _robust_log_p(self, comparisons: TermComparisons, action: Action, classical: Floats) -> Floats:
        """Return the log of each term's robust p-value, or of its classical one where there is no robust test."""
        model = Model.of(self.space.pool, self.space.names_of(self.subset.on))
        names = [self.space.names[term] for term in comparisons.terms]
        tests = entering_tests(model, names) if action == "add" else model.term_tests
        tests = tests.reindex(names)
        self._withheld |= dict.fromkeys(tests.index[tests.withheld.fillna("") != ""])
        return np.where(tests.log_p.isna(), classical, tests.log_p)

    def _verdict(
        self, comparisons: TermComparisons, place: int, action: Action, log_p: float, weakness: float
    ) -> _Verdict:
        """Apply the rule for entry or removal to the term at one place in the comparisons."""
        search = self.space.search
        p = math.exp(log_p)
        term = int(comparisons.terms[place])
        if comparisons.rss_with[place] <= EXACT_RSS:
            return _Verdict(term, True, math.nan, "it makes the fit exact")
        if self.criterion == "p":
            level = search.entry_level if action == "add" else search.alpha
            accepted = p < level if action == "add" else p > level
            statement = p_against_level(p, level)
            return _Verdict(term, accepted, p, statement if accepted else f"has {statement}")

        rss = [comparisons.rss_without[place], comparisons.rss_with[place]]
        size_with = comparisons.size_with[place]
        sizes = [size_with - comparisons.df[place], size_with]
        without_term, with_term = self.space.criterion_value(self.criterion, rss, sizes)
        if action == "add":
            accepted = weakness < -_TIE_TOLERANCE
            before, after = without_term, with_term
        else:
            accepted = weakness > _TIE_TOLERANCE
            before, after = with_term, without_term
        return _Verdict(term, accepted, p, criterion_change(self.criterion, before, after, accepted))


def criterion_change(criterion: Criterion, before: float, after: float, accepted: bool) -> str:
    """Return what a step did to the criterion, or would have done, such as 'AIC fell from 12.30 to 11.10'."""
    label = CRITERION_LABELS[criterion]
    decimals = _decimals_to_distinguish(before, after, _CRITERION_DECIMALS[criterion])
    change = f"from {text.fixed(before, decimals)} to {text.fixed(after, decimals)}"
    verb = "rose" if after > before else "fell"
    return f"{label} {verb} {change}" if accepted else f"would take {label} {change}"


def _ties(values: Floats, extreme: float) -> Positions:
    """Return the places of the values that equal `extreme`, up to rounding."""
    if math.isinf(extreme):  # a term that makes the fit exact
        return np.flatnonzero(values == extreme)
    return np.flatnonzero(np.abs(values - extreme) <= _TIE_TOLERANCE * max(1.0, abs(extreme)))


def _decimals_to_distinguish(first: float, second: float, decimals: int) -> int:
    """Return the fewest decimals, from `decimals` up to 9, that tell two numbers apart."""
    while decimals < 9 and round(first, decimals) == round(second, decimals):
        decimals += 1
    return decimals


def p_against_level(p: float, level: float) -> str:
    """Return a p-value compared with a level, such as 'p = 0.602 > 0.05'."""
    smallest_shown = min(0.001, level)
    if p < smallest_shown:
        return f"p < {text.number(smallest_shown)}"
    shown = text.number(p, 2) if p < 0.001 else text.fixed(p, _decimals_to_distinguish(p, level, 3))
    if p > level:
        relation = ">"
    elif p < level:
        relation = "<"
    else:
        relation = "="
    return f"p = {shown} {relation} {text.number(level)}"


def screen(space: SelectionSpace) -> Selection:
    """Remove the terms whose correlation with the target is below the threshold, the weakest first."""
    threshold = space.search.threshold
    strength = np.array([abs(correlation(space.pool, name)) for name in space.names])
    on = space.included.copy()
    steps = []
    while True:
        weak = np.flatnonzero(space.problem.removable(on) & (strength < threshold))
        if not len(weak):
            break
        term = weak[np.argmin(strength[weak])]
        on[term] = False
        name = space.names[term]
        symbol = "|r|" if len(space.pool.candidates[name].places) == 1 else "multiple r"
        reason = f"{symbol} = {text.fixed(strength[term])} < {text.number(threshold)}"
        steps.append(SearchStep("remove", name, math.nan, reason, space.names_of(on)))
    ending = f"Stopped: no term that may leave is correlated less than {text.number(threshold)} with the target."
    return Selection(space.search, space.pool, tuple(space.names), tuple(steps), ending, (_SCREENING_NOTE,))
