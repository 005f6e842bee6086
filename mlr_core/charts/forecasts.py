"""Charts along time: a target's history, its forecast, and the back-test."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.data.preparing.series_design import SeriesDesign
from mlr_core.questions.forecasting.future import PERIOD

_HISTORY_FOR_EACH_PERIOD_AHEAD = 8
_FEWEST_PERIODS_OF_HISTORY = 60
_MOST_SERIES = 6
_HOVER = "%{x}: %{y}<extra></extra>"
_PLAN_COLOURS = theme.PALETTE[2:]


def _moments(values: "pd.Index[Any] | pd.Series[Any]") -> list[Any]:
    """Dates or numbers as plain values, which both Plotly and Matplotlib take."""
    index = pd.Index(values)
    return list(index.to_pydatetime()) if isinstance(index, pd.DatetimeIndex) else index.tolist()


def _add_path(chart: go.Figure, values: "pd.Series[float]", colour: str, name: str, **trace: Any) -> None:
    """Add a line through values by date. A long one keeps the highest and the lowest point of each stretch."""
    if len(values) > theme.MOST_POINTS:
        known = values.dropna()
        by_place = known.reset_index(drop=True)
        stretches = by_place.groupby(by_place.index * (theme.MOST_POINTS // 2) // max(len(known), 1))
        values = known.iloc[np.union1d(stretches.idxmin(), stretches.idxmax())]
    style = {"name": text.for_plotly(name), "hovertemplate": _HOVER} | trace
    if len(values) == 1:
        style |= {"mode": "markers", "marker_color": colour}
    theme.add_line(chart, _moments(values.index), values.tolist(), colour, **style)


def history_chart(frame: pd.DataFrame, series: SeriesDesign, target: str) -> go.Figure:
    """The target over time, with a line for each of the first few series."""
    chart = theme.figure(f"{target} over time", height=220).update_layout(margin_t=40, showlegend=bool(series.column))
    values = frame.set_index(series.calendar.column, drop=False).sort_index()
    lines = values.groupby(values[series.column] if series.column else np.zeros(len(values)), observed=True)[target]
    for colour, (name, line) in zip(theme.PALETTE[:_MOST_SERIES], lines, strict=False):
        _add_path(chart, line[line.index.notna()], colour, str(name), line_width=1.5)
    if lines.ngroups > _MOST_SERIES:
        chart.update_layout(
            title_text=text.for_plotly(f"{target} over time: {_MOST_SERIES} of {lines.ngroups:,} series")
        )
    return chart


def forecast_chart(
    history: "pd.Series[float]", forecasts: pd.DataFrame, target: str, others: Mapping[str, pd.DataFrame] | None = None
) -> go.Figure:
    """The latest history and the forecast in its band, with a line for each of the `others` plans."""
    chart = theme.figure(f"Forecast of {target}", y=target, height=380)
    shown = max(_HISTORY_FOR_EACH_PERIOD_AHEAD * len(forecasts), _FEWEST_PERIODS_OF_HISTORY)
    _add_path(chart, history.iloc[-shown:], theme.BLUE, "Actual", line_width=1.5)
    # The band starts at the last value, so that a single period has one too.
    last = history.dropna().iloc[-1:]
    low, high = (np.append(last, forecasts[end]) for end in ("low", "high"))
    moments = np.array([*_moments(last.index), *_moments(forecasts[PERIOD])], dtype=object)
    theme.add_band(chart, moments, low, high, theme.ORANGE)
    for colour, (name, table) in zip(_PLAN_COLOURS, (others or {}).items(), strict=False):
        _add_path(chart, table.set_index(PERIOD).predicted, colour, name, line_width=1.5)
    _add_path(chart, forecasts.set_index(PERIOD).predicted, theme.ORANGE, "Forecast")
    return chart


def back_test_chart(predictions: pd.DataFrame, target: str, naive_name: str) -> go.Figure:
    """The back-test's forecasts of one series, beside the actual values and the naive forecast."""
    chart = theme.figure("Back-test", y=target, height=340)
    by_date = predictions.set_index(PERIOD).sort_index()
    _add_path(chart, by_date.naive, theme.GREY, naive_name.capitalize(), line_width=1, line_dash="dot")
    _add_path(chart, by_date.actual, theme.BLUE, "Actual", line_width=1.5)
    _add_path(chart, by_date.predicted, theme.ORANGE, "Forecast", line_width=1.5)
    return chart
