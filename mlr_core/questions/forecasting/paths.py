"""Forecasts from given origins, period by period, with their standard errors.

On the fitted scale a forecast is x b + d u, where u is the state of the serial errors at the origin, d is the share of
it that is left, and x holds earlier forecasts wherever a lag reaches past the origin. Its error is the sum of the new
errors that come after the origin and of the error in b. The lags of the target pass each on, to first order.
"""

from functools import cached_property

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import EVERY_ROW, Flags, Floats, Positions
from mlr_core.choices.expressions import Values, evaluate
from mlr_core.data.preparing.computing import made_from
from mlr_core.data.series import Timeline
from mlr_core.data.series.timeline import NO_ROW, taken
from mlr_core.questions.cases import Cases
from mlr_core.questions.prediction import in_own_units, on_fitted_scale
from mlr_core.questions.rows_in_time import RowsInTime

_NUDGE = 1e-4
"""The share of σ by which an earlier value is moved, to see how a later forecast follows."""


class Paths:
    """One path for each series and origin. Arrays have the shape (paths, steps).

    An origin is the last period whose target is known. No later value of the target is read.
    """

    def __init__(
        self, rows: RowsInTime, series: Positions, origins: Floats, steps: int, ignored: Flags | None = None
    ) -> None:
        """Forecast so many steps. Serial errors pass over the `ignored` rows, by default those the model left out."""
        self._rows = rows
        self._fit = rows.fit
        self._ignored = ignored
        self._series = series[:, None]
        self._origins = origins
        self._target = rows.fit.target.column
        self._of_target = set(made_from(self._target, rows.series.definitions, through_lags=True))
        self._lags_read: set[int] = set()
        self.periods: Floats = origins[:, None] + np.arange(1, steps + 1)
        self.at: Positions = rows.timeline.rows_at(self._series, self.periods)
        """The row of each step; `NO_ROW` where the table has none."""
        self.fitted: Floats = np.full(self.periods.shape, np.nan)
        """The forecasts on the fitted scale."""
        # Steps that are closer together than the shortest lag of the target do not need one another.
        stride = min(self._target_lags(), default=steps)
        for start in range(0, steps, stride):
            some = slice(start, start + stride)
            regression = self.cases(some).fitted().reshape(len(origins), -1)
            self.fitted[:, some] = (regression + self._carried_error[:, some]).clip(*self._fit.design.fitted_bounds)
        self.fitted[self.at == NO_ROW] = np.nan

    def _target_lags(self) -> list[int]:
        """How many periods back the terms read the target."""
        if self._of_target and not self._lags_read:
            self.cases(slice(0, 1))
        return sorted(self._lags_read)

    def cases(self, steps: slice = EVERY_ROW, nudged_lag: int | None = None) -> Cases:
        """The cases at some steps, path after path. The target may be nudged where they read it at one lag."""
        at = self.at[:, steps].ravel()
        known = self._rows.completed
        setting = {}
        for name in known.setting.keys() - {self._target}:
            if name not in self._of_target:
                setting[name] = taken(known.as_given.column(name), at)
            elif name in self._fit.own_design.input_of or name in self._fit.own_design.definition_of:
                setting[name] = self._value(name, 0, steps, nudged_lag)
        return Cases(self._fit, setting, len(at))

    def _value(self, name: str, lag: int, steps: slice, nudged_lag: int | None) -> Values:
        """A column so many periods before some steps, with forecasts in place of the target's unknown values."""
        if name == self._target:
            return self._earlier_target(lag, steps, nudged=lag == nudged_lag)
        if name not in self._of_target:
            return taken(self._rows.column(name), self._rows_before(lag, steps).ravel())
        definition = self._rows.series.definition_of[name]
        history = definition.history

        def read(periods_back: int) -> Values:
            def column(inner: str) -> Values:
                return self._value(inner, periods_back, steps, nudged_lag)

            return evaluate(history.of if history else definition.tree, column, self.at[:, steps].size)

        if history is None:
            return read(lag)
        if history.function == "adstock":
            raise ChoiceError(f"A forecast cannot feed the carry-over {text.quoted(name)}; use lags of the target.")
        before = read(lag + history.periods)
        return before if definition.is_lag else np.asarray(read(lag)) - np.asarray(before)

    def _rows_before(self, lag: int, steps: slice) -> Positions:
        return self._rows.timeline.rows_at(self._series, self.periods[:, steps] - lag)

    def _earlier_target(self, lag: int, steps: slice, nudged: bool) -> Floats:
        self._lags_read.add(lag)
        earlier_steps = np.arange(self.at.shape[1])[steps] - lag
        actual = np.asarray(taken(self._rows.numbers(self._target), self._rows_before(lag, steps)))
        fitted = self.fitted[:, earlier_steps.clip(min=0)] + (self._nudge if nudged else 0)
        return np.where(earlier_steps < 0, actual, in_own_units(self._fit, fitted)).ravel()

    @property
    def _nudge(self) -> float:
        return _NUDGE * (self._fit.sigma or 1)

    @cached_property
    def _past(self) -> tuple[Positions, Timeline, Floats]:
        """The rows with a residual in time order, their own timeline, and those residuals."""
        rows = self._rows
        with np.errstate(all="ignore"):
            residuals = on_fitted_scale(self._fit, rows.numbers(self._target)) - rows.completed.fitted()
        ignored = rows.left_out() if self._ignored is None else self._ignored
        timeline = rows.timeline.only(np.isfinite(residuals) & ~ignored)
        return timeline.order, timeline, residuals[timeline.order]

    @cached_property
    def _latest(self) -> Positions:
        """For each path, the place in `_past` of the last row up to its origin; `NO_ROW` if there is none."""
        _, timeline, _ = self._past
        return timeline.latest_places(self._series[:, 0], self._origins)

    @cached_property
    def _state_left(self) -> Floats:
        """The share of the serial errors' state at the origin that is left at each step."""
        serial = self._fit.design.serial
        assert serial is not None
        order, timeline, _ = self._past
        since = self.periods - np.asarray(taken(timeline.periods[order], self._latest))[:, None]
        return np.where(np.isnan(since), 0.0, serial.left_after(since))

    def _at_origins(self, by_past_row: Floats) -> Floats:
        """Each path's row of an array over the rows of `_past`; zeros for a path with no past."""
        return np.append(by_past_row, np.zeros((1, *by_past_row.shape[1:])), axis=0)[self._latest]

    @cached_property
    def _carried_error(self) -> Floats:
        serial = self._fit.design.serial
        if serial is None:
            return np.zeros(self.at.shape)
        _, timeline, residuals = self._past
        return np.asarray(self._state_left * self._at_origins(serial.states(residuals[:, None], timeline.gaps)))

    def errors(self) -> Floats:
        """The standard error of each forecast for one case, on the fitted scale."""
        fit = self._fit
        paths, steps = self.at.shape
        cases = self.cases()
        serial = fit.design.serial
        own_scales = (1 / np.sqrt(cases.own_weights)).reshape(paths, steps)
        distances = np.arange(steps, dtype=float)
        shock_left = serial.shock_left_after(distances) if serial else (distances == 0) * 1.0
        sources = np.concatenate([self._from_estimates(cases), self._from_slowing()[:, :, None]], axis=2)
        if not self._target_lags():
            variances = np.square(sources).sum(axis=2) + np.cumsum(shock_left**2) * own_scales**2
        else:
            later_by = np.subtract.outer(np.arange(steps), np.arange(steps))
            from_shocks = np.where(later_by < 0, 0.0, shock_left[later_by]) * own_scales[:, None, :]
            variances = np.square(self._passed_on(np.concatenate([sources, from_shocks], axis=2), cases)).sum(axis=2)
        variances += np.reshape(np.broadcast_to(fit.offset_leverage(cases.levels), cases.count), (paths, steps))
        return np.where(np.isfinite(self.fitted), fit.sigma * np.sqrt(variances), np.nan)

    def gradients(self) -> Floats:
        """How each forecast, in the target's own units, moves with each coefficient: (paths, steps, coefficients)."""
        cases = self.cases()
        coded = self._passed_on(cases.matrix.reshape(*self.at.shape, -1).copy(), cases)
        above, below = (in_own_units(self._fit, self.fitted + sign * self._nudge) for sign in (1, -1))
        return np.asarray(coded * ((above - below) / (2 * self._nudge))[:, :, None])

    def _from_estimates(self, cases: Cases) -> Floats:
        """How each step moves with each independent error in the estimates, in units of σ: (paths, steps, errors)."""
        fit = self._fit
        width = len(fit.columns)
        coded = cases.matrix[:, :width].reshape(*self.at.shape, width)
        serial = fit.design.serial
        if serial is None:
            return np.asarray(coded @ fit.column_space.whitener)
        order, timeline, _ = self._past
        states = serial.states(self._rows.completed.matrix[order, :width], timeline.gaps)
        coded = coded - self._state_left[:, :, None] * self._at_origins(states)[:, None, :]
        of_state = self._state_left * self._at_origins(serial.state_errors(timeline.gaps))[:, None]
        return np.concatenate([coded @ fit.column_space.whitener, of_state[:, :, None]], axis=2)

    def _from_slowing(self) -> Floats:
        """What a trend that is taken to slow would add at its full pace, in units of σ. That much is in doubt."""
        fit = self._fit
        calendar = self._rows.series.calendar
        doubt = np.zeros(self.at.shape)
        for coding in fit.own_design.codings:
            if coding.slowing and fit.sigma:
                last = calendar.periods_of(np.array(fit.design.input_of[coding.variable.column].high))
                slope = fit.coefficients.estimate.get(coding.variable.name, 0.0)
                doubt += slope * (1 - coding.slowing[1]) * (self.periods - last).clip(min=0) / fit.sigma
        return doubt

    def _passed_on(self, sources: Floats, cases: Cases) -> Floats:
        """Add to each step what the errors of earlier steps do to it through the lags of the target."""
        paths, steps = self.at.shape
        regression = cases.fitted()
        slopes = {
            lag: ((self.cases(nudged_lag=lag).fitted() - regression) / self._nudge).reshape(paths, steps)
            for lag in self._target_lags()
            if lag < steps
        }
        for step in range(steps):
            for lag in (lag for lag in slopes if lag <= step):
                sources[:, step] += slopes[lag][:, step, None] * sources[:, step - lag]
        return sources
