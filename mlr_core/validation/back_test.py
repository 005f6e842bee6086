"""The rolling back-test: the later half of a series is forecast block by block, each from the periods before it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
import pandas as pd

from mlr_core.analysis.advice.sample import MAX_ROWS
from mlr_core.analysis.model import Model
from mlr_core.analysis.out_of_sample import OutOfSample
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Shown
from mlr_core.base.values import Positions, labels_of, numbers_of
from mlr_core.data.preparing.series_design import SeriesDesign
from mlr_core.data.series import Calendar, Timeline
from mlr_core.data.series.timeline import NO_ROW, in_some_series, taken
from mlr_core.data.splitting import Splitter
from mlr_core.data.splitting.rolling import RollingOrigins
from mlr_core.model.fitting import Factor
from mlr_core.questions.accuracy import Accuracy
from mlr_core.questions.forecasting.future import PERIOD, SERIES, default_horizon
from mlr_core.questions.forecasting.paths import Paths
from mlr_core.questions.prediction import in_own_units
from mlr_core.questions.rows_in_time import RowsInTime
from mlr_core.validation.refits import training_factors
from mlr_core.validation.replay import Replay

_MOST_ROWS_TO_SEARCH = MAX_ROWS
_MOST_CELLS_FOR_ALL_FOLDS = 500_000
_FEWER_FOLDS = 3
_CLEAR_RATIO = 1.02
"""Errors that differ by less than this factor count as alike."""


@dataclass(frozen=True, eq=False, repr=False)
class BackTest(Shown):
    """Forecasts of periods that are past, each by a model that had seen only earlier ones, from `Model.back_test`.

    Attributes
    ----------
    predictions : DataFrame
        By row number: series (if several), period, ahead, actual, predicted and naive.
    horizon : int
        The most periods ahead that a forecast looks.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> formula = "Sales ~ trend(Week) + fourier(Week, 1) + Price + adstock(TV, 0.7)"
    >>> model = mlr.Study(mlr.samples.weekly_sales(), formula=formula).fit()
    >>> list(model.back_test(26).predictions)
    ['period', 'ahead', 'actual', 'predicted', 'naive']
    """

    _public = "predictions rmse mae naive_rmse loses horizon sentence method"

    predictions: pd.DataFrame
    horizon: int
    calendar: Calendar
    out_of_sample: OutOfSample
    knows_inputs: bool
    """Whether the forecasts were given the true values of inputs that would have had to be planned."""

    @property
    def rmse(self) -> float:
        """The root mean squared error of the model's forecasts."""
        return Accuracy.of(self.predictions).rmse

    @property
    def mae(self) -> float:
        """The mean absolute error of the model's forecasts."""
        return Accuracy.of(self.predictions).mae

    @property
    def naive_rmse(self) -> float:
        """The RMSE of the naive forecast, over the rows that the model forecasts."""
        forecast = self.predictions.dropna(subset="predicted")
        return Accuracy.of(forecast.assign(predicted=forecast.naive)).rmse

    @property
    def naive_name(self) -> str:
        return "same as last season" if self.calendar.cycle else f"same as the last {self.calendar.noun}"

    @property
    def _ratio(self) -> float:
        """The model's RMSE over the naive one's, in the rows that both forecast."""
        both = self.predictions.dropna(subset=["predicted", "naive"])
        with np.errstate(all="ignore"):
            return float(np.float64(Accuracy.of(both).rmse) / self.naive_rmse)

    @property
    def loses(self) -> bool:
        """Whether the naive forecast does clearly better."""
        return self._ratio > _CLEAR_RATIO

    @property
    def sentence(self) -> str:
        """The verdict, in plain words."""
        ahead = text.count(self.horizon, self.calendar.noun)
        miss = f"Forecasting up to {ahead} ahead, the model missed by {text.number(self.rmse)} (RMSE)"
        naive = text.quoted(self.naive_name)
        if np.isnan(self._ratio):
            return f"{miss}."
        if self.loses:
            return f"The model loses to {naive}. {miss}, where that missed by only {text.number(self.naive_rmse)}."
        if self._ratio > 1 / _CLEAR_RATIO:
            return f"{miss}, which is no better than {naive} ({text.number(self.naive_rmse)})."
        return f"{miss}, {text.percent(1 - self._ratio)} less than {naive} ({text.number(self.naive_rmse)})."

    @property
    def method(self) -> str:
        """How the figures were reached."""
        redone = "searched and fitted" if self.out_of_sample.searched else "fitted"
        rows = text.count(int(self.predictions.predicted.count()), "row")
        inputs = " The other inputs had their true values, which a real plan would miss." if self.knows_inputs else ""
        some = " of some of the series" if self.out_of_sample.partial else ""
        return (
            f"The last {rows}{some} were forecast in blocks, each by a model {redone} on earlier periods alone.{inputs}"
        )


