"""Backward elimination, forward selection and the two together."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlr_core import progress, text
from mlr_core.fitting.distributions import f_log_p
from mlr_core.model import Model
from mlr_core.notes import Note
from mlr_core.recipe.search import CRITERION_LABELS
from mlr_core.selection.entering import entering_tests
from mlr_core.selection.moves import Moves, Subset
from mlr_core.selection.problem import EXACT
from mlr_core.selection.result import Action, SearchStep, Selection
from mlr_core.selection.space import SearchSpace
from mlr_core.values import Flags, Floats

_TIE = 1e-9
_DECIMALS = {"aic": 2, "bic": 2, "adj-r2": 4, "cp": 2}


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
    if search.method == "bidirectional":
        path.both_ways()
    else:
        while path.step("remove" if search.method == "backward" else "add"):
            pass
    notes = path.notes
    if idle:
        without = f"The search started without {text.names(idle)}: other terms hold the same information."
        notes.insert(0, Note(without, code="aliased"))
    return Selection(search, space.fitter, start, tuple(path.steps), path.ending, tuple(notes))


class StepwisePath:
    """Takes the best step in a direction for as long as the rule allows, and keeps the record."""

    def __init__(self, space: SearchSpace, start: Flags) -> None:
        self.space, self.subset = space, Subset(space.problem, start)
        self.criterion = space.search.measure
        self.steps: list[SearchStep] = []
        self.ending = ""
        self._withheld: dict[str, None] = {}
        self._saturated = False

    def both_ways(self) -> None:
        """Terms of different widths can cycle even at equal levels, so no model is entered twice."""
        seen: set[bytes] = set()
        while (state := self.subset.on.tobytes()) not in seen:
            seen.add(state)
            if not self.step("add"):
                return
            while self.step("remove"):
                pass
        self.ending = "Stopped: the next steps would only go round the same models again."

    def step(self, action: Action) -> bool:
        if len(self.steps) == self.space.search.steps:
            return False
        progress.report(len(self.steps) / max(len(self.space.names), len(self.steps)), self.space.search.label)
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
        log_p, weakness = self._weigh(moves, "add")
        weakness[~possible] = np.inf
        best = int(np.flatnonzero(_ties(weakness, weakness.min()))[0])
        return self._verdict(moves, best, "add", log_p[best], weakness[best])

    def _next_out(self) -> _Verdict | None:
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
        log_p, weakness = self._weigh(moves, "remove")
        worst = int(np.flatnonzero(_ties(weakness, weakness.max()))[-1])
        return self._verdict(moves, worst, "remove", log_p[worst], weakness[worst])

    def _weigh(self, moves: Moves, action: Action) -> tuple[Floats, Floats]:
        """Each term's log p, and how little it is worth: log p again, or what it adds to the criterion."""
        log_p = f_log_p(*moves.f_tests(self.space.rows))
        if self.space.fitter.recipe.modelling.se != "classical":
            if self.criterion == "p":
                log_p = self._robust(moves, action, log_p)
            else:
                log_p[:] = np.nan
        if self.criterion == "p":
            return log_p, log_p.copy()
        return log_p, -moves.gains(self.space.scorer(self.criterion))

    def _robust(self, moves: Moves, action: Action, classical: Floats) -> Floats:
        model = Model.of(self.space.fitter, self.space.named(self.subset.on))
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


def _ties(values: Floats, extreme: float) -> Flags:
    if math.isinf(extreme):  # a term that makes the fit exact
        return np.asarray(values == extreme)
    return np.abs(values - extreme) <= _TIE * max(1.0, abs(extreme))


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
