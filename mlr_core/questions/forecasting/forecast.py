"""A forecast as a table: each future period's prediction, its interval for one case, and its status."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.data.preparing.computing import made_from
from mlr_core.data.series.timeline import NO_ROW
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.distributions import t_quantile
from mlr_core.questions import prediction
from mlr_core.questions.forecasting.future import PERIOD, Future, Plan
from mlr_core.questions.forecasting.paths import Paths
from mlr_core.questions.interval_remarks import interval_remarks
from mlr_core.questions.new_rows import Rows
from mlr_core.questions.rows_in_time import RowsInTime
from mlr_core.questions.status import statuses

_MOST_CELLS = 10_000_000
"""Series are forecast in batches whose errors need no larger an array than this."""


def forecast(
    rows: RowsInTime,
    periods: int | None,
    plan: Plan | None,
    confidence: float,
    calibration: Calibration | None = None,
) -> pd.DataFrame:
    """Forecast from the end of some rows, as the columns series (if several), period, predicted, low, high, status.

    `calibration` shapes the interval of a model that `is_static`.
    """
    future = Future.of(rows, periods)
    if plan is not None:
        future = future.with_plan(plan)
    return forecast_of(future, confidence, calibration)


def forecast_of(future: Future, confidence: float, calibration: Calibration | None) -> pd.DataFrame:
    """Forecast a future whose inputs are all planned."""
    future.check_planned()
    tables = [_table(paths, future.rows.fit, confidence, calibration) for paths in batches(future)]
    return pd.concat([future.labels(), pd.concat(tables, ignore_index=True)], axis="columns")


def is_static(fit: FitResult) -> bool:
    """Whether a forecast needs no earlier value of the target and has no trend in doubt, as a plain prediction."""
    design = fit.own_design
    return design.serial is None and not design.target_lags and not any(coding.slowing for coding in design.codings)


def notes_on_forecast(fit: FitResult) -> list[Note]:
    """What a reader of a model's forecasts must know."""
    allowed_for = ["the errors that are still to come", "the uncertainty of the coefficients"]
    notes = [Note(f"The intervals allow for {text.listing(allowed_for)}, and take any plan as certain.", "interval")]
    if fit.target.transform:
        notes.append(Note(prediction.scale_sentence(fit), "median", fit.target.column))
    return notes


def with_periods_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose dates are ISO texts, with a time of day only if some have one."""
    return table.astype({PERIOD: "str"}) if table[PERIOD].dtype.kind == "M" else table


def batches(future: Future) -> Iterator[Paths]:
    """The paths through a future, for some series at a time."""
    size = max(_MOST_CELLS // (future.steps * (future.steps + len(future.rows.fit.columns))), 1)
    for start in progress.each(range(0, len(future.series), size), "Forecasting"):
        some = slice(start, start + size)
        yield Paths(future.rows, future.series[some], future.origins[some], future.steps)


def _table(paths: Paths, fit: FitResult, confidence: float, calibration: Calibration | None) -> pd.DataFrame:
    cases = paths.cases()
    if is_static(fit):
        figures = prediction.intervals(cases, calibration, confidence)
    else:
        figures = _dynamic_figures(paths, fit, confidence)
    remarks = interval_remarks(fit, figures, calibration is not None)
    rows = Rows(cases, pd.RangeIndex(cases.count), moving_on=_moving_on(fit))
    status = statuses(rows, figures[:, 0], region=None, remarks=remarks)
    table = pd.DataFrame(figures, columns=pd.Index(prediction.COLUMNS))[["predicted", "low", "high"]]
    return table.assign(status=pd.array(status, dtype="str")).take(np.flatnonzero(paths.at != NO_ROW))


def _dynamic_figures(paths: Paths, fit: FitResult, confidence: float) -> Floats:
    """The figures in the order of `prediction.COLUMNS`, without an interval for the mean."""
    fitted = paths.fitted.ravel()
    margin = t_quantile(confidence, fit.df_residual) * paths.errors().ravel()
    blank = np.full(len(fitted), np.nan)
    figures = prediction.in_own_units(fit, np.column_stack([fitted, blank, blank, fitted - margin, fitted + margin]))
    if fit.target_sign is not None:
        low = figures[:, prediction.COLUMNS.index("low")]
        low[(low < 0) & (figures[:, 0] >= 0)] = 0
    return figures


def _moving_on(fit: FitResult) -> frozenset[str]:
    """The columns that a forecast is bound to take beyond the data: time, the target's past and what they make."""
    design = fit.own_design
    assert design.series is not None
    moving = [design.series.calendar.column, *design.target_lags]
    return frozenset([*moving, *(name for column in moving for name in made_from(column, design.definitions))])
