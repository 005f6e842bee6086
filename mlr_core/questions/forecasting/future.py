"""The rows that a forecast is for: a table's last rows without a target, rows added to them, and planned inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError, LimitError, unknown_name
from mlr_core.base.values import Flags, Floats, Labels, Positions, dates_of, numbers_of
from mlr_core.choices.expressions import Values
from mlr_core.data.preparing import Input
from mlr_core.data.series import Calendar
from mlr_core.data.series.timeline import NO_ROW, taken
from mlr_core.questions.cases import Cases, as_values
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.rows_in_time import RowsInTime
from mlr_core.reading import Frame, as_pandas

Plan = Mapping[str, Any] | Frame
"""Future inputs by name: one value for all periods, or a list with one for each. A table may say its `period`."""
MAX_PERIODS = 2_000
MAX_FORECASTS = 1_000_000
_CYCLES_COMPARED = 4
_SEASONAL_MISS_SHARE = 0.5
PERIOD = "period"
SERIES = "series"


def default_horizon(calendar: Calendar, periods_in_data: int) -> int:
    """One seasonal cycle or, where there is none, a tenth of the data's periods."""
    return min(calendar.cycle or max(round(periods_in_data / 10), 1), MAX_PERIODS)


@dataclass(frozen=True, eq=False)
class Future:
    """The periods to forecast, for each series that has a past. Arrays of two axes have the shape (series, steps)."""

    rows: RowsInTime
    """The past and the future together."""
    series: Positions
    origins: Floats
    """Each series' last period with a target."""
    steps: int
    rows_given: int
    """How many of the rows come from the table. The others were added."""

    @classmethod
    def of(cls, rows: RowsInTime, periods: int | None = None) -> "Future":
        """So many periods after each series' last target; by default the table's own rows there, or else a cycle."""
        timeline = rows.timeline
        past = timeline.only(np.isfinite(rows.numbers(rows.fit.target.column)) & _meets_filter(rows))
        if not len(past.order):
            raise DataError(f"No row has both a date and {text.quoted(rows.fit.target.column)} to forecast from.")
        last_rows = past.order[np.isinf(np.roll(past.gaps, -1))]
        series = timeline.series[last_rows]
        origins = timeline.periods[last_rows]
        last_given = timeline.order[timeline.latest_places(series, np.full(len(series), np.inf))]
        planned = int((timeline.periods[last_given] - origins).max())
        if periods is None and planned:
            return cls(rows, series, origins, _checked(planned, len(series)), rows.count)
        if periods is None:
            periods = default_horizon(rows.series.calendar, int(np.ptp(past.periods[past.order])) + 1)
        return cls.through(rows, series, origins, _checked(periods, len(series)))

    @classmethod
    def through(cls, rows: RowsInTime, series: Positions, origins: Floats, steps: int) -> "Future":
        """So many steps from some origins, with a row added for each that the table lacks."""
        timeline = rows.timeline
        periods = origins[:, None] + np.arange(1, steps + 1)
        lacking = timeline.rows_at(series[:, None], periods) == NO_ROW
        lasts = timeline.order[timeline.latest_places(series, np.full(len(series), np.inf))]
        like = np.repeat(lasts, lacking.sum(axis=1))
        every_row = np.arange(rows.count)
        known_ahead = {rows.series.column, *_fixed_inputs(rows)}
        setting = {}
        for name in {*rows.given.setting, *rows.series.roles}:
            values = rows.given.column(name) if name in rows.given.setting else rows.column(name)
            added = like if name in known_ahead else np.full(len(like), NO_ROW)
            setting[name] = taken(values, np.append(every_row, added))
        calendar = rows.series.calendar
        setting[calendar.column] = np.append(rows.numbers(calendar.column), calendar.values_of(periods[lacking]))
        return cls(RowsInTime(Cases(rows.fit, setting, rows.count + len(like))), series, origins, steps, rows.count)

    @cached_property
    def at(self) -> Positions:
        """The row of each step; `NO_ROW` where a plan of the table's own is shorter or has a gap."""
        return self.rows.timeline.rows_at(self.series[:, None], self.origins[:, None] + np.arange(1, self.steps + 1))

    @property
    def positions(self) -> Positions:
        """The rows of the steps, series after series."""
        return np.asarray(self.at[self.at != NO_ROW])

    def labels(self) -> pd.DataFrame:
        """The series, if there are several, and the period of each row in `positions`."""
        rows = self.rows
        calendar = rows.series.calendar
        labels = pd.DataFrame({PERIOD: calendar.cells_of(rows.numbers(calendar.column)[self.positions])})
        if (series := rows.series_labels) is not None:
            labels.insert(0, SERIES, np.array(series.names, object)[series.codes[self.positions]])
        return labels

    @cached_property
    def period_labels(self) -> list[str]:
        """The period of each row in `positions`, as a reader sees it."""
        calendar = self.rows.series.calendar
        moments = self.rows.numbers(calendar.column)[self.positions].tolist()
        label_of = {moment: calendar.label(moment) for moment in set(moments)}
        return [label_of[moment] for moment in moments]

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """The inputs that are not known ahead, and so need a plan."""
        fit = self.rows.fit
        series = self.rows.series
        known = {*series.roles, *series.definition_of, fit.target.column, *_fixed_inputs(self.rows)}
        inputs = {name: source for name, source in Inputs.of(fit).items() if name not in known}
        for name, kind in series.kinds:  # those that only a lag of the target reads
            if (
                name not in known
                and name not in inputs
                and kind == "number"
                and fit.own_design.shortest_lag(name) < MAX_PERIODS
            ):
                inputs[name] = Input(name, "number", 0.0)
        return inputs

    def with_plan(self, plan: Plan) -> "Future":
        """The same future with these inputs. A blank in the plan keeps what the table has."""
        plan = as_pandas(plan)
        plan = self._by_row(plan) if isinstance(plan, pd.DataFrame) else plan
        setting = dict(self.rows.given.setting)
        for name, given in plan.items():
            if name not in self.inputs:
                raise unknown_name("input to plan", name, self.inputs)
            cells = np.ravel(np.array(given, dtype=object))
            if len(cells) == self.steps:
                cells = np.broadcast_to(cells, self.at.shape)[self.at != NO_ROW]
            if len(cells) not in (1, len(self.positions)):
                raise ChoiceError(
                    f"The plan has {len(cells):,} values of {text.quoted(name)} for {self.steps:,} periods; "
                    "give one value, or one for each period."
                )
            setting[name] = self._with_cells(name, np.broadcast_to(cells, len(self.positions)))
        rows = RowsInTime(Cases(self.rows.fit, setting, self.rows.count))
        return Future(rows, self.series, self.origins, self.steps, self.rows_given)

    def _by_row(self, plan: pd.DataFrame) -> Mapping[str, Any]:
        """A plan's columns in the order of `positions`. Its other periods are passed over."""
        labels = self.labels()
        keys = [name for name in (SERIES, PERIOD) if name in labels and name in plan and name not in self.inputs]
        if PERIOD in keys:
            is_date = self.rows.series.calendar.unit != "numbers"
            periods = pd.to_datetime(plan[PERIOD], errors="coerce") if is_date else plan[PERIOD]
            labels[PERIOD] = self.rows.timeline.periods[self.positions]
            plan = plan.assign(**{PERIOD: self.rows.series.calendar.periods_of(numbers_of(periods))})
            plan = labels.merge(plan.astype(labels.dtypes[keys]).drop_duplicates(keys, keep="last"), "left", keys)
        return {str(name): cells.tolist() for name, cells in plan.items() if name not in labels or name in self.inputs}

    def _with_cells(self, name: str, cells: np.ndarray) -> Values:
        inputs = Inputs(self.rows.fit, self.inputs.values())
        is_given = ~pd.isna(cells)
        value_of = {cell: inputs.value_for(name, cell) for cell in dict.fromkeys(cells[is_given].tolist())}
        values = self._cells(name)
        values[self.positions[is_given]] = [value_of[cell] for cell in cells[is_given].tolist()]
        return as_values(values, self.rows.count)

    def _cells(self, name: str) -> np.ndarray:
        """A copy of an input's column: numbers, or levels with None for a blank."""
        if self.inputs[name].kind != "category":
            return self.rows.given.numbers(name, self.inputs[name].kind == "date").copy()
        labels = self.rows.given.labels(name)
        return np.array([*labels.names, None], dtype=object).take(labels.codes)

    def check_planned(self) -> None:
        """Refuse a future in which an input is needed and nobody has said what it will be."""
        unplanned = []
        for name in self.inputs:
            needed = self.at[:, : max(self.steps - self.rows.fit.own_design.shortest_lag(name), 0)]
            needed = needed[needed != NO_ROW]
            blank = self.rows.given.blanks(name)[needed]
            if len(needed) and (blank.all() or blank[needed >= self.rows_given].any()):
                unplanned.append(name)
        if unplanned:
            its = "its" if len(unplanned) == 1 else "their"
            raise DataError(
                f"The forecast needs {text.names(unplanned)} in each {self.rows.series.calendar.noun} to come; plan "
                f"{its} values, as in last rows of the table that have no {text.quoted(self.rows.fit.target.column)}."
            )

    def assumed(self) -> tuple["Future", list[str]]:
        """The future with an assumption in place of each input that is not planned, and those assumptions in words."""
        calendar = self.rows.series.calendar
        span = calendar.cycle or 4
        periods_back = np.arange(_CYCLES_COMPARED * span)
        recent = self.rows.timeline.rows_at(self.series[:, None], self.origins[:, None] - periods_back)
        plan = {}
        assumptions = []
        for name, source in self.inputs.items():
            cells = self._cells(name)
            blank = pd.isna(cells[self.positions])
            if blank.any():
                past = pd.DataFrame(np.where(recent == NO_ROW, np.nan, cells[recent]))
                values, words = _assumption(source, past.iloc[:, :span], f"the last {text.count(span, calendar.noun)}")
                by_step = np.broadcast_to(values[:, None], self.at.shape)
                if calendar.cycle and source.kind == "number" and _is_seasonal(past, span):
                    a_cycle_before = past.to_numpy()[:, span - 1 - np.arange(self.at.shape[1]) % span]
                    by_step = np.where(pd.isna(a_cycle_before), by_step, a_cycle_before)
                    words = f"follows the season, so it repeats the last {calendar.cycle_name}"
                by_row = by_step[self.at != NO_ROW]
                plan[name] = np.where(blank, by_row, np.nan)
                assumptions.append(f"{text.quoted(source.shown)} {words}")
        return self.with_plan(plan), assumptions

    def plan_table(self) -> pd.DataFrame:
        """The `labels`, and each input that needs a plan."""
        table = self.labels()
        for name, source in self.inputs.items():
            cells = self._cells(name)[self.positions]
            table[name] = dates_of(cells) if source.kind == "date" else cells
        return table


