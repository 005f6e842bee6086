"""About how long each validation takes, so that quick ones can run unasked.

Each estimate is the time of one trial run on the study's own rows, times the number of runs.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

from mlr_core import progress
from mlr_core.analysis.out_of_sample import predictions_for
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.base.parallel import one_blas_thread
from mlr_core.data import capabilities
from mlr_core.data.splitting import FOLDS, Folds
from mlr_core.validation.replay import Replay, usual_runs
from mlr_core.validation.sensitivity_analysis import other_choices
from mlr_core.validation.term_estimates import significant_terms

TRIAL_SECONDS = 2.0
"""A trial is stopped after this long, so that an estimate never takes as long as the work."""
_REPEAT_BELOW_SECONDS = 0.05
"""A run this short is mostly imports and cold caches, so it is timed once more."""
_MIN_SHARE_DONE = 0.1
"""A stopped trial is taken to have done at least this share of its work, which bounds the extrapolation."""

_trials = WeakKeyDictionary[Study, dict[tuple[str, float], float]]()
"""The seconds of each study's trials, by name and time limit, so that a report or a page times none twice."""


class Cost:
    """The expected seconds of each part of validation, under the part's name in `Validation`.

    A caller that compares them with a limit passes it as `within`, so that no trial is stopped before it has shown
    the limit to be exceeded.
    """

    def __init__(self, study: Study, within: float | None = None) -> None:
        self.study = study
        self._trial_limit = max(TRIAL_SECONDS, (within or 0) / FOLDS)

    @property
    def cross_validation(self) -> float:
        capabilities.require("validation", self.study)
        if self.study.model.error_is_at_hand:
            return 0.0
        return self._setup + FOLDS * self._fold

    @property
    def stability(self) -> float:
        return self._setup + usual_runs(self.study) * self._run_with_tests

    @property
    def noise(self) -> float:
        return self.stability

    @property
    def confirmation(self) -> float:
        return self._setup + self._fold

    @property
    def sensitivity(self) -> float:
        capabilities.require("sensitivity", self.study)
        recipes = [recipe for _, recipe in other_choices(self.study)]
        if not recipes:
            return 0.0
        return len(recipes) * self._timed("refit", lambda: Study(self.study.source, recipe=recipes[0]).model)

    @cached_property
    def _replay(self) -> Replay:
        capabilities.require("validation", self.study)
        return Replay(self.study, "Cross-validation", tests=False)

    @cached_property
    def _folds(self) -> Folds:
        return self.study.splitter.folds(self._replay.frame, self._replay.eligible)

    @property
    def _setup(self) -> float:
        """The seconds that each part spends once, on searching the study's own rows."""
        replay = self._replay
        if self.study.recipe.modelling.search is None:
            return 0.0
        if replay.automatic:  # this stands for each run too, so it must not be answered from memory
            return self._timed("setup", lambda: replay.chosen_terms(self.study))
        return self._timed("setup", lambda: replay.switches)

    @property
    def _search_dominates(self) -> bool:
        """Whether a run is little but its search, so that the setup, which is one search, has timed it already."""
        return self._replay.automatic or self._setup >= self._trial_limit

    @property
    def _fold(self) -> float:
        """The seconds of one fold of cross-validation."""
        if self._search_dominates:
            return self._setup
        return self._timed("fold", self._try_fold, set_up=self._replay)

    def _try_fold(self) -> None:
        replay = self._replay
        last_fold = self._folds.count - 1
        training_factor = None
        if replay.can_skip_preparing:
            # The folds then share one pass over the rows: each factors its own, and the factors are merged.
            replay.factor_at(self._folds.held_out(last_fold))
            training_factor = self.study.factor
        training, held_out = self._folds.split(last_fold)
        model = replay.model_from(replay.pool_from_positions(training, training_factor))
        predictions_for(model, replay.frame.take(held_out))

    @property
    def _run_with_tests(self) -> float:
        """The seconds of one resample or shuffle, which goes over all the rows and tests every term."""
        if self._search_dominates:
            return self._setup
        classical = self.study.recipe.modelling.se == "classical"
        replay = self._replay if classical else Replay(self.study, "The bootstrap")

        def run() -> None:
            pool = replay.pool_from_positions(replay.eligible)
            significant_terms(replay.model_from(pool))

        return self._timed("run with tests", run, set_up=replay)

    def _timed(self, name: str, work: Callable[[], object], *, set_up: Replay | None = None) -> float:
        """Time a trial unless it has been timed before. The setup of `set_up` is done first, and is not counted."""
        known = _trials.setdefault(self.study, {})
        key = (name, self._trial_limit)
        if key not in known:
            if set_up:
                _ = set_up.switches
            seconds = seconds_of(work, self._trial_limit)
            if set_up and seconds < _REPEAT_BELOW_SECONDS:
                seconds = min(seconds, seconds_of(work, self._trial_limit))
            known[key] = seconds
        return known[key]


class _OutOfTime(BaseException):
    """Stops a trial. It is no Exception, so that no handler of a failed fit swallows it."""


@one_blas_thread()
def seconds_of(work: Callable[[], object], limit: float) -> float:
    """Time some work. Past `limit` seconds it is stopped, and its time is extrapolated from the share that is done."""
    elapsed = stopwatch()
    share_done = 1.0

    def stop_when_late(share: float, _doing: str) -> None:
        nonlocal share_done
        if elapsed() > limit:
            share_done = max(share, _MIN_SHARE_DONE)
            raise _OutOfTime

    # A run that cannot be fitted takes its time too. The validation itself says what is wrong.
    with suppress(_OutOfTime, MlrError), progress.watched(stop_when_late):
        work()
    return elapsed() / share_done


def stopwatch() -> Callable[[], float]:
    """Start a stopwatch, and return the function that reads it.

    It reads the lesser of two clocks: wall time is too long on a busy machine, and processor time with several threads.
    """
    wall_start = time.perf_counter()
    processor_start = time.process_time()
    return lambda: min(time.perf_counter() - wall_start, time.process_time() - processor_start)