@one_blas_thread()
def back_test(model: Model, horizon: int | None = None) -> BackTest:
    """Forecast the later half of a model's rows, `horizon` periods at a time. The default is one seasonal cycle."""
    series = model.design.series
    assert series is not None
    replay = Replay(Study.of_model(model), "The back-test", tests=False)
    frame = replay.frame
    timeline = series.timeline(frame)
    tested = _rows_to_test(replay, timeline)
    periods = timeline.periods[tested]
    if horizon is None:
        horizon = default_horizon(series.calendar, int(np.ptp(periods)) + 1)
    if horizon < 1:
        raise ChoiceError(f"A back-test looks at least one period ahead, not {horizon}.")
    splitter = Splitter.while_preparing(model.choices.preparing.but(cluster=None))
    rolling = splitter.rolling_origins(frame, tested, periods, horizon)
    if not replay.can_skip_preparing and len(tested) * len(model.design.columns) > _MOST_CELLS_FOR_ALL_FOLDS:
        rolling = replace(rolling, most_folds=_FEWER_FOLDS)
    factors = training_factors(replay, rolling.folds) if replay.can_skip_preparing else repeat(None)
    numbered = zip(range(rolling.folds.count), factors, strict=False)
    runs = list(replay.each(numbered, rolling.folds.count, lambda run: _run(replay, rolling, *run)))
    at = np.concatenate([positions for positions, _, _ in runs])
    table = _beside_the_actual(frame, series, model.target.column, at, rolling)
    table["predicted"] = np.concatenate([predicted for _, predicted, _ in runs])
    table = table[[*table.columns[:-4], "actual", "predicted", "naive", "fold"]].sort_index()
    if table.predicted.count() < 2:
        raise DataError("Too few periods come before the later half to forecast it; use more rows or fewer terms.")
    result = OutOfSample(
        table[["actual", "predicted", "fold"]],
        splitter,
        copies=False,
        folds=rolling.folds,
        searched=replay.search is not None,
        partial=len(tested) < len(replay.eligible),
        fold_terms=tuple(terms for _, _, terms in runs),
        troubles=tuple(replay.troubles("block")),
        horizon=text.count(rolling.horizon, series.calendar.noun),
    )
    known_ahead = {*series.roles, *model.own_design.target_lags}
    knows_inputs = any(source.column not in known_ahead for source in model.own_design.inputs)
    return BackTest(table.drop(columns="fold"), rolling.horizon, series.calendar, result, knows_inputs)


def _rows_to_test(replay: Replay, timeline: Timeline) -> Positions:
    """The eligible rows or, if the automatic search must be repeated on very many, those of evenly spread series."""
    if not replay.automatic:
        return replay.eligible
    return replay.eligible[in_some_series(timeline.series[replay.eligible], _MOST_ROWS_TO_SEARCH)]


def _run(
    replay: Replay, rolling: RollingOrigins, fold: int, factor: Factor | None
) -> tuple[Positions, np.ndarray, tuple[str, ...]]:
    """Fit a model to the rows before a fold, and forecast the fold's blocks. Return its rows, forecasts and terms."""
    training, held_out = rolling.folds.split(fold)
    model = replay.model_from(replay.pool_from_positions(training, factor), training)
    design = model.own_design
    frame = replay.frame
    if design.series is None:
        raise DataError("The earlier rows make no series.")
    has_memory = design.serial is not None or design.series.looks_back
    reached = np.arange(len(frame)) if has_memory else held_out
    rows = RowsInTime.of_frame(model, frame.take(reached))
    held_places = held_out if has_memory else np.arange(len(held_out))
    starts = np.column_stack([rows.timeline.series[held_places], rolling.origin_of(rows.timeline.periods[held_places])])
    starts = np.unique(starts, axis=0)
    ignored = ~np.isin(reached, replay.eligible)
    paths = Paths(rows, starts[:, 0].astype(np.intp), starts[:, 1], rolling.horizon, ignored)
    predicted = np.full(len(reached), np.nan)
    has_row = paths.at != NO_ROW
    predicted[paths.at[has_row]] = in_own_units(model, paths.fitted[has_row])
    return held_out, predicted[held_places], tuple(model.terms)


def _beside_the_actual(
    frame: pd.DataFrame, series: SeriesDesign, target: str, at: Positions, rolling: RollingOrigins
) -> pd.DataFrame:
    """The rows `at` with their place in time, their target and the naive forecast of it."""
    timeline = series.timeline(frame)
    periods = timeline.periods[at]
    ahead = periods - rolling.origin_of(periods)
    cycle = series.calendar.cycle or 1
    actual = numbers_of(frame[target])
    naive = taken(actual, timeline.rows_at(timeline.series[at], periods - cycle * np.ceil(ahead / cycle)))
    columns = dict(_places(frame, series, at))
    columns |= {"ahead": ahead.astype(int), "actual": actual[at], "naive": naive, "fold": rolling.fold_of(periods) + 1}
    return pd.DataFrame(columns, index=frame.index[at].rename("row"))


def _places(frame: pd.DataFrame, series: SeriesDesign, at: Positions) -> Iterator[tuple[str, object]]:
    if series.column is not None:
        labels = labels_of(frame[series.column])
        yield SERIES, np.array(labels.names, dtype=object)[labels.codes[at]]
    yield PERIOD, frame[series.calendar.column].to_numpy()[at]
