"""Whether a table is a series: one row a period, at a regular step, with most of the periods present."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ChoiceError, DataError, WayOut, unknown_name
from mlr_core.base.values import date_of, numbers_of
from mlr_core.choices.recipe import Preparing
from mlr_core.choices.recipe.preparing import ORDER_KINDS
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.data.capabilities import frame_for
from mlr_core.data.series.calendar import Calendar, calendar_of
from mlr_core.data.series.timeline import Timeline
from mlr_core.reading import Source, Table

MIN_SHARE_PRESENT = 0.8
_FEWEST_PERIODS = 8
"""Fewer dates may keep to a step by chance, so they are a series only on request."""
_ROWS_FOR_A_FIRST_LOOK = 2_000
_DATES_TRIED = 2


@dataclass(frozen=True)
class SeriesFacts:
    """What a column of dates or whole numbers says about a table's rows. It holds none of them."""

    column: str
    series: str | None
    """The column that tells several series apart."""
    calendar: Calendar | None
    """None if the values keep to no regular step."""
    first: float = np.nan
    last: float = np.nan
    rows: int = 0
    """The rows that have a date and a series."""
    undated: int = 0
    missing: int = 0
    """The periods without a row, between each series' first and last."""
    repeats: int = 0
    series_count: int = 1

    @property
    def is_series(self) -> bool:
        is_regular = self.calendar is not None and not self.repeats
        return is_regular and self.rows >= MIN_SHARE_PRESENT * (self.rows + self.missing)

    @property
    def sentence(self) -> str:
        """The series in a line, such as 'One row a month, 1949 to 1960'."""
        assert self.calendar is not None
        each = f" for each of {self.series_count:,} series in {text.quoted(self.series)}" if self.series else ""
        ends = [self.calendar.label(value) for value in (self.first, self.last)]
        if self.calendar.unit != "numbers" and self.last - self.first > 5 * 365:
            ends = [str(date_of(value).year) for value in (self.first, self.last)]
        gaps = f", with {text.count(self.missing, self.calendar.noun)} missing" if self.missing else ""
        return f"One row {self.calendar.pace}{each}, {ends[0]} to {ends[1]}{gaps}"

    def required_calendar(self, frame: pd.DataFrame) -> Calendar:
        """The calendar, or else a refusal that says why these rows are no series."""
        name = text.quoted(self.column)
        if self.calendar is None:
            raise DataError(
                f"The values of {name} keep to no regular step, such as a day or a month, so the rows are no series; "
                "sum them up to one row a period first."
            )
        noun = self.calendar.noun
        if self.repeats and self.series:
            raise DataError(
                f"{text.count(self.repeats, 'row')} of {name} fall in a {noun} that their {text.quoted(self.series)} "
                f"has already; keep one row a {noun} for each series."
            )
        if self.repeats:
            raise DataError(
                f"{name} repeats in {text.count(self.repeats, 'row')}, so there is no one earlier {noun} to look back "
                "to; name the column that tells the series apart, such as the store.",
                WayOut.of(series=series_column(frame, self.calendar) or ANY_VALUE),
            )
        if not self.is_series:
            present = text.percent(self.rows / (self.rows + self.missing))
            raise DataError(
                f"Only {present} of the {noun}s in {name} have a row, and a series needs "
                f"{text.percent(MIN_SHARE_PRESENT)}; sum the rows up to a longer period first."
            )
        return self.calendar


def facts_of(frame: pd.DataFrame, column: str, series: str | None) -> SeriesFacts:
    """Look at how a column's values follow one another, within each series if there are several."""
    moments = numbers_of(frame[column])
    distinct = moments[np.isfinite(moments)]
    if not (np.diff(distinct) > 0).all():
        distinct = np.unique(distinct)
    calendar = calendar_of(column, distinct, is_date=frame[column].dtype.kind == "M")
    if calendar is None:
        return SeriesFacts(column, series, None)
    gaps = Timeline.of(calendar, series, frame).gaps
    return SeriesFacts(
        column,
        series,
        calendar,
        first=float(distinct[0]),
        last=float(distinct[-1]),
        rows=len(gaps),
        undated=len(frame) - len(gaps),
        missing=int((gaps[np.isfinite(gaps) & (gaps > 0)] - 1).sum()),
        repeats=int((gaps == 0).sum()),
        series_count=int(np.isinf(gaps).sum()),
    )


