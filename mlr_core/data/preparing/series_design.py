"""What a design knows of its series: the calendar, the columns that look back, and any serial errors."""

from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.base.errors import DataError
from mlr_core.base.values import EVERY_ROW, At, Floats, Labels, Positions, labels_of, numbers_of
from mlr_core.choices.recipe import Computed, Frozen, Kind, Preparing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import computing
from mlr_core.data.preparing.definition import Definition
from mlr_core.data.series import Calendar, SerialErrors, Timeline, series_in
from mlr_core.data.series.recognising import check_order, remembered_facts
from mlr_core.reading import Source, Table


class SeriesDesign(Frozen):
    """How to place rows in time, and how to work out lags and carry-over from them.

    The design's own computed columns are worked out row by row, so there a lag is its value in a steady state, and
    the target's past is an input. `history` has the same columns as they are computed from earlier periods.
    """

    calendar: Calendar
    column: str | None = None
    """The column that tells several series apart."""
    history: tuple[Computed, ...] = ()
    """The computed columns in order, with fills and fitted rates written in, if any looks back or is the order."""
    kinds: tuple[tuple[str, Kind], ...] = ()
    """The kinds of the raw columns that all of this reads."""
    serial: SerialErrors | None = None
    left_out: tuple[tuple[str, float], ...] = ()
    """The series and the period of each outlier that was left out, so that serial errors do not carry it on."""

    @classmethod
    def of_source(cls, source: Source, choices: Preparing) -> "SeriesDesign | None":
        """The series that a table's rows make, without any serial errors yet; None if they make none."""
        if choices.serial or choices.series:
            frame = frame_for("time_terms", source)
            assert isinstance(source, Table)
            check_order(choices, source.kinds)
            remembered_facts(source, str(choices.order), choices).required_calendar(frame)
        facts = series_in(source, choices)
        if facts is None or facts.calendar is None:
            return None
        definitions = computing.definitions_in(source)
        computed = {each.name for each in definitions}
        return cls(
            calendar=facts.calendar,
            column=choices.series,
            history=tuple(Computed(name=each.name, expression=each.expression_in_time) for each in definitions),
            kinds=tuple(pair for pair in source.kinds.items() if pair[0] not in computed),
        )

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        return computing.define(self.history, dict(self.kinds))

    @cached_property
    def definition_of(self) -> dict[str, Definition]:
        return {each.name: each for each in self.definitions}

    @property
    def roles(self) -> list[str]:
        """The order column, and the series column if there is one."""
        return [self.calendar.column, *filter(None, [self.column])]

    @property
    def looks_back(self) -> bool:
        """Whether any column reads earlier periods."""
        return any(each.history for each in self.definitions)

    def with_left_out(self, frame: pd.DataFrame, at: Positions) -> "SeriesDesign":
        """The same series with the rows at these positions as its outliers."""
        periods = self.calendar.periods_of(numbers_of(frame[self.calendar.column])[at])
        labels = Labels(np.zeros(len(at), np.intp), [""])
        if self.column:
            labels = labels_of(frame[self.column].iloc[at])
        names = [labels.names[code] for code in labels.codes.tolist()]
        return self.but(left_out=tuple(zip(names, periods.tolist(), strict=True)))

    def only(self, columns: set[str]) -> "SeriesDesign":
        """The same series with only the history that these columns need."""
        needed = set(computing.ingredients(columns, self.definitions))
        if not any(each.history and each.name in needed for each in self.definitions):
            needed = set()
        needed.update(computing.ingredients(self.roles, self.definitions))
        return self.but(
            history=tuple(each for each in self.history if each.name in needed),
            kinds=tuple(pair for pair in self.kinds if pair[0] in needed),
        )

    def timeline(self, frame: pd.DataFrame, at: At = EVERY_ROW) -> Timeline:
        return Timeline.of(self.calendar, self.column, frame, at)

    def filtered(self, matrix: Floats, timeline: Timeline) -> Floats:
        """Some columns of the timeline's rows after the filter of the serial errors, in the same order of rows.

        Under a moving level, what the filtered ones explain of each column is replaced by the level that it has
        reached. Slopes and residuals stay as they are, and the intercept becomes the latest level, not the first.
        """
        assert self.serial is not None
        if len(timeline.repeated_rows):
            raise DataError("Serial errors need each period once, so their rows cannot be drawn again at random.")
        gaps = timeline.gaps
        ordered = matrix[timeline.order]
        filtered = self.serial.filtered(ordered, gaps)
        if self.serial.kind == "level":
            ones = self.serial.filtered(np.ones((len(matrix), 1)), gaps)[:, 0]
            is_last = np.isinf(np.roll(gaps, -1))
            latest = self.serial.states(ordered, gaps)[is_last].mean(axis=0)
            filtered += np.outer(ones, latest - ones @ filtered / (ones @ ones))
        result = np.empty_like(filtered, order="F")
        result[timeline.order] = filtered
        return result
