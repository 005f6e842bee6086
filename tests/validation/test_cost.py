"""The estimates of time, on a stopwatch that the tests move by hand."""

import pytest

from mlr_core import Study, progress
from mlr_core.base.errors import DataError
from mlr_core.validation import Cost, cost, validate
from mlr_core.validation.replay import Replay


class Clock:
    now = 0.0

    def stopwatch(self):
        start = self.now
        return lambda: self.now - start


@pytest.fixture
def trials_without_a_clock():
    """Here the trials do run."""


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(cost, "stopwatch", clock.stopwatch)
    return clock


@pytest.fixture
def slow_runs(clock, monkeypatch):
    """Each run of a validation takes half a second."""
    model_from = Replay.model_from

    def slowly(replay, pool):
        clock.now += 0.5
        return model_from(replay, pool)

    monkeypatch.setattr(Replay, "model_from", slowly)


@pytest.mark.usefixtures("slow_runs")
@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, {"order": "d"}, {"outliers": "iqr"}])
def test_an_estimate_is_one_run_times_the_number_of_runs(frame, selected, options):
    estimate = Cost(selected(Study(frame, "y", **options)))
    assert (estimate.cross_validation, estimate.stability, estimate.noise) == (5, 50, 50)


@pytest.mark.usefixtures("slow_runs")
def test_a_study_is_timed_once_and_only_quick_parts_run(frame, clock):
    study = Study(frame, "y")
    assert Cost(study).stability == Cost(study).stability == 50
    assert Cost(study).cross_validation == 0
    assert clock.now == 0.5
    result = validate(study, within=6)
    assert list(result.results) == ["Cross-validation", "Sensitivity"]
    assert result.skipped["Stability"] == "Not run, as it would take about 50 seconds."


def test_a_long_trial_is_stopped_and_extrapolated(clock):
    def work():
        for _ in progress.each(range(20)):
            clock.now += 1

    assert cost.seconds_of(work, limit=2.5) == pytest.approx(20)
    assert clock.now == 3


def test_a_trial_that_cannot_be_fitted_still_has_a_time(clock):
    def work():
        clock.now += 1
        raise DataError("Too few rows.")

    assert cost.seconds_of(work, limit=2) == 1
