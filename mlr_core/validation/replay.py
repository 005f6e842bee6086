"""Run a study's whole Recipe again on other rows: a fold, a resample, or the same rows with a shuffled target."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError
from mlr_core.base.notes import Note
from mlr_core.base.values import Positions
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.choices.transforms import FOR_NUMBERS, IDENTITY
from mlr_core.data import capabilities
from mlr_core.data.preparing import Encoder
from mlr_core.data.preparing.candidates import BY_CHOICE
from mlr_core.data.preparing.encoding import labels_for
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.splitting import without_references
from mlr_core.model.fitting import Factor, Fitter
from mlr_core.model.fitting.factor import factor_of_rows
from mlr_core.validation.term_estimates import term_log_p

T = TypeVar("T")
Result = TypeVar("Result")


class Replay:
    """One validation's runs, and a tally of those that went wrong.

    `what` names the validation in refusals. Without `tests` the runs' p-values are not read, so robust errors are
    spared where the search does not need them.
    """

    def __init__(self, study: Study, what: str, *, tests: bool = True) -> None:
        self.study, self.what = study, what
        capabilities.require("validation", study)
        self.frame = capabilities.frame_for("validation", study.prepared.source)
        modelling = study.recipe.modelling
        stages = modelling.search.stages if modelling.search else ()
        methods = {stage.method for stage in stages}
        by_p = any(stage.method not in ("all", "correlation", "auto") and stage.measure == "p" for stage in stages)
        errors = modelling.se if tests or by_p or "lasso" in methods else "classical"
        self.recipe = with_fixed_candidates(study).with_preparing(test_size=None, excluded_rows=(), where=None)
        self.recipe = self.recipe.with_modelling(se=errors, solver="exact")
        if not modelling.each_dummy:
            self.recipe = without_references(self.recipe)
        self._needs_rows = errors != "classical" or not methods.isdisjoint({"lasso", "auto"})
        self._failures: list[str] = []
        self._unproven = 0

    @cached_property
    def search(self) -> Search | None:
        """The automatic one makes other terms in other rows, so it is replayed only while the model is its own."""
        modelling = self.study.recipe.modelling
        if modelling.search is None or modelling.search.method == "all":
            return None
        if modelling.search.method != "auto":
            return modelling.search
        if modelling.by_hand:
            return None
        found, fitter = self._select(self.study.fitter, modelling.search), self.study.fitter
        same = (set(found.terms), found.fitter.target) == (set(fitter.current_terms), fitter.target)
        return modelling.search if same or not found.proven else None

    @property
    def automatic(self) -> bool:
        return self.search is not None and self.search.method == "auto"

    @cached_property
    def pool(self) -> Positions:
        """The rows to draw from: those in use, and those that a fence removed, since fences are learned again."""
        return np.arange(len(self.frame))[self.study.prepared.rules.without(Fences).used(self.frame)]

    @property
    def from_factors(self) -> bool:
        """Whether a run can skip preparing, which would learn nothing new, and work from a factor alone."""
        return not self.study.prepared.learned and not self._needs_rows

    def fitter_on(self, frame: pd.DataFrame, recipe: Recipe | None = None) -> Fitter:
        """Prepare some rows from the start."""
        table = replace(self.study.table, frame=frame, source_digest=self.study.table.digest)
        return Study(table, recipe=recipe or self.recipe).fitter

    def fitter_at(self, at: Positions, factor: Factor | None = None) -> Fitter:
        """The same as `fitter_on` the rows at these positions. Their factor, if given, saves a pass over them."""
        # Rows that lack a level would get other columns.
        if self.from_factors and all(np.bincount(codes[at], minlength=n).all() for codes, n in self.levels.values()):
            fitter = Fitter(self.study.prepared.design, factor or self.factor_at(np.sort(at)), self.recipe)
            if np.linalg.norm(fitter.factor.r[1:, -1]) > fitter.floors[-1]:  # a constant target is refused below
                return fitter
        return self.fitter_on(self.frame.take(at))

    def factor_at(self, at: Positions) -> Factor:
        """In the study's own columns."""
        return factor_of_rows(self.study.prepared.design, self.frame, at, self._encoder)

    @cached_property
    def _encoder(self) -> Encoder:
        design = self.study.prepared.design
        return Encoder(design, self.frame, design.columns)

    @cached_property
    def levels(self) -> dict[str, tuple[Positions, int]]:
        """For each category, every row's level as a number, and how many levels the rows to draw from have."""
        design, levels = self.study.prepared.design, {}
        for variable in (coding.variable for coding in design.codings if coding.levels):
            codes = labels_for(variable, self.frame, design.input_of[variable.column].fill).codes
            present = np.unique(codes[self.pool])
            levels[variable.name] = np.searchsorted(present, codes), len(present)
        return levels

    def _select(self, fitter: Fitter, choices: Search) -> Selection:
        locked = tuple(name for name in choices.keep if name in fitter.candidates)
        found = search(fitter, choices.but(keep=locked), survey=False)
        self._unproven += not found.proven and fitter is not self.study.fitter
        return found

    def searched(self, fitter: Fitter) -> tuple[str, ...]:
        """The terms that the search chooses in these rows; without a search, the study's own."""
        return self._select(fitter, self.search).terms if self.search else fitter.current_terms

    @cached_property
    def flips(self) -> tuple[list[str], list[str]]:
        """The terms that the model has beyond what the search chooses in the study's own rows, and those it lacks.

        They were switched by hand, or kept as they were when the rows or the target's scale changed after the search.
        """
        if self.search is None or self.automatic:
            return [], []
        found, current = self._select(self.study.fitter, self.search), self.study.fitter.current_terms
        if not (found.proven or self.study.recipe.modelling.by_hand):
            return [], []  # a search that runs out of time may end elsewhere each time
        put_in = [name for name in current if name not in found.terms]
        return put_in, [name for name in found.terms if name not in current]

    def model_from(self, fitter: Fitter) -> Model:
        """Search, then flip the same switches."""
        if self.search and self.automatic:
            return self._select(fitter, self.search).model
        (put_in, taken_out), current = self.flips, self.study.fitter.current_terms
        wanted, allowed = {*self.searched(fitter), *put_in}, fitter.candidates.without(taken_out)
        model = Model.of(fitter, (name for name in allowed if name in wanted))
        if not taken_out or len(model.asked) <= len(current):
            return model
        # Who cut the model down would not have let other terms swell it again, so the weakest of those go too.
        newcomers = [name for name in model.asked if name not in current]
        ranked = pd.Series(term_log_p(model), model.terms).reindex(newcomers).sort_values(kind="stable").index
        allowed = fitter.candidates.without(list(ranked[len(current) - len(model.asked) :]))
        return Model.of(fitter, (name for name in model.asked if name in allowed))

    def each(self, items: Iterable[T], total: int, run: Callable[[T], Result]) -> Iterator[Result]:
        """The result of every run that can be fitted."""
        for item in progress.each(items, self.what, total):
            try:
                yield run(item)
            except MlrError as error:
                self._failures.append(str(error))
        if len(self._failures) == total:
            raise DataError(f"{self.what} could not fit any of its {total:,} runs. In the first: {self._failures[0]}")

    def troubles(self, noun: str) -> Iterator[Note]:
        if self._failures:
            failed = f"Left out {text.count(len(self._failures), noun)} that could not be fitted."
            yield Note(failed, code="failed_runs", severity="warning")
            yield Note(f"In the first of them: {self._failures[0]}", code="refused")
        if self._unproven:
            searches = text.count(self._unproven, "search", "searches")
            yield Note(f"The time budget ran out in {searches}.", code="not_proven")


