"""Rows in time: their calendar, each row's earlier periods, and the filters that run along them."""

from mlr_core.data.series.calendar import Calendar
from mlr_core.data.series.recognising import SeriesFacts, series_in, with_order
from mlr_core.data.series.serial import SerialErrors
from mlr_core.data.series.timeline import Timeline

__all__ = ["Calendar", "SerialErrors", "SeriesFacts", "Timeline", "series_in", "with_order"]
