"""Cases that follow one another in time, so that their lags and carry-over come from the cases before them."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Flags, Floats, Labels
from mlr_core.choices.expressions import Values, evaluate
from mlr_core.data.preparing.series_design import SeriesDesign
from mlr_core.data.series import Timeline
from mlr_core.data.series.timeline import NO_ROW
from mlr_core.model.fitting import FitResult
from mlr_core.questions.cases import Cases, arrays_of

_NOTABLE_CARRY_OVER = 0.01


class RowsInTime:
    """Some cases of a model of a series, with their timeline and every column that looks back."""

    def __init__(self, cases: Cases) -> None:
        series = cases.fit.own_design.series
        assert series is not None
        self.series: SeriesDesign = series
        self.given = cases.as_given
        self.fit = cases.fit
        self.count = cases.count
        self._kinds = dict(series.kinds)
        self._computed: dict[str, Values] = {}

    @classmethod
    def of_frame(cls, fit: FitResult, frame: pd.DataFrame) -> "RowsInTime":
        """The rows of the model's own table. Its computed columns may be at other rates, so they are not taken."""
        design = fit.own_design
        assert design.series is not None
        computed = design.series.definition_of
        raw = {name: values for name, values in arrays_of(design, frame).items() if name not in computed}
        return cls(Cases(fit, raw, len(frame)))

    def column(self, name: str) -> Values:
        """A column as expressions read it: as it was given, or else computed, or else blank."""
        if name in self.given.setting or name not in self.series.definition_of:
            kind = self._kinds.get(name)
            return self.given.numbers(name, kind == "date") if kind in ("number", "date") else self.given.read(name)
        if name not in self._computed:
            definition = self.series.definition_of[name]
            timeline = self.timeline if definition.history else None
            self._computed[name] = definition.values(self.column, self.count, timeline)
        return self._computed[name]

    def numbers(self, name: str) -> Floats:
        values = self.column(name)
        return self.given.numbers(name) if isinstance(values, Labels) else values

    @cached_property
    def series_labels(self) -> Labels | None:
        """Each row's series; None if there is only one."""
        name = self.series.column
        return None if name is None else replace(self.given, setting={name: self.column(name)}).labels(name)

    @cached_property
    def timeline(self) -> Timeline:
        """Each row's place in time. A period that comes twice in one series is refused."""
        calendar = self.series.calendar
        moments = self.numbers(calendar.column)
        timeline = Timeline(calendar, moments, self.series_labels)
        if len(repeated := timeline.repeated_rows):
            each = f" for each {text.quoted(self.series.column)}" if self.series.column else ""
            raise DataError(
                f"Two rows fall in the {calendar.noun} {calendar.label(moments[repeated[0]])} of "
                f"{text.quoted(calendar.column)}; the model needs one row {calendar.pace}{each}."
            )
        return timeline

    @cached_property
    def completed(self) -> Cases:
        """The cases with the values of every column that looks back."""
        history = {each.name: self.column(each.name) for each in self.series.definitions if each.history}
        return Cases(self.fit, {**self.given.setting, **history}, self.count)

    def left_out(self) -> Flags:
        """The rows that the model is not of: its outliers, and those that fail its filter."""
        flags = self.fail_filter()
        names = list(self.series_labels.names) if self.series_labels else [""]
        known = [(names.index(name), period) for name, period in self.series.left_out if name in names]
        if known:
            series, periods = np.array(known).T
            rows = self.timeline.rows_at(series.astype(np.intp), periods)
            flags[rows[rows != NO_ROW]] = True
        return flags

    def fail_filter(self) -> Flags:
        """The rows that do not meet the model's filter."""
        condition = self.fit.own_design.condition
        if condition is None:
            return np.zeros(self.count, dtype=bool)
        return np.asarray(np.asarray(evaluate(condition, self.given.read, self.count)) == 0)

    def short_of_carry_over(self) -> Flags:
        """The rows so near the start of their series that they lack some carry-over from earlier periods."""
        histories = [each.history for each in self.series.definitions if each.name not in self.given.setting]
        rate = max((each.rate for each in histories if each and each.function == "adstock"), default=0.0)
        flags = np.zeros(self.count, dtype=bool)
        if rate:
            timeline = self.timeline
            periods = timeline.periods[timeline.order]
            is_first = np.isinf(timeline.gaps)
            first_period = periods[is_first][np.cumsum(is_first) - 1]
            # The model's own data starts at period 0, where carry-over starts from nothing by definition.
            flags[timeline.order] = (first_period > 0) & (rate ** (periods - first_period + 1) > _NOTABLE_CARRY_OVER)
        return flags