def with_fixed_candidates(study: Study) -> Recipe:
    """The study's recipe with its candidates named, so that fewer rows do not bring back a column that is set aside."""
    return study.recipe.with_preparing(terms=study.prepared.design.terms, extra_terms=())


def hand_choices(replay: Replay) -> list[str]:
    """The choices that a person made while looking at the data, which no run can make afresh: 'excluding 2 rows'."""
    study = replay.study
    prepared, (put_in, taken_out) = study.prepared, replay.flips
    if replay.search is None:
        taken_out = [name for name in study.terms if name not in study.fitter.current_terms]
    # The automatic search makes its own terms, and picks the target's scale, in every run.
    extra = () if replay.automatic else prepared.choices.extra_terms
    made = [term.name for term in extra if term in prepared.design.terms]
    for rule in prepared.choices.rules:
        if not (function := FOR_NUMBERS.get(rule.transform or "", IDENTITY)).linear:
            made.append(function.label(rule.column))
    if prepared.choices.target_transform and not replay.automatic:
        made.append(study.fitter.target.name)
    flipping = "keeping" if replay.search and not study.recipe.modelling.by_hand else "switching"
    stages = replay.search.stages if replay.search else ()
    named = {
        "starting the search without": [name for stage in stages for name in stage.switched_off],
        "starting the search with": [name for stage in stages for name in stage.switched_on],
        f"{flipping} on": put_in,
        f"{flipping} off": taken_out,
        "locking in": replay.search.keep if replay.search else (),
        "setting aside": [column for column, reason in prepared.set_aside.items() if reason == BY_CHOICE],
        "using": made,
    }
    counted = {"excluding": prepared.rules.excluded, "sparing from the fences": prepared.rules.spared}
    return [
        *(f"{doing} {text.names(names, most=4)}" for doing, names in named.items() if names),
        *(f"{doing} {text.count(len(rows), 'row')}" for doing, rows in counted.items() if rows),
    ]


def hand_notes(choices: list[str]) -> Iterator[Note]:
    if choices:
        yield Note(
            f"Chosen by hand, so taken as given in every run: {'; '.join(choices)}. "
            "If this data suggested those choices, the result is still somewhat optimistic.",
            code="by_hand",
        )
