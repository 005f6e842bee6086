"""Searches that move one term at a time: backward, forward, both ways, and screening by correlation alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection.entering import entering_tests
from mlr_core.analysis.selection.moves import Moves, Subset
from mlr_core.analysis.selection.problem import EXACT
from mlr_core.analysis.selection.result import Action, SearchStep, Selection
from mlr_core.analysis.selection.space import SearchSpace
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.choices.recipe.search import CRITERION_LABELS
from mlr_core.model.fitting.distributions import f_log_p
from mlr_core.model.fitting.term_correlation import correlation

_TIE = 1e-9
_DECIMALS = {"aic": 2, "bic": 2, "adj-r2": 4, "cp": 2}
_ONE_AT_A_TIME = Note(
    "Screening looks at one term at a time: it keeps terms that repeat each other, "
    "and drops those that matter only beside another.",
    code="screening",
)


@dataclass(frozen=True)
class _Verdict:
    """On the term that is next in line."""

    term: int
    moves: bool
    p: float
    reason: str


def stepwise(space: SearchSpace) -> Selection:
    search, problem = space.search, space.problem
    if search.method != "forward":
        space.require_more_rows("Backward elimination" if search.method == "backward" else "Bidirectional selection")
    path = StepwisePath(space, space.everything if search.method == "backward" else problem.locked)
    idle = space.named(path.subset.drop_idle()) if search.method == "backward" else ()
    start = space.named(path.subset.on)
    for _ in progress.each(path.walk(), search.label, len(space.names)):
        pass
    notes = path.notes
    if idle:
        without = f"The search started without {text.names(idle)}: other terms hold the same information."
        notes.insert(0, Note(without, code="aliased"))
    if left_out := space.named(~space.everything):
        notes.insert(0, Note(f"The search started from a model without {text.names(left_out)}.", code="started_from"))
    return Selection(search, space.pool, start, tuple(path.steps), path.ending, tuple(notes))


class StepwisePath:
    """Takes the best step in a direction for as long as the rule allows, and keeps the record."""

    def __init__(self, space: SearchSpace, start: Flags) -> None:
        self.space, self.subset = space, Subset(space.problem, start)
        self.criterion = space.search.measure
        self._classical = space.pool.recipe.modelling.se == "classical"
        self._by_robust_p = self.criterion == "p" and not self._classical
        self.steps: list[SearchStep] = []
        self.ending = ""
        self._withheld: dict[str, None] = {}
        self._saturated = False

    def walk(self) -> Iterator[None]:
        """Terms of different widths can cycle even at equal levels, so no model is entered twice."""
        method, seen = self.space.search.method, set[bytes]()
        while (state := self.subset.on.tobytes()) not in seen:
            seen.add(state)
            yield
            if not self.step("remove" if method == "backward" else "add"):
                return
            while method == "bidirectional" and self.step("remove"):
                pass
        self.ending = "Stopped: the next steps would only go round the same models again."

    def step(self, action: Action) -> bool:
        if len(self.steps) == self.space.search.steps:
            return False
        verdict = self._next_in() if action == "add" else self._next_out()
        if verdict is None:
            return False
        name = self.space.names[verdict.term]
        if not verdict.moves:
            who = "the strongest term left out" if action == "add" else "the weakest term that may leave"
            self.ending = f"Stopped: {who}, {text.quoted(name)}, {verdict.reason}."
            return False
        (self.subset.add if action == "add" else self.subset.remove)(verdict.term)
        self.steps.append(SearchStep(action, name, verdict.p, verdict.reason, self.space.named(self.subset.on)))
        return True

    @property
    def notes(self) -> list[Note]:
        notes = []
        if self.criterion != "p":
            notes += self.space.errors_ignored(f"Selection by {CRITERION_LABELS[self.criterion]}")
        if self._withheld:
            withheld = f"The robust test of {text.names(self._withheld)} would reject too often"
            notes.append(Note(f"{withheld}, so the search used the classical test there.", code="withheld"))
        if self._saturated:
            saturated = "The search went on until the rows ran out, so its fit is mostly chance; try the lasso."
            notes.append(Note(saturated, code="saturated", severity="warning"))
        return notes

    def _next_in(self) -> _Verdict | None:
        moves = self.subset.additions()
        fits = moves.size_with < self.space.rows
        possible = (moves.df > 0) & fits & (moves.rss_without > EXACT)
        if not possible.any():
            self._saturated = len(fits) > 0 and self.subset.leftover[1] >= self.space.rows - 1 > 2
            if not len(fits):
                self.ending = "Stopped: every term is in."
            elif moves.rss_without[0] <= EXACT:
                self.ending = "Stopped: the fit is exact."
            elif fits.all():
                self.ending = "Stopped: the other terms add nothing new."
            else:
                self.ending = "Stopped: there are too few rows for another term."
            return None
        return self._next_of(moves.only(possible), "add")

    def _next_out(self) -> _Verdict | None:
        if not self._by_robust_p and (quick := self.subset.quick_removals()):
            verdict = self._next_of(quick, "remove")
            if self.space.problem.widths[verdict.term] == 1:
                return verdict
        moves = self.subset.removals()
        if not len(moves.terms):
            self.ending = (
                "Stopped: every term left is locked in." if self.subset.on.any() else "Stopped: no term is left."
            )
            return None
        if (moves.df == 0).any():
            return _Verdict(moves.terms[moves.df == 0][-1], True, math.nan, "it is an exact combination of other terms")
        if moves.rss_with[0] <= EXACT:
            if (moves.rss_without <= EXACT).any():
                return _Verdict(
                    moves.terms[moves.rss_without <= EXACT][-1], True, math.nan, "the fit is exact without it"
                )
            self.ending = "Stopped: the fit is exact, and needs every term that may leave."
            return None
        return self._next_of(moves, "remove")

    def _next_of(self, moves: Moves, action: Action) -> _Verdict:
        """The strongest to add or the weakest to remove, by log p or the criterion. Of equals the earlier stays."""
        if not self._by_robust_p:
            moves = moves.contenders(strongest=action == "add")
        log_p = f_log_p(*moves.f_tests(self.space.rows))
        if not self._classical:
            log_p = self._robust(moves, action, log_p) if self.criterion == "p" else log_p * np.nan
        weakness = log_p if self.criterion == "p" else -moves.gains(self.space.scorer(self.criterion))
        at = _ties(weakness, weakness.min())[0] if action == "add" else _ties(weakness, weakness.max())[-1]
        return self._verdict(moves, at, action, log_p[at], weakness[at])

    def _robust(self, moves: Moves, action: Action, classical: Floats) -> Floats:
        model = Model.of(self.space.pool, self.space.named(self.subset.on))
        names = [self.space.names[term] for term in moves.terms]
        tests = (entering_tests(model, names) if action == "add" else model.term_tests).reindex(names)
        self._withheld |= dict.fromkeys(tests.index[tests.withheld.fillna("") != ""])
        return np.where(tests.log_p.isna(), classical, tests.log_p)

    def _verdict(self, moves: Moves, at: int, action: Action, log_p: float, weakness: float) -> _Verdict:
        search, p, term = self.space.search, math.exp(log_p), int(moves.terms[at])
        if moves.rss_with[at] <= EXACT:
            return _Verdict(term, True, math.nan, "it makes the fit exact")
        if self.criterion == "p":
            level = search.entry_level if action == "add" else search.alpha
            goes = p < level if action == "add" else p > level
            return _Verdict(term, goes, p, _against(p, level) if goes else f"has {_against(p, level)}")
        goes = weakness < -_TIE if action == "add" else weakness > _TIE
        rss, sizes = [moves.rss_without[at], moves.rss_with[at]], moves.size_with[at] - np.array([moves.df[at], 0])
        before, after = self.space.value(self.criterion, rss, sizes)[:: 1 if action == "add" else -1]
        label, shown = CRITERION_LABELS[self.criterion], _apart(before, after, _DECIMALS[self.criterion])
        change = f"from {shown(before)} to {shown(after)}"
        verb = "rose" if after > before else "fell"
        return _Verdict(term, goes, p, f"{label} {verb} {change}" if goes else f"would take {label} {change}")


def _ties(values: Floats, extreme: float) -> Positions:
    if math.isinf(extreme):  # a term that makes the fit exact
        return np.flatnonzero(values == extreme)
    return np.flatnonzero(np.abs(values - extreme) <= _TIE * max(1.0, abs(extreme)))


def _apart(first: float, second: float, decimals: int) -> Callable[[float], str]:
    """A format with enough decimals to tell the two numbers apart."""
    while decimals < 9 and round(first, decimals) == round(second, decimals):
        decimals += 1
    return lambda value: text.fixed(value, decimals)


def _against(p: float, level: float) -> str:
    """'p = 0.602 > 0.05'."""
    if p < min(0.001, level):
        return f"p < {text.number(min(0.001, level))}"
    shown = text.number(p, 2) if p < 0.001 else _apart(p, level, 3)(p)
    return f"p = {shown} {'>' if p > level else '<' if p < level else '='} {text.number(level)}"


def screen(space: SearchSpace) -> Selection:
    problem, threshold = space.problem, space.search.threshold
    strength = np.array([abs(correlation(space.pool, name)) for name in space.names])
    on, steps = space.everything.copy(), []
    while (weak := np.flatnonzero(problem.removable(on) & (strength < threshold))).size:
        term = weak[np.argmin(strength[weak])]
        on[term] = False
        symbol = "|r|" if len(space.pool.candidates[space.names[term]].places) == 1 else "multiple r"
        reason = f"{symbol} = {text.fixed(strength[term])} < {text.number(threshold)}"
        steps.append(SearchStep("remove", space.names[term], math.nan, reason, space.named(on)))
    ending = f"Stopped: no term that may leave is correlated less than {text.number(threshold)} with the target."
    return Selection(space.search, space.pool, tuple(space.names), tuple(steps), ending, (_ONE_AT_A_TIME,))
