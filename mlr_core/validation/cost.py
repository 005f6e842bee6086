"""About how long each validation takes, so that quick ones can run unasked. Right to within a factor of two or so."""

import time
from collections.abc import Callable
from functools import cache, cached_property

from mlr_core.analysis.advice.sample import MOST_ROWS
from mlr_core.analysis.searching import search
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Search
from mlr_core.data import capabilities
from mlr_core.data.preparing.plan import Plan
from mlr_core.data.splitting import FOLDS
from mlr_core.validation.bootstrap import RESAMPLES
from mlr_core.validation.permutation import SHUFFLES
from mlr_core.validation.replay import Replay
from mlr_core.validation.sensitivity_analysis import other_choices

_TRIAL_SECONDS = 0.2


class Cost:
    """Seconds, from the size of the problem. Only all possible models is tried out, as no formula predicts it."""

    def __init__(self, study: Study) -> None:
        self.study = study
        design, rows = study.prepared.design, study.prepared.counts.used
        self._columns, self._terms = len(design.columns), len(study.terms)
        layout = Plan.of(design, design.columns).layout
        built, coded = len(layout.dense), len(layout.groups)
        per_row = built * (7e-9 + 3e-11 * built) + coded * 1e-8
        self._pass = 3e-4 + 1e-5 * built + rows * per_row + 1e-10 * self._columns**3
        self._preparing = 2e-3 + self._terms * (3e-4 + rows * 2.5e-8)
        self._fit = 1e-3 + 1e-5 * self._terms + 3e-11 * self._columns**3

    @property
    def cross_validation(self) -> float:
        replay = Replay(self.study, "Cross-validation", tests=False)
        fold = self._run(replay) - self._pass if replay.from_factors else self._run(replay)
        return FOLDS * fold + 3 * self._pass

    @property
    def stability(self) -> float:
        return RESAMPLES * self._run(Replay(self.study, "The bootstrap"))

    @property
    def noise(self) -> float:
        return SHUFFLES * self._run(Replay(self.study, "The noise baseline"))

    @property
    def confirmation(self) -> float:
        return 3 * self._pass + self._run(Replay(self.study, "Confirmation", tests=False))

    @property
    def sensitivity(self) -> float:
        capabilities.require("sensitivity", self.study)
        return len(list(other_choices(self.study))) * (self._preparing + 2 * self._pass + self._fit)

    def _run(self, replay: Replay) -> float:
        robust = replay.recipe.modelling.se != "classical"
        fitting = self._pass * (3 if robust else 1) + self._fit
        if not replay.from_factors:
            fitting += self._preparing
        modelling = self.study.recipe.modelling
        if modelling.search and modelling.search.method == "auto" and not modelling.by_hand:
            rows, terms = min(self.study.prepared.counts.used, MOST_ROWS), len(self.study.fitter.current_terms)
            return 3 * fitting + min((terms + 2) * (0.02 + 3e-4 * self._terms + 2e-5 * rows), modelling.search.seconds)
        if replay.search is None:
            return fitting
        return fitting + sum(self._searching(stage, replay.recipe.modelling.se) for stage in replay.search.stages)

    def _searching(self, stage: Search, errors: str) -> float:
        """The seconds that one search takes in one run."""
        if stage.method == "best":
            return self._best_subsets(stage)
        if stage.method == "lasso":
            return self._pass + 0.012 + 4e-6 * self._columns**2
        backward = stage.method == "backward"
        steps = self._terms if backward else len(self.study.fitter.current_terms) + 2
        if stage.steps is not None:
            steps = min(steps, stage.steps)
        step = 1.5e-4 + (2e-10 if backward else 1e-8) * self._columns**2
        if errors != "classical" and stage.measure == "p" and stage.method != "correlation":
            # Under White's errors, the terms that could enter share a few passes.
            fits = 1 if backward else 4 if errors.startswith("hc") else self._terms
            step += (3 * self._pass + self._fit) * fits
        return steps * step

    @cached_property
    def _best_subsets(self) -> Callable[[Search], float]:
        return cache(self._time_best_subsets)

    def _time_best_subsets(self, choices: Search) -> float:
        start = time.thread_time()
        found = search(self.study.fitter, choices.but(seconds=min(choices.seconds, _TRIAL_SECONDS)), survey=False)
        return time.thread_time() - start if found.proven else choices.seconds
