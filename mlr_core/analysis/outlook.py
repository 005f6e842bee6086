"""A forecast as a page or a report shows it: under a plan that may leave inputs open, and beside its history."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.analysis import series_history
from mlr_core.analysis.model import Model
from mlr_core.base.errors import MlrError
from mlr_core.base.values import numbers_of
from mlr_core.data.series import Calendar
from mlr_core.questions.forecasting.forecast import batches, forecast_of, is_static
from mlr_core.questions.forecasting.future import PERIOD, SERIES, Future
from mlr_core.questions.forecasting.totals import Total
from mlr_core.questions.new_rows import NewRows


class Planned(NamedTuple):
    """One entry of a plan: an input's value in one period, or in all."""

    column: str
    value: float | str
    period: str | None = None
    """As `Calendar.label` writes it; None for every period."""
    series: str | None = None
    """None for every series."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """A model's future under a plan. What neither the plan nor the table's last rows give is assumed."""

    model: Model
    future: Future
    assumptions: list[str]

    @classmethod
    def of(
        cls, model: Model, periods: int | None = None, plan: Iterable[Planned] = (), history: NewRows | None = None
    ) -> "Outlook":
        """The outlook for so many periods after a `history`, by default the model's own rows.

        Later entries of the plan overrule earlier ones.
        """
        future = Future.of(series_history.history_of(model, model.reader, history), periods)
        return cls(model, *_with_entries(future, plan).assumed())

    @property
    def calendar(self) -> Calendar:
        return self.future.rows.series.calendar

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """The table that `Model.forecast` gives."""
        calibration = self.model.calibration if is_static(self.model) else None
        return forecast_of(self.future, self.model.options.confidence, calibration)

    @cached_property
    def series_names(self) -> list[str]:
        """The series that are forecast; none if the table holds just one."""
        labels = self.future.rows.series_labels
        return [] if labels is None else [labels.names[code] for code in self.future.series]

    def known_series(self, name: str | None) -> str | None:
        """The series of this name, or else the first; None if the table holds just one."""
        return name if name in self.series_names else next(iter(self.series_names), None)

    def forecasts_of(self, series: str | None) -> pd.DataFrame:
        """One series' forecasts, by the label of each period."""
        return self._of_series(self.forecasts, series)

    def plan_of(self, series: str | None) -> pd.DataFrame:
        """The value of each planned or assumed input of one series, by the label of each period."""
        return self._of_series(self.future.plan_table(), series)[list(self.future.inputs)]

    def _of_series(self, table: pd.DataFrame, series: str | None) -> pd.DataFrame:
        labelled = table.set_axis(pd.Index(self.future.period_labels))
        return labelled if series is None else labelled[self.future.labels()[SERIES].to_numpy() == series]

    def history_of(self, series: str | None) -> "pd.Series[float]":
        """One series' target so far, by date."""
        rows = self.future.rows
        place = 0 if series is None else self.series_names.index(series)
        order = rows.timeline.order
        is_past = rows.timeline.periods[order] <= self.future.origins[place]
        order = order[is_past & (rows.timeline.series[order] == self.future.series[place])]
        dates = self.calendar.cells_of(rows.numbers(self.calendar.column)[order])
        return pd.Series(rows.numbers(self.model.target.column)[order], pd.Index(dates, name=PERIOD))

    def dates_of(self, series: str | None) -> dict[str, str]:
        """The label of each period so far, by its date as ISO text."""
        moments = self.history_of(series).index
        return dict(zip(moments.astype("str"), map(self.calendar.label, numbers_of(moments.to_series())), strict=True))

    @cached_property
    def total(self) -> Total:
        """The sum of all the forecasts."""
        totals = [Total.of(self.model, paths) for paths in batches(self.future)]
        return Total(sum(each.value for each in totals), np.sum([each.gradient for each in totals], axis=0))

    def with_inputs(self) -> pd.DataFrame:
        """The forecasts, each followed by the inputs that it rests on."""
        inputs = self.future.plan_table()[list(self.future.inputs)]
        return pd.concat([self.forecasts, inputs], axis="columns")


def _with_entries(future: Future, plan: Iterable[Planned]) -> Future:
    """The future with a plan's entries, except those on an input or a level that the model does not have."""
    periods = np.array(future.period_labels)
    series = future.labels().get(SERIES)
    cells: dict[str, np.ndarray] = {}
    for entry in plan:
        is_meant = np.full(len(periods), True) if entry.period is None else periods == entry.period
        if series is not None and entry.series is not None:
            is_meant &= series.to_numpy() == entry.series
        cells.setdefault(entry.column, np.full(len(periods), None))[is_meant] = entry.value
    for column, values in cells.items():
        with suppress(MlrError):
            future = future.with_plan({column: values})
    return future