def _is_seasonal(past: pd.DataFrame, cycle: int) -> bool:
    """Whether an input is told far better by its value a cycle before than by the average of that cycle.

    `past` has a row for each series, and its periods as columns, the latest first.
    """
    periods = past.astype(float).T
    a_cycle_before = periods.shift(-cycle)
    cycle_means = a_cycle_before.groupby(np.arange(len(periods)) // cycle).transform("mean")
    seasonal_misses = (periods - a_cycle_before) ** 2
    level_misses = ((periods - cycle_means) ** 2).where(seasonal_misses.notna())
    has_a_cycle = seasonal_misses.count().sum() >= cycle
    return bool(has_a_cycle and seasonal_misses.sum().sum() < _SEASONAL_MISS_SHARE * level_misses.sum().sum())


def _assumption(source: Input, past: pd.DataFrame, span: str) -> tuple[np.ndarray, str]:
    """A value for each series from its recent ones, the latest first, and how it was chosen."""
    if source.kind == "number" and not source.two_valued:
        means = past.astype(float).mean(axis=1).fillna(float(source.typical))
        digits = max(3 - int(np.log10(np.abs(means).max() or 1)), 0)
        return means.round(digits).to_numpy(dtype=object), f"stays at its average over {span}"
    commonest = past.apply(lambda values: next(iter(values.value_counts().index), source.typical), axis=1)
    return commonest.to_numpy(dtype=object), f"keeps its commonest value of {span}"


def _checked(periods: int, series: int) -> int:
    if isinstance(periods, bool) or not isinstance(periods, int | np.integer) or periods < 1:
        raise ChoiceError(f"The number of periods must be a whole number from 1, not {periods}.")
    if periods > MAX_PERIODS or periods * series > MAX_FORECASTS:
        raise LimitError(
            f"A forecast can run for {MAX_PERIODS:,} periods, and have {MAX_FORECASTS:,} rows in all; ask for fewer."
        )
    return int(periods)


def _meets_filter(rows: RowsInTime) -> Flags:
    """The rows of every series in which some row meets the model's filter."""
    series = rows.timeline.series
    return np.isin(series, series[~rows.fail_filter()]) | (rows.series_labels is None)


def _fixed_inputs(rows: RowsInTime) -> set[str]:
    """The columns that never change within a series, such as a store's size, and so are known ahead."""
    if rows.series_labels is None:
        return set()
    fixed = set()
    for name in rows.given.setting.keys() - {rows.fit.target.column}:
        values = rows.given.column(name)
        cells = pd.Series(np.where(values.codes < 0, np.nan, values.codes) if isinstance(values, Labels) else values)
        if cells.groupby(rows.timeline.series).nunique().max() == 1:
            fixed.add(name)
    return fixed