def remembered_facts(table: Table, column: str, choices: Preparing) -> SeriesFacts:
    """The facts of the whole table, which its folds and resamples share."""
    key = ("series", column, choices.series, choices.compute)
    if key not in table.remembered:
        table.remembered[key] = facts_of(table.frame, column, choices.series)
    facts: SeriesFacts = table.remembered[key]
    return facts


def series_in(source: Source, choices: Preparing) -> SeriesFacts | None:
    """The series that the rows make in their order; None if they have no order, or make none in it."""
    if choices.order is None or not isinstance(source, Table):
        return None
    if choices.series is None and _starts_with_repeats(source.frame[choices.order]):
        return None
    facts = remembered_facts(source, choices.order, choices)
    return facts if facts.is_series else None


def _starts_with_repeats(column: pd.Series) -> bool:
    """A quick way to tell most long tables from a series. A resample's repeated rows do not count."""
    start = column.iloc[:_ROWS_FOR_A_FIRST_LOOK]
    return len(column) > len(start) and not start[~start.index.duplicated()].dropna().is_unique


def with_order(source: Source, choices: Preparing) -> Preparing:
    """The choices with an order, if they have none and the rows make a series or the terms need one."""
    if choices.order is not None or not isinstance(source, Table):
        return choices
    if choices.series is not None and choices.series not in source.kinds:
        return choices
    dates = [name for name, kind in source.kinds.items() if kind == "date"]
    parts = [part for term in choices.named_terms for part in term.parts]
    in_time_terms = [part.column for part in parts if part.function.time_term and part.column in source.kinds]
    is_needed = choices.looks_back or choices.series is not None
    if not (choices.find_order or is_needed):
        return choices
    for column in dict.fromkeys([*in_time_terms, *dates]):
        facts = source.kinds[column] in ("date", "number") and series_in(source, choices.but(order=column))
        is_asked_for = is_needed or column in in_time_terms
        # Rows without a date would be dropped, which nobody asked for.
        if facts and (is_asked_for or (facts.rows >= _FEWEST_PERIODS and not facts.undated)):
            return choices.but(order=column)
    # A column that makes no series still leads to the refusal that says why.
    return choices.but(order=next(iter([*in_time_terms, *dates]), None)) if is_needed else choices


def calendars_of_terms(source: Source, choices: Preparing) -> dict[str, Calendar]:
    """The calendar of each column that has a trend, a season or yearly waves. Its periods may repeat."""
    calendars = {}
    for part in (part for term in choices.named_terms for part in term.parts if part.function.time_term):
        frame = frame_for("time_terms", source)
        assert isinstance(source, Table)
        if source.kinds[part.column] not in ORDER_KINDS:
            raise ChoiceError(f"{text.quoted(part.name)} needs dates, which {text.quoted(part.column)} does not hold.")
        facts = remembered_facts(source, part.column, choices)
        calendars[part.column] = facts.calendar or facts.required_calendar(frame)
    return calendars


def check_order(choices: Preparing, kinds: Kinds) -> None:
    """Refuse choices that look back in time without a column to tell the time by."""
    if choices.order is None:
        raise ChoiceError(
            "Lags, carry-over and serial errors need the rows' order in time; choose a column of dates, or of whole "
            "numbers such as years.",
            WayOut.of(order=ANY_VALUE),
        )
    for column in filter(None, [choices.order, choices.series]):
        if column not in kinds:
            raise unknown_name("column", column, kinds)
    if kinds[choices.order] not in ORDER_KINDS:
        raise DataError(f"{text.quoted(choices.order)} holds words; order the rows by a column of dates or numbers.")


def series_column(frame: pd.DataFrame, calendar: Calendar) -> str | None:
    """The first column within whose levels no period repeats, such as the store; None if there is none."""
    dates = frame[calendar.column]
    # Within one period each series comes once, which rules out most columns at little cost.
    one_period = frame[dates == dates.mode().iloc[0]]
    for name, cells in frame.items():
        could_name_series = cells.dtype.kind not in "fM" and name != calendar.column and one_period[name].is_unique
        if could_name_series and len(one_period) > 1 and cells.nunique() <= len(cells) / 3:
            facts = facts_of(frame[[calendar.column, str(name)]], calendar.column, str(name))
            if facts.is_series:
                return str(name)
    return None


def series_on_offer(table: Table) -> str | None:
    """The column, such as the store, that would make several series of a table whose dates repeat; else None."""
    dates = [name for name, kind in table.kinds.items() if kind == "date"]
    calendars = (remembered_facts(table, column, Preparing()).calendar for column in dates[:_DATES_TRIED])
    return next(filter(None, (series_column(table.frame, calendar) for calendar in calendars if calendar)), None)
